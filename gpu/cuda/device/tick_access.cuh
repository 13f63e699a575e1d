// The short cut for a request to a buffer that has ticks. One that it leaves to the general code halts the
// kernel, which is then run again with cells.
#pragma once

#include "gpu/cuda/device/word_access.cuh"

namespace stridescope::cuda {

// Ticks are only ever set, so stale ones cost no more than setting them again.
__device__ inline uint32_t read_ticks(const uint32_t* word) {
  uint32_t ticks = 0;
  asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(ticks) : "l"(word));
  return ticks;
}

// A word of ticks is a sector, and the first lane of those that go through it side by side ticks for all.
// Only bytes that have no fault are ticked, so reads of those that are need no check. A store must be their
// first.
template <AccessOp Op>
__device__ void add_ticks(const NearBuffer& buffer, uint32_t lanes, PackedSite site, uint32_t offset,
                          uint32_t previous, uint32_t seen) {
  const bool follows = previous + site.size_bytes() == offset && offset % sector_bytes != 0;
  const uint32_t count = __popc(own_stretch(lanes, __ballot_sync(lanes, !follows)));
  const uint32_t bytes = ~0U >> (32 - (count << site.size_shift())) << offset % sector_bytes;
  const bool repeats = previous == offset && count == 1 && !leads(lanes);
  uint32_t* word = buffer.tick_plane + offset / sector_bytes;
  uint32_t unfit = 0;
  if (Op == AccessOp::store && !follows) {
    asm volatile("atom.global.or.b32 %0, [%1], %2;" : "=r"(unfit) : "l"(word), "r"(bytes));
  } else if (!follows && !repeats && (bytes & ~seen) != 0) {
    asm volatile("red.global.or.b32 [%0], %1;" : : "l"(word), "r"(bytes));
    unfit = ~__ldg(buffer.written + offset / sector_bytes);
  }
  if ((unfit & bytes) != 0 || !buffer.is_in_row(offset, site.size_bytes()))
    halt_kernel(halt::unfit(ticks_of(Op)));
}

__device__ __noinline__ inline void count_scattered(uint32_t lanes, PackedSite site, uint32_t offset) {
  count_sectors(lanes, site, offset);
}

// Null where the request is not all inside one buffer with such ticks.
template <AccessOp Op>
__device__ const uint8_t* access_ticked(uint64_t address, PackedSite site, uint32_t lanes) {
  const uint32_t place = __shfl_sync(lanes, NearBuffer::place_of(address), lowest_lane(lanes));
  const NearBuffer& buffer = context().near_buffers[place];
  const auto offset = static_cast<uint32_t>(address);
  if (buffer.ticks != static_cast<uint32_t>(ticks_of(Op)) ||
      !__all_sync(lanes, buffer.holds(address, site.size_bytes(), Op)))
    return nullptr;
  const uint8_t* data = buffer.data + offset;
  __builtin_assume(data != nullptr);
  const uint32_t seen = Op == AccessOp::store ? 0 : read_ticks(buffer.tick_plane + offset / sector_bytes);
  const uint32_t previous = from_lane_before(lanes, offset);
  const RisingRows rows = find_rising_rows(lanes, offset, previous);
  if (rows.first_lanes == lanes ? rows.holds : __all_sync(lanes, rows.holds)) {
    count_rising_rows(lanes, site, rows, offset, previous);
  } else {
    count_scattered(lanes, site, offset);
  }
  const uint32_t bytes = ((1U << site.size_bytes()) - 1) << offset % sector_bytes;
  if (Op == AccessOp::store || __any_sync(lanes, (bytes & ~seen) != 0)) {
    if (Op == AccessOp::load) prefetch(data);
    add_ticks<Op>(buffer, lanes, site, offset, previous, seen);
    __syncwarp(lanes);
  }
  return data;
}

// For a kernel with only the short cuts.
template <AccessOp Op>
__device__ __noinline__ uint64_t halt_for_buffer(uint64_t address) {
  const int32_t id = blame(address);
  const DeviceBuffer* buffer = id < 0 || context().buffers[id].rule.freed ? nullptr : &context().buffers[id];
  if (buffer == nullptr) return halt_and_drop<Op>(halt::unfit(Ticks::loads));
  return halt_and_drop<Op>(buffer->launch != context().launch ? halt::unmapped_buffer
                                                              : halt::unfit(buffer->ticks));
}

template <bool HasCells, bool OfWords>
struct BufferAccess {
  // With a mask that is not known to be whole, each step among the lanes takes several instructions more.
  template <AccessOp Op>
  __device__ __noinline__ static uint64_t by_some_lanes(uint64_t address, PackedSite site, uint32_t lanes) {
    if (const uint8_t* data = access_ticked<Op>(address, site, lanes))
      return reinterpret_cast<uint64_t>(data);
    if (HasCells)
      return OfWords ? access_near_buffer<Op>(address, site.sized(word_shift), lanes)
                     : access_any_buffer<Op>(address, site, lanes);
    return halt_for_buffer<Op>(address);
  }

  template <AccessOp Op>
  __device__ static uint64_t access(uint64_t address, PackedSite any_site, uint32_t lanes) {
    const PackedSite site = OfWords ? any_site.sized(word_shift) : any_site;
    if (lanes != whole_warp) return by_some_lanes<Op>(address, site, lanes);
    if (const uint8_t* data = access_ticked<Op>(address, site, whole_warp))
      return reinterpret_cast<uint64_t>(data);
    if (HasCells)
      return OfWords ? access_word_cells<Op>(address, site) : access_near_cells<Op>(address, site);
    return halt_for_buffer<Op>(address);
  }
};

}  // namespace stridescope::cuda
