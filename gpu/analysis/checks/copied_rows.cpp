// wrong-stride: a 2D copy brought just the rows of a declared view, but laid them out with another pitch.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

bool has_same_rows(const Layout& a, const Layout& b) {
  return a.offset_bytes == b.offset_bytes && a.row_bytes() == b.row_bytes() && a.extent.y == b.extent.y &&
         a.extent.y > 1 && a.extent.z == 1 && b.extent.z == 1;
}

// The 2D copy that last changed the buffer, if a view of this launch does not read it as it lies.
const PastCopy* unmatched_copy(const LaunchContext& launch, BufferId buffer) {
  const BufferHistory& history = launch.step.run_state.buffers[buffer];
  if (history.past_copies.empty()) return nullptr;
  const PastCopy& copy = history.past_copies.back();
  if (copy.is_fill || copy.form != CopyForm::rows || copy.step != history.last_change) return nullptr;
  const bool is_matched = std::ranges::any_of(launch.views, [&](const DeclaredView& view) {
    const std::optional<Layout> rows = view.view.as_rows();
    return view.buffer == buffer && rows && rows->pitch_bytes() == copy.where.pitch_bytes();
  });
  return is_matched ? nullptr : &copy;
}

}  // namespace

void check_copied_rows(LaunchContext& launch) {
  for (const DeclaredView& view : launch.views) {
    const std::optional<Layout> rows = view.view.as_rows();
    const PastCopy* copy = unmatched_copy(launch, view.buffer);
    if (copy == nullptr || !rows || !has_same_rows(*rows, copy->where)) continue;
    const std::vector<Walk>& walks = launch.surveyor.glance();
    const auto reading = std::ranges::find_if(
        walks, [&](const Walk& walk) { return !walk.writes() && launch.view_behind(walk) == &view; });
    if (reading == walks.end() || launch.mistake_in(reading->target)) continue;
    const Buffer& buffer = launch.step.engine.memory()[view.buffer];
    const std::string_view lines =
        view.view.axes.back().stride_bytes == rows->element_bytes ? "columns" : "rows";
    Finding finding = launch.kernel_finding(Code::wrong_stride, launch.path_of(*reading));
    concern(finding, buffer);
    relate(finding, copy->path, "they are copied in here");
    finding.cause = Cause::wrong_leading_dimension;
    finding.offset_bytes = rows->offset_bytes + rows->pitch_bytes();
    finding.message =
        fmt::format("`{}` is read with its {} {} bytes apart, but the copy into {} put them {} bytes apart",
                    view.name(), lines, rows->pitch_bytes(), buffer.name, copy->where.pitch_bytes());
    finding.explanation =
        fmt::format("the copy on {} brings just these {} {} of {} bytes, with another leading dimension",
                    line_text(copy->path), rows->extent.y, lines, rows->row_bytes());
    finding.hint = "give the copy's destination the leading dimension that it is read with";
    launch.raise_about(*reading, std::move(finding));
  }
}

}  // namespace stridescope::analysis
