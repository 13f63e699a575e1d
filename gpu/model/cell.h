// The 64 bits that a launch leaves for each small piece of a buffer. Both engines update them with this code.
#pragma once

#include <cstdint>

#include "gpu/model/access_kind.h"
#include "gpu/model/portable.h"

namespace stridescope {

// The threads that touched one piece of memory between two barriers: 13 bits, enough to suspect a race.
struct PhaseState {
  static constexpr int bit_count = 13;
  static constexpr uint32_t thread_mask = 0x3ff;
  static constexpr uint32_t reads = 1U << 10;
  static constexpr uint32_t atomics = 1U << 11;
  static constexpr uint32_t clashing = reads | atomics;  // A store clashes with all, and so does a mix.
  static constexpr uint32_t many_threads = 1U << 12;
  static constexpr uint32_t conflicting = many_threads | clashing;

  uint32_t bits = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr PhaseState after(uint32_t thread_in_block, AccessOp op) const {
    const uint32_t kind = op == AccessOp::load ? reads : (op == AccessOp::atomic ? atomics : clashing);
    if (bits == 0) return {thread_in_block | kind};
    return {bits | kind | ((bits & thread_mask) != thread_in_block ? many_threads : 0)};
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool conflicts() const {
    return (bits & conflicting) == conflicting;
  }
};

// One thread's access, as a cell needs to know it.
struct Touch {
  uint64_t block_start = 0;  // The ThreadId of the block's first thread.
  uint32_t block_threads = 0;
  uint32_t thread_in_block = 0;
  uint32_t phase = 0;  // Barriers passed.
  AccessOp op = AccessOp::load;
};

// All that a cell reports is the same in whatever order the accesses came. Zero means untouched.
struct Cell {
  static constexpr int thread_bits = 34;
  static constexpr uint64_t thread_mask = (uint64_t{1} << thread_bits) - 1;
  static constexpr int count_shift = thread_bits;
  static constexpr uint64_t count_limit = 63;
  static constexpr uint64_t read_bit = uint64_t{1} << 40;
  static constexpr uint64_t store_bit = uint64_t{1} << 41;
  static constexpr uint64_t atomic_bit = uint64_t{1} << 42;
  static constexpr uint64_t fault_bit = uint64_t{1} << 43;
  static constexpr uint64_t conflict_bit = uint64_t{1} << 44;
  static constexpr uint64_t many_blocks_bit = uint64_t{1} << 45;
  static constexpr uint64_t write_bits = store_bit | atomic_bit;
  static constexpr uint64_t op_bits = read_bit | write_bits;
  static constexpr uint64_t flag_bits = op_bits | fault_bit | conflict_bit | many_blocks_bit;
  // Scratch while one block has the cell to itself. The phase wraps round, which can only add suspects.
  static constexpr int state_shift = 46;
  static constexpr int phase_shift = state_shift + PhaseState::bit_count;
  static constexpr uint32_t phase_mask = 31;

  uint64_t bits = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool touched() const { return (bits & op_bits) != 0; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool read() const { return (bits & read_bit) != 0; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool written() const { return (bits & write_bits) != 0; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool faulty() const { return (bits & fault_bit) != 0; }
  // No barrier orders its accesses. Whether something else does is for a rerun to judge.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool conflict() const { return (bits & conflict_bit) != 0; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool many_blocks() const {
    return (bits & many_blocks_bit) != 0;
  }
  // The lowest thread that wrote; if none did, the lowest that read.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint64_t thread() const { return bits & thread_mask; }
  // Writes; if there were none, reads. It stops at count_limit.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint64_t count() const {
    return (bits >> count_shift) & count_limit;
  }

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr Cell after(const Touch& touch) const {
    const bool writes = touch.op != AccessOp::load;
    const uint64_t toucher = touch.block_start + touch.thread_in_block;
    uint64_t flags = (bits & flag_bits) | (read_bit << static_cast<int>(touch.op));
    if (touched() && thread() - touch.block_start >= touch.block_threads) flags |= many_blocks_bit;

    uint64_t owner = thread();
    uint64_t times = count();
    if (!touched() || (writes && !written())) {
      owner = toucher;
      times = 1;
    } else if (writes == written()) {
      owner = toucher < owner ? toucher : owner;
      times += times < count_limit ? 1 : 0;
    }
    const uint64_t reported = flags | owner | times << count_shift;

    if ((flags & many_blocks_bit) != 0) {
      const bool clash = (flags & store_bit) != 0 || (flags & op_bits) == (read_bit | atomic_bit);
      return {reported | (clash ? conflict_bit : 0)};
    }
    const uint64_t phase = touch.phase & phase_mask;
    const auto kept = static_cast<uint32_t>(bits >> state_shift) & ((1U << PhaseState::bit_count) - 1);
    const PhaseState state =
        PhaseState{bits >> phase_shift == phase ? kept : 0}.after(touch.thread_in_block, touch.op);
    return {reported | (state.conflicts() ? conflict_bit : 0) | uint64_t{state.bits} << state_shift |
            phase << phase_shift};
  }

  // One cell for the bytes of both: flags add up, writers win over readers, then the lower thread and the
  // higher count. The scratch bits come out zero.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr Cell merged(Cell other) const {
    const uint64_t flags = (bits | other.bits) & flag_bits;
    if (touched() != other.touched() || written() != other.written()) {
      const Cell stronger = written() || !other.touched() ? *this : other;
      return {flags | stronger.thread() | stronger.count() << count_shift};
    }
    return {flags | (thread() < other.thread() ? thread() : other.thread()) |
            (count() > other.count() ? count() : other.count()) << count_shift};
  }

  friend constexpr bool operator==(const Cell&, const Cell&) = default;
};

inline constexpr int64_t max_launch_threads = int64_t{1} << Cell::thread_bits;

}  // namespace stridescope
