// `if (edge) { out[i] = 0; return; }` before a barrier is fine, and skipping the barrier to store to out[i]
// after it is not. The optimiser gives both the same PTX, so only the source can tell them apart.
#pragma once

#include <span>
#include <vector>

#include "gpu/model/kernel_info.h"

namespace stridescope::analysis {

// By barrier: false only where its source is known and has no code that could have been merged in that way.
std::vector<bool> find_early_exits(const KernelInfo& kernel, std::span<const SourceFile> sources);

}  // namespace stridescope::analysis
