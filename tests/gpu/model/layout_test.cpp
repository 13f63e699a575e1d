#include "gpu/model/layout.h"

#include <gtest/gtest.h>

#include "gpu/model/request_cost.h"

namespace stridescope {
namespace {

TEST(Layout, LocatesEveryByteOfAVolume) {
  const Layout layout = Layout::pitched(12, {3, 2, 4}, 64);
  for (int64_t offset = 0; offset < 512; ++offset) {
    const Location location = layout.locate(offset);
    ASSERT_EQ(location.element, (Index3{offset % 64 / 12, offset / 64 % 2, offset / 128}));
    ASSERT_EQ(location.region, offset % 64 < 36 ? Region::data : Region::padding);
  }
  EXPECT_EQ(layout.locate(32, 8).region, Region::padding);
  EXPECT_EQ(layout.locate(-1).region, Region::outside);
  EXPECT_EQ(layout.locate(510, 4).region, Region::outside);
  EXPECT_EQ(layout.piece({5, 1, 0}), (ByteRange{124, 4}));
}

TEST(Layout, CountsOnPastTheEndsOfOneRow) {
  const Layout layout = Layout::dense(4, {10, 1, 1});
  EXPECT_EQ(layout.locate(44).element, (Index3{11, 0, 0}));
  EXPECT_EQ(layout.locate(-4).element, (Index3{-1, 0, 0}));
}

TEST(Layout, SpansRowsThatGoUpwards) {
  EXPECT_EQ((Layout{200, 1, {10, 3, 1}, {1, -100, 0}}.span()), (ByteRange{0, 210}));
}

template <class Index>
int transactions_for(Space space, int size_bytes, Index index, LaneMask lanes = all_lanes) {
  std::array<uint64_t, warp_lanes> addresses{};
  for (uint64_t lane = 0; lane < warp_lanes; ++lane)
    addresses[lane] = index(lane) * static_cast<uint64_t>(size_bytes);
  return request_cost(space, size_bytes, lanes, addresses).transactions;
}

// The figures are Nsight Compute's, from an H100.
TEST(RequestCost, IsWhatTheHardwareCounts) {
  EXPECT_EQ(transactions_for(Space::global, 1, [](uint64_t t) { return t; }), 1);
  EXPECT_EQ(transactions_for(Space::global, 16, [](uint64_t t) { return t; }), 16);
  EXPECT_EQ(transactions_for(Space::global, 4, [](uint64_t t) { return t % 16 * 128 + t / 16; }), 16);
  EXPECT_EQ(
      transactions_for(Space::global, 4, [](uint64_t t) { return t / 5 * 128 + t % 5; }, (1U << 25) - 1), 5);
  EXPECT_EQ(transactions_for(Space::shared, 4, [](uint64_t t) { return t % 16 * 16 + t / 16; }), 8);
  EXPECT_EQ(transactions_for(Space::shared, 4, [](uint64_t t) { return t % 16 * 17 + t / 16; }), 2);
  EXPECT_EQ(transactions_for(Space::shared, 4, [](uint64_t t) { return t / 2; }), 1);
  EXPECT_EQ(transactions_for(Space::shared, 1, [](uint64_t t) { return t; }), 1);
  EXPECT_EQ(transactions_for(Space::shared, 16, [](uint64_t t) { return t; }), 4);
  EXPECT_EQ(transactions_for(Space::shared, 16, [](uint64_t t) { return 2 * t; }), 8);
}

}  // namespace
}  // namespace stridescope
