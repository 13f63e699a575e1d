// The shared clocks against plain maps.
#include "gpu/analysis/ordering/channel_clock.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace stridescope::analysis {
namespace {

TEST(ChannelClock, AgreesWithAMapAndLeavesItsCopiesAlone) {
  std::mt19937 random(1);
  std::array<ChannelClock, 4> clocks;
  std::array<std::map<ChannelId, Time>, 4> maps;
  std::vector<ChannelId> channels;
  for (int step = 0; step < 300; ++step) {
    const size_t to = random() % clocks.size();
    const size_t from = random() % clocks.size();
    const auto bits = static_cast<ChannelId>(random());
    const ChannelId channel =
        channels.emplace_back(bits >> (31 - random() % (1 + static_cast<size_t>(step) / 10)));
    const auto time = static_cast<Time>(random() % 1000);
    clocks[to].learn(channel, time);
    maps[to][channel] = std::max(maps[to][channel], time);
    if (step % 7 != 0) continue;
    clocks[to].learn(clocks[from]);
    for (const auto& [known, until] : maps[from]) maps[to][known] = std::max(maps[to][known], until);
  }
  for (size_t index = 0; index < clocks.size(); ++index) {
    for (const ChannelId channel : channels) ASSERT_EQ(clocks[index].at(channel), maps[index][channel]);
  }
}

}  // namespace
}  // namespace stridescope::analysis
