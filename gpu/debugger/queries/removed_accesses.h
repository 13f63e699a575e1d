// Finds the lines whose accesses the optimiser removed or merged, and which therefore went unchecked.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "gpu/debugger/run.h"

namespace stridescope {

// Nothing for a kernel that does not compile or load as written.
using RemovedAccesses = std::map<std::shared_ptr<const KernelInfo>, std::optional<std::set<SourceLine>>>;

// It may compile the code as written, but starts no host code and needs no debugger, so any thread may ask.
RemovedAccesses find_removed_accesses(const Run& run, int jobs, RunControl& control);
// By line.
std::vector<Unchecked> as_unchecked(const RemovedAccesses& removed);

}  // namespace stridescope
