// Rows stepped by the width of the buffer, or of the region touched.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

Diagnosis stepped_by_width(const AccessEvidence& access, int64_t stride_bytes, std::string_view what) {
  return {Cause::pitch_ignored,
          fmt::format("rows are stepped by {} bytes, {}, but lie {} bytes apart, the pitch", stride_bytes,
                      what, access.buffer.layout.pitch_bytes()),
          "step rows by the pitch, in bytes", access.strides_with_rows(stride_bytes)};
}

// One index goes through all the elements as if there were no rows.
Suspicion walked_in_one_line(const AccessEvidence& access) {
  const Layout& layout = access.buffer.layout;
  const Walk& walk = access.walk;
  const int64_t span_bytes = walk.end_bytes() - walk.lowest_bytes;
  if (walk.dimensions.empty() || !walk.is_dense() || layout.padding_bytes() == 0) return std::nullopt;
  const Dimension& line = walk.dimensions.front();
  if (layout.extent.y * layout.extent.z == 1 || line.stride_bytes > layout.row_bytes()) return std::nullopt;
  const int64_t surplus_bytes = span_bytes - layout.packed_bytes();
  const bool is_whole =
      surplus_bytes > -line.stride_bytes && surplus_bytes <= line.block_span * line.stride_bytes;
  const bool is_part = span_bytes < layout.packed_bytes() && span_bytes > 2 * layout.pitch_bytes();
  // Threads that happen to span a pitch look like rows with no guard, unless the total is just the elements'.
  const bool steps_by_pitch = access.stepping_by(layout.pitch_bytes()) != nullptr ||
                              walk.dimensions.back().stride_bytes % layout.pitch_bytes() == 0;
  if (steps_by_pitch ? std::abs(surplus_bytes) >= line.stride_bytes : !is_whole && !is_part)
    return std::nullopt;
  return Diagnosis{
      Cause::pitch_ignored,
      fmt::format(
          "one index runs straight through {}, as if the rows were packed {} bytes apart, but they lie {} "
          "bytes apart, the pitch",
          counted(ceil_div(span_bytes, layout.element_bytes), "element"), layout.row_bytes(),
          layout.pitch_bytes()),
      "split the index into column and row, and step rows by the pitch",
      access.strides_with_rows(layout.row_bytes())};
}

bool is_pitch_of_another(const AccessEvidence& access, int64_t stride_bytes) {
  return std::ranges::any_of(access.launch.record.buffers, [&](const BufferUse& use) {
    const Buffer& other = access.launch.step.engine.memory()[use.buffer];
    return other.kind == BufferKind::pitched && other.layout.pitch_bytes() == stride_bytes;
  });
}

// Whether the columns that the walk takes are as many as these bytes hold, give or take a stencil's reach.
bool spans_row_of(const AccessEvidence& access, int64_t row_bytes) {
  constexpr int64_t widest_window = 64;
  const Dimension& columns = access.walk.dimensions.front();
  if (row_bytes % columns.stride_bytes != 0) return false;
  const int64_t width = row_bytes / columns.stride_bytes;
  const int64_t slack = std::min(widest_window, width / 4);
  const bool is_near = std::abs(columns.count - width) <= slack &&
                       row_bytes % access.buffer.layout.element_bytes == 0 &&
                       access.buffer.layout.pitch_bytes() - row_bytes >= access.buffer.layout.element_bytes;
  return is_sized_for(columns, width) ||
         (is_near &&
          (columns.has_window ||
           access.launch.arguments.times_told(row_bytes / access.buffer.layout.element_bytes) > 0) &&
          !is_pitch_of_another(access, row_bytes));
}

}  // namespace

Suspicion pitch_ignored(const AccessEvidence& access) {
  if (!access.is_pitched()) return std::nullopt;
  const Layout& layout = access.buffer.layout;
  const bool has_true_rows = access.stepping_by(layout.pitch_bytes()) != nullptr;
  if (!has_true_rows && access.stepping_by(layout.row_bytes()) != nullptr &&
      layout.row_bytes() > access.walk.size_bytes)
    return stepped_by_width(access, layout.row_bytes(), "the width");
  if (Suspicion line = walked_in_one_line(access)) return line;
  for (size_t n = 1; !has_true_rows && n < access.walk.dimensions.size(); ++n) {
    const int64_t stride_bytes = access.walk.dimensions[n].stride_bytes;
    if (stride_bytes % layout.pitch_bytes() == 0) break;
    if (stride_bytes > access.walk.thread_step_bytes() && spans_row_of(access, stride_bytes))
      return stepped_by_width(access, stride_bytes, "the width of the region touched");
    if (stride_bytes == layout.extent.x && layout.element_bytes > 1)
      return stepped_by_width(access, stride_bytes, "the width in elements");
  }
  return std::nullopt;
}

Suspicion pitch_ignored(const CopyEvidence& copy) {
  if (!copy.blamed.is_pitched() || copy.form == CopyForm::flat) return std::nullopt;
  const Layout& own = copy.blamed.buffer->layout;
  const int64_t given_bytes = copy.blamed.where.pitch_bytes();
  if (given_bytes == own.pitch_bytes() || (given_bytes != own.row_bytes() && given_bytes != copy.extent().x))
    return std::nullopt;
  return Diagnosis{
      Cause::pitch_ignored,
      fmt::format("{} bytes, the width, is given as the pitch of {}, whose rows lie {} bytes apart",
                  given_bytes, copy.blamed.name(), own.pitch_bytes()),
      "pass the pitch that the allocation returned"};
}

}  // namespace stridescope::analysis
