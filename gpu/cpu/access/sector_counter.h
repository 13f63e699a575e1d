// Counts a request's sectors run by run, instead of lane by lane.
#pragma once

#include <optional>

#include "gpu/cpu/access/lane_runs.h"
#include "gpu/model/request_cost.h"

namespace stridescope::cpu {

// Gives what request_cost gives, as long as each run lies past the one before or within it.
class SectorCounter {
 public:
  explicit SectorCounter(int size_bytes) : unit_shift_(std::countr_zero(static_cast<unsigned>(size_bytes))) {}

  void add(uint64_t address, LaneRun run) {
    const uint64_t first = address >> unit_shift_;
    const uint64_t last = first + static_cast<uint64_t>(run.reach_bytes() >> unit_shift_);
    if (units_ == 0 || first > last_) {
      sectors_ += units_ == 0 || sector_of(first) != sector_of(last_) ? 1 : 0;
      units_ += 1;
      first_ = last_ = first;
    }
    in_order_ &= first >= first_;
    if (last <= last_) return;
    sectors_ += static_cast<int>(sector_of(last) - sector_of(last_));
    units_ += static_cast<int>(last - last_);
    last_ = last;
  }

  [[nodiscard]] std::optional<RequestCost> cost() const {
    if (!in_order_) return std::nullopt;
    return RequestCost{sectors_, ((units_ << unit_shift_) + sector_bytes - 1) / sector_bytes};
  }

 private:
  [[nodiscard]] uint64_t sector_of(uint64_t unit) const { return (unit << unit_shift_) / sector_bytes; }

  int unit_shift_;
  uint64_t first_ = 0;  // The units from here
  uint64_t last_ = 0;   // to here are all counted.
  int units_ = 0;
  int sectors_ = 0;
  bool in_order_ = true;
};

}  // namespace stridescope::cpu
