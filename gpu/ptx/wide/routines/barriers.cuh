// An mbarrier and a named barrier, each as one word that is only ever added to.
#pragma once

#include <cstdint>

#include "gpu/model/kernel_info.h"

namespace stridescope::ptx {

template <CopyEvent Event>
__device__ __forceinline__ void report(uint32_t barrier) {
  asm volatile("event %0, %1;" ::"n"(static_cast<int>(Event)), "r"(barrier) : "memory");
}

// The two counts that can go below zero are kept with a bias, so that they borrow nothing from a neighbour.
struct Mbarrier {
  static constexpr int pending_shift = 22;
  static constexpr int expected_shift = 42;
  static constexpr int phase_shift = 61;
  static constexpr int64_t bytes_bias = 1 << 21;
  static constexpr int64_t pending_bias = 1 << 19;

  uint64_t bits;

  __device__ int64_t field(int shift, int end) const { return (bits >> shift) & ((1U << (end - shift)) - 1); }
  __device__ int64_t bytes() const { return field(0, pending_shift) - bytes_bias; }
  __device__ int64_t pending() const { return field(pending_shift, expected_shift) - pending_bias; }
  __device__ int64_t expected() const { return field(expected_shift, phase_shift); }
  __device__ uint32_t phase() const { return bits >> phase_shift; }
};

// Only a wait that succeeds acquires.
template <class HasLeft>
__device__ __forceinline__ uint32_t test_mbarrier(uint32_t address, HasLeft has_left) {
  Mbarrier now;
  asm volatile("ld.relaxed.cta.shared.site::mbarrier.b64 %0, [%1];"
               : "=l"(now.bits)
               : "r"(address)
               : "memory");
  if (!has_left(now.phase())) {
    asm volatile("pause;" ::: "memory");
    return 0;
  }
  asm volatile("ld.acquire.cta.shared.site::mbarrier.site::repeats.b64 %0, [%1];"
               : "=l"(now.bits)
               : "r"(address)
               : "memory");
  report<CopyEvent::phase_seen>(address);
  return 1;
}

// Twelve bits each: the threads that have come, their votes, and the votes of the phase before. Then the
// phase.
struct NamedBarrier {
  static constexpr int field_bits = 12;

  uint64_t bits;

  __device__ uint32_t field(int number) const { return (bits >> (number * field_bits)) % (1U << field_bits); }
  __device__ uint32_t phase() const { return bits >> (3 * field_bits); }
};

extern "C" {

__device__ void stridescope_start_mbarrier(uint32_t address, uint32_t count) {
  const uint64_t bits = Mbarrier::bytes_bias | (Mbarrier::pending_bias + count) << Mbarrier::pending_shift |
                        uint64_t{count} << Mbarrier::expected_shift;
  asm volatile("st.shared.site::mbarrier.b64 [%0], %1;" ::"r"(address), "l"(bits) : "memory");
}

__device__ uint64_t stridescope_update_mbarrier(uint32_t address, uint32_t arrivals, int32_t bytes,
                                                uint32_t drops) {
  uint64_t change = int64_t{bytes} - (uint64_t{arrivals} << Mbarrier::pending_shift) -
                    (uint64_t{drops} << Mbarrier::expected_shift);
  uint64_t before = 0;
  asm volatile("atom.release.cta.shared.site::mbarrier.add.u64 %0, [%1], %2; resume;"
               : "=l"(before)
               : "r"(address), "l"(change)
               : "memory");
  Mbarrier now{before + change};
  // The lanes of one request can arrive for several phases at once. Whoever ends the first ends those too.
  const bool was_over = Mbarrier{before}.pending() <= 0 && Mbarrier{before}.bytes() == 0;
  for (bool ends = !was_over; ends && now.pending() <= 0 && now.bytes() == 0; ends = now.expected() > 0) {
    report<CopyEvent::phase_ends>(address);
    change = (now.expected() << Mbarrier::pending_shift) + (uint64_t{1} << Mbarrier::phase_shift);
    asm volatile("atom.relaxed.cta.shared.site::mbarrier.site::repeats.add.u64 %0, [%1], %2;"
                 : "=l"(now.bits)
                 : "r"(address), "l"(change)
                 : "memory");
    now.bits += change;
  }
  return before;
}

__device__ uint32_t stridescope_pending_arrivals(uint64_t state) { return Mbarrier{state}.pending(); }

__device__ uint32_t stridescope_has_left_parity(uint32_t address, uint32_t parity) {
  return test_mbarrier(address, [=](uint32_t phase) { return (phase ^ parity) % 2 != 0; });
}

__device__ uint32_t stridescope_has_left_state(uint32_t address, uint64_t state) {
  return test_mbarrier(address, [=](uint32_t phase) { return phase != Mbarrier{state}.phase(); });
}

// For one lane of each warp. Returns the phase that it came in.
__device__ uint32_t stridescope_arrive_at_barrier(uint32_t address, uint32_t threads, uint32_t votes) {
  constexpr int bits = NamedBarrier::field_bits;
  const uint64_t arrival = 32 | votes << bits;
  NamedBarrier now;
  asm volatile("atom.release.cta.shared.site::own.add.u64 %0, [%1], %2; resume;"
               : "=l"(now.bits)
               : "r"(address), "l"(arrival)
               : "memory");
  now.bits += arrival;
  if (now.field(0) == (threads + 31) / 32 * 32) {
    const uint64_t next = (uint64_t{now.phase()} + 1) << 3 * bits | uint64_t{now.field(1)} << 2 * bits;
    asm volatile("red.relaxed.cta.shared.site::own.add.u64 [%0], %1;" ::"r"(address), "l"(next - now.bits)
                 : "memory");
  }
  return now.phase();
}

// Returns the votes.
__device__ uint32_t stridescope_wait_at_barrier(uint32_t address, uint32_t phase) {
  for (NamedBarrier now;;) {
    asm volatile("ld.acquire.cta.shared.site::own.b64 %0, [%1];" : "=l"(now.bits) : "r"(address) : "memory");
    if (now.phase() != phase) return now.field(2);
    asm volatile("pause;" ::: "memory");
  }
}

}  // extern "C"

}  // namespace stridescope::ptx
