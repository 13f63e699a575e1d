// Remembers cells that further reads cannot change, so that a worker can read them without their lock.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "gpu/engine/twins.h"

namespace stridescope::cpu {

// A write to such a cell conflicts with the reads that it has had, so the launch is run again by one worker.
class SettledCells {
 public:
  // `block_start` is the first thread of the block that reads.
  [[nodiscard]] bool hold(const Cell* cells, int count, uint64_t block_start) const {
    if (block_start < valid_from_thread_) return false;
    return all_groups(cells, count, [&](uint64_t group, uint64_t mask) {
      const Entry& entry = entries_[place_of(group)];
      return entry.group == group && (mask & ~entry.cells) == 0;
    });
  }

  // The cells have just been read with no fault.
  void note(const Cell* cells, int count, uint64_t block_start) {
    for (int n = 0; n < count; ++n) {
      if (cells[n].count() != Cell::count_limit || !only_counts_reads(cells[n], block_start)) return;
    }
    if (entries_.empty()) {
      entries_.resize(size_t{1} << place_bits);
      valid_from_thread_ = 0;
    }
    if (block_start > valid_from_thread_) valid_from_thread_ = block_start;
    all_groups(cells, count, [&](uint64_t group, uint64_t mask) {
      Entry& entry = entries_[place_of(group)];
      entry = {group, entry.group == group ? entry.cells | mask : mask};
      return true;
    });
  }

 private:
  static constexpr int place_bits = 13;
  static constexpr uint64_t group_cells = 64;

  struct Entry {
    uint64_t group = 0;
    uint64_t cells = 0;
  };

  static size_t place_of(uint64_t group) { return group * 0x9e3779b97f4a7c15 >> (64 - place_bits); }

  template <class Test>
  static bool all_groups(const Cell* cells, int count, Test&& test) {
    uint64_t number = std::bit_cast<uintptr_t>(cells) / sizeof(Cell);
    for (const uint64_t end = number + static_cast<uint64_t>(count); number < end;) {
      const uint64_t taken = std::min(end - number, group_cells - number % group_cells);
      if (!test(number / group_cells, ~uint64_t{0} >> (group_cells - taken) << number % group_cells))
        return false;
      number += taken;
    }
    return true;
  }

  std::vector<Entry> entries_;
  uint64_t valid_from_thread_ = ~uint64_t{0};
};

}  // namespace stridescope::cpu
