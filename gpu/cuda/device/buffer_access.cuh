// Checks and maps a warp's access to global or constant memory.
#pragma once

#include "gpu/cuda/device/faults.cuh"
#include "gpu/cuda/device/find_target.cuh"
#include "gpu/cuda/device/map_pages.cuh"
#include "gpu/cuda/device/tally.cuh"

namespace stridescope::cuda {

// Bit n of `unwritten` is for byte n of the access, as the launch found it.
__device__ __noinline__ inline bool reads_buffer_garbage(int32_t id, uint32_t site_number,
                                                         int64_t offset_bytes, uint32_t unwritten) {
  const DeviceBuffer& buffer = context().buffers[id];
  const SiteRule site = context().sites[site_number];
  const auto is_stored = [&](int64_t byte) {
    const uint64_t* cell = find_cell(buffer, byte);
    return cell != nullptr && gives_value(Cell{read_now(cell)}, site);
  };
  const int cell_bytes = 1 << buffer.cell_shift;
#pragma unroll 1
  for (int byte = 0; byte < site.size_bytes; byte += cell_bytes) {
    if (is_stored(offset_bytes + byte)) unwritten &= ~(((1U << cell_bytes) - 1) << byte);
  }
  return splits_number(site, unwritten, buffer.rule.scalar_bytes) ||
         reads_garbage(site, unwritten, offset_bytes, buffer.rule.size_bytes, buffer.rule.struct_bytes,
                       [&](int64_t byte) {
                         return ((buffer.contents.written[byte / 32] >> (byte % 32)) & 1) != 0 ||
                                is_stored(byte);
                       });
}

// For an access that does not reach the cells. Returns its fault.
__device__ __noinline__ inline Fault turn_away(int32_t id, int64_t offset_bytes, uint32_t size_bytes,
                                               Fault fault) {
  const DeviceBuffer& buffer = context().buffers[id];
  if (buffer.launch != context().launch) {
    // The kernel followed a pointer that was not among its arguments. It is run again with all buffers
    // mapped.
    halt_kernel(halt::unmapped_buffer);
    return Fault::wild;
  }
  if (buffer.ticks != Ticks::none) {
    halt_kernel(halt::unfit(buffer.ticks));
    return Fault::wild;
  }
  uint64_t* cell = claim_cell(buffer, offset_bytes);
  if (cell == nullptr) {
    halt_kernel(halt::map_full);
    return Fault::wild;
  }
  if (!is_carried_out(fault)) {
    atomicOr(as_atomic(cell), Cell::fault_bit);
  } else if (uint32_t& narrow_bytes = context().job_results[buffer.job].narrow_bytes;
             (*static_cast<volatile uint32_t*>(&narrow_bytes) & size_bytes) == 0) {
    atomicOr(&narrow_bytes, size_bytes);
  }
  return fault;
}

// Readers of a cell that many blocks share only add to it, so they never have to try again.
__device__ inline bool add_late_reads(uint64_t* cell, Cell seen, const Touch& touch, uint32_t same_address) {
  if (!only_counts_reads(seen, touch.block_start + touch.thread_in_block)) return false;
  if (static_cast<uint32_t>(seen.count() + (seen.bits >> late_reads_shift)) < Cell::count_limit)
    add_globally(cell, uint64_t{same_address} << late_reads_shift);
  return true;
}

template <AccessOp Op>
__device__ void update_buffer_cell(uint64_t* cell, Cell seen, const Touch& touch, uint32_t same_address,
                                   uint64_t marks) {
  for (;;) {
    if (Op == AccessOp::load && (marks & ~seen.bits) == 0 && add_late_reads(cell, seen, touch, same_address))
      return;
    const uint64_t next = after_same_address(with_late_reads(seen), touch, same_address).bits | marks;
    const uint64_t found = next == seen.bits ? next : exchange_globally(cell, seen.bits, next);
    if (found == seen.bits) return;
    seen.bits = found;
  }
}

// Where an access lands, in a buffer's data, its plane of written bits and its cells.
struct BufferSpot {
  const uint8_t* data;
  const uint32_t* written;
  uint64_t* cells;
  uint32_t cell_shift;
};

template <AccessOp Op>
__device__ Fault map_buffer(BufferSpot spot, int32_t id, PackedSite site, int64_t offset_bytes, Fault fault,
                            uint32_t same_address) {
  // All three loads are under way before any is needed.
  if (Op == AccessOp::load) prefetch(spot.data);
  Cell seen{read_now(spot.cells)};
  if (Op != AccessOp::store && site.reads() && fault == Fault::none) {
    const uint32_t unwritten = ~__ldg(spot.written) >> (offset_bytes & 31) & ((1U << site.size_bytes()) - 1);
    if (unwritten != 0 && reads_buffer_garbage(id, site.number(), offset_bytes, unwritten))
      fault = Fault::unwritten;
  }
  const Touch touch{block_header().first_thread, context().block_threads, thread_in_block(), phase(), Op};
  const uint64_t marks = fault != Fault::none ? Cell::fault_bit : 0;
#pragma unroll 1
  for (uint32_t left = site.size_bytes() >> spot.cell_shift;; seen.bits = read_now(++spot.cells)) {
    update_buffer_cell<Op>(spot.cells, seen, touch, __popc(same_address), marks);
    if (--left == 0) return fault;
  }
}

template <AccessOp Op>
__device__ __noinline__ uint64_t access_any_buffer(uint64_t address, PackedSite site, uint32_t lanes) {
  const int32_t id = blame(address);
  const uint32_t same_address = count_sectors(lanes, site, address);
  Fault fault = Fault::wild;
  auto offset_bytes = static_cast<int64_t>(address);
  const uint8_t* real = nullptr;
  if (id >= 0) {
    const DeviceBuffer buffer = load_constant(context().buffers[id]);
    offset_bytes -= buffer.rule.address;
    real = buffer.contents.data + offset_bytes;
    fault = buffer_fault(buffer.rule, {.size_bytes = site.size_bytes(), .op = Op}, offset_bytes);
    uint64_t* cell = nullptr;
    if (is_carried_out(fault) && buffer.launch == context().launch && buffer.ticks == Ticks::none &&
        site.size_shift() >= buffer.cell_shift) {
      cell = buffer.paging.places == nullptr ? buffer.cells + (offset_bytes >> buffer.cell_shift)
                                             : claim_paged_cell(context().buffers[id], offset_bytes);
    }
    if (cell != nullptr) {
      const BufferSpot spot{real, buffer.contents.written + (offset_bytes >> 5), cell, buffer.cell_shift};
      if (leads(same_address)) fault = map_buffer<Op>(spot, id, site, offset_bytes, fault, same_address);
    } else if (fault != Fault::freed && fault != Fault::out_of_bounds) {
      fault = turn_away(id, offset_bytes, site.size_bytes(), fault);
    }
  }
  return conclude<Op>(lanes, same_address, site.number(), {site.space(), id}, offset_bytes, fault, real);
}

// Lanes that stay on the elements of one near buffer take a third of the instructions.
template <AccessOp Op>
__device__ uint64_t access_near_buffer(uint64_t address, PackedSite site, uint32_t lanes) {
  const NearBuffer& buffer =
      context().near_buffers[__shfl_sync(lanes, NearBuffer::place_of(address), lowest_lane(lanes))];
  if (!__all_sync(lanes, buffer.admits(address, site.size_bytes(), Op)) ||
      site.size_shift() < buffer.cell_shift)
    return access_any_buffer<Op>(address, site, lanes);
  const auto offset = static_cast<uint32_t>(address);
  const uint32_t same_address = count_sectors(lanes, site, offset);
  const BufferSpot spot{buffer.data + offset, buffer.written + offset / 32,
                        buffer.cells + (offset >> buffer.cell_shift), buffer.cell_shift};
  const Fault fault = leads(same_address)
                          ? map_buffer<Op>(spot, buffer.id, site, offset, Fault::none, same_address)
                          : Fault::none;
  return conclude<Op>(lanes, same_address, site.number(), {site.space(), buffer.id}, offset, fault,
                      spot.data);
}

template <AccessOp Op>
__device__ __noinline__ uint64_t access_near_cells(uint64_t address, PackedSite site) {
  return access_near_buffer<Op>(address, site, whole_warp);
}

}  // namespace stridescope::cuda
