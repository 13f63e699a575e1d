#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/findings/diagnosis.h"
#include "gpu/analysis/ordering/ordering_findings.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

Diagnosis diagnose_early_use(const EarlyUse& use, const Site& copy) {
  const bool is_bulk = copy.kind == SiteKind::bulk_copy;
  const std::string_view wait =
      is_bulk ? "cp.async.bulk.wait_group" : "__pipeline_wait_prior or cp.async.wait_group";
  switch (use.state) {
    case CopyState::uncommitted:
      return {Cause::missing_wait, "the copy is in no committed group, and a wait covers only those that are",
              fmt::format("commit it, and then wait for it with {}", wait)};
    case CopyState::committed:
      return {Cause::missing_wait,
              "no wait has covered the copy's group yet: one that is given n lets the n newest groups go on",
              fmt::format("wait for that group with {} first, and then have a barrier", wait)};
    case CopyState::tied_to_barrier:
      return {Cause::missing_wait,
              "the copy is done only once its mbarrier's phase has ended, and this thread has not seen that",
              "wait at that barrier, for that phase, first; __syncthreads() does not wait for copies"};
    default:
      return {Cause::missing_wait,
              "a wait covers only the calling thread's own copies, and no barrier follows it",
              "wait first, and have the barrier after that"};
  }
}

}  // namespace

std::vector<Finding> early_use_findings(const LaunchRecord& record, const AddressSpace& memory,
                                        const EarlyUses& uses) {
  const KernelInfo& kernel = *record.kernel;
  std::map<std::tuple<SourceLine, Space, int32_t>, std::vector<EarlyUse>> lines;
  for (const auto& [key, use] : uses)
    lines[{innermost(kernel.site(use.use.site).path), use.target.space, use.target.index}].push_back(use);
  std::vector<Finding> findings;
  for (const auto& [line, group] : lines) {
    const EarlyUse& first = *std::ranges::max_element(
        group, {}, [](const EarlyUse& use) { return std::pair(use.state, -use.use.thread); });
    const Site& copy = kernel.site(first.copy.site);
    Finding finding = finding_at(Code::async_race, kernel.site(first.use.site).path);
    finding.buffer = target_name(kernel, memory, first.target);
    finding.buffer_id = first.target.is_buffer() ? first.target.index : no_buffer;
    finding.count = 0;
    for (const EarlyUse& use : group) {
      finding.count += use.count;
      relate(finding, kernel.site(use.copy.site).path, "the copy starts here");
    }
    finding.first_thread = record.shape.place_of(first.use.thread);
    finding.offset_bytes = first.offset_bytes;
    finding.message = fmt::format("{} to {} {} while an asynchronous copy may still be {} it",
                                  counted(finding.count, "access"), finding.buffer,
                                  agreeing(finding.count, "comes", "come"),
                                  copy.op == AccessOp::load ? "reading" : "writing");
    finding.first =
        fmt::format("{} at {} + {}, which {} copies at {}", thread_text(record.shape, *finding.first_thread),
                    finding.buffer, counted(first.offset_bytes, "byte"),
                    first.copy.thread == first.use.thread
                        ? "it"
                        : thread_text(record.shape, record.shape.place_of(first.copy.thread)),
                    line_text(copy.path));
    apply(diagnose_early_use(first, copy), finding);
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace stridescope::analysis
