// The indexing fits, but the threads run out before the elements do.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/analysis/words.h"

namespace stridescope::analysis {
namespace {

// The launch's axis that ran out of threads along this axis of the array, if that is why it is not covered.
int exhausted_axis(const AccessEvidence& access, const Axis& axis, int position) {
  const LaunchShape& shape = access.shape();
  if (!axis.walked) {
    const bool is_flat_launch = along(shape.grid, position) * along(shape.block, position) == 1;
    return is_flat_launch && (position > 0 || access.launch.times_passed(axis.room) > 0) ? position : no_axis;
  }
  const Dimension& walked = *axis.walked;
  if (walked.is_loop() || !walked.uses_every_thread() || walked.blocks_overlap) return no_axis;
  return walked.block_axis != no_axis ? walked.block_axis : walked.thread_axis;
}

}  // namespace

Suspicion grid_too_small(const AccessEvidence& access) {
  const LaunchShape& shape = access.shape();
  const std::vector<Axis> axes = overlay(access.walk, access.buffer);
  // One result a block, as a reduction leaves, is no attempt to cover the buffer.
  if (shape.block_threads() > 1 &&
      std::ranges::all_of(access.walk.dimensions,
                          [](const Dimension& dimension) { return dimension.thread_axis == no_axis; })) {
    return std::nullopt;
  }
  LaunchShape right = shape;
  std::string explanation;
  std::string rounding;
  for (size_t n = 0; n < axes.size(); ++n) {
    const Axis& axis = axes[n];
    // A walk that goes backwards leaves its gap at the start.
    const bool backwards = axis.walked && axis.walked->backwards;
    const int64_t missed = backwards ? axis.start - axis.margin() : axis.margin() - axis.start;
    if (missed <= 0) continue;
    const int launch_axis = exhausted_axis(access, axis, static_cast<int>(std::min<size_t>(n, 2)));
    if (launch_axis == no_axis) return std::nullopt;

    const int64_t needed = axis.count() + missed;
    const int64_t span = axis.walked ? axis.walked->block_span : 1;
    const int64_t blocks = along(shape.grid, launch_axis);
    const bool block_is_row = axis.walked && axis.walked->block_axis == no_axis && blocks > 1;
    if (block_is_row) {
      right.block = with_axis(right.block, launch_axis, ceil_div(needed, axis.walked->thread_span));
    } else {
      right.grid = with_axis(right.grid, launch_axis, ceil_div(needed, span));
      if (rounding.empty()) rounding = fmt::format("  // ({0} + {1} - 1) / {1}", needed, span);
    }
    explanation += fmt::format("{}along {}, {} of {} {} only {} of {}", explanation.empty() ? "" : "; ",
                               axis_letter(launch_axis), counted(block_is_row ? 1 : blocks, "block"),
                               counted(along(shape.block, launch_axis), "thread"),
                               agreeing(block_is_row ? 1 : blocks, "reaches", "reach"), axis.count(), needed);
  }
  if (explanation.empty()) return std::nullopt;
  const std::string hint =
      right.block_threads() > device_limits::block_threads
          ? "let each thread take several elements\nfor (int x = threadIdx.x; x < width; x += blockDim.x)"
          : fmt::format("launch enough threads, rounding the grid up\n<<<{}, {}>>>{}", dim3_text(right.grid),
                        dim3_text(right.block), rounding);
  return Diagnosis{Cause::grid_too_small, explanation, hint};
}

Suspicion grid_too_small(const LaunchShape& refused) {
  if (refused.block_count() != 0 || refused.block_threads() <= 0) return std::nullopt;
  return Diagnosis{
      Cause::grid_too_small,
      "an integer division gives 0 blocks where there are fewer elements than a block has threads",
      fmt::format("round the grid up, and skip the launch if there are no elements\n(n + {0} - 1) / {0}",
                  refused.grid.x == 0 ? refused.block.x : refused.block.y)};
}

}  // namespace stridescope::analysis
