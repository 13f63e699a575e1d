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

__device__ inline uint64_t read_now(const uint64_t* word) {
  return *static_cast<const volatile uint64_t*>(word);
}

__device__ inline const LaunchContext& context() { return stridescope_context; }

__device__ inline uint32_t block_threads() { return blockDim.x * blockDim.y * blockDim.z; }

__device__ inline uint32_t thread_in_block() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline uint32_t lane() { return thread_in_block() % 32; }

__device__ inline uint32_t lowest_lane(uint32_t lanes) { return __ffs(lanes) - 1; }

__device__ inline bool leads(uint32_t lanes) { return lane() == lowest_lane(lanes); }

__device__ inline uint64_t block_number() {
  const Index3 first = context().first_block;
  return flatten({first.x + blockIdx.x, first.y + blockIdx.y, first.z + blockIdx.z}, context().grid);
}

__device__ inline uint64_t thread_id() { return block_number() * block_threads() + thread_in_block(); }

__device__ inline BlockHeader& block_header() { return *reinterpret_cast<BlockHeader*>(stridescope_shared); }

struct ThreadWord {
  static constexpr uint32_t busy = 1;
  static constexpr uint32_t accessed_in_phase = 2;
  static constexpr int phase_shift = 2;
};

__device__ inline uint32_t& thread_word() {
  return reinterpret_cast<uint32_t*>(stridescope_shared + sizeof(BlockHeader))[thread_in_block()];
}

__device__ inline uint32_t phase() { return thread_word() >> ThreadWord::phase_shift; }

// The kernel's own shared memory, and then its cells.
__device__ inline uint8_t* arena() {
  if (context().arenas == nullptr) return stridescope_shared + context().arena_offset_bytes;
  return context().arenas +
         uint64_t{context().arena_bytes} * (blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z));
}

__device__ inline uint64_t* counters() {
  return context().counters +
         (static_cast<uint32_t>(block_number()) & context().copy_mask) * context().counters_per_copy;
}

// Only differences between such addresses mean anything.
__device__ inline uint64_t stack_address() {
  __align__(16) uint32_t mark;
  auto address = reinterpret_cast<uint64_t>(&mark);
  asm volatile("" : "+l"(address));
  return address;
}

__device__ inline void halt_kernel(uint32_t reason) { atomicOr(&context().results->halt, reason); }

}  // namespace stridescope::cuda
