// Every block touches the same addresses, and the rest stay untouched.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

Suspicion block_index_ignored(const AccessEvidence& access) {
  const LaunchShape& shape = access.shape();
  const std::vector<ArrayAxis> axes = overlay(access.walk, access.buffer);
  for (int launch_axis = 0; launch_axis < 3; ++launch_axis) {
    if (access.walk.block_stride_bytes.at(static_cast<size_t>(launch_axis)) != 0) continue;
    const int64_t blocks = along(shape.grid, launch_axis);
    // The axis that these blocks were to fill: the one that their threads walk, or else one that nothing
    // walks.
    const auto left = std::ranges::find_if(axes, [&](const ArrayAxis& axis) {
      if (axis.margin() <= 0 || axis.start != 0) return false;
      if (axis.walked)
        return axis.walked->thread_axis == launch_axis && axis.walked->block_axis == no_axis &&
               axis.walked->uses_every_thread();
      return along(shape.block, launch_axis) == 1 ? blocks >= axis.room
                                                  : axes.size() > 1 && blocks == axis.room;
    });
    if (left == axes.end()) continue;
    return Diagnosis{Cause::block_index_ignored,
                     fmt::format("the address does not depend on blockIdx.{}, so the {} blocks along it all "
                                 "write the first {} of {}",
                                 axis_letter(launch_axis), blocks, left->count(),
                                 counted(left->room, left == axes.begin() ? "element" : "row")),
                     "give each block its own part"};
  }
  return std::nullopt;
}

}  // namespace stridescope::analysis
