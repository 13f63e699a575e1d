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
// Only bytes that have a value are ticked by reads, and a store must be their first.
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
  if ((unfit & bytes) != 0) halt_kernel(halt::unfit(ticks_of(Op)));
}

__device__ __noinline__ inline void count_scattered(uint32_t lanes, PackedSite site, uint32_t offset) {
  count_sectors(lanes, site, offset);
}

template <AccessOp Op>
__device__ uint64_t access_ticked(const NearBuffer& buffer, uint32_t offset, PackedSite site,
                                  uint32_t lanes) {
  const uint32_t seen = Op == AccessOp::store ? 0 : read_ticks(buffer.tick_plane + offset / sector_bytes);
  const uint32_t previous = from_lane_before(lanes, offset);
  const RisingRows rows = find_rising_rows(lanes, offset, previous);
  if (__all_sync(lanes, rows.holds)) {
    count_rising_rows(lanes, site, rows, offset, previous);
  } else {
    count_scattered(lanes, site, offset);
  }
  note_buffer_access(site);
  const uint32_t bytes = ((1U << site.size_bytes()) - 1) << offset % sector_bytes;
  if (Op == AccessOp::store || __any_sync(lanes, (bytes & ~seen) != 0)) {
    if (Op == AccessOp::load) prefetch(buffer.data + offset);
    add_ticks<Op>(buffer, lanes, site, offset, previous, seen);
  }
  __syncwarp(lanes);
  return reinterpret_cast<uint64_t>(buffer.data + offset);
}

template <AccessOp Op>
__device__ __noinline__ uint64_t access_ticked_partly(uint32_t place, uint32_t offset, PackedSite site,
                                                      uint32_t lanes) {
  return access_ticked<Op>(context().near_buffers[place], offset, site, lanes);
}

template <AccessOp Op, bool OfWords>
__device__ uint64_t access_ticks_or_cells(uint64_t address, PackedSite site, uint32_t lanes) {
  const uint32_t place = __shfl_sync(lanes, NearBuffer::place_of(address), lowest_lane(lanes));
  const NearBuffer& buffer = context().near_buffers[place];
  if (buffer.ticks != ticks_of(Op) || !__all_sync(lanes, buffer.admits(address, site.size_bytes(), Op)))
    return OfWords ? access_word_cells<Op>(address, site, lanes)
                   : access_buffer_cells<Op>(address, site, lanes);
  const auto offset = static_cast<uint32_t>(address);
  return lanes == whole_warp ? access_ticked<Op>(buffer, offset, site, whole_warp)
                             : access_ticked_partly<Op>(place, offset, site, lanes);
}

template <AccessOp Op>
__device__ uint64_t access_buffer(uint64_t address, PackedSite site, uint32_t lanes) {
  return access_ticks_or_cells<Op, false>(address, site, lanes);
}

template <AccessOp Op>
__device__ uint64_t access_words(uint64_t address, PackedSite site, uint32_t lanes) {
  return access_ticks_or_cells<Op, true>(address, site.sized(word_shift), lanes);
}

}  // namespace stridescope::cuda
