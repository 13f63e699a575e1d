// Finds what would make an access cheaper, by replaying its addresses under other layouts and block shapes.
#pragma once

#include <vector>

#include "gpu/analysis/launch_context.h"

namespace stridescope::analysis {

struct ReplayedRequest {
  SiteId site = 0;
  Target target;
  LaneMask lanes = 0;
  std::array<int64_t, warp_lanes> offsets_bytes{};
  int64_t times = 1;  // That it was made.
};

// The first few thousand requests of the blocks that the walks were fitted to, each once.
std::vector<ReplayedRequest> first_requests(const LaunchContext& launch);

Diagnosis advise_on_banks(LaunchContext& launch, const std::vector<ReplayedRequest>& requests,
                          const Walk& walk, const Buffer& array);
Diagnosis advise_on_sectors(const LaunchContext& launch, const std::vector<Walk>& walks, const Walk& walk);

}  // namespace stridescope::analysis
