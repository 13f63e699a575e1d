// Records faults. The lanes named in `lanes` all call together.
#pragma once

#include "gpu/cuda/device/lane_groups.cuh"

namespace stridescope::cuda {

__device__ inline FaultSlot* find_fault_slot(uint64_t key) {
  constexpr uint32_t max_probes = 64;
  const uint32_t slot_mask = context().fault_slot_mask;
  FaultSlot* table = context().faults + (block_header().copy & context().fault_copy_mask) * (slot_mask + 1);
  const auto hash = static_cast<uint32_t>(key * 0x9e3779b97f4a7c15 >> 32);
  for (uint32_t probe = 0; probe < max_probes; ++probe) {
    FaultSlot* slot = &table[(hash + probe) & slot_mask];
    // A key never changes, so only a zero can be stale.
    uint64_t held = slot->key;
    if (held == 0) held = read_now(&slot->key);
    if (held == 0) {
      context().results->has_faults = 1;
      held = atomicCAS(as_atomic(&slot->key), 0, key);
    }
    if (held == 0 || held == key) return slot;
  }
  halt_kernel(halt::fault_table_full);
  return nullptr;
}

// A stale word is only ever lower.
__device__ inline void raise_to(uint64_t* word, uint64_t value) {
  if (value > *word) atomicMax(as_atomic(word), value);
}

// The thread and its offset must change together. A thread's later faults never displace its first.
__device__ inline void claim_first(FaultSlot& slot, int64_t offset_bytes) {
  const uint64_t claim = ~thread_id();
  if (claim <= slot.not_first_thread) return;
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
  // Offsets mostly rise with the lane, and then the first and the last speak for all.
  const uint32_t last = highest_lane(alike);
  const int64_t first_offset_bytes = __shfl_sync(lanes, offset_bytes, lowest_lane(alike));
  const int64_t last_offset_bytes = __shfl_sync(lanes, offset_bytes, last);
  FaultSlot* slot = find_fault_slot(key);
  if (slot == nullptr) return;
  if (leads(alike) || offset_bytes < first_offset_bytes)
    raise_to(&slot->not_lowest, ~ordered_bits(offset_bytes));
  if (lane() == last || offset_bytes > last_offset_bytes)
    raise_to(&slot->highest, ordered_bits(offset_bytes));
  if (!leads(alike)) return;
  atomicAdd(as_atomic(&slot->count), __popc(alike));
  claim_first(*slot, offset_bytes);
}

// The address for an access that is not carried out.
template <AccessOp Op>
__device__ const uint8_t* stand_in() {
  WidestAccess* place = Op == AccessOp::load ? &block_header().zeros : &block_header().sink;
  return Op == AccessOp::atomic ? nullptr : reinterpret_cast<uint8_t*>(place);
}

template <AccessOp Op>
__device__ uint64_t halt_and_drop(uint32_t reason) {
  halt_kernel(reason);
  return reinterpret_cast<uint64_t>(stand_in<Op>());
}

// Ends a request: returns the real, generic address to use. A dropped atomic gets null. A lane takes the
// fault of the first lane at its address, which alone has looked at the cells.
template <AccessOp Op>
__device__ uint64_t conclude(uint32_t lanes, uint32_t same_address, uint32_t site, Target target,
                             int64_t offset_bytes, Fault fault, const uint8_t* real) {
  if (__any_sync(lanes, fault != Fault::none)) {
    fault = static_cast<Fault>(__shfl_sync(lanes, static_cast<int>(fault), lowest_lane(same_address)));
    const uint32_t faulty = __ballot_sync(lanes, fault != Fault::none);
    if (fault != Fault::none) record_faults(faulty, FaultKey{site, target, fault}.packed(), offset_bytes);
    if (!is_carried_out(fault)) real = stand_in<Op>();
  }
  __syncwarp(lanes);
  return reinterpret_cast<uint64_t>(real);
}

}  // namespace stridescope::cuda
