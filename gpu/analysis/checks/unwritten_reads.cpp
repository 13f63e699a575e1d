// uninitialized-read: a kernel reads bytes that nothing wrote, or uses a variable that was never set.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/causes/diagnose.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

Diagnosis diagnose_read(LaunchContext& launch, const FaultRecord& fault, const Buffer& array) {
  if (fault.target.space == Space::local) {
    return {.explanation =
                "a local array or struct starts with whatever was there, and this thread had not set that "
                "part of it",
            .hint = "set every element that is read, or declare it with = {}"};
  }
  if (array.kind == BufferKind::heap) {
    return {.explanation = "malloc and new leave a block with whatever was there",
            .hint = "set every element that is read"};
  }
  if (!fault.target.is_buffer()) {
    const int64_t element_bytes = array.layout.element_bytes;
    const int64_t lowest = fault.lowest_offset_bytes / element_bytes;
    const int64_t highest = fault.highest_offset_bytes / element_bytes;
    return {
        .explanation =
            fmt::format("shared memory starts with whatever was there, and no thread of the block had "
                        "written {}",
                        lowest == highest ? fmt::format("element {}", lowest)
                                          : fmt::format("these elements, from {} to {}", lowest, highest)),
        .hint = fmt::format("write every element of {} that is read, a neutral value where there is no data, "
                            "before the barrier",
                            array.name)};
  }
  const int size_bytes = launch.site(fault.site).size_bytes;
  UnwrittenEvidence unwritten{array,
                              launch.step.run_state.buffers[array.id],
                              fault.lowest_offset_bytes,
                              fault.highest_offset_bytes + size_bytes,
                              {size_bytes}};
  if (const Walk* walk = find_walk(launch.surveyor.glance(), fault.site, fault.target))
    unwritten.element_sizes = walk->element_sizes();
  unwritten.element_sizes.push_back(array.layout.element_bytes);
  return diagnose_unwritten(unwritten);
}

}  // namespace

void check_unset_variables(LaunchContext& launch) {
  for (const MarkRecord& passed : launch.marks_of(MarkKind::uses_unset)) {
    Finding finding = launch.mark_finding(Code::uninitialized_read, passed);
    finding.message = fmt::format("the value of a variable that was never set reaches {}",
                                  use_text(launch.mark(passed.mark).use));
    finding.explanation =
        "a variable that is declared without a value holds garbage, and no path that this thread took gave "
        "it one";
    finding.hint =
        "give each variable that this line depends on a value where it is declared, such as 0 for a sum";
    const FindingId id = launch.step.raise(std::move(finding));
    if (launch.mark(passed.mark).use != ValueUse::store) launch.note_mistake_in_all(id);
  }
}

void check_unwritten_reads(LaunchContext& launch) {
  RunState& run_state = launch.step.run_state;
  std::vector<FaultRecord> faults = faults_in_order(launch.record, {Fault::unwritten});
  // What is loaded into shared memory comes from global memory, and not the other way round.
  std::ranges::stable_partition(faults, [](const FaultRecord& fault) { return fault.target.is_buffer(); });
  for (const FaultRecord& fault : faults) {
    // Libraries read the unused tail of their own tiles, and drop it.
    if (!fault.target.is_buffer() && launch.site(fault.site).path.empty()) continue;
    const Buffer array = launch.array_of(fault.target, launch.site(fault.site));
    Finding finding = fault_finding(launch, fault, Code::uninitialized_read, array);
    if (run_state.log.is_new(finding)) {
      if (!finding.follows) finding.follows = launch.mistake_in(fault.target);
      if (fault.target.is_buffer()) {
        launch.step.raise_shortfall(array.id);
        if (!finding.follows) finding.follows = run_state.earlier_mistake_in(array.id);
      }
      const Diagnosis diagnosis = diagnose_read(launch, fault, array);
      if (!finding.follows || diagnosis.cause) apply(diagnosis, finding);
    }
    const std::string rest = fmt::format("bytes of {} that nothing wrote", array.name);
    const FindingId id = raise_fault(launch, fault, std::move(finding), "finds " + rest, "find " + rest);
    launch.mistakes.push_back({id, fault.target});
    if (fault.target.is_buffer()) run_state.note_mistake_in(array.id, id);
  }
}

}  // namespace stridescope::analysis
