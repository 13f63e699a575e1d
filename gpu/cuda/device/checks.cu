// The functions that an instrumented kernel calls. They are compiled to PTX and joined to each kernel's.
#include "gpu/cuda/device/find_target.cuh"
#include "gpu/cuda/device/tally.cuh"
#include "gpu/engine/print_record.h"

namespace stridescope::cuda {
namespace {

__device__ bool has_value(const DeviceBuffer& buffer, const SiteRule& site, int64_t byte) {
  return ((buffer.contents.written[byte / 32] >> (byte % 32)) & 1) != 0 ||
         gives_value(Cell{read_now(&buffer.cells[byte >> buffer.cell_shift])}, site);
}

__device__ __noinline__ bool reads_buffer_garbage(const DeviceBuffer& buffer, const SiteRule& site,
                                                  int64_t offset_bytes) {
  const auto is_written = [&](int64_t byte) { return has_value(buffer, site, byte); };
  return reads_garbage(site, unwritten_bytes(site, offset_bytes, is_written), offset_bytes,
                       buffer.rule.size_bytes, buffer.rule.struct_bytes, is_written);
}

__device__ __noinline__ bool reads_shared_garbage(const uint32_t* cells, const SiteRule& site,
                                                  int64_t offset_bytes, int64_t array_bytes) {
  const auto is_written = [&](int64_t byte) {
    return SharedCell{static_cast<const volatile uint32_t*>(cells)[byte >> context().shared_cell_shift]}
        .gives_value(site);
  };
  return reads_garbage(site, unwritten_bytes(site, offset_bytes, is_written), offset_bytes, array_bytes, 0,
                       is_written);
}

// One lane applies the accesses of all its twins, so that they do not fight over the cell.
template <class Word, class After>
__device__ Word update_cell(Word* cell, uint32_t twins, Word marks, After after) {
  const uint32_t first_thread = thread_in_block() & ~31U;
  for (Word seen = *static_cast<volatile Word*>(cell);;) {
    Word next = seen | marks;
    for (uint32_t rest = twins; rest != 0; rest &= rest - 1)
      next = after(next, first_thread + lowest_lane(rest));
    const Word found = next == seen ? seen : atomicCAS(cell, seen, next);
    if (found == seen) return next;
    seen = found;
  }
}

// Only the first of the twins finds out whether they read garbage.
__device__ Fault map_buffer(const Found& found, const SiteRule& site, uint32_t site_number, uint32_t twins) {
  const DeviceBuffer& buffer = context().buffers[found.target.index];
  Fault fault = buffer_fault(buffer.rule, site, found.offset_bytes);
  if (fault == Fault::freed || fault == Fault::out_of_bounds) return fault;
  if (buffer.launch != context().launch) {
    // The kernel followed a pointer that was not among its arguments. It is run again with all buffers
    // mapped.
    halt_kernel(halt::unmapped_buffer);
    return Fault::wild;
  }
  unsigned long long* cells = as_atomic(&buffer.cells[found.offset_bytes >> buffer.cell_shift]);
  if (!is_carried_out(fault)) {
    atomicOr(cells, Cell::fault_bit);
    return fault;
  }
  if (site.size_bytes >> buffer.cell_shift == 0) {
    uint32_t& narrow_bytes = context().job_results[buffer.job].narrow_bytes;
    if ((*static_cast<volatile uint32_t*>(&narrow_bytes) & site.size_bytes) == 0)
      atomicOr(&narrow_bytes, site.size_bytes);
    return fault;
  }
  if (!leads(twins)) return fault;
  const uint32_t own_bits = (1U << site.size_bytes) - 1;
  if (fault == Fault::none && site.reads &&
      (~buffer.contents.written[found.offset_bytes / 32] >> (found.offset_bytes % 32) & own_bits) != 0 &&
      reads_buffer_garbage(buffer, context().sites[site_number], found.offset_bytes)) {
    fault = Fault::unwritten;
  }
  Touch touch{block_number() * block_threads(), block_threads(), 0, phase(), site.op};
  for (int n = 0; n < site.size_bytes >> buffer.cell_shift; ++n) {
    update_cell<unsigned long long>(cells + n, twins, fault != Fault::none ? Cell::fault_bit : 0,
                                    [&](uint64_t bits, uint32_t thread) {
                                      touch.thread_in_block = thread;
                                      return Cell{bits}.after(touch).bits;
                                    });
  }
  return fault;
}

__device__ Fault map_shared(const Found& found, const SiteRule& site, uint32_t site_number, uint64_t address,
                            uint32_t twins) {
  Fault fault = placement_fault(found.offset_bytes, found.target_bytes, address, site.size_bytes);
  if (fault != Fault::none || !leads(twins)) return fault;
  const uint32_t shift = context().shared_cell_shift;
  uint8_t* shared = arena();
  uint32_t* array_cells =
      reinterpret_cast<uint32_t*>(shared + context().shared_bytes) + ((found.start - shared) >> shift);
  uint32_t* cells = array_cells + (found.offset_bytes >> shift);
  const int count = site.size_bytes >> shift;
  bool valued = true;
  for (int n = 0; n < count && site.reads; ++n)
    valued &= SharedCell{static_cast<volatile uint32_t*>(cells)[n]}.gives_value(site);
  if (!valued && reads_shared_garbage(array_cells, context().sites[site_number], found.offset_bytes,
                                      found.target_bytes)) {
    fault = Fault::unwritten;
  }
  const uint32_t now = phase();
  for (int n = 0; n < count; ++n) {
    const SharedCell cell{update_cell<uint32_t>(cells + n, twins, 0, [&](uint32_t bits, uint32_t thread) {
      return SharedCell{bits}.after(thread, now, site.op).bits;
    })};
    if (cell.state().conflicts()) context().results->shared_conflict = 1;
  }
  return fault;
}

// All of `lanes` reach `space`.
__device__ uint64_t check_access(uint64_t address, uint32_t site_number, const SiteRule& site, Space space,
                                 uint32_t lanes) {
  Found found;
  Fault fault = Fault::wild;
  if (space == Space::local) {
    found = find_local(address, site.op);
    if (found.target.index >= 0)
      fault = placement_fault(found.offset_bytes, found.target_bytes, address, site.size_bytes);
  } else {
    const bool is_shared = space == Space::shared;
    const uint32_t twins = lanes_alike(lanes, address);
    count_request(lanes, site_number, space,
                  is_shared ? count_wavefronts(lanes, address, site.size_bytes, twins)
                            : count_sectors(lanes, address, site.size_bytes, twins));
    thread_word() |= ThreadWord::accessed_in_phase | (space == Space::global ? ThreadWord::busy : 0);
    found = is_shared ? find_shared(address, site.space == Space::generic) : find_buffer(address, space);
    if (found.target.index >= 0) {
      fault = is_shared ? map_shared(found, site, site_number, address, twins)
                        : map_buffer(found, site, site_number, twins);
    }
    fault = static_cast<Fault>(__shfl_sync(lanes, static_cast<int>(fault), lowest_lane(twins)));
  }
  const uint32_t faulty = __ballot_sync(lanes, fault != Fault::none);
  if (fault != Fault::none)
    record_faults(faulty, FaultKey{site_number, found.target, fault}.packed(), found.offset_bytes);
  if (is_carried_out(fault)) return reinterpret_cast<uint64_t>(found.start + found.offset_bytes);
  if (site.op == AccessOp::atomic) return 0;
  return reinterpret_cast<uint64_t>(site.op == AccessOp::load ? &context().results->zeros
                                                              : &context().results->sink);
}

}  // namespace

// Every parameter and result is 64 bits wide, so that the instrumenter needs to know only how many there are.
extern "C" {

// Returns the real, generic address to use. A dropped atomic gets null.
__device__ __noinline__ uint64_t stridescope_access(uint64_t address, uint64_t site_number, uint64_t active) {
  const auto lanes = static_cast<uint32_t>(active);
  const SiteRule site = context().sites[site_number];
  const Space space = space_reached(site.space, address);
  const uint32_t alike =
      site.space == Space::generic ? lanes_alike(lanes, static_cast<uint64_t>(space)) : lanes;
  const uint64_t real = check_access(address, static_cast<uint32_t>(site_number), site, space, alike);
  __syncwarp(lanes);
  return real;
}

__device__ __noinline__ void stridescope_begin() {
  constexpr uint64_t blocks_between_reports = 64;
  thread_word() = 0;
  if (thread_in_block() == 0) {
    block_header() = {0, ~0U, stack_address()};
    if (block_number() % blocks_between_reports == 0) context().results->started_block = block_number();
  }
  auto* words = reinterpret_cast<uint4*>(arena());
  for (uint32_t n = thread_in_block(); n < context().arena_bytes / sizeof(uint4); n += block_threads())
    words[n] = {};
  __syncthreads();
}

__device__ __noinline__ void stridescope_end() {
  const uint32_t word = thread_word();
  if (context().has_barriers != 0 && (word & ThreadWord::accessed_in_phase) != 0 &&
      phase() < *static_cast<volatile uint32_t*>(&block_header().leaving_phase)) {
    atomicMin(&block_header().leaving_phase, phase());
  }
  const uint32_t busy = __ballot_sync(__activemask(), (word & ThreadWord::busy) != 0);
  if (leads(busy)) atomicAdd(as_atomic(counters()), __popc(busy));
}

// Returns how many threads came with `vote` set, and above that the lanes that came to this same barrier.
__device__ __noinline__ uint64_t stridescope_barrier(uint64_t barrier, uint64_t vote) {
  constexpr int barrier_bits = 16;
  const uint32_t before = phase();
  if (leads(__activemask())) {
    const uint32_t arrival = (before + 1) << barrier_bits | static_cast<uint16_t>(barrier);
    const uint32_t last = atomicExch(&block_header().last_arrival, arrival);
    if (last != arrival && (last ^ arrival) >> barrier_bits == 0) context().results->uneven_barrier = 1;
  }
  uint32_t votes = 0;
  // Unlike bar.red, this form lets the lanes of a warp come at different times.
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }"
               : "=r"(votes)
               : "l"(vote)
               : "memory");
  if (*static_cast<volatile uint32_t*>(&block_header().leaving_phase) <= before)
    context().results->uneven_barrier = 1;
  thread_word() = (before + 1) << ThreadWord::phase_shift | (thread_word() & ThreadWord::busy);
  return uint64_t{__match_any_sync(~0U, static_cast<uint32_t>(barrier))} << 32 | votes;
}

__device__ __noinline__ void stridescope_stop(uint64_t stop, uint64_t text) {
  StopSlot& slot = context().stops[stop];
  atomicAdd(as_atomic(&slot.count), 1);
  raise_to(&slot.not_first_thread, ~thread_id());
  slot.text = text;
  thread_word() &= ~ThreadWord::accessed_in_phase;
}

__device__ __noinline__ void stridescope_poll(uint64_t active) {
  const bool halted = *static_cast<volatile uint32_t*>(&context().results->halt) != 0;
  if (__any_sync(static_cast<uint32_t>(active), halted)) asm volatile("exit;");
}

// Called on entering a function that may recurse.
__device__ __noinline__ void stridescope_check_stack() {
  const auto used_bytes = static_cast<int64_t>(block_header().kernel_stack - stack_address());
  if (llabs(used_bytes) > context().stack_limit_bytes) halt_kernel(halt::stack_full);
}

__device__ __noinline__ uint64_t stridescope_print(uint64_t format, uint64_t arguments, uint64_t active) {
  const auto lanes = static_cast<uint32_t>(active);
  LaunchResults& results = *context().results;
  const uint64_t call = __shfl_sync(lanes, leads(lanes) ? atomicAdd(as_atomic(&results.print_calls), 1) : 0,
                                    lowest_lane(lanes));
  const auto peek = [](uint64_t address) { return peek_byte(address); };
  uint32_t size_bytes = 0;
  const int count = pack_print(format, arguments, peek, [&](uint8_t) { ++size_bytes; });
  const uint64_t room_bytes = sizeof(PrintHeader) + (size_bytes + 7) / 8 * 8;
  const uint64_t start = atomicAdd(as_atomic(&results.printed_bytes), room_bytes);
  // The buffer has room for one more header, so that the host sees where the whole records end.
  if (start <= max_printed_bytes) {
    *reinterpret_cast<PrintHeader*>(context().printed + start) = {
        block_number(), phase(), thread_in_block() / 32, call, lane(), size_bytes};
  }
  if (start + room_bytes <= max_printed_bytes) {
    uint8_t* record = context().printed + start + sizeof(PrintHeader);
    uint32_t next = 0;
    pack_print(format, arguments, peek, [&](uint8_t byte) {
      if (next < size_bytes) record[next++] = byte;
    });
  }
  __syncwarp(lanes);
  return count;
}

}  // extern "C"

}  // namespace stridescope::cuda
