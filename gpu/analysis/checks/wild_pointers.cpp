// host-pointer-on-device, and out-of-bounds through a null or garbage pointer.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/checks/fault_finding.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// Linux loads no program below this, so a lower address is an index added to null.
constexpr uint64_t lowest_host_address = 0x400000;
// Nor one that can be moved, as compilers make them, below this.
constexpr uint64_t lowest_heap_address = uint64_t{1} << 32;
constexpr uint64_t host_address_end = uint64_t{1} << 47;

// The parameter, from 1, that holds a pointer at or shortly before this address; 0 if none does.
size_t parameter_leading_to(const LaunchContext& launch, uint64_t address) {
  constexpr uint64_t nearby_bytes = 1 << 16;
  const std::vector<uint64_t> words = argument_words(launch.launch);
  size_t nearest = words.size();
  for (size_t n = 0; n < words.size(); ++n) {
    if (address - words[n] < nearby_bytes && (nearest == words.size() || words[n] > words[nearest]))
      nearest = n;
  }
  if (nearest == words.size()) return 0;
  return static_cast<size_t>(
      std::ranges::count_if(launch.record.kernel->parameters, [&](const KernelParameter& parameter) {
        return static_cast<size_t>(parameter.offset_bytes) <= nearest * sizeof(uint64_t);
      }));
}

void explain_host_pointer(const LaunchContext& launch, uint64_t address, Finding& finding) {
  const size_t parameter = parameter_leading_to(launch, address);
  if (parameter > 0) {
    finding.explanation = fmt::format(
        "argument {} of the launch points to host memory, which a kernel cannot reach", parameter);
    finding.hint = "pass a device buffer, with the data copied into it";
  } else {
    finding.explanation =
        "the kernel loaded this pointer from memory: copying a struct or an array of pointers copies "
        "the pointers, not what they point to";
    finding.hint = "give the pointer its own device buffer before copying what holds it";
  }
}

}  // namespace

void check_wild_pointers(LaunchContext& launch) {
  const RunState& run_state = launch.step.run_state;
  for (const FaultRecord& fault : faults_in_order(launch.record, {Fault::wild})) {
    const auto address = static_cast<uint64_t>(fault.lowest_offset_bytes);
    const bool is_global = fault.target.space == Space::global || fault.target.space == Space::generic;
    const bool is_null = is_global && address < lowest_host_address;
    const bool is_host = is_global && run_state.kind == RunKind::program && !is_null &&
                         address < host_address_end && !address_map::is_device(address) &&
                         (address >= lowest_heap_address || parameter_leading_to(launch, address) > 0);
    Finding finding =
        fault_finding(launch, fault, is_host ? Code::host_pointer_on_device : Code::out_of_bounds,
                      launch.array_of(fault.target, launch.site(fault.site)));
    std::string rest = is_global ? "to an address near no buffer" : "to an address near no array";
    if (is_host) {
      rest = "through a pointer to host memory";
      // The address itself differs from one run of the program to the next.
      finding.first = thread_text(launch.record.shape, launch.record.shape.place_of(fault.first_thread));
      explain_host_pointer(launch, address, finding);
    } else if (is_null) {
      rest = "through a null pointer";
      finding.explanation = "the pointer was never given a device buffer, or its allocation failed";
      finding.follows = launch.mistakes.empty() ? run_state.unplaced_mistake : launch.mistakes.front().id;
      for (const MarkRecord& refused : launch.marks_of(MarkKind::heap_exhausted)) {
        relate(finding, launch.mark(refused.mark).path, "null is returned here");
        finding.explanation =
            fmt::format("malloc or new gave null {}, since the heap's limit of {} was used up",
                        counted(refused.count, "time"), size_text(launch.launch.heap_limit_bytes));
        finding.hint =
            "test the pointer; and free blocks sooner, or raise cudaLimitMallocHeapSize with "
            "cudaDeviceSetLimit";
      }
    } else {
      finding.explanation = "the pointer holds garbage, or its index is off by hundreds of gigabytes";
    }
    launch.note_mistake_in_all(raise_fault(launch, fault, std::move(finding), "goes " + rest, "go " + rest));
  }
}

}  // namespace stridescope::analysis
