#include "gpu/cpu/access/cell_updates.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace stridescope::cpu {
namespace {

TEST(CellUpdates, EqualThoseOfOneCellAtATime) {
  constexpr int count = 9;
  std::mt19937 random(3);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (uint32_t trial = 0; trial < 600; ++trial) {
    std::array<Cell, count> together{};
    std::array<Cell, count> alone{};
    const uint32_t blocks = 1 + trial % 2;
    for (uint32_t turn = 0; turn < (trial % 10 == 0 ? 200 : 6); ++turn) {
      const Touch touch{(uint64_t{1} << 33) + uint64_t{1024} * below(blocks), 1024,
                        1000 * below(2) + below(3), 30 + turn / 2,
                        static_cast<AccessOp>(below(1 + trial % 3))};
      const auto spread = static_cast<int>(below(3));
      const uint64_t marks = below(9) == 0 ? Cell::fault_bit : 0;
      constexpr std::array updates{update_cells<AccessOp::load>, update_cells<AccessOp::store>,
                                   update_cells<AccessOp::atomic>};
      updates.at(static_cast<size_t>(touch.op))(together.data(), count, spread, touch, marks);
      for (uint32_t n = 0; n < count; ++n) {
        Touch own = touch;
        own.thread_in_block += n >> spread;
        alone[n].bits = alone[n].after(own).bits | marks;
      }
      ASSERT_EQ(together, alone) << trial << ' ' << turn;
    }
  }
}

TEST(CellUpdates, OfTwinsEqualThoseOfOneLaneAtATime) {
  std::mt19937 random(5);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  for (uint32_t trial = 0; trial < 3000; ++trial) {
    Cell together;
    Cell alone;
    for (uint32_t turn = 0; turn < 8; ++turn) {
      Touch touch{uint64_t{64} * below(1 + trial % 2), 64, below(32), turn / 2,
                  static_cast<AccessOp>(below(1 + trial % 3))};
      const uint32_t twins = below(2) == 0 ? 1 : 1 + below(32);
      together = after_twins(together, touch, twins);
      for (uint32_t n = 0; n < twins; ++n, ++touch.thread_in_block) alone = alone.after(touch);
      ASSERT_EQ(together, alone) << trial << ' ' << turn;
    }
  }
}

}  // namespace
}  // namespace stridescope::cpu
