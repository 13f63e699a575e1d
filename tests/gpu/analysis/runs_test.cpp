#include "gpu/analysis/walks/runs.h"

#include <gtest/gtest.h>

#include <random>

namespace stridescope::analysis {
namespace {

TEST(Runs, RecoverAnyNestOfLoops) {
  std::mt19937 random(7);
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int round = 0; round < 200; ++round) {
    const LoopLevel x{between(1, 16), between(2, 9)};
    const LoopLevel y{x.stride_bytes * x.count + between(1, 500), between(2, 9)};
    const LoopLevel z{-y.stride_bytes * between(1, 20), between(2, 9)};
    Runs runs;
    for (int64_t n = 0; n < x.count * y.count * z.count; ++n)
      runs.add(n % x.count * x.stride_bytes + n / x.count % y.count * y.stride_bytes +
               n / x.count / y.count * z.stride_bytes);
    EXPECT_EQ(runs.levels(), (std::vector{x, y, z}));
  }
}

TEST(Runs, CountRowsBeyondThoseTheyKeep) {
  Runs runs;
  for (int64_t n = 0; n < 30'000; ++n) runs.add(n / 3 * 512 + n % 3 * 4);
  EXPECT_EQ(runs.levels(), (std::vector<LoopLevel>{{4, 3}, {512, 10'000}}));
}

TEST(Runs, FitNoLoopsToATriangle) {
  Runs runs;
  for (int64_t y = 2; y < 9; ++y) {
    for (int64_t x = 0; x < y; ++x) runs.add(y * 512 + x * 4);
  }
  EXPECT_EQ(runs.levels(), std::nullopt);
}

}  // namespace
}  // namespace stridescope::analysis
