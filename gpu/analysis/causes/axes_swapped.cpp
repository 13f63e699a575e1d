// Exchanging two axes of the grid, the index or the allocation would fit.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

bool is_off(const ArrayAxis& axis) { return axis.walked && !is_sized_for(*axis.walked, axis.room); }

bool falls_short(const ArrayAxis& axis) {
  return axis.walked && axis.walked->uses_every_thread() && axis.margin() > axis.start;
}

std::string extents_text(const std::vector<ArrayAxis>& axes, int64_t (*extent)(const ArrayAxis&)) {
  std::string text;
  for (const ArrayAxis& axis : axes) text += fmt::format("{}{}", text.empty() ? "" : " x ", extent(axis));
  return text;
}

// blockIdx.y moves along the rows, and blockIdx.x across them.
Suspicion crossed_block_indices(const AccessEvidence& access, const ArrayAxis& first,
                                const ArrayAxis& second) {
  const Dimension& a = *first.walked;
  const Dimension& b = *second.walked;
  if (a.thread_axis == no_axis || b.thread_axis == no_axis || a.block_axis == a.thread_axis ||
      b.block_axis == b.thread_axis || (a.block_axis == no_axis && b.block_axis == no_axis)) {
    return std::nullopt;
  }
  const LaunchShape& shape = access.shape();
  const auto covers = [&](const Dimension& dimension, int64_t room) {
    return along(shape.grid, dimension.thread_axis) * along(shape.block, dimension.thread_axis) *
               dimension.thread_span >=
           room;
  };
  if (!covers(a, first.room) || !covers(b, second.room)) return std::nullopt;
  const char x = axis_letter(a.thread_axis);
  const char y = axis_letter(b.thread_axis);
  return Diagnosis{
      Cause::axes_swapped,
      fmt::format("threadIdx.{0} is paired with blockIdx.{1} and threadIdx.{1} with blockIdx.{0}, so the "
                  "threads span {2} x {3} where {4} has {5} x {6}",
                  x, y, a.launched, b.launched, access.buffer.name, first.room, second.room),
      "keep each index to one axis"};
}

// Then the grid is right as it is, and it is the index that is not.
bool grid_fits_another(const AccessEvidence& access) {
  return std::ranges::any_of(access.all_walks, [&](const Walk& other) {
    if (!other.target.is_buffer() || other.target == access.walk.target) return false;
    const std::vector<ArrayAxis> axes =
        overlay(other, access.launch.step.engine.memory()[other.target.index]);
    return axes.size() > 1 && std::ranges::all_of(axes, [](const ArrayAxis& axis) {
             return axis.walked && !axis.walked->is_loop() && axis.start == 0 && axis.margin() == 0;
           });
  });
}

// The threads run out along one axis and are to spare along another.
Suspicion swapped_grid(const AccessEvidence& access, const ArrayAxis& first, const ArrayAxis& second) {
  const Dimension& a = *first.walked;
  const Dimension& b = *second.walked;
  if (a.is_loop() || b.is_loop() || a.ends_in_loop || b.ends_in_loop ||
      falls_short(first) == falls_short(second))
    return std::nullopt;
  if (Suspicion crossed = crossed_block_indices(access, first, second)) return crossed;

  const LaunchShape& shape = access.shape();
  const Dimension& short_one = falls_short(first) ? a : b;
  const bool ignores_blocks =
      short_one.block_axis == no_axis && along(shape.grid, short_one.thread_axis) > 1 &&
      access.walk.block_stride_bytes.at(static_cast<size_t>(short_one.thread_axis)) == 0;
  if (ignores_blocks) return std::nullopt;
  const int a_axis = a.block_axis != no_axis ? a.block_axis : a.thread_axis;
  const int b_axis = b.block_axis != no_axis ? b.block_axis : b.thread_axis;
  const int64_t a_blocks = along(shape.grid, a_axis);
  const int64_t b_blocks = along(shape.grid, b_axis);
  const bool by_blocks = b_blocks * a.block_span >= first.room && a_blocks * b.block_span >= second.room;
  const bool by_threads = b.launched >= first.room && a.launched >= second.room;
  const bool fits_already = a.launched == first.room && b.launched == second.room;
  if (a_axis == b_axis || fits_already || (!by_blocks && !by_threads) || grid_fits_another(access))
    return std::nullopt;
  LaunchShape right = shape;
  right.grid = with_axis(with_axis(shape.grid, a_axis, ceil_div(first.room, a.block_span)), b_axis,
                         ceil_div(second.room, b.block_span));
  if (shape.block_count() == 1) {
    right.grid = shape.grid;
    right.block = with_axis(with_axis(shape.block, a_axis, along(shape.block, b_axis)), b_axis,
                            along(shape.block, a_axis));
  }
  return with_shape(
      {Cause::axes_swapped,
       fmt::format(
           "the threads span {} x {}, but {} is {} x {}: the launch has {} and {} the wrong way round",
           a.launched, b.launched, access.buffer.name, first.room, second.room, axis_letter(a_axis),
           axis_letter(b_axis)),
       fmt::format("size {} by the columns and {} by the rows", axis_letter(a_axis), axis_letter(b_axis))},
      right);
}

// Each of two indices goes as far as the other's axis is long.
Suspicion swapped_extents(const AccessEvidence& access, const std::vector<ArrayAxis>& axes, size_t first,
                          size_t second) {
  const ArrayAxis& a = axes[first];
  const ArrayAxis& b = axes[second];
  // Where a thread's element is made of several accesses, columns are counted in such elements.
  const int64_t scale = first == 0 && a.walked->thread_axis != no_axis ? a.walked->thread_span : 1;
  const auto fits = [&](int64_t unit) {
    const bool spare_threads_run_out = b.walked->uses_every_thread() && b.count() * unit < a.room &&
                                       b.count() >= b.room && a.count() == b.room * unit &&
                                       !(falls_short(a) && b.count() == b.room);
    return a.room % unit == 0 && is_sized_for(*a.walked, b.room * unit) &&
           (is_sized_for(*b.walked, a.room / unit) || spare_threads_run_out);
  };
  const bool guard_swapped =
      a.walked->uses_every_thread() && a.count() < b.room && a.count() >= a.room && b.count() == a.room;
  if (!(is_off(a) || is_off(b)) || !(fits(1) || fits(scale) || guard_swapped)) return std::nullopt;

  const std::string& name = access.buffer.name;
  if (access.is_pitched()) {
    return Diagnosis{Cause::axes_swapped,
                     fmt::format("the kernel covers {} elements, but {} is allocated as {}",
                                 extents_text(axes, [](const ArrayAxis& axis) { return axis.count(); }), name,
                                 extents_text(axes, [](const ArrayAxis& axis) { return axis.room; })),
                     "exchange the two indices, or the two sizes in the allocation"};
  }
  const int64_t per_element = std::max<int64_t>(access.buffer.layout.element_bytes / a.stride_bytes, 1);
  const int64_t wrong = a.room / per_element;
  return with_misfit(
      {Cause::axes_swapped,
       fmt::format("rows are stepped by {} elements, but that is how many rows there are; each is {} long",
                   wrong, b.room),
       axes.size() == 2 ? "multiply the row by the number of columns"
                        : "multiply each index by the extents of those that run faster"},
      b.stride_bytes, b.stride_bytes / wrong * b.room);
}

// In a flat volume, the counts fill the buffer but the strides are made of the wrong ones.
Suspicion shuffled_volume(const AccessEvidence& access) {
  const std::vector<Dimension>& dimensions = access.walk.dimensions;
  if (access.is_pitched() || !access.walk.exact || dimensions.size() != 3 || access.walk.is_dense())
    return std::nullopt;
  const int64_t element_bytes = dimensions[0].stride_bytes;
  const Index3 counts{dimensions[0].count, dimensions[1].count, dimensions[2].count};
  const int64_t row = dimensions[1].stride_bytes / element_bytes;
  if (counts.product() * element_bytes != access.buffer.size_bytes || (row != counts.y && row != counts.z))
    return std::nullopt;
  return with_misfit(
      {Cause::axes_swapped,
       fmt::format("rows are stepped by {} elements, another axis's extent, but each is {} long", row,
                   counts.x),
       "multiply each index by the extents of those that run faster"},
      dimensions[1].stride_bytes, dimensions[0].reach_bytes());
}

}  // namespace

Suspicion axes_swapped(const AccessEvidence& access) {
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  for (size_t first = 0; first < axes.size(); ++first) {
    for (size_t second = first + 1; second < axes.size(); ++second) {
      if (!axes[first].walked || !axes[second].walked) continue;
      // No grid changes what a block does with its own shared array, and no exchange helps a third axis.
      const bool may_be_grid =
          access.walk.target.is_buffer() && (axes.size() != 3 || !falls_short(axes[3 - first - second]));
      Suspicion grid = may_be_grid ? swapped_grid(access, axes[first], axes[second]) : std::nullopt;
      if (grid) return grid;
      if (Suspicion extents = swapped_extents(access, axes, first, second)) return extents;
    }
  }
  return shuffled_volume(access);
}

Suspicion axes_swapped(const CopyEvidence& copy) {
  if (copy.form == CopyForm::flat) return std::nullopt;
  const CopyPart* pitched = copy.blamed.is_pitched() || !copy.other ? &copy.blamed : &*copy.other;
  if (!pitched->is_pitched()) return std::nullopt;
  const Layout& own = pitched->buffer->layout;
  const Index3 has{own.row_bytes(), own.extent.y, own.extent.z};
  const Index3 given = copy.extent();
  const bool same_size = given.product() == has.product() && given != has;
  const bool width_and_other = has.x % given.y == 0 && given.x % has.y == 0 && given.z == has.z;
  const bool width_and_depth = given.z > 1 && has.x % given.z == 0 && given.y == has.y;
  const bool height_and_depth = given.x == has.x && given.y == has.z && given.z > 1;
  if (!same_size || !(width_and_other || width_and_depth || height_and_depth)) return std::nullopt;
  const auto text = [&](Index3 extent) {
    const std::string rows = fmt::format("{} of {} bytes", counted(extent.y, "row"), extent.x);
    return has.z > 1 ? fmt::format("{} of {}", counted(extent.z, "slice"), rows) : rows;
  };
  return Diagnosis{
      Cause::axes_swapped,
      fmt::format("the call takes {}, but {} is allocated with {}", text(given), pitched->name(), text(has)),
      "give the sizes in the same order in both calls: the width in bytes, then the height"};
}

}  // namespace stridescope::analysis
