// A buffer that a launch only loads from, only adds to, or stores each byte of once, can hold no race. As
// long as nothing is at fault in it, a bit for each byte that was touched, its tick, says all that the checks
// ask.
#pragma once

#include <cstdint>

#include "gpu/model/cell.h"

namespace stridescope {

// What a buffer's ticks stand for, in the order of AccessOp. With `none`, it has cells.
enum class Ticks : uint8_t { loads, stores, atomics, none };

STRIDESCOPE_PORTABLE constexpr Ticks ticks_of(AccessOp op) { return static_cast<Ticks>(op); }

// It names no thread.
STRIDESCOPE_PORTABLE constexpr Cell ticked_cell(Ticks ticks) {
  return {Cell::read_bit << static_cast<int>(ticks) | uint64_t{1} << Cell::count_shift};
}

// Calls visit(the ticks of these bytes in one word of a plane).
template <class Word, class Visit>
STRIDESCOPE_PORTABLE void for_each_tick_word(const Word* plane, int64_t begin_bytes, int64_t end_bytes,
                                             Visit&& visit) {
  constexpr int64_t word_bits = 8 * sizeof(Word);
  const int64_t first = begin_bytes / word_bits;
  const int64_t last = (end_bytes - 1) / word_bits;
  const Word from_begin = ~Word{0} << begin_bytes % word_bits;
  const Word to_end = ~Word{0} >> (word_bits - 1 - (end_bytes - 1) % word_bits);
  visit(plane[first] & from_begin & (first == last ? to_end : ~Word{0}));
  for (int64_t n = first + 1; n < last; ++n) visit(plane[n]);
  if (last > first) visit(plane[last] & to_end);
}

// The merged cell of at least one byte.
template <class Word>
STRIDESCOPE_PORTABLE Cell cell_from_ticks(const Word* plane, Ticks ticks, int64_t begin_bytes,
                                          int64_t end_bytes) {
  Word any = 0;
  for_each_tick_word(plane, begin_bytes, end_bytes, [&](Word word) { any |= word; });
  return any != 0 ? ticked_cell(ticks) : Cell{};
}

// Turns a word of ticks into one with a bit for each touched element.
template <class Word>
class TicksByElement {
 public:
  // An element must be a power of two of bytes, and no more than a word has bits.
  STRIDESCOPE_PORTABLE static constexpr bool can_take(int64_t element_bytes) {
    return element_bytes <= int64_t{8 * sizeof(Word)} && (element_bytes & (element_bytes - 1)) == 0;
  }
  STRIDESCOPE_PORTABLE explicit constexpr TicksByElement(int64_t element_bytes)
      : last_bytes_(Word{1} << (element_bytes - 1)) {
    for (int64_t bytes = element_bytes; bytes < int64_t{8 * sizeof(Word)}; bytes *= 2)
      last_bytes_ |= last_bytes_ << bytes;
  }

  // Any tick below an element's last carries into that one.
  STRIDESCOPE_PORTABLE constexpr Word operator()(Word ticks) const {
    return (((ticks & ~last_bytes_) + ~last_bytes_) | ticks) & last_bytes_;
  }

 private:
  Word last_bytes_;
};

}  // namespace stridescope
