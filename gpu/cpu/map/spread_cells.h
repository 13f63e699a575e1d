// The sixteen cells of a spread strip, and Cell::after for all of them at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "gpu/cpu/map/strip.h"
#include "gpu/cpu/vectors.h"
#include "gpu/engine/access_rules.h"

namespace stridescope::cpu {

// The accesses of neighbouring lanes to neighbouring cells.
struct RunTouch {
  Touch first;                   // The lowest lane's.
  int cells_per_lane_shift = 0;  // The run's cell n is touched by the thread n >> this after the first.
  uint64_t marks = 0;            // Flags that are or-ed in.
};

// Each cell is kept as two halves, the thread's low 32 bits and all the rest, so eight fit a vector.
class SpreadCells {
  using Halves = std::array<Octet, 2>;

 public:
  void assign(Strip strip, int cells_per_lane_shift) {
    if (strip.bits == 0) {
      low_ = high_ = {};
      return;
    }
    if (Cell{strip.bits}.thread() + strip_cells > UINT32_MAX) {
      for (int place = 0; place < strip_cells; ++place) set(place, strip.cell(place >> cells_per_lane_shift));
      return;
    }
    const uint64_t step = strip.cell(1).bits - strip.bits;
    for (size_t half = 0; half < 2; ++half) {
      Octet places;
      number_from(0, half, places);
      places >>= cells_per_lane_shift;
      low_[half] = low_of(strip.bits) + places * low_of(step);
      high_[half] = high_of(strip.bits) + places * high_of(step);
    }
  }

  [[nodiscard]] Cell at(int place) const { return {uint64_t{word(high_, place)} << 32 | word(low_, place)}; }

  void set(int place, Cell cell) {
    reinterpret_cast<uint32_t*>(low_.data())[place] = low_of(cell.bits);
    reinterpret_cast<uint32_t*>(high_.data())[place] = high_of(cell.bits);
  }

  [[nodiscard]] CellTotals totals() const {
    // Each cell adds one to the low half for a read, and to the high half for a write.
    constexpr int half_bits = 16;
    Octet counts{};
    for (const Octet& high : high_)
      counts +=
          (((high & (read_bit | atomic_bit)) != 0) & 1U) + (((high & write_bits) != 0) & 1U << half_bits);
    uint32_t all = 0;
    for (int n = 0; n < 8; ++n) all += counts[n];
    return {uint64_t{all_bits(high_[0] | high_[1])} << 32, all & UINT16_MAX, all >> half_bits};
  }

  // A bit for each cell.
  [[nodiscard]] uint32_t written() const {
    constexpr Octet bits{1, 2, 4, 8, 16, 32, 64, 128};
    return all_bits((((high_[0] & write_bits) != 0) & bits) | (((high_[1] & write_bits) != 0) & bits << 8));
  }

  // The strip's first cell is number `number` of a run of `count`. Cells outside the run stay as they are.
  template <AccessOp Op>
  void update(int number, int count, const RunTouch& run) {
    const Touch& touch = run.first;
    Halves reached;  // NOLINT(*-member-init): written before it is read.
    Halves threads;  // NOLINT(*-member-init)
    for (size_t half = 0; half < 2; ++half) {
      Octet numbers;
      number_from(number, half, numbers);
      reached[half] = numbers <= static_cast<uint32_t>(count - 1);
      threads[half] = (numbers >> run.cells_per_lane_shift) + touch.thread_in_block;
    }
    const bool fits = touch.block_start + touch.block_threads <= UINT32_MAX;
    if (fits && !any_bit((high_[0] & reached[0]) | (high_[1] & reached[1]))) {
      for (size_t half = 0; half < 2; ++half) begin_half<Op>(half, reached[half], threads[half], run);
    } else if (fits && !any_bit((high_[0] | high_[1]) & thread_bits)) {
      for (size_t half = 0; half < 2; ++half) update_half<Op>(half, reached[half], threads[half], run);
    } else {
      update_singly(number, count, run);
    }
  }

 private:
  static constexpr uint32_t thread_bits = Cell::thread_mask >> 32;
  static constexpr uint32_t one_count = 1U << (Cell::count_shift - 32);
  static constexpr uint32_t count_field = Cell::count_limit * one_count;
  static constexpr uint32_t read_bit = Cell::read_bit >> 32;
  static constexpr uint32_t store_bit = Cell::store_bit >> 32;
  static constexpr uint32_t atomic_bit = Cell::atomic_bit >> 32;
  static constexpr uint32_t conflict_bit = Cell::conflict_bit >> 32;
  static constexpr uint32_t many_blocks_bit = Cell::many_blocks_bit >> 32;
  static constexpr uint32_t write_bits = Cell::write_bits >> 32;
  static constexpr uint32_t op_bits = Cell::op_bits >> 32;
  static constexpr uint32_t flag_bits = Cell::flag_bits >> 32;
  static constexpr int state_shift = Cell::state_shift - 32;
  static constexpr int phase_shift = Cell::phase_shift - 32;
  static constexpr uint32_t state_thread = PhaseState::thread_mask << state_shift;
  static constexpr uint32_t many_threads = PhaseState::many_threads << state_shift;
  static constexpr uint32_t conflicting = PhaseState::conflicting << state_shift;

  static uint32_t low_of(uint64_t bits) { return static_cast<uint32_t>(bits); }
  static uint32_t high_of(uint64_t bits) { return static_cast<uint32_t>(bits >> 32); }
  static uint32_t word(const Halves& halves, int place) {
    return reinterpret_cast<const uint32_t*>(halves.data())[place];
  }
  static void number_from(int first, size_t half, Octet& numbers) {
    numbers = Octet{0, 1, 2, 3, 4, 5, 6, 7} + static_cast<uint32_t>(8 * half) + static_cast<uint32_t>(first);
  }
  static void lower(Octet& values, const Octet& limits) {
    const Octet own = values;
    const Octet most = limits;
    values = own < most ? own : most;
  }

  // For cells that are all zeros.
  template <AccessOp Op>
  void begin_half(size_t half, const Octet& reached, const Octet& threads, const RunTouch& run) {
    const Cell first = Cell{}.after({.phase = run.first.phase, .op = Op});
    low_[half] |= reached & (threads + low_of(run.first.block_start));
    high_[half] |= reached & (threads << state_shift | high_of(first.bits | run.marks));
  }

  template <AccessOp Op>
  void update_half(size_t half, const Octet& reached, const Octet& threads, const RunTouch& run) {
    constexpr uint32_t kind = PhaseState{}.after(0, Op).bits << state_shift;
    const Octet high = high_[half];
    const Octet own = low_[half] - low_of(run.first.block_start) <= run.first.block_threads - 1;
    const Octet untouched = (high & op_bits) == 0;
    const Octet unwritten = (high & write_bits) == 0;
    const Octet takes_over = Op == AccessOp::load ? untouched : unwritten;
    const Octet counts = Op == AccessOp::load ? unwritten : ~Octet{};
    const Octet flags = (high & flag_bits) | (read_bit << static_cast<int>(Op) | high_of(run.marks)) |
                        (~(own | untouched) & many_blocks_bit);
    Octet count = (high & count_field & ~takes_over) + (counts & one_count);
    lower(count, Octet{} + count_field);
    low_[half] |= takes_over & reached;
    lower(low_[half], (threads + low_of(run.first.block_start)) | ~(counts & reached));

    const Octet fresh = (threads << state_shift) | (kind | run.first.phase << phase_shift);
    const Octet differences = high ^ fresh;
    const Octet goes_on = (differences >> phase_shift == 0) & ~untouched;
    const Octet others = ((differences & state_thread) != 0) & many_threads;
    const Octet scratch = fresh ^ (goes_on & (fresh ^ ((high & ~0U << state_shift) | kind | others)));
    const Octet clash = ((flags & store_bit) != 0) | ((flags & op_bits) == (read_bit | atomic_bit));
    const Octet one_block = (flags & many_blocks_bit) == 0;
    const Octet conflict = (one_block & ((scratch & conflicting) == conflicting)) | (~one_block & clash);
    high_[half] ^= reached & (high ^ (flags | count | (one_block & scratch) | (conflict & conflict_bit)));
  }

  // For threads that do not fit 32 bits.
  [[gnu::noinline]] void update_singly(int number, int count, RunTouch run) {
    for (int place = std::max(0, -number); place < std::min(strip_cells, count - number); ++place) {
      Touch touch = run.first;
      touch.thread_in_block += static_cast<uint32_t>((number + place) >> run.cells_per_lane_shift);
      set(place, {at(place).after(touch).bits | run.marks});
    }
  }

  Halves low_;
  Halves high_;
};

}  // namespace stridescope::cpu
