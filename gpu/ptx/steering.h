// Whether what a kernel finds in memory can change where it goes.
#pragma once

#include "gpu/ptx/lower.h"

namespace stridescope::ptx {

// False only if the kernel makes the same accesses whatever its loads and atomics return.
bool is_steered_by_memory(const Kernel& kernel);

}  // namespace stridescope::ptx
