// Deals a launch's blocks out to its workers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/base/run_control.h"

namespace stridescope::cpu {

struct BlockRange {
  int64_t first = 0;
  int64_t end = 0;

  [[nodiscard]] int64_t size() const { return end - first; }
};

// Each worker goes through a range of its own in rising order, so workers seldom want the same memory. One
// that has none left takes over the back half of the longest.
class BlockDealer {
 public:
  // With `in_turn`, all go through one range instead, so many blocks at a time.
  BlockDealer(int64_t blocks, int workers, int64_t in_turn, RunControl& control)
      : total_(blocks), in_turn_(in_turn), control_(control) {
    if (in_turn > 0) workers = 1;
    ranges_.reserve(static_cast<size_t>(workers));
    for (int n = 0; n < workers; ++n) ranges_.push_back({blocks * n / workers, blocks * (n + 1) / workers});
  }

  // Empty once none is left.
  BlockRange deal(int worker, int64_t blocks_done) {
    constexpr int64_t most_at_once = 1 << 12;
    const std::scoped_lock lock(mutex_);
    done_ += blocks_done;
    control_.report_progress(static_cast<double>(done_) / static_cast<double>(total_));
    BlockRange& own = ranges_[in_turn_ > 0 ? 0 : static_cast<size_t>(worker)];
    if (own.size() == 0) {
      BlockRange& longest = *std::ranges::max_element(ranges_, {}, &BlockRange::size);
      const int64_t middle = longest.first + longest.size() / 2;
      own = {middle, std::exchange(longest.end, middle)};
    }
    const int64_t end = own.first + std::min((own.size() + 7) / 8, in_turn_ > 0 ? in_turn_ : most_at_once);
    return {std::exchange(own.first, end), end};
  }

 private:
  std::mutex mutex_;
  int64_t total_;
  int64_t in_turn_;
  RunControl& control_;
  std::vector<BlockRange> ranges_;  // By worker: what it has not been dealt yet.
  int64_t done_ = 0;
};

}  // namespace stridescope::cpu
