// Who a thread of an instrumented kernel is, and where its block keeps things.
#pragma once

#include "gpu/cuda/device/device_state.h"

extern "C" {
__constant__ stridescope::cuda::LaunchContext stridescope_context;
extern __shared__ __align__(128) uint8_t stridescope_shared[];
}

namespace stridescope::cuda {

// The type that CUDA's 64-bit atomics take.
__device__ inline unsigned long long* as_atomic(uint64_t* word) {
  return reinterpret_cast<unsigned long long*>(word);
}

// The next three name the global space, which spares each a test of the address.
__device__ inline uint64_t read_now(const uint64_t* word) {
  uint64_t value = 0;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(word) : "memory");
  return value;
}

__device__ inline void add_globally(uint64_t* word, uint64_t amount) {
  asm volatile("red.global.add.u64 [%0], %1;" : : "l"(word), "l"(amount));
}

// Returns what it found.
__device__ inline uint64_t exchange_globally(uint64_t* word, uint64_t expected, uint64_t wanted) {
  uint64_t found = 0;
  asm volatile("atom.global.cas.b64 %0, [%1], %2, %3;"
               : "=l"(found)
               : "l"(word), "l"(expected), "l"(wanted)
               : "memory");
  return found;
}

// In L1, the data could go stale while a flag is polled.
__device__ inline void prefetch(const uint8_t* data) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(data));
}

// For what the host wrote before the launch. Parts that go unused are not loaded.
template <class Value>
__device__ Value load_constant(const Value& value) {
  static_assert(alignof(Value) >= sizeof(uint64_t));
  uint64_t words[sizeof value / sizeof(uint64_t)];
#pragma unroll
  for (size_t n = 0; n < sizeof value / sizeof(uint64_t); ++n)
    asm("ld.global.nc.u64 %0, [%1];" : "=l"(words[n]) : "l"(reinterpret_cast<const uint64_t*>(&value) + n));
  Value copy;
  memcpy(&copy, words, sizeof copy);
  return copy;
}

// Stores to one address queue up, but reads of it come from the cache.
__device__ inline void raise_flag(uint32_t& flag) {
  if (flag == 0) flag = 1;
}

__device__ inline const LaunchContext& context() { return stridescope_context; }

__device__ inline uint32_t thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline uint32_t lane() {
  uint32_t number = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(number));
  return number;
}

__device__ inline uint32_t lanes_below() { return (1U << lane()) - 1; }

__device__ inline uint32_t lowest_lane(uint32_t lanes) { return __ffs(lanes) - 1; }

__device__ inline uint32_t highest_lane(uint32_t lanes) { return 31 - __clz(lanes); }

__device__ inline bool leads(uint32_t lanes) { return (lanes & -lanes) == 1U << lane(); }

__device__ inline uint64_t block_number() {
  const Index3 first = context().first_block;
  return flatten({first.x + blockIdx.x, first.y + blockIdx.y, first.z + blockIdx.z}, context().grid);
}

__device__ inline BlockHeader& block_header() { return *reinterpret_cast<BlockHeader*>(stridescope_shared); }

__device__ inline uint64_t thread_id() { return block_header().first_thread + thread_in_block(); }

__device__ inline uint32_t& thread_word() {
  return reinterpret_cast<uint32_t*>(stridescope_shared + sizeof(BlockHeader))[thread_in_block()];
}

// For what the other lanes of the warp watch.
__device__ inline volatile uint32_t& word_of_lane(uint32_t other) { return (&thread_word() - lane())[other]; }

__device__ inline uint32_t phase() { return thread_word() >> ThreadWord::phase_shift; }

// The kernel's own shared memory, and then its cells.
__device__ inline uint8_t* arena() {
  if (context().arenas == nullptr) return stridescope_shared + context().arena_offset_bytes;
  return context().arenas +
         uint64_t{context().arena_bytes} * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z));
}

__device__ inline uint64_t* counters(uint32_t index) { return block_header().counters + index; }

// Only differences between such addresses mean anything.
__device__ inline uint64_t stack_address() {
  __align__(16) uint32_t mark;
  auto address = reinterpret_cast<uint64_t>(&mark);
  asm volatile("" : "+l"(address));
  return address;
}

__device__ inline void halt_kernel(uint32_t reason) { atomicOr(&context().results->halt, reason); }

}  // namespace stridescope::cuda
