// Checks and maps a warp's access to shared or local memory.
#pragma once

#include "gpu/cuda/device/faults.cuh"
#include "gpu/cuda/device/find_target.cuh"
#include "gpu/cuda/device/tally.cuh"

namespace stridescope::cuda {

__device__ __noinline__ inline bool reads_shared_garbage(const uint32_t* cells, uint32_t site_number,
                                                         int64_t offset_bytes, int64_t array_bytes) {
  const SiteRule site = context().sites[site_number];
  const auto is_written = [&](int64_t byte) {
    return SharedCell{static_cast<const volatile uint32_t*>(cells)[byte >> context().shared_cell_shift]}
        .gives_value(site);
  };
  return reads_garbage(site, unwritten_bytes(site, offset_bytes, is_written), offset_bytes, array_bytes, 0,
                       is_written);
}

// `seen` is a guess at the cell. Returns what it became.
template <AccessOp Op>
__device__ SharedCell update_shared_cell(uint32_t* cell, uint32_t seen, uint32_t now, uint32_t others) {
  for (;;) {
    const uint32_t next = SharedCell{seen}.after(thread_in_block(), now, Op).bits | others;
    const uint32_t found = next == seen ? seen : atomicCAS(cell, seen, next);
    if (found == seen) return {next};
    seen = found;
  }
}

// `shared` is the block's arena. The first lane at an address updates the cells for all.
template <AccessOp Op>
__device__ Fault map_shared(uint8_t* shared, PackedSite site, ByteRange array, int32_t offset_bytes,
                            uint32_t same_address) {
  const uint32_t shift = context().shared_cell_shift;
  uint32_t* array_cells = reinterpret_cast<uint32_t*>(shared + context().shared_bytes) +
                          (static_cast<uint32_t>(array.offset_bytes) >> shift);
  uint32_t* cells = array_cells + (offset_bytes >> shift);
  const uint32_t count = site.size_bytes() >> shift;
  Fault fault = Fault::none;
  if (Op != AccessOp::store && site.reads()) {
    bool valued = true;
#pragma unroll 1
    for (uint32_t n = 0; n < count; ++n)
      valued &= SharedCell{static_cast<volatile uint32_t*>(cells)[n]}.gives_value(
          {.trusts_atomics = site.trusts_atomics()});
    if (!valued && reads_shared_garbage(array_cells, site.number(), offset_bytes, array.size_bytes))
      fault = Fault::unwritten;
  }
  const uint32_t now = phase();
  const uint32_t others = __popc(same_address) > 1 ? PhaseState::many_threads : 0;
#pragma unroll 1
  for (uint32_t n = 0; n < count; ++n) {
    const SharedCell next =
        update_shared_cell<Op>(cells + n, static_cast<volatile uint32_t*>(cells)[n], now, others);
    if (next.state().conflicts()) raise_flag(context().results->shared_conflict);
  }
  return fault;
}

// An Address of 64 bits is a generic one.
template <AccessOp Op, class Address>
__device__ __noinline__ uint64_t access_any_shared(Address address, PackedSite site, uint32_t lanes) {
  const uint32_t same_address = count_wavefronts(lanes, site, address);
  const SharedPlace place = find_shared(address, sizeof address == sizeof(uint64_t));
  Fault fault = place.target.index < 0
                    ? Fault::wild
                    : placement_fault(place.offset_bytes, place.array.size_bytes, address, site.size_bytes());
  if (fault == Fault::none && leads(same_address))
    fault =
        map_shared<Op>(arena(), site, place.array, static_cast<int32_t>(place.offset_bytes), same_address);
  return conclude<Op>(lanes, same_address, site.number(), place.target, place.offset_bytes, fault,
                      arena() + place.array.offset_bytes + place.offset_bytes);
}

// A short cut for a whole warp that stays inside its arrays, where those lie in real shared memory.
template <AccessOp Op>
__device__ uint64_t access_shared(uint32_t address, PackedSite site, uint32_t lanes) {
  if (lanes != whole_warp || context().arenas != nullptr) return access_any_shared<Op>(address, site, lanes);
  const SharedPlace place = find_shared(address, false);
  const auto offset = static_cast<uint32_t>(place.offset_bytes);
  const auto array_bytes = static_cast<uint32_t>(place.array.size_bytes);
  const uint32_t last = site.size_bytes() - 1;
  if (!__all_sync(whole_warp, (address & last) == 0 && offset < array_bytes && offset + last < array_bytes))
    return access_any_shared<Op>(address, site, lanes);
  const uint32_t same_address = count_wavefronts(whole_warp, site, address);
  uint8_t* shared = stridescope_shared + context().arena_offset_bytes;
  const Fault fault =
      leads(same_address) ? map_shared<Op>(shared, site, place.array, offset, same_address) : Fault::none;
  return conclude<Op>(whole_warp, same_address, site.number(), place.target, offset, fault,
                      shared + (static_cast<uint32_t>(place.array.offset_bytes) + offset));
}

template <AccessOp Op>
__device__ uint64_t access_local(uint64_t address, PackedSite site, uint32_t lanes) {
  const Found found = find_local(address, Op);
  Fault fault = found.target.index < 0
                    ? Fault::wild
                    : placement_fault(found.offset_bytes, found.target_bytes, address, site.size_bytes());
  if (fault == Fault::none && !found.is_argument) {
    fault = track_local(found.start, found.target.index, found.offset_bytes, site.size_bytes(), Op,
                        [&] { return context().sites[site.number()]; });
  }
  return conclude<Op>(lanes, 1U << lane(), site.number(), found.target, found.offset_bytes, fault,
                      found.start + found.offset_bytes);
}

}  // namespace stridescope::cuda
