// The launch would be valid with grid and block exchanged.
#include <fmt/core.h>

#include "gpu/analysis/causes/causes.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

Suspicion launch_arguments_swapped(const LaunchShape& refused) {
  const auto within = [](Index3 extent, Index3 limit) {
    return extent.x > 0 && extent.y > 0 && extent.z > 0 && extent.x <= limit.x && extent.y <= limit.y &&
           extent.z <= limit.z;
  };
  if (!within(refused.grid, device_limits::block) || !within(refused.block, device_limits::grid) ||
      refused.block_count() > device_limits::block_threads) {
    return std::nullopt;
  }
  // Most small grids would pass for a block, so ask for one that somebody would choose: whole warps, or a
  // tile.
  const bool is_tile = refused.grid.x == refused.grid.y && refused.grid.x >= 4;
  if (refused.block_count() % warp_lanes != 0 && refused.block_count() % 100 != 0 && !is_tile)
    return std::nullopt;
  return Diagnosis{
      Cause::launch_arguments_swapped,
      fmt::format("the grid comes first and the block second; {} would be a valid block, and {} a valid grid",
                  extent_text(refused.grid), extent_text(refused.block)),
      "exchange the two"};
}

}  // namespace stridescope::analysis
