// view-overrun: an index leaves its local array for a neighbour in the same frame.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

void check_local_arrays(LaunchContext& launch) {
  for (const Mark& mark : launch.record.kernel->marks) {
    const SourceLine where = innermost(mark.path);
    const ArrayText* text =
        mark.kind == MarkKind::leaves_local_array ? launch.step.run_state.array_text(where.file) : nullptr;
    if (text != nullptr && text->indexes_by_rows(mark.array, where.line))
      launch.step.leave_unchecked({where, fmt::format("the rows of the local array `{}`", mark.array),
                                   "an index is checked against the whole of it"});
  }
  for (const MarkRecord& passed : launch.marks_of(MarkKind::leaves_local_array)) {
    const Mark& mark = launch.mark(passed.mark);
    // What leaves the frame too is out of bounds.
    if (std::ranges::any_of(launch.record.faults, [&](const FaultRecord& fault) {
          return fault.target.space == Space::local && fault.fault == Fault::out_of_bounds &&
                 launch.site(fault.site).path == mark.path;
        }))
      continue;
    Finding finding = launch.mark_finding(Code::view_overrun, passed);
    finding.buffer = mark.array;
    finding.message = fmt::format("an index leaves the local array `{}`", mark.array);
    finding.explanation = fmt::format(
        "`{}` has {}, and {} lands beside it, among the thread's other variables", mark.array,
        counted(mark.tag, "byte"), offset_text(mark.array, static_cast<int64_t>(passed.highest_value)));
    launch.step.raise(std::move(finding));
  }
}

}  // namespace stridescope::analysis
