#include "ui/map/patch.h"

#include <bit>
#include <cmath>

namespace stridescope::ui {
namespace {

constexpr std::array all_axes{Axis::x, Axis::y, Axis::z};
constexpr int64_t most_samples = int64_t{1} << 22;

struct ElementBox {
  Index3 low{INT64_MAX, INT64_MAX, INT64_MAX};
  Index3 high;  // The last element.
};

ElementBox box_of(std::span<const Patch> patches) {
  ElementBox box;
  for (const Patch& patch : patches) {
    const Index3 last = patch.element(patch.columns - 1, patch.rows - 1);
    for (const Axis axis : all_axes) {
      const auto along = member_for(axis);
      box.low.*along = std::min(box.low.*along, patch.first.*along);
      box.high.*along = std::max(box.high.*along, last.*along);
    }
  }
  return box;
}

TileRequest aligned_request(const ElementBox& box, const Layout& view, Index3 step) {
  TileRequest request{.view = view, .step = step};
  const Index3 limit{view.columns(), view.extent.y, view.extent.z};
  for (const Axis axis : all_axes) {
    const auto along = member_for(axis);
    const int64_t low = box.low.*along / step.*along;
    const int64_t high = box.high.*along / step.*along;
    const auto chunk = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>((high - low) / 8 + 1)));
    const int64_t first = std::max<int64_t>(0, (low / chunk - 1) * chunk);
    const int64_t end = std::min((high / chunk + 2) * chunk, ceil_div(limit.*along, step.*along));
    request.first.*along = first * step.*along;
    request.samples.*along = end - first;
  }
  return request;
}

}  // namespace

Index3 Patch::element(int64_t column, int64_t row) const {
  Index3 result = first;
  result.*member_for(column_axis) += column;
  result.*member_for(row_axis) += row;
  return result;
}

std::optional<Index3> element_at(std::span<const Patch> patches, Vec2 point) {
  const auto cross = [](Vec2 left, Vec2 right) {
    return to_double(left.x) * right.y - to_double(left.y) * right.x;
  };
  std::optional<Index3> found;
  for (const Patch& patch : patches) {
    const double area = cross(patch.across, patch.down);
    if (area == 0) continue;
    const double column = cross(point - patch.origin, patch.down) / area;
    const double row = cross(patch.across, point - patch.origin) / area;
    if (column >= 0 && row >= 0 && column < to_double(patch.columns) && row < to_double(patch.rows)) {
      found = patch.element(static_cast<int64_t>(column), static_cast<int64_t>(row));
    }
  }
  return found;
}

std::optional<Quad> quad_of(std::span<const Patch> patches, Index3 element) {
  for (const Patch& patch : patches) {
    const int64_t column =
        element.*member_for(patch.column_axis) - patch.first.*member_for(patch.column_axis);
    const int64_t row = element.*member_for(patch.row_axis) - patch.first.*member_for(patch.row_axis);
    if (column < 0 || row < 0 || column >= patch.columns || row >= patch.rows) continue;
    if (patch.element(column, row) != element) continue;
    const Vec2 corner = patch.point(to_float(column), to_float(row));
    return Quad{corner, corner + patch.across, corner + patch.across + patch.down, corner + patch.down};
  }
  return std::nullopt;
}

TileRequest request_covering(std::span<const Patch> patches, const Layout& view, Index3 step) {
  if (patches.empty()) return {.view = view};
  const ElementBox box = box_of(patches);
  TileRequest request = aligned_request(box, view, step);
  while (request.samples.product() > most_samples) {
    const Axis longest =
        *std::ranges::max_element(all_axes, {}, [&](Axis axis) { return request.samples.*member_for(axis); });
    step.*member_for(longest) *= 2;
    request = aligned_request(box, view, step);
  }
  return request;
}

bool covers(const TileRequest& request, std::span<const Patch> patches) {
  const ElementBox box = box_of(patches);
  return std::ranges::all_of(all_axes, [&](Axis axis) {
    const auto along = member_for(axis);
    return box.low.*along >= request.first.*along &&
           box.high.*along < request.first.*along + request.samples.*along * request.step.*along;
  });
}

int64_t step_for(double cell_pixels) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::ceil(1 / cell_pixels))));
}

}  // namespace stridescope::ui
