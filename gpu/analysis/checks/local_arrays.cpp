// view-overrun: an index leaves its local array for a neighbour in the same frame.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

void report_local_rows(LaunchContext& launch) {
  const KernelInfo& kernel = *launch.record.kernel;
  for (const Site& site : kernel.sites) {
    const SourceLine where = innermost(site.path);
    const ArrayText* text =
        site.space == Space::local ? launch.step.run_state.array_text(where.file) : nullptr;
    if (text == nullptr) continue;
    for (const ArrayText::LocalArray& array : text->local_arrays_on(where.line, kernel.display_name)) {
      if (text->indexes_by_rows(array.name, where.line))
        launch.step.leave_unchecked({where, fmt::format("the rows of the local array `{}`", array.name),
                                     "an index is checked against the whole of it"});
    }
  }
}

void check_local_arrays(LaunchContext& launch) {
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
