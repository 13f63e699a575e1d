#include "gpu/model/view.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <span>

#include "gpu/base/text.h"

namespace stridescope {
namespace {

// An axis that moves, turned so that it runs upwards.
struct RisingAxis {
  int64_t extent = 1;
  int64_t stride_bytes = 0;
  size_t number = 0;
  int64_t grain_bytes = 0;  // What this stride and all finer ones are multiples of.
};
using RisingAxes = std::array<RisingAxis, most_view_axes>;

// Looks for indices that bring `rest` into the first element. `reach` is the highest byte that they can get
// to.
bool find_index(std::span<const RisingAxis> axes, int64_t rest, int64_t reach, int64_t element_bytes,
                ViewIndex& found) {
  if (rest < 0 || rest > reach) return false;
  if (axes.empty()) return true;
  const RisingAxis& axis = axes.back();
  // Without this, overlapping axes would be tried in all their combinations for a byte between elements.
  if (rest % axis.grain_bytes >= element_bytes) return false;
  const int64_t inner_reach = reach - (axis.extent - 1) * axis.stride_bytes;
  int64_t& index = found.at(axis.number);
  for (index = std::min(rest / axis.stride_bytes, axis.extent - 1);
       index >= 0 && rest - index * axis.stride_bytes <= inner_reach; --index) {
    if (find_index(axes.first(axes.size() - 1), rest - index * axis.stride_bytes, inner_reach, element_bytes,
                   found))
      return true;
  }
  return false;
}

// By the size of their strides. Returns how many there are.
size_t sort_upwards(std::span<const ViewAxis> axes, RisingAxes& sorted) {
  size_t count = 0;
  for (size_t number = 0; number < axes.size(); ++number) {
    const RisingAxis axis{axes[number].extent, std::abs(axes[number].stride_bytes), number};
    if (axis.extent == 1 || axis.stride_bytes == 0) continue;
    size_t place = count++;
    for (; place > 0 && sorted.at(place - 1).stride_bytes > axis.stride_bytes; --place)
      sorted.at(place) = sorted.at(place - 1);
    sorted.at(place) = axis;
  }
  for (size_t n = 0; n < count; ++n)
    sorted.at(n).grain_bytes = std::gcd(sorted.at(n).stride_bytes, n > 0 ? sorted.at(n - 1).grain_bytes : 0);
  return count;
}

}  // namespace

void SectionChoice::show(size_t axis, size_t place) {
  std::ranges::replace(shown, axis, place < shown.size() ? size_t{shown.at(place)} : most_view_axes);
  if (place < shown.size()) shown.at(place) = axis;
}

ArrayView ArrayView::of(const Layout& layout, bool is_declared) {
  ArrayView view{layout.offset_bytes, layout.element_bytes, {}, is_declared};
  const int rank = layout.extent.z > 1 ? 3 : (layout.extent.y > 1 ? 2 : 1);
  for (int axis = 0; axis < rank; ++axis)
    view.axes.push_back({along(layout.extent, axis), along(layout.stride_bytes, axis)});
  return view;
}

ByteRange ArrayView::span() const {
  ByteRange range{offset_bytes, element_bytes};
  for (const ViewAxis& axis : axes) {
    if (axis.extent == 0) return {offset_bytes, 0};
    const int64_t reach = (axis.extent - 1) * axis.stride_bytes;
    range = {range.offset_bytes + std::min<int64_t>(reach, 0), range.size_bytes + std::abs(reach)};
  }
  return range;
}

std::optional<ViewIndex> ArrayView::index_of(int64_t byte) const {
  const ByteRange all = span();
  RisingAxes sorted{};
  const std::span<const RisingAxis> moving(sorted.data(), sort_upwards(axes, sorted));
  ViewIndex index{};
  if (!find_index(moving, byte - all.offset_bytes, all.size_bytes - 1, element_bytes, index))
    return std::nullopt;
  for (const RisingAxis& axis : moving) {
    if (axes[axis.number].stride_bytes < 0) index.at(axis.number) = axis.extent - 1 - index.at(axis.number);
  }
  return index;
}

bool ArrayView::holds(ByteRange bytes) const {
  for (int64_t byte = bytes.offset_bytes; byte < bytes.end_bytes();) {
    const std::optional<ViewIndex> index = index_of(byte);
    if (!index) return false;
    byte = offset_of(*index) + element_bytes;
  }
  return true;
}

int64_t ArrayView::offset_of(const ViewIndex& index) const {
  int64_t offset = offset_bytes;
  for (size_t n = 0; n < axes.size(); ++n) offset += index.at(n) * axes[n].stride_bytes;
  return offset;
}

Layout ArrayView::section(const SectionChoice& choice) const {
  Layout layout{0, element_bytes, {1, 1, 1}, {}, true};
  ViewIndex first{};
  for (size_t n = 0; n < axes.size(); ++n) {
    const auto place = static_cast<int>(std::ranges::find(choice.shown, n) - choice.shown.begin());
    if (place == 3) first.at(n) = std::max<int64_t>(std::min(choice.fixed.at(n), axes[n].extent - 1), 0);
    layout.extent = with_axis(layout.extent, place, axes[n].extent);
    layout.stride_bytes = with_axis(layout.stride_bytes, place, axes[n].stride_bytes);
  }
  layout.offset_bytes = offset_of(first);
  return layout;
}

std::string ArgumentView::element_text(int64_t byte) const {
  const std::optional<ViewIndex> index = view.index_of(byte);
  std::string found = index ? text.pointer : "";
  for (size_t axis = view.axes.size(); index && axis-- > 0;)
    found += "[" + std::to_string(index->at(axis)) + "]";
  return found;
}

std::string ViewText::shape() const {
  const std::string stepping = strides.empty() ? "" : (in_bytes ? " byte_strides " : " strides ");
  return extents.empty() ? "" : "[" + join(extents, "][") + "]" + stepping + join(strides, ", ");
}

std::optional<Layout> ArrayView::as_stack() const {
  const std::optional<Layout> rows = as_rows();
  return rows && rows->slice_pitch_bytes() == rows->pitch_bytes() * rows->extent.y ? rows : std::nullopt;
}

std::optional<Layout> ArrayView::as_rows() const {
  RisingAxes sorted{};
  const size_t count = sort_upwards(axes, sorted);
  const auto& [x, y, z, fourth, fifth, sixth] = sorted;
  if (count == 0 || count > 3 || x.stride_bytes != element_bytes || span().size_bytes == 0)
    return std::nullopt;
  const int64_t pitch_bytes = count > 1 ? y.stride_bytes : x.extent * element_bytes;
  const int64_t slice_bytes = count > 2 ? z.stride_bytes : y.extent * pitch_bytes;
  if (pitch_bytes < x.extent * element_bytes || slice_bytes < y.extent * pitch_bytes) return std::nullopt;
  return Layout{span().offset_bytes,
                element_bytes,
                {x.extent, y.extent, z.extent},
                {element_bytes, pitch_bytes, slice_bytes}};
}

}  // namespace stridescope
