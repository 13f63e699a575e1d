// Counts requests and records faults. The lanes named in `lanes` all call together.
#pragma once

#include "gpu/cuda/device/thread_context.cuh"
#include "gpu/model/request_cost.h"

namespace stridescope::cuda {

// The lanes that have the same value as this one. Values mostly rise with the lane, which spares the slow
// search.
__device__ inline uint32_t lanes_alike(uint32_t lanes, uint64_t value) {
  const uint32_t before = lanes & ((1U << lane()) - 1);
  const uint64_t previous = __shfl_sync(lanes, value, before != 0 ? 31 - __clz(before) : lane());
  if (!__all_sync(lanes, previous <= value)) return __match_any_sync(lanes, value);
  const uint32_t starts = __ballot_sync(lanes, before == 0 || previous != value);
  const uint32_t up_to_here = (2U << lane()) - 1;
  const uint32_t from_start = ~0U << (31 - __clz(starts & up_to_here));
  const uint32_t later = starts & ~up_to_here;
  return lanes & from_start & ((later & -later) - 1);
}

// The next two follow request_cost.cpp. `twins` are the lanes with this one's address.
__device__ inline RequestCost count_sectors(uint32_t lanes, uint64_t address, int size_bytes,
                                            uint32_t twins) {
  const int distinct = __popc(__ballot_sync(lanes, leads(twins)));
  return {__popc(__ballot_sync(lanes, leads(lanes_alike(lanes, address / sector_bytes)))),
          (distinct * size_bytes + sector_bytes - 1) / sector_bytes};
}

__device__ inline RequestCost count_wavefronts(uint32_t lanes, uint64_t address, int size_bytes,
                                               uint32_t twins) {
  const int unit_shift = __ffs(max(size_bytes, bank_bytes)) - 1;
  int group_lanes = bank_count * bank_bytes >> unit_shift;
  const uint32_t bank_mask = group_lanes - 1;
  const auto pairs_up = [&](int distance) {
    return __all_sync(lanes, (((lanes & ~twins) >> (lane() ^ distance)) & 1) == 0);
  };
  if (group_lanes < 32 && (pairs_up(1) || pairs_up(2))) group_lanes *= 2;
  const uint32_t group = lanes & (~0U >> (32 - group_lanes) << (lane() & ~(group_lanes - 1)));

  const auto unit = static_cast<uint32_t>(address) >> unit_shift;
  const uint32_t same_unit = size_bytes >= bank_bytes ? twins : lanes_alike(lanes, unit);
  uint32_t same_bank = __ballot_sync(lanes, leads(same_unit & group)) & group;
  for (uint32_t bit = 1; bit <= bank_mask; bit <<= 1) {
    const uint32_t set = __ballot_sync(lanes, (unit & bit) != 0);
    same_bank &= (unit & bit) != 0 ? set : ~set;
  }
  const uint32_t group_leaders = __ballot_sync(lanes, leads(group));
  RequestCost cost{__popc(group_leaders), __popc(group_leaders)};
  for (int words = 2;; ++words) {
    const uint32_t waiting = __ballot_sync(lanes, __popc(same_bank) >= words);
    if (waiting == 0) return cost;
    cost.transactions += __popc(group_leaders & __ballot_sync(lanes, (waiting & group) != 0));
  }
}

__device__ inline void count_request(uint32_t lanes, uint32_t site, Space space, RequestCost cost) {
  uint64_t* own = counters() + counter_index(site, space);
  // The first four lanes take one counter each, so that it is one request for all.
  const int count = __popc(lanes);
  for (int n = __popc(lanes & ((1U << lane()) - 1)); n < counters_per_space; n += count) {
    atomicAdd(as_atomic(own + n), n < 2 ? (n == 0 ? count : 1) : (n == 2 ? cost.transactions : cost.ideal));
  }
}

__device__ inline FaultSlot* find_fault_slot(uint64_t key) {
  constexpr uint32_t max_probes = 64;
  const auto hash = static_cast<uint32_t>(key * 0x9e3779b97f4a7c15 >> 32);
  for (uint32_t probe = 0; probe < max_probes; ++probe) {
    FaultSlot* slot = &context().faults[(hash + probe) & context().fault_slot_mask];
    uint64_t held = read_now(&slot->key);
    if (held == 0) {
      context().results->has_faults = 1;
      held = atomicCAS(as_atomic(&slot->key), 0, key);
    }
    if (held == 0 || held == key) return slot;
  }
  halt_kernel(halt::fault_table_full);
  return nullptr;
}

__device__ inline void raise_to(uint64_t* word, uint64_t value) {
  if (value > read_now(word)) atomicMax(as_atomic(word), value);
}

// The thread and its offset must change together. A thread's later faults never displace its first.
__device__ inline void claim_first(FaultSlot& slot, int64_t offset_bytes) {
  const uint64_t claim = ~thread_id();
  while (claim > read_now(&slot.not_first_thread)) {
    if (atomicCAS(&slot.lock, 0, 1) != 0) continue;
    __threadfence();
    if (claim > read_now(&slot.not_first_thread)) {
      *static_cast<volatile int64_t*>(&slot.first_offset_bytes) = offset_bytes;
      *static_cast<volatile uint64_t*>(&slot.not_first_thread) = claim;
    }
    __threadfence();
    atomicExch(&slot.lock, 0);
  }
}

__device__ __noinline__ inline void record_faults(uint32_t lanes, uint64_t key, int64_t offset_bytes) {
  const uint32_t alike = lanes_alike(lanes, key);
  FaultSlot* slot = find_fault_slot(key);
  if (slot == nullptr) return;
  raise_to(&slot->not_lowest, ~ordered_bits(offset_bytes));
  raise_to(&slot->highest, ordered_bits(offset_bytes));
  if (!leads(alike)) return;
  atomicAdd(as_atomic(&slot->count), __popc(alike));
  claim_first(*slot, offset_bytes);
}

}  // namespace stridescope::cuda
