// All the times that two sites met, unordered, in one buffer or shared array.
#pragma once

#include <cstdint>
#include <map>

#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"

namespace stridescope::analysis {

// The worst comes first. Only that is an error.
enum class Harm : uint8_t { real, volatile_in_warp, same_value };

struct RaceSide {
  SiteId site = 0;
  ThreadId thread = 0;
};

struct Race {
  static constexpr int64_t chunk_bytes = 64;

  Target target;
  Harm harm = Harm::real;
  // The first meeting by thread. Earlier and later are as this run happened to go.
  RaceSide earlier;
  RaceSide later;
  int64_t offset_bytes = 0;
  int64_t count = 0;  // Of the later site's accesses.
  bool across_blocks = false;
  bool across_warps = false;
  std::map<int64_t, uint64_t> bytes;  // A bit for each, by chunk. Only so many chunks are kept.
};

}  // namespace stridescope::analysis
