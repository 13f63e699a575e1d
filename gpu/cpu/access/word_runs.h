// Checks, maps and carries out a short run of faultless loads or stores, one word a lane, in global memory.
#pragma once

#include <array>
#include <cstdint>

#include "gpu/cpu/arithmetic/arithmetic.h"
#include "gpu/model/access_kind.h"
#include "gpu/model/request_cost.h"

namespace stridescope::cpu {

struct OpenBuffer;
struct WordRun;
struct Worker;

// Carries out a run's accesses from this word of the buffer on, or changes nothing and returns false.
using ReachWords = bool (*)(Worker& worker, const OpenBuffer& buffer, const WordRun& run, int64_t word,
                            uint32_t* values);

// A run of at most as many lanes as a strip has cells.
struct WordRun {
  uint64_t distance_bytes = 0;
  std::array<ReachWords, 2> reach{};  // For when it starts within a strip, and at the start of one.
  uint8_t first_lane = 0;
  uint8_t lanes = 0;
  uint8_t words = 0;  // One a lane, or one for all.
};

// The runs of a site's last request.
struct WordRuns {
  Row<uint64_t> distances_bytes{};  // From the first active lane's address.
  LaneMask lanes = 0;
  size_t run_count = 0;
  // By where in its sector the first lane's word lies. Zeros until they are needed.
  std::array<RequestCost, sector_bytes / sizeof(uint32_t)> costs{};
  std::array<WordRun, warp_lanes> runs{};
};

// For WordRun::reach.
std::array<ReachWords, 2> ways_to_reach(AccessOp op, int words);

}  // namespace stridescope::cpu
