// One word that stands for sixteen neighbouring cells, for as long as they keep in step.
#pragma once

#include <cstdint>

#include "gpu/model/cell.h"

namespace stridescope::cpu {

inline constexpr int strip_cells = 16;
inline constexpr uint32_t whole_strip = (1U << strip_cells) - 1;  // A bit for each cell.

struct CellRange {
  int64_t first = 0;
  int64_t count = 0;
};

// Cells are in step while each access has reached all of them, from neighbouring threads in order. They then
// differ only in their threads, so the word is the first cell, and Cell::after on it does for all.
// Any other access spreads the strip: its cells are written out, and the word only says which have been read.
struct Strip {
  uint64_t bits = 0;

  [[nodiscard]] constexpr bool is_spread() const {
    return (bits & (Cell::op_bits | spread_mark)) == spread_mark;
  }

  // Of a strip that is in step: the cell that the thread so many after the first has touched.
  [[nodiscard]] constexpr Cell cell(int later) const {
    const Cell first{bits};
    const uint64_t step = first.many_blocks() ? 1 : 1 + (uint64_t{1} << Cell::state_shift);
    return {bits + (first.touched() ? step * static_cast<uint64_t>(later) : 0)};
  }

  // Cells that a block before this one is known to have read, and found no fault with.
  [[nodiscard]] constexpr uint32_t read_before(uint64_t block_start) const {
    if (thread() >= block_start) return 0;
    if ((bits & (Cell::op_bits | Cell::fault_bit)) == Cell::read_bit) return whole_strip;
    return is_spread() ? static_cast<uint32_t>(bits >> read_shift) : 0;
  }

  [[nodiscard]] constexpr Strip spread() const { return spread(read_before(UINT64_MAX), thread()); }

  // Of a spread strip. There is room for one block only, so an earlier block starts afresh.
  [[nodiscard]] constexpr Strip after_reading(uint32_t cells, uint64_t block_start) const {
    return spread(cells | (block_start >= thread() ? read_before(UINT64_MAX) : 0), block_start);
  }

 private:
  // No cell has this bit and no operation.
  static constexpr uint64_t spread_mark = Cell::many_blocks_bit;
  static constexpr int read_shift = 64 - strip_cells;

  static constexpr Strip spread(uint32_t read_cells, uint64_t last_reader) {
    return {spread_mark | uint64_t{read_cells} << read_shift | last_reader};
  }
  [[nodiscard]] constexpr uint64_t thread() const { return Cell{bits}.thread(); }
};

}  // namespace stridescope::cpu
