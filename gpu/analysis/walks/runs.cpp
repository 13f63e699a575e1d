#include "gpu/analysis/walks/runs.h"

#include "gpu/model/layout.h"

namespace stridescope::analysis {

void Runs::add(int64_t offset_bytes) {
  constexpr size_t most_runs = 4096;
  ++length_;
  if (full_) return;
  if (!runs_.empty()) {
    auto& [start_bytes, level] = runs_.back();
    if (level.count == 1) level.stride_bytes = offset_bytes - start_bytes;
    if (offset_bytes == start_bytes + level.count * level.stride_bytes) {
      ++level.count;
      return;
    }
  }
  full_ = runs_.size() == most_runs;
  if (!full_) runs_.push_back({offset_bytes, {}});
}

std::optional<std::vector<LoopLevel>> Runs::levels() const {
  std::vector<LoopLevel> levels;
  int64_t rounds = length_;
  for (Runs current = *this; rounds > 1;) {
    const LoopLevel inner = current.runs_.front().level;
    if (current.runs_.size() == 1) {
      levels.push_back({inner.stride_bytes, rounds});
      break;
    }
    Runs starts;
    for (const Run& run : current.runs_) {
      const bool cut_short = &run == &current.runs_.back() && run.level.count < inner.count &&
                             (run.level.count == 1 || run.level.stride_bytes == inner.stride_bytes);
      if (run.level != inner && !cut_short) return std::nullopt;
      starts.add(run.start_bytes);
    }
    levels.push_back(inner);
    rounds = ceil_div(rounds, inner.count);
    current = starts;
  }
  return levels;
}

}  // namespace stridescope::analysis
