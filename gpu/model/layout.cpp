#include "gpu/model/layout.h"

#include <algorithm>

#include "gpu/model/view.h"

namespace stridescope {
namespace {

Location locate_in_section(const Layout& section, int64_t offset_bytes) {
  const std::optional<ViewIndex> index = ArrayView::of(section, false).index_of(offset_bytes);
  if (!index) return {.region = Region::outside};
  const Index3 element{(*index)[0] ^ section.swizzle.flips((*index)[1]), (*index)[1], (*index)[2]};
  return {element, offset_bytes - section.offset_of(element)};
}

}  // namespace

ByteRange Layout::span() const {
  if (extent.product() == 0) return {offset_bytes, 0};
  int64_t low = offset_bytes;
  int64_t high = offset_bytes + element_bytes;
  for (const int64_t reach :
       {(extent.x - 1) * stride_bytes.x, (extent.y - 1) * stride_bytes.y, (extent.z - 1) * stride_bytes.z}) {
    (reach < 0 ? low : high) += reach;
  }
  return {low, high - low};
}

ByteRange Layout::piece(Index3 element) const {
  if (is_section) return {offset_of(element), element_bytes};
  return {offset_of(element),
          std::clamp<int64_t>(pitch_bytes() - element.x * stride_bytes.x, 0, element_bytes)};
}

Location Layout::locate(int64_t offset, int64_t size_bytes) const {
  if (is_section) return locate_in_section(*this, offset);
  const int64_t from_start = offset - offset_bytes;
  int64_t rest = from_start;
  Location location;
  if (extent.z > 1) {
    location.element.z = floor_div(rest, stride_bytes.z);
    rest -= location.element.z * stride_bytes.z;
  }
  const bool has_rows = extent.y > 1 || extent.z > 1 || padding_bytes() > 0;
  if (has_rows) {
    location.element.y = floor_div(rest, stride_bytes.y);
    rest -= location.element.y * stride_bytes.y;
  }
  location.element.x = floor_div(rest, stride_bytes.x);
  location.byte_in_element = rest - location.element.x * stride_bytes.x;

  if (from_start < 0 || from_start > span().size_bytes + padding_bytes() - size_bytes) {
    location.region = Region::outside;
  } else if (location.element.y >= extent.y || (padding_bytes() > 0 && rest + size_bytes > row_bytes())) {
    location.region = Region::padding;
  }
  return location;
}

}  // namespace stridescope
