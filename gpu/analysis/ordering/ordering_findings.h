// Puts races and barrier divergence into words.
#pragma once

#include <vector>

#include "gpu/analysis/ordering/barrier_watch.h"
#include "gpu/analysis/ordering/race_detector.h"
#include "gpu/engine/address_space.h"
#include "gpu/model/finding.h"

namespace stridescope::analysis {

// One for each line and buffer. `cut_short`: not every access was judged, so the counts are lower bounds.
std::vector<Finding> race_findings(const LaunchRecord& record, const AddressSpace& memory,
                                   const RaceEvidence& evidence, bool cut_short);

Finding divergence_finding(const LaunchRecord& record, const Divergence& divergence);

std::vector<Finding> early_use_findings(const LaunchRecord& record, const AddressSpace& memory,
                                        const EarlyUses& uses);

inline const std::string& target_name(const KernelInfo& kernel, const AddressSpace& memory, Target target) {
  return target.is_buffer() ? memory[target.index].name
                            : kernel.shared_arrays[static_cast<size_t>(target.index)].name;
}

}  // namespace stridescope::analysis
