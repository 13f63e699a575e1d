// Finds the plain loads and stores that together update an element, as in `counts[i]++`.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "gpu/model/observer.h"

namespace stridescope::analysis {

using WarpAccesses = std::array<Access, warp_lanes>;

class UpdateWatch {
 public:
  // Sets the entries of `updating_sites` that are one half of such an update.
  UpdateWatch(const KernelInfo& kernel, std::vector<bool>& updating_sites)
      : kernel_(kernel), updates_(updating_sites) {}

  void observe(const WarpPlace& place, const WarpAccesses& accesses);
  void end_block(int64_t block) { recent_.erase(block); }

 private:
  struct Load {
    SiteId site = -1;
    Target target;
    LaneMask lanes = 0;
    std::array<int64_t, warp_lanes> offset_bytes{};
    std::array<uint32_t, warp_lanes> first_word{};
  };
  using RecentLoads = std::vector<Load>;  // The last of each of a few sites.

  void note_store(const RecentLoads& loads, int lane, const Access& store);

  const KernelInfo& kernel_;
  std::vector<bool>& updates_;
  std::unordered_map<int64_t, std::array<RecentLoads, 32>> recent_;  // By block, then warp.
};

}  // namespace stridescope::analysis
