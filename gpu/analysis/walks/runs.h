// Finds the nested loops that would give a sequence of offsets.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace stridescope::analysis {

struct LoopLevel {
  int64_t stride_bytes = 0;
  int64_t count = 1;

  friend bool operator==(const LoopLevel&, const LoopLevel&) = default;
};

// Keeps a sequence of any length in bounded memory, as runs of evenly spaced offsets.
class Runs {
 public:
  void add(int64_t offset_bytes);

  [[nodiscard]] int64_t length() const { return length_; }
  // Innermost first. The last round of a level may be cut short. Nothing if no loops fit.
  [[nodiscard]] std::optional<std::vector<LoopLevel>> levels() const;

 private:
  struct Run {
    int64_t start_bytes = 0;
    LoopLevel level;
  };

  std::vector<Run> runs_;
  int64_t length_ = 0;
  bool full_ = false;
};

}  // namespace stridescope::analysis
