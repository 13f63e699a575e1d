// Edits are proposed in CUDA's spelling, and as if all code stood in the open.
#pragma once

#include "gpu/repair/draft.h"
#include "gpu/repair/edits/edits.h"

namespace stridescope::repair {

// Puts the proposal into OpenCL C, and into the strings that hold the kernel, if any do.
void spell_in_opencl(Proposal& proposal, const Scene& scene, const Draft& draft);

}  // namespace stridescope::repair
