// Where the lanes that part at a branch come together again.
#pragma once

#include <cstddef>
#include <map>

#include "gpu/ptx/lower.h"

namespace stridescope::ptx {

// From each conditional branch of a lowered function to the first instruction that all its lanes reach,
// unless they end. Only those are given where the lanes can wait for each other safely, since none waits for
// anything else on the way.
std::map<size_t, size_t> find_joins(const Function& function, const Kernel& kernel);

}  // namespace stridescope::ptx
