// A vector clock over channels, the places that atomics release to. Copies share their nodes, so a chain of
// blocks that each learn all of the one before costs memory in proportion to its length, not to its square.
#pragma once

#include <cstdint>
#include <memory>

namespace stridescope::analysis {

// Logical time, which moves on with each act of synchronisation in a launch.
using Time = uint32_t;

// Channels are numbered from 0.
using ChannelId = uint32_t;

class ChannelClock {
 public:
  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  // Zero for a channel that is not known.
  [[nodiscard]] Time at(ChannelId channel) const;

  void learn(ChannelId channel, Time time);
  void learn(ChannelClock other);

  struct Node;

 private:
  void grow();

  std::shared_ptr<const Node> root_;
  int height_ = 0;  // Levels above the leaves.
};

}  // namespace stridescope::analysis
