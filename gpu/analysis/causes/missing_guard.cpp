// The indexing fits, but the surplus at the grid's edge is not stopped.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

constexpr int64_t widest_stencil_radius = 32;

enum class Surplus : uint8_t { none, threads, last_thread, neighbours, unexplained };

// Another access goes the same way through the same array, a few elements off.
bool has_neighbouring_walk(const AccessEvidence& access) {
  return std::ranges::any_of(access.all_walks, [&](const Walk& other) {
    return other.target == access.walk.target && other.lowest_bytes != access.walk.lowest_bytes &&
           other.thread_stride_bytes == access.walk.thread_stride_bytes;
  });
}

bool is_unguarded(const Dimension& walked) {
  return walked.uses_every_thread() || (walked.ends_in_loop && walked.count % walked.block_span == 0);
}

bool reaches_for_neighbours(const AccessEvidence& access, const ArrayAxis& axis, const Dimension& walked) {
  const bool is_stencil = walked.has_window || walked.blocks_overlap || has_neighbouring_walk(access);
  const int64_t spare_threads = is_unguarded(walked) ? walked.block_span : 0;
  const int64_t radius = std::min(widest_stencil_radius, axis.room / 2);
  const bool near_edges = -axis.start <= radius && -axis.margin() <= radius + spare_threads;
  return is_stencil && near_edges && (axis.start != 0 || walked.has_window);
}

Surplus surplus_along(const AccessEvidence& access, const ArrayAxis& axis) {
  if (axis.start >= 0 && axis.margin() >= 0) return Surplus::none;
  if (!axis.walked || axis.walked->is_loop()) return Surplus::unexplained;
  const Dimension& walked = *axis.walked;
  if (reaches_for_neighbours(access, axis, walked)) return Surplus::neighbours;

  // A walk that goes backwards has its surplus before the start.
  const int64_t extra = walked.backwards ? -axis.start : -axis.margin();
  const int64_t lead = walked.backwards ? axis.margin() : axis.start;
  const bool is_shifted = lead < 0 || walked.count == axis.room;
  const bool told_room = access.launch.arguments.times_told(axis.room) > 0;
  const bool told_to_go_on = !told_room && access.launch.arguments.times_told(walked.count) > 0;
  if (is_shifted || told_to_go_on) return Surplus::unexplained;
  if (!is_unguarded(walked)) return extra <= walked.thread_span ? Surplus::last_thread : Surplus::unexplained;
  // Twice the threads, say, rather suggests half the buffer.
  const bool is_multiple = axis.room > 0 && walked.count % axis.room == 0;
  const bool is_spare = extra <= walked.block_span || told_room || (!is_multiple && !walked.ends_in_loop);
  return is_spare ? Surplus::threads : Surplus::unexplained;
}

Diagnosis for_last_thread(const AccessEvidence& access, const std::vector<ArrayAxis>& axes, size_t n) {
  const ArrayAxis& axis = axes[n];
  const int64_t share_bytes = axis.walked->thread_span * axis.stride_bytes;
  const int64_t row_bytes = access.is_pitched() ? access.buffer.layout.row_bytes() : access.buffer.size_bytes;
  if (n == 0 && (access.is_pitched() || axes.size() == 1) && row_bytes % share_bytes != 0) {
    return {
        Cause::missing_guard,
        fmt::format(
            "each thread takes {} bytes but only its first is tested, and {} bytes are no multiple of that",
            share_bytes, row_bytes),
        "test the thread's last element too, and do the rest one by one"};
  }
  return {Cause::missing_guard,
          fmt::format("the guard lets the index {} through, but the last valid one is {}", axis.room,
                      axis.room - 1),
          "test with < and not <="};
}

Suspicion surplus_by_axis(const AccessEvidence& access) {
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  // A shared array that could be a block's size is rather one that the block has outgrown.
  const bool is_shared = access.walk.target.space == Space::shared;
  if (is_shared && (axes.size() != 1 || axes[0].start != 0 || axes[0].room % (warp_lanes / 2) == 0))
    return std::nullopt;
  std::vector<Surplus> surpluses;
  surpluses.reserve(axes.size());
  for (const ArrayAxis& axis : axes) surpluses.push_back(surplus_along(access, axis));
  const auto has = [&](Surplus surplus) { return std::ranges::count(surpluses, surplus) > 0; };
  if (has(Surplus::unexplained) || std::ranges::count(surpluses, Surplus::none) == std::ssize(axes))
    return std::nullopt;
  if (!has(Surplus::threads) && !has(Surplus::neighbours))
    return for_last_thread(
        access, axes,
        static_cast<size_t>(std::ranges::find(surpluses, Surplus::last_thread) - surpluses.begin()));

  const std::string launched =
      join(transformed(axes, [](const ArrayAxis& axis) { return std::to_string(axis.count()); }), " x ");
  const std::string rooms =
      join(transformed(axes, [](const ArrayAxis& axis) { return std::to_string(axis.room); }), " x ");
  if (has(Surplus::neighbours)) {
    return Diagnosis{Cause::missing_guard,
                     "threads at the edge reach for neighbours beyond the edge of " + access.buffer.name,
                     "test or clamp each neighbour's own index"};
  }
  return Diagnosis{
      Cause::missing_guard,
      fmt::format("the grid reaches {} elements where {} has {}, and nothing stops the threads beyond them",
                  launched, access.buffer.name, rooms),
      access.launch.record.kernel->barriers.empty()
          ? "let the surplus threads do nothing"
          : "let the surplus threads skip this access, but not the barriers"};
}

// Each block takes several elements a thread, and the array ends within the last block's share.
Suspicion surplus_in_last_share(const AccessEvidence& access) {
  const Walk& walk = access.walk;
  const LaunchShape& shape = access.shape();
  const int64_t share_bytes = walk.block_stride_bytes[0].value_or(0);
  const int64_t thread_bytes = walk.thread_stride_bytes[0].value_or(0);
  if (!walk.target.is_buffer() || access.is_pitched() || shape.block_count() != shape.grid.x ||
      thread_bytes <= 0 || share_bytes < 2 * shape.block.x * thread_bytes)
    return std::nullopt;
  const int64_t size_bytes = access.buffer.size_bytes;
  const int64_t element_bytes = access.buffer.layout.element_bytes;
  const int64_t length = size_bytes / element_bytes;
  const int64_t shares_bytes = shape.grid.x * share_bytes;
  const bool ends_in_last = shares_bytes - share_bytes < size_bytes && walk.end_bytes() <= shares_bytes;
  const bool is_shifted = walk.lowest_bytes < 0 || walk.end_bytes() - walk.lowest_bytes == size_bytes;
  if (!ends_in_last || is_shifted || walk.end_bytes() <= size_bytes ||
      access.launch.arguments.times_told(length) == 0)
    return std::nullopt;
  return Diagnosis{
      Cause::missing_guard,
      fmt::format("each block takes {} elements, but only {} of {} are left for the last, and nothing "
                  "stops this index there",
                  share_bytes / element_bytes, size_bytes % share_bytes / element_bytes, access.buffer.name),
      "test every index that a thread uses, and not only its first"};
}

}  // namespace

Suspicion missing_guard(const AccessEvidence& access) {
  if (Suspicion surplus = surplus_by_axis(access)) return surplus;
  return surplus_in_last_share(access);
}

}  // namespace stridescope::analysis
