// The functions that an instrumented kernel calls. They are compiled to PTX and joined to each kernel's.
#include "gpu/cuda/device/shared_words.cuh"
#include "gpu/cuda/device/tick_access.cuh"
#include "gpu/engine/print_record.h"

namespace stridescope::cuda {
namespace {

template <AccessOp Op>
__device__ uint64_t access_any(uint64_t address, PackedSite site, uint32_t lanes) {
  const Space space = space_reached(Space::generic, address);
  const uint32_t alike = lanes_alike(lanes, static_cast<uint32_t>(space));
  thread_word() |= flags_after_access(space);
  uint64_t real = 0;
  if (space == Space::local) {
    real = access_local<Op>(address, site, alike);
  } else {
    real = space == Space::shared ? access_any_shared<Op>(address, site, alike)
                                  : BufferAccess<true, false>::access<Op>(address, site, alike);
  }
  __syncwarp(lanes);
  return real;
}

}  // namespace

__device__ inline uint32_t read_shared_now(const uint32_t& word) {
  return *static_cast<const volatile uint32_t*>(&word);
}

__device__ inline void lower_to_phase(uint32_t& first_phase) {
  if (phase() < read_shared_now(first_phase)) atomicMin(&first_phase, phase());
}

__device__ __noinline__ inline void note_leavers(uint32_t before) {
  const BlockHeader& block = block_header();
  if (read_shared_now(block.leaving_phase) == 0) raise_flag(context().results->left_at_start);
  if (read_shared_now(block.later_leaving_phase) <= before) raise_flag(context().results->left_later);
  if (read_shared_now(block.busy_leaving_phase) <= before) raise_flag(context().results->uneven_barrier);
}

__device__ inline void record_mark(uint64_t mark, uint64_t value) {
  MarkSlot& slot = context().marks[mark];
  const uint32_t lanes = __match_any_sync(__activemask(), mark);
  if (leads(lanes)) {
    add_globally(&slot.count, __popc(lanes));
    raise_to(&slot.not_first_thread, ~thread_id());
    raise_to(&slot.last_thread, thread_id() + highest_lane(lanes) - lane());
  }
  raise_to(&slot.highest_value, value);
}

// Every parameter and result is 64 bits wide, so that the instrumenter needs to know only how many there are.
extern "C" {

// These return the real, generic address to use. A dropped atomic gets null.
#define STRIDESCOPE_ACCESS(name, op, Address, ...)                                             \
  __device__ __noinline__ uint64_t stridescope_##name##_##op(uint64_t address, uint64_t site,  \
                                                             uint64_t active) {                \
    return __VA_ARGS__<AccessOp::op>(static_cast<Address>(address), PackedSite{site}, active); \
  }
#define STRIDESCOPE_ACCESSES(name, Address, ...)        \
  STRIDESCOPE_ACCESS(name, load, Address, __VA_ARGS__)  \
  STRIDESCOPE_ACCESS(name, store, Address, __VA_ARGS__) \
  STRIDESCOPE_ACCESS(name, atomic, Address, __VA_ARGS__)

STRIDESCOPE_ACCESSES(buffer, uint64_t, BufferAccess<true, false>::access)
STRIDESCOPE_ACCESSES(words, uint64_t, BufferAccess<true, true>::access)
STRIDESCOPE_ACCESSES(only_buffer, uint64_t, BufferAccess<false, false>::access)
STRIDESCOPE_ACCESSES(only_words, uint64_t, BufferAccess<false, true>::access)
STRIDESCOPE_ACCESSES(shared_4, uint32_t, SharedWords<2, true>::access)
STRIDESCOPE_ACCESSES(shared_8, uint32_t, SharedWords<3, true>::access)
STRIDESCOPE_ACCESSES(shared_16, uint32_t, SharedWords<4, true>::access)
STRIDESCOPE_ACCESSES(only_shared_4, uint32_t, SharedWords<2, false>::access)
STRIDESCOPE_ACCESSES(only_shared_8, uint32_t, SharedWords<3, false>::access)
STRIDESCOPE_ACCESSES(only_shared_16, uint32_t, SharedWords<4, false>::access)
STRIDESCOPE_ACCESSES(shared, uint32_t, access_shared)
STRIDESCOPE_ACCESSES(local, uint64_t, access_local)
STRIDESCOPE_ACCESSES(any, uint64_t, access_any)

// Ends the block at once if the kernel is to halt. Returns the thread's Standing.
__device__ __noinline__ uint64_t stridescope_begin() {
  constexpr uint64_t blocks_between_reports = 64;
  bool halted = false;
  thread_word() = 0;
  if (thread_in_block() == 0) {
    halted = __ldca(&context().results->halt) != 0;
    const uint64_t number = block_number();
    const uint32_t copy = static_cast<uint32_t>(number) & context().copy_mask;
    block_header() = {.first_thread = number * context().block_threads,
                      .counters = context().counters + copy * context().counters_per_copy,
                      .copy = copy,
                      .leaving_phase = ~0U,
                      .busy_leaving_phase = ~0U,
                      .later_leaving_phase = ~0U,
                      .kernel_stack = stack_address()};
    if (number % blocks_between_reports == 0) {
      context().results->started_block = number;
      // The other blocks do not wait for a fresh halt flag. The fence drops the stale one from their cache.
      halted = *static_cast<volatile uint32_t*>(&context().results->halt) != 0;
      if (halted) __threadfence();
    }
  }
  auto* words = reinterpret_cast<uint4*>(arena());
#pragma unroll 1
  for (uint32_t n = thread_in_block(); n < context().arena_bytes / sizeof(uint4);
       n += context().block_threads)
    words[n] = {};
  if (__syncthreads_or(halted)) asm volatile("exit;");
  return thread_in_block();
}

// The kernel gathers the flags of its accesses in a register, and hands them to these three.
__device__ __noinline__ uint64_t stridescope_standing(uint64_t flags) {
  thread_word() |= static_cast<uint32_t>(flags);
  return phase() * Standing::one_phase + thread_in_block();
}

__device__ __noinline__ void stridescope_end(uint64_t flags) {
  const uint32_t word = thread_word() | static_cast<uint32_t>(flags);
  if (context().has_barriers != 0) {
    lower_to_phase(block_header().leaving_phase);
    if ((word & ThreadWord::accessed_in_phase) != 0) lower_to_phase(block_header().busy_leaving_phase);
    if (phase() != 0) lower_to_phase(block_header().later_leaving_phase);
  }
  word_of_lane(lane()) = word | ThreadWord::ended;
  const uint32_t busy = __ballot_sync(__activemask(), (word & ThreadWord::busy) != 0);
  if (leads(busy)) add_globally(counters(0), __popc(busy));
}

// Returns how many threads came with `vote` set, and above that the lanes that came to this same barrier.
__device__ __noinline__ uint64_t stridescope_barrier(uint64_t barrier, uint64_t vote, uint64_t flags) {
  constexpr int barrier_bits = 16;
  const uint32_t word = thread_word() | static_cast<uint32_t>(flags);
  const uint32_t before = word >> ThreadWord::phase_shift;
  // Ahead of the branch: ptxas starts the barrier's own basic block with a wait for the whole warp.
  word_of_lane(lane()) = word | ThreadWord::at_barrier;
  if (leads(__activemask())) {
    const uint32_t arrival = (before + 1) << barrier_bits | static_cast<uint16_t>(barrier);
    const uint32_t last = atomicExch(&block_header().last_arrival, arrival);
    if (last != arrival && (last ^ arrival) >> barrier_bits == 0)
      raise_flag(context().results->uneven_barrier);
  }
  uint32_t votes = 0;
  // Unlike bar.red, this form lets the lanes of a warp come at different times.
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }"
               : "=r"(votes)
               : "l"(vote)
               : "memory");
  if (read_shared_now(block_header().leaving_phase) <= before) note_leavers(before);
  word_of_lane(lane()) = (before + 1) << ThreadWord::phase_shift | (word & ThreadWord::busy);
  return uint64_t{__match_any_sync(~0U, static_cast<uint32_t>(barrier))} << 32 | votes;
}

__device__ __noinline__ void stridescope_stop(uint64_t stop, uint64_t text) {
  StopSlot& slot = context().stops[stop];
  atomicAdd(as_atomic(&slot.count), 1);
  raise_to(&slot.not_first_thread, ~thread_id());
  slot.text = text;
  thread_word() &= ~ThreadWord::accessed_in_phase;
}

__device__ __noinline__ void stridescope_mark(uint64_t mark, uint64_t value) { record_mark(mark, value); }

// Comes before a warp-level call whose lanes are not all at hand. The call itself could wait for good, where
// nothing can end it; so this waits first, and sees if a lane has gone to a barrier instead.
__device__ __noinline__ void stridescope_gather(uint64_t mark, uint64_t mask) {
  const uint32_t launched = context().block_threads - (thread_in_block() - lane());
  const uint32_t members = static_cast<uint32_t>(mask) & (launched < 32 ? (1U << launched) - 1 : ~0U);
  const uint32_t own = thread_word();
  word_of_lane(lane()) = own | ThreadWord::at_exchange;
  bool some_ended = false;
  for (uint32_t awaited = members; awaited != 0;) {
    for (uint32_t rest = awaited; rest != 0; rest &= rest - 1) {
      const uint32_t word = word_of_lane(lowest_lane(rest));
      some_ended |= (word & ThreadWord::ended) != 0;
      if ((word & (ThreadWord::ended | ThreadWord::at_exchange)) != 0) awaited &= ~(1U << lowest_lane(rest));
      if ((word & ThreadWord::at_barrier) != 0 && (word ^ own) >> ThreadWord::phase_shift == 0)
        halt_kernel(halt::deadlock);
    }
    if (awaited != 0 && *static_cast<volatile uint32_t*>(&context().results->halt) != 0)
      asm volatile("exit;");
  }
  __syncwarp(members);
  word_of_lane(lane()) = own;
  if (some_ended) record_mark(mark, 0);
}

__device__ __noinline__ void stridescope_pause(uint64_t mark) {
  constexpr uint64_t most_idle_nanoseconds = 3'000'000'000;
  volatile uint64_t& idle_since = block_header().idle_since;
  const uint64_t since = idle_since;
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)::"memory");
  if (since == 0) {
    idle_since = now;
  } else if (now > since + most_idle_nanoseconds) {
    record_mark(mark, 0);
    halt_kernel(halt::deadlock);
    asm volatile("exit;");
  }
  // The threads that it waits for need the same pipes.
  __nanosleep(200);
}

__device__ __noinline__ void stridescope_resume() {
  static_cast<volatile uint64_t&>(block_header().idle_since) = 0;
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
