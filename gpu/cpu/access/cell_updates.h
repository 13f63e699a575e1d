// Cell::after for neighbouring cells, several at a time and without branches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "gpu/engine/twins.h"

namespace stridescope::cpu {

// Comparing vectors gives all ones where the comparison holds. Every field that is compared fits 63 bits, so
// the words are signed, which is all that AVX2 can compare.
using CellWords = int64_t __attribute__((vector_size(32)));
inline constexpr int cells_at_a_time = sizeof(CellWords) / sizeof(Cell);

template <AccessOp Op>
void update_cell_words(CellWords& bits, const CellWords& threads_in_block, const Touch& touch) {
  constexpr auto as_word = [](uint64_t value) { return static_cast<int64_t>(value); };
  constexpr int64_t one_count = int64_t{1} << Cell::count_shift;
  constexpr int64_t count_field = as_word(Cell::count_limit) * one_count;
  constexpr int64_t state_unit = int64_t{1} << Cell::state_shift;
  constexpr int64_t kind = state_unit * (PhaseState{}.after(0, Op).bits);
  constexpr int64_t conflicting = state_unit * (PhaseState::many_threads | PhaseState::clashing);
  constexpr int64_t phase_field = as_word(~uint64_t{0} << Cell::phase_shift);
  const int64_t block_start = as_word(touch.block_start);
  const int64_t phase = as_word(uint64_t{touch.phase} << Cell::phase_shift);

  const CellWords toucher = threads_in_block + block_start;
  const CellWords owner = bits & as_word(Cell::thread_mask);
  const CellWords count = bits & count_field;
  const CellWords untouched = (bits & as_word(Cell::op_bits)) == 0;
  const CellWords unwritten = (bits & as_word(Cell::write_bits)) == 0;
  const CellWords takes_over = Op == AccessOp::load ? untouched : unwritten;
  const CellWords joins = ~takes_over & (Op == AccessOp::load ? unwritten : ~CellWords{});
  const CellWords foreign =
      ~untouched & ((owner < block_start) | (owner >= block_start + touch.block_threads));
  const CellWords becomes_owner = takes_over | (joins & (toucher < owner));

  const CellWords flags = (bits & as_word(Cell::flag_bits)) |
                          as_word(Cell::read_bit << static_cast<int>(Op)) |
                          (foreign & as_word(Cell::many_blocks_bit));
  const CellWords reported =
      flags | (becomes_owner & toucher) | (~becomes_owner & owner) |
      ((~takes_over & count) + ((takes_over | (joins & (count != count_field))) & one_count));

  const CellWords kept = bits & ~phase_field & ~(state_unit - 1) & ((bits & phase_field) == phase);
  const CellWords own = threads_in_block << Cell::state_shift;
  const CellWords others =
      ((kept & state_unit * PhaseState::thread_mask) != own) & state_unit * PhaseState::many_threads;
  const CellWords state = kind | ((kept == 0) & own) | ((kept != 0) & (kept | others));

  const CellWords one_block = (flags & as_word(Cell::many_blocks_bit)) == 0;
  const CellWords clash = ((flags & as_word(Cell::store_bit)) != 0) |
                          ((flags & as_word(Cell::op_bits)) == as_word(Cell::read_bit | Cell::atomic_bit));
  const CellWords conflict = (one_block & ((state & conflicting) == conflicting)) | (~one_block & clash);
  bits = reported | (conflict & as_word(Cell::conflict_bit)) | (one_block & (state | phase));
}

template <class Words>
bool any_bit(const Words& words) {
  const Words halves = words | __builtin_shufflevector(words, words, 2, 3, 0, 1);
  return (halves | __builtin_shufflevector(halves, halves, 1, 0, 3, 2))[0] != 0;
}

// Most cells are met in one of two states, in which an access has little to work out.
enum class CellsAre : uint8_t { untouched, read_by_earlier_blocks, mixed };

// There must be at least cells_at_a_time.
inline CellsAre state_of(const Cell* cells, int count, uint64_t block_start) {
  CellWords all{};
  CellWords deviations{};
  for (int n = 0; n < count; n += cells_at_a_time) {
    CellWords bits;
    std::memcpy(&bits, cells + std::min(n, count - cells_at_a_time), sizeof bits);
    all |= bits;
    // Below the start only if the cell has the read bit alone of the three, and an earlier owner.
    const CellWords owner_if_read = (bits & static_cast<int64_t>(Cell::op_bits | Cell::thread_mask)) ^
                                    static_cast<int64_t>(Cell::read_bit);
    deviations |= owner_if_read >= static_cast<int64_t>(block_start);
  }
  if (!any_bit(all)) return CellsAre::untouched;
  return any_bit(deviations) ? CellsAre::mixed : CellsAre::read_by_earlier_blocks;
}

// Cell n is touched by the thread n >> cells_per_lane_shift after the one in `touch`. `marks` are or-ed in.
template <AccessOp Op>
void update_cells(Cell* cells, int count, int cells_per_lane_shift, Touch touch, uint64_t marks) {
  const uint32_t first_thread = touch.thread_in_block;
  touch.op = Op;
  int n = 0;
  // update(the cells' bits, how many threads after the first each one's is)
  const auto update_words = [&](auto&& update) {
    for (; n + cells_at_a_time <= count; n += cells_at_a_time) {
      using Numbers = uint64_t __attribute__((vector_size(sizeof(CellWords))));
      CellWords bits;
      std::memcpy(&bits, cells + n, sizeof bits);
      update(bits, __builtin_convertvector(
                       (Numbers{0, 1, 2, 3} + static_cast<uint64_t>(n)) >> cells_per_lane_shift, CellWords));
      bits |= static_cast<int64_t>(marks);
      std::memcpy(static_cast<void*>(cells + n), &bits, sizeof bits);
    }
  };
  if (count >= cells_at_a_time) {
    const CellsAre state = state_of(cells, count, touch.block_start);
    if (state == CellsAre::untouched) {
      const auto first = static_cast<int64_t>(Cell{}.after(touch).bits);
      update_words([&](CellWords& bits, const CellWords& later) {
        bits = first + later + (later << Cell::state_shift);
      });
    } else if (Op == AccessOp::load && state == CellsAre::read_by_earlier_blocks) {
      constexpr auto one_count = int64_t{1} << Cell::count_shift;
      constexpr auto count_field = static_cast<int64_t>(Cell::count_limit) * one_count;
      update_words([&](CellWords& bits, const CellWords&) {
        constexpr auto reported_bits = (int64_t{1} << Cell::state_shift) - 1;
        bits = ((bits & reported_bits) | static_cast<int64_t>(Cell::many_blocks_bit)) +
               (((bits & count_field) != count_field) & one_count);
      });
    } else {
      update_words([&](CellWords& bits, const CellWords& later) {
        update_cell_words<Op>(bits, later + first_thread, touch);
      });
    }
  }
  for (; n < count; ++n) {
    touch.thread_in_block = first_thread + static_cast<uint32_t>(n >> cells_per_lane_shift);
    cells[n].bits = cells[n].after(touch).bits | marks;
  }
}

}  // namespace stridescope::cpu
