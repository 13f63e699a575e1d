// The short cut for faultless requests of whole words in shared memory, where the cells are words too and lie
// in real shared memory.
#pragma once

#include "gpu/cuda/device/block_access.cuh"

namespace stridescope::cuda {

template <int Count>
struct LaneCells {
  uint32_t bits[Count];
};

template <int Count>
__device__ LaneCells<Count> read_cells(const uint32_t* cells) {
  const auto at = static_cast<uint32_t>(__cvta_generic_to_shared(cells));
  LaneCells<Count> seen;
  uint32_t* bits = seen.bits;
  if constexpr (Count == 1) {
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(bits[0]) : "r"(at));
  } else if constexpr (Count == 2) {
    asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(bits[0]), "=r"(bits[1]) : "r"(at));
  } else {
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                 : "r"(at));
  }
  return seen;
}

// Several threads have read them since the last barrier, and none has written.
template <int Count>
__device__ bool are_widely_read(const LaneCells<Count>& seen, uint32_t now) {
  const uint32_t wanted = now << SharedCell::phase_shift | PhaseState::many_threads | PhaseState::reads;
  uint32_t differences = 0;
  for (const uint32_t bits : seen.bits) differences |= bits ^ wanted;
  return (differences & (~0U << SharedCell::phase_shift | PhaseState::conflicting)) == 0;
}

// All first tries are under way before any is needed.
template <AccessOp Op, int Count>
__device__ void update_cells(uint32_t* cells, const LaneCells<Count>& seen, Standing standing,
                             uint32_t others) {
  const uint32_t now = standing.phase();
  LaneCells<Count> next;
  LaneCells<Count> found;
#pragma unroll
  for (int n = 0; n < Count; ++n) {
    next.bits[n] = SharedCell{seen.bits[n]}.after(standing.thread_in_block(), now, Op).bits | others;
    found.bits[n] = atomicCAS(cells + n, seen.bits[n], next.bits[n]);
  }
  bool conflicts = false;
#pragma unroll
  for (int n = 0; n < Count; ++n) {
    SharedCell cell{next.bits[n]};
    if (found.bits[n] != seen.bits[n]) cell = update_shared_cell<Op>(cells + n, found.bits[n], now, others);
    conflicts |= cell.state().conflicts();
  }
  if (conflicts) raise_flag(context().results->shared_conflict);
}

__device__ __noinline__ inline void count_uneven_banks(uint32_t lanes, PackedSite site, uint32_t address) {
  count_wavefronts(lanes, site, address);
}

// Lanes that are served together and lie within one row of banks cannot conflict.
template <int SizeShift>
__device__ void count_banks(uint32_t lanes, PackedSite site, uint32_t address) {
  int groups = 1 << (SizeShift - word_shift);
  bool is_even = SizeShift == word_shift || lanes == whole_warp;
  if (is_even) {
    const auto pairs_up = [&](int distance) {
      return __all_sync(whole_warp, __shfl_xor_sync(whole_warp, address, distance) == address);
    };
    if (SizeShift > word_shift && (pairs_up(1) || pairs_up(2))) groups /= 2;
    const uint32_t group_mask = groups == 4 ? 24 : (groups == 2 ? 16 : 0);
    const uint32_t first = __shfl_sync(lanes, address, lowest_lane(lanes) + (lane() & group_mask));
    is_even = __all_sync(lanes, address - first < bank_count * bank_bytes);
  }
  if (is_even) {
    count_request(lanes, site.number(), Space::shared, {groups, groups});
  } else {
    count_uneven_banks(lanes, site, address);
  }
}

template <AccessOp Op, int SizeShift, bool TakesFaults>
__device__ uint64_t access_words_of_lanes(uint32_t address, PackedSite site, uint32_t lanes,
                                          Standing standing) {
  constexpr int count = 1 << (SizeShift - word_shift);
  constexpr uint32_t last = (1U << SizeShift) - 1;
  const SharedPlace place = find_shared(address, false);
  const auto offset = static_cast<uint32_t>(place.offset_bytes);
  const auto array_bytes = static_cast<uint32_t>(place.array.size_bytes);
  uint8_t* data = stridescope_shared +
                  (context().arena_offset_bytes + static_cast<uint32_t>(place.array.offset_bytes) + offset);
  auto* cells = reinterpret_cast<uint32_t*>(data + context().shared_bytes);
  bool is_plain = context().arenas == nullptr && (address & last) == 0 && offset < array_bytes &&
                  offset + last < array_bytes;
  LaneCells<count> seen{};
  if (is_plain) seen = read_cells<count>(cells);
  if (Op != AccessOp::store) {
    for (const uint32_t bits : seen.bits)
      is_plain &=
          SharedCell{bits}.gives_value({.trusts_atomics = Op == AccessOp::load || site.trusts_atomics()});
  }
  if (!__all_sync(lanes, is_plain))
    return TakesFaults ? access_any_shared<Op>(address, site, lanes)
                       : halt_and_drop<Op>(halt::unfit(Ticks::loads));

  count_banks<SizeShift>(lanes, site, address);
  const bool is_settled = Op == AccessOp::load && are_widely_read(seen, standing.phase());
  if (Op != AccessOp::load || !__all_sync(lanes, is_settled)) {
    // Neighbours at one address send their first. Others that share it meet in the cell.
    const uint32_t starts =
        __ballot_sync(lanes, from_lane_before(lanes, address) != address) | (lanes & -lanes);
    const uint32_t own = own_stretch(lanes, starts);
    if (leads(own) && !is_settled)
      update_cells<Op>(cells, seen, standing, own != 1U << lane() ? PhaseState::many_threads : 0);
  }
  __syncwarp(lanes);
  return reinterpret_cast<uint64_t>(data);
}

template <AccessOp Op, int SizeShift, bool TakesFaults>
__device__ __noinline__ uint64_t access_words_of_some(uint32_t address, PackedSite site, uint32_t lanes,
                                                      Standing standing) {
  return access_words_of_lanes<Op, SizeShift, TakesFaults>(address, site.sized(SizeShift), lanes, standing);
}

// The high half of `active` is the thread's Standing.
template <int SizeShift, bool TakesFaults>
struct SharedWords {
  template <AccessOp Op>
  __device__ static uint64_t access(uint32_t address, PackedSite site, uint64_t active) {
    const auto lanes = static_cast<uint32_t>(active);
    const Standing standing{static_cast<uint32_t>(active >> 32)};
    return lanes == whole_warp
               ? access_words_of_lanes<Op, SizeShift, TakesFaults>(address, site.sized(SizeShift), whole_warp,
                                                                   standing)
               : access_words_of_some<Op, SizeShift, TakesFaults>(address, site, lanes, standing);
  }
};

}  // namespace stridescope::cuda
