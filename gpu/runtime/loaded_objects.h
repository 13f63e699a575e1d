// Tells the debugger of the executable and of each library, which may have a CUDA runtime linked into it.
#pragma once

#include <cstdint>

namespace stridescope::runtime {

uint64_t own_load_bias();
// Those that were loaded since the last call. The loader's lock keeps two calls apart.
void announce_objects();

}  // namespace stridescope::runtime
