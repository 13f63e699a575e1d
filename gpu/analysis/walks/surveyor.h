// Gives the walks of the last launch, rerunning no more of it than the question needs.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/analysis/walks/sample.h"
#include "gpu/analysis/walks/walk.h"
#include "gpu/engine/engine.h"

namespace stridescope::analysis {

// Each answer is worked out when first asked for. There are no walks for a launch that did not finish.
class Surveyor {
 public:
  Surveyor(const Engine& engine, const LaunchRecord& record, RunControl& control);

  // From the first blocks along each axis: the strides hold, but the counts are too low.
  const std::vector<Walk>& glance();
  // From blocks all along each axis, and those where faults began: the counts hold too.
  const std::vector<Walk>& survey();
  // The rest is about the later of the two. A walk with no dimension running across a multiple of a seam.
  [[nodiscard]] Walk cut_at(const Walk& walk, const std::vector<int64_t>& seams_bytes) const;
  // What a walk was fitted to.
  [[nodiscard]] const Stream& stream_of(const Walk& walk) const;
  [[nodiscard]] bool was_cut_short() const { return survey_ && sample_.cut_short; }
  [[nodiscard]] const std::vector<int64_t>& surveyed_blocks() const { return sample_.blocks; }

 private:
  [[nodiscard]] std::vector<int64_t> blocks_at_start() const;
  [[nodiscard]] std::vector<int64_t> blocks_along_axes() const;
  [[nodiscard]] std::vector<Walk> walks_of(std::vector<int64_t> blocks, int64_t most_accesses);

  const Engine& engine_;
  const LaunchRecord& record_;
  RunControl& control_;
  int64_t accesses_ = 0;
  Sample sample_;  // The last that was taken.
  std::optional<std::vector<Walk>> glance_;
  std::optional<std::vector<Walk>> survey_;
};

// Null if the site was not seen on that target.
const Walk* find_walk(const std::vector<Walk>& walks, SiteId site, Target target);

}  // namespace stridescope::analysis
