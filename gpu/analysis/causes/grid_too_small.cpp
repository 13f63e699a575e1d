// The indexing fits, but the threads run out before the elements do.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// The launch's axis that ran out of threads along this axis of the array, if that is why it is not covered.
int exhausted_axis(const AccessEvidence& access, const ArrayAxis& axis, int position) {
  const LaunchShape& shape = access.shape();
  if (!axis.walked) {
    const bool is_flat_launch = along(shape.grid, position) * along(shape.block, position) == 1;
    return is_flat_launch && (position > 0 || access.launch.arguments.times_told(axis.room) > 0) ? position
                                                                                                 : no_axis;
  }
  const Dimension& walked = *axis.walked;
  if (walked.is_loop() || !walked.uses_every_thread() || walked.blocks_overlap) return no_axis;
  return walked.block_axis != no_axis ? walked.block_axis : walked.thread_axis;
}

// A walk that goes backwards leaves its gap at the start.
int64_t positions_missed(const ArrayAxis& axis) {
  return axis.walked && axis.walked->backwards ? axis.start - axis.margin() : axis.margin() - axis.start;
}

struct Enlargement {
  LaunchShape shape;
  std::string explanation;
};

void enlarge(Enlargement& right, const ArrayAxis& axis, int launch_axis) {
  LaunchShape& shape = right.shape;
  const int64_t needed = axis.count() + positions_missed(axis);
  int64_t blocks = along(shape.grid, launch_axis);
  const int64_t threads = along(shape.block, launch_axis);
  if (axis.walked && axis.walked->block_axis == no_axis && blocks > 1) {
    // The blocks are busy with the rows, so each must be as wide as one.
    blocks = 1;
    shape.block = with_axis(shape.block, launch_axis, ceil_div(needed, axis.walked->thread_span));
  } else {
    const int64_t span = axis.walked ? axis.walked->block_span : 1;
    shape.grid = with_axis(shape.grid, launch_axis, ceil_div(needed, span));
  }
  right.explanation +=
      fmt::format("{}along {}, {} of {} {} only {} of {}", right.explanation.empty() ? "" : "; ",
                  axis_letter(launch_axis), counted(blocks, "block"), counted(threads, "thread"),
                  agreeing(blocks, "reaches", "reach"), axis.count(), needed);
}

}  // namespace

Suspicion grid_too_small(const AccessEvidence& access) {
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  const auto has_threads = [](const Dimension& dimension) { return dimension.thread_axis != no_axis; };
  // One result a block, as a reduction leaves, is no attempt to cover the buffer.
  if (access.shape().block_threads() > 1 && std::ranges::none_of(access.walk.dimensions, has_threads))
    return std::nullopt;
  Enlargement right{access.shape()};
  for (size_t n = 0; n < axes.size(); ++n) {
    if (positions_missed(axes[n]) <= 0) continue;
    const int launch_axis = exhausted_axis(access, axes[n], static_cast<int>(std::min<size_t>(n, 2)));
    if (launch_axis == no_axis) return std::nullopt;
    enlarge(right, axes[n], launch_axis);
  }
  if (right.explanation.empty()) return std::nullopt;
  const std::string hint =
      right.shape.block_threads() > device_limits::block_threads
          ? "let each thread take several elements, in a loop that steps by the block's size"
          : "launch enough threads, rounding the grid up";
  return with_shape({Cause::grid_too_small, right.explanation, hint}, right.shape);
}

Suspicion grid_too_small(const LaunchShape& refused) {
  if (refused.block_count() != 0 || refused.block_threads() <= 0) return std::nullopt;
  return Diagnosis{
      Cause::grid_too_small,
      "either no elements are left, or their number was divided by the block's size and rounded down",
      "skip the launch if there are no elements, and round the grid up"};
}

}  // namespace stridescope::analysis
