// Where the elements of an array lie in a run of bytes.
#pragma once

#include <cstdint>

#include "gpu/base/bytes.h"
#include "gpu/model/portable.h"

namespace stridescope {

struct Index3 {
  int64_t x = 0;
  int64_t y = 0;
  int64_t z = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr int64_t product() const { return x * y * z; }
  friend constexpr bool operator==(const Index3&, const Index3&) = default;
};

constexpr int64_t along(Index3 index, int axis) {
  if (axis == 0) return index.x;
  return axis == 1 ? index.y : index.z;
}

constexpr Index3 with_axis(Index3 index, int axis, int64_t value) {
  return {axis == 0 ? value : index.x, axis == 1 ? value : index.y, axis == 2 ? value : index.z};
}

// Position in an extent, counted with x fastest, as CUDA numbers threads and blocks.
STRIDESCOPE_PORTABLE constexpr int64_t flatten(Index3 index, Index3 extent) {
  return index.x + extent.x * (index.y + extent.y * index.z);
}

STRIDESCOPE_PORTABLE constexpr Index3 unflatten(int64_t position, Index3 extent) {
  return {position % extent.x, position / extent.x % extent.y, position / extent.x / extent.y};
}

// For a positive divisor.
constexpr int64_t floor_div(int64_t dividend, int64_t divisor) {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

// For a dividend of zero or more and a positive divisor.
STRIDESCOPE_PORTABLE constexpr int64_t ceil_div(int64_t dividend, int64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

STRIDESCOPE_PORTABLE constexpr int64_t round_up(int64_t value, int64_t multiple) {
  return ceil_div(value, multiple) * multiple;
}

enum class Region : uint8_t { data, padding, outside };

struct Location {
  Index3 element;  // In padding, x goes on past the width; outside, y or z is out of range.
  int64_t byte_in_element = 0;
  Region region = Region::data;
};

// Column x of row y is stored at x ^ flips(y), as in a shared tile that is laid out to spare its banks.
struct Swizzle {
  int32_t row_shift = 0;
  int32_t column_shift = 0;
  int64_t mask = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr int64_t flips(int64_t row) const {
    return (row >> row_shift & mask) << column_shift;
  }
  friend constexpr bool operator==(const Swizzle&, const Swizzle&) = default;
};

// Describes a buffer, the part of one that a copy covers, or a section of a view. A copy's layout has
// one-byte elements.
struct Layout {
  int64_t offset_bytes = 0;
  int64_t element_bytes = 1;
  Index3 extent{0, 1, 1};
  Index3 stride_bytes{1, 0, 0};
  // A section has its elements alone, at strides of any size and sign, and no padding. It can be drawn, but
  // not allocated or copied.
  bool is_section = false;
  Swizzle swizzle;  // Of a section.

  static constexpr Layout pitched(int64_t element_bytes, Index3 extent, int64_t pitch_bytes) {
    return {0, element_bytes, extent, {element_bytes, pitch_bytes, pitch_bytes * extent.y}};
  }
  static constexpr Layout dense(int64_t element_bytes, Index3 extent) {
    return pitched(element_bytes, extent, element_bytes * extent.x);
  }
  static constexpr Layout flat(ByteRange range) {
    return {range.offset_bytes, 1, {range.size_bytes, 1, 1}, {1, range.size_bytes, range.size_bytes}};
  }

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr int64_t row_bytes() const { return extent.x * stride_bytes.x; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr int64_t pitch_bytes() const { return stride_bytes.y; }
  [[nodiscard]] constexpr int64_t slice_pitch_bytes() const { return stride_bytes.z; }
  [[nodiscard]] constexpr int64_t padding_bytes() const {
    return is_section ? 0 : pitch_bytes() - row_bytes();
  }
  // The size of the elements alone, as if packed.
  [[nodiscard]] constexpr int64_t packed_bytes() const { return extent.product() * element_bytes; }
  // Element-sized pieces in one pitch, padding included; the last may be cut short.
  [[nodiscard]] constexpr int64_t columns() const {
    return is_section ? extent.x : ceil_div(pitch_bytes(), stride_bytes.x);
  }

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr int64_t offset_of(Index3 element) const {
    return offset_bytes + (element.x ^ swizzle.flips(element.y)) * stride_bytes.x +
           element.y * stride_bytes.y + element.z * stride_bytes.z;
  }
  // From the lowest to the highest byte of any element.
  [[nodiscard]] ByteRange span() const;
  // The bytes of one element, or of one element-sized piece of padding.
  [[nodiscard]] ByteRange piece(Index3 element) const;
  // The inverse of offset_of. The region covers all of `size_bytes`. Of a section's elements that overlap, it
  // gives one.
  [[nodiscard]] Location locate(int64_t offset, int64_t size_bytes = 1) const;

  friend constexpr bool operator==(const Layout&, const Layout&) = default;
};

// Calls visit(ByteRange) for each row of elements, in order.
template <class Visit>
void for_each_row(const Layout& layout, Visit&& visit) {
  for (int64_t z = 0; z < layout.extent.z; ++z) {
    for (int64_t y = 0; y < layout.extent.y; ++y)
      visit(ByteRange{layout.offset_of({0, y, z}), layout.row_bytes()});
  }
}

}  // namespace stridescope
