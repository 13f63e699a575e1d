// Turns one of the engine's fault records into a finding.
#pragma once

#include <string>

#include "gpu/analysis/launch_context.h"

namespace stridescope::analysis {

// Says where, who and how often, but not yet what or why.
Finding fault_finding(const LaunchContext& launch, const FaultRecord& fault, Code code, const Buffer& array);

// The message becomes "84 writes " and then one of the two phrases.
FindingId raise_fault(const LaunchContext& launch, const FaultRecord& fault, Finding finding,
                      std::string for_one, std::string for_many);

// The records of these kinds, the first thread's first, so that a merged finding shows the first occurrence.
std::vector<FaultRecord> faults_in_order(const LaunchRecord& record, std::initializer_list<Fault> kinds);

}  // namespace stridescope::analysis
