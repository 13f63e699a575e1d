// Counts requests, by the rules of request_cost.cpp. The lanes named in `lanes` all call together.
#pragma once

#include "gpu/cuda/device/lane_groups.cuh"
#include "gpu/model/request_cost.h"

namespace stridescope::cuda {

__device__ inline void count_request(uint32_t lanes, uint32_t site, Space space, RequestCost cost) {
  const int count = __popc(lanes);
  const auto add = [&](uint32_t n) {
    const uint32_t of_threads = (n & 1) == 0 ? count : 1;
    const uint32_t of_cost = (n & 1) == 0 ? cost.transactions : cost.ideal;
    add_globally(counters(counter_index(site, space) + n), n < 2 ? of_threads : of_cost);
  };
  // The first four lanes take one counter each, so that it is one request for all.
  if (lanes == whole_warp) {
    if (lane() < counters_per_space) add(lane());
    return;
  }
#pragma unroll 1
  for (int n = __popc(lanes & lanes_below()); n < counters_per_space; n += count) add(n);
}

__device__ inline void count_distinct(uint32_t lanes, PackedSite site, uint32_t address_leaders,
                                      uint32_t sector_leaders) {
  const uint32_t distinct_bytes = __popc(address_leaders) << site.size_shift();
  count_request(
      lanes, site.number(), site.space(),
      {__popc(sector_leaders), static_cast<int>((distinct_bytes + sector_bytes - 1) / sector_bytes)});
}

// Returns the lanes that are the first at their address.
__device__ inline uint32_t count_rising_rows(uint32_t lanes, PackedSite site, RisingRows rows,
                                             uint32_t offset, uint32_t previous) {
  const uint32_t first = lanes & -lanes;
  const uint32_t leaders = (__ballot_sync(lanes, previous != offset) | first) & rows.first_lanes;
  count_distinct(lanes, site, leaders,
                 (__ballot_sync(lanes, (previous ^ offset) >= sector_bytes) | first) & rows.first_lanes);
  return leaders;
}

// The next two return the lanes that have this one's address.
template <class Address>
__device__ uint32_t count_sectors(uint32_t lanes, PackedSite site, Address address) {
  const Address previous = from_lane_before(lanes, address);
  uint32_t same_address = 1U << lane();
  uint32_t address_leaders = lanes & -lanes;
  uint32_t sector_leaders = address_leaders;
  if (__all_sync(lanes, previous <= address)) {
    address_leaders |= __ballot_sync(lanes, previous != address);
    sector_leaders |= __ballot_sync(lanes, (previous ^ address) >= sector_bytes);
    if (address_leaders != lanes) same_address = own_stretch(lanes, address_leaders);
  } else {
    // The search takes a step for each distinct value, and there are fewer sectors than addresses.
    const uint32_t same_sector = __match_any_sync(lanes, address / sector_bytes);
    same_address = alike_in_low_bits(lanes, same_sector, static_cast<uint32_t>(address));
    address_leaders = __ballot_sync(lanes, leads(same_address));
    sector_leaders = __ballot_sync(lanes, leads(same_sector));
  }
  count_distinct(lanes, site, address_leaders, sector_leaders);
  return same_address;
}

// Wide accesses are served half or a quarter of a warp at a time.
__device__ __noinline__ inline RequestCost wide_wavefronts(uint32_t lanes, uint32_t address, int size_shift,
                                                           uint32_t same_address) {
  int group_lanes = bank_count * bank_bytes >> size_shift;
  const uint32_t bank = (address >> size_shift) & (group_lanes - 1);
  const auto pairs_up = [&](int distance) {
    return __all_sync(lanes, (((lanes & ~same_address) >> (lane() ^ distance)) & 1) == 0);
  };
  if (pairs_up(1) || pairs_up(2)) group_lanes *= 2;
  const uint32_t group = lanes & (~0U >> (32 - group_lanes) << (lane() & ~(group_lanes - 1)));
  const int words =
      __popc(alike_in_low_bits(lanes, __ballot_sync(lanes, leads(same_address & group)) & group, bank));
  const uint32_t group_leaders = __ballot_sync(lanes, leads(group));
  RequestCost cost{__popc(group_leaders), __popc(group_leaders)};
  for (int served = 1;; ++served) {
    const uint32_t waiting = __ballot_sync(lanes, words > served);
    if (waiting == 0) return cost;
    cost.transactions += __popc(group_leaders & __ballot_sync(lanes, (waiting & group) != 0));
  }
}

template <class Address>
__device__ uint32_t count_wavefronts(uint32_t lanes, PackedSite site, Address address) {
  const uint32_t word = static_cast<uint32_t>(address) / bank_bytes;
  RequestCost cost{1, 1};
  uint32_t same_address = 1U << lane();
  if (site.size_bytes() > bank_bytes) {
    same_address = lanes_alike(lanes, address);
    cost = wide_wavefronts(lanes, static_cast<uint32_t>(address), site.size_shift(), same_address);
  } else {
    // Each turn serves one word of each bank, as the hardware does.
    uint32_t waiting = alike_in_low_bits(lanes, lanes, word);
    for (bool more = __any_sync(lanes, waiting != same_address); more; cost.transactions += more ? 1 : 0) {
      const Address first = __shfl_sync(lanes, address, waiting != 0 ? lowest_lane(waiting) : lane());
      const uint32_t served = waiting & __ballot_sync(lanes, (first ^ address) < bank_bytes);
      if ((served >> lane() & 1) != 0) same_address = served;
      waiting &= ~served;
      more = __any_sync(lanes, waiting != 0);
    }
    if (__any_sync(lanes, address % bank_bytes != 0))
      same_address = alike_in_low_bits(lanes, same_address, static_cast<uint32_t>(address));
  }
  count_request(lanes, site.number(), Space::shared, cost);
  return same_address;
}

}  // namespace stridescope::cuda
