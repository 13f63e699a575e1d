// Finds the lanes of a warp that have a value in common. The lanes named in `lanes` all call together.
#pragma once

#include "gpu/cuda/device/thread_context.cuh"

namespace stridescope::cuda {

inline constexpr uint32_t whole_warp = ~0U;

// The value of the nearest lane below; the first lane gets its own.
template <class Value>
__device__ Value from_lane_before(uint32_t lanes, Value value) {
  if (lanes == whole_warp) return __shfl_up_sync(lanes, value, 1);
  const uint32_t before = lanes & lanes_below();
  return __shfl_sync(lanes, value, before != 0 ? highest_lane(before) : lane());
}

// This lane's part, where `starts` cuts the lanes into stretches.
__device__ inline uint32_t own_stretch(uint32_t lanes, uint32_t starts) {
  const uint32_t up_to_here = 2 * lanes_below() + 1;
  const uint32_t later = starts & ~up_to_here;
  return lanes & ~0U << highest_lane(starts & up_to_here) & ((later & -later) - 1);
}

// Those of `group` that agree with this lane in the five lowest bits.
__device__ inline uint32_t alike_in_low_bits(uint32_t lanes, uint32_t group, uint32_t value) {
#pragma unroll
  for (uint32_t bit = 1; bit < 32; bit <<= 1) {
    const uint32_t set = __ballot_sync(lanes, (value & bit) != 0);
    group &= (value & bit) != 0 ? set : ~set;
  }
  return group;
}

// Addresses that rise with the lane. Where they do not depend on threadIdx.y, a whole warp's later rows
// repeat its first.
struct RisingRows {
  uint32_t first_lanes;
  int count_shift;
  bool holds;  // As far as this lane can tell.
};

__device__ inline RisingRows find_rising_rows(uint32_t lanes, uint32_t offset, uint32_t previous) {
  const uint32_t falls = __ballot_sync(lanes, previous > offset);
  if (falls == 0 || lanes != whole_warp) return {lanes, 0, falls == 0};
  const uint32_t width = lowest_lane(falls);
  return {(1U << width) - 1, static_cast<int>(5 - highest_lane(width)),
          __shfl_sync(whole_warp, offset, lane() & (width - 1)) == offset && (width & (width - 1)) == 0};
}

// Values mostly rise with the lane, which spares the slow search.
template <class Value>
__device__ uint32_t lanes_alike(uint32_t lanes, Value value) {
  const Value previous = from_lane_before(lanes, value);
  if (!__all_sync(lanes, previous <= value)) return __match_any_sync(lanes, value);
  return own_stretch(lanes, __ballot_sync(lanes, previous != value) | (lanes & -lanes));
}

}  // namespace stridescope::cuda
