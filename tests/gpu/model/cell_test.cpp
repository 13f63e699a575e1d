#include "gpu/model/cell.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "gpu/engine/sample.h"

namespace stridescope {
namespace {

constexpr uint32_t threads_in_block = 3;

std::vector<Touch> random_touches(std::mt19937& random) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  const uint32_t blocks = 1 + below(2);
  std::vector<Touch> touches(1 + below(5));
  for (Touch& touch : touches) {
    touch = {uint64_t{below(blocks)} * threads_in_block, threads_in_block, below(threads_in_block), below(3),
             static_cast<AccessOp>(below(3))};
  }
  return touches;
}

// Any order in which a barrier is never passed backwards.
Cell cell_after(std::vector<Touch> touches, std::mt19937& random) {
  std::ranges::shuffle(touches, random);
  std::ranges::stable_sort(touches, {}, &Touch::phase);
  Cell cell;
  for (const Touch& touch : touches) cell = cell.after(touch);
  return cell;
}

bool any_pair_races(const std::vector<Touch>& touches) {
  for (const Touch& a : touches) {
    for (const Touch& b : touches) {
      const bool unordered =
          a.block_start != b.block_start || (a.thread_in_block != b.thread_in_block && a.phase == b.phase);
      if (unordered && (a.op != b.op || a.op == AccessOp::store)) return true;
    }
  }
  return false;
}

TEST(Cell, ReportsTheLowestWriterAndEveryRaceInAnyOrder) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Touch> touches = random_touches(random);
    const Cell cell = cell_after(touches, random);
    ASSERT_EQ(cell.merged({}), cell_after(touches, random).merged({}));
    ASSERT_TRUE(cell.conflict() || !any_pair_races(touches));
    ASSERT_TRUE(cell.many_blocks() || cell.conflict() == any_pair_races(touches));

    const auto is_load = [](const Touch& touch) { return touch.op == AccessOp::load; };
    if (!std::ranges::all_of(touches, is_load)) std::erase_if(touches, is_load);
    const auto thread_of = [](const Touch& touch) { return touch.block_start + touch.thread_in_block; };
    ASSERT_EQ(cell.thread(), thread_of(std::ranges::min(touches, {}, thread_of)));
    ASSERT_EQ(cell.count(), touches.size());
  }
}

TEST(Cell, StopsCountingAtItsLimit) {
  Cell cell;
  for (int n = 0; n < 200; ++n) cell = cell.after({0, 1, 0, 0, AccessOp::load});
  EXPECT_EQ(cell.count(), 63);
  EXPECT_FALSE(cell.written());
}

TEST(Cell, MergesAlikeInPairsAndInBulk) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    CellMerger merger;
    Cell merged;
    for (int n = 0; n < trial % 4; ++n) {
      const Cell cell = random() % 3 == 0 ? Cell{} : cell_after(random_touches(random), random);
      merger.add(cell);
      merged = merged.merged(cell);
    }
    ASSERT_EQ(merger.result(), merged);
  }
}

}  // namespace
}  // namespace stridescope
