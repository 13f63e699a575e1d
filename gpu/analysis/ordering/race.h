// All the times that two sites met, unordered, in one buffer or shared array.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"

namespace stridescope::analysis {

// The worst comes first. Only that is an error.
enum class Harm : uint8_t { real, unfenced_read, volatile_in_warp, polled_word, tested_first, same_value };

struct RaceSide {
  SiteId site = 0;
  ThreadId thread = 0;
};

struct Race {
  static constexpr int64_t chunk_bytes = 64;
  static constexpr size_t max_chunks = 16384;

  Target target;
  Harm harm = Harm::real;
  // The first meeting by thread. Earlier and later are as this run happened to go.
  RaceSide earlier;
  RaceSide later;
  int64_t offset_bytes = 0;
  int64_t count = 0;  // Of the later site's accesses.
  bool across_blocks = false;
  bool across_warps = false;
  bool follows_signal = false;        // A lock or a flag stands between the two, and only a fence is missing.
  std::map<int64_t, uint64_t> bytes;  // A bit for each, by chunk, up to max_chunks.

  // A plain write is blamed before a plain read before an atomic, and then the later line.
  [[nodiscard]] bool blames_earlier(const KernelInfo& kernel) const {
    if (harm == Harm::unfenced_read) return false;
    const auto guilt = [&](const RaceSide& side) {
      const Site& site = kernel.sites[static_cast<size_t>(side.site)];
      return std::tuple(site.op == AccessOp::store, site.op == AccessOp::load, innermost(site.path),
                        -side.thread);
    };
    return guilt(earlier) > guilt(later);
  }
};

}  // namespace stridescope::analysis
