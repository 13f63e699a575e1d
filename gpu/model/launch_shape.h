// A launch's grid and block, and the numbering of its threads.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "gpu/model/layout.h"

namespace stridescope {

inline constexpr int warp_lanes = 32;
using LaneMask = uint32_t;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

// Calls visit(lane) for each lane in the mask, lowest first.
template <class Visit>
void for_each_lane(LaneMask lanes, Visit&& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(std::countr_zero(lanes));
}

// block number * threads a block + thread number, so the lower of two is the first by block, then thread.
using ThreadId = int64_t;

struct ThreadPlace {
  Index3 block;   // blockIdx
  Index3 thread;  // threadIdx

  friend constexpr bool operator==(const ThreadPlace&, const ThreadPlace&) = default;
};

struct LaunchShape {
  Index3 grid{1, 1, 1};
  Index3 block{1, 1, 1};
  int64_t shared_bytes = 0;  // Dynamic shared memory.
  // Where it is handed over as arguments, as OpenCL's local memory is: the bytes of each.
  std::vector<int64_t> shared_argument_bytes;

  [[nodiscard]] constexpr int64_t block_count() const { return grid.product(); }
  [[nodiscard]] constexpr int64_t block_threads() const { return block.product(); }
  [[nodiscard]] constexpr int64_t block_warps() const { return ceil_div(block_threads(), warp_lanes); }
  [[nodiscard]] constexpr int64_t thread_count() const { return block_count() * block_threads(); }

  [[nodiscard]] constexpr ThreadId id_of(const ThreadPlace& place) const {
    return flatten(place.block, grid) * block_threads() + flatten(place.thread, block);
  }
  [[nodiscard]] constexpr ThreadPlace place_of(ThreadId id) const {
    return {unflatten(id / block_threads(), grid), unflatten(id % block_threads(), block)};
  }
  // blockIdx * blockDim + threadIdx
  [[nodiscard]] constexpr Index3 coordinates_of(const ThreadPlace& place) const {
    return {place.block.x * block.x + place.thread.x, place.block.y * block.y + place.thread.y,
            place.block.z * block.z + place.thread.z};
  }
  [[nodiscard]] constexpr ThreadPlace place_at(Index3 at) const {
    return {{at.x / block.x, at.y / block.y, at.z / block.z},
            {at.x % block.x, at.y % block.y, at.z % block.z}};
  }

  friend constexpr bool operator==(const LaunchShape&, const LaunchShape&) = default;
};

// The one device that both engines describe.
namespace device_limits {
inline constexpr int architecture = 90;
inline constexpr int64_t block_threads = 1024;
inline constexpr Index3 block{1024, 1024, 64};
inline constexpr Index3 grid{2147483647, 65535, 65535};
inline constexpr int64_t shared_bytes = 49152;
inline constexpr int64_t shared_opt_in_bytes = 232448;
inline constexpr int64_t reserved_shared_bytes = 1024;  // For each block.
inline constexpr int64_t constant_bytes = 65536;
inline constexpr int64_t default_stack_bytes = 1024;
inline constexpr int64_t pitch_alignment_bytes = 512;
inline constexpr int multiprocessors = 8;
}  // namespace device_limits

}  // namespace stridescope
