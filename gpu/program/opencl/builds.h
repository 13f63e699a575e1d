// Programs of OpenCL C, and their kernels.
#pragma once

#include "gpu/program/opencl/answers.h"

namespace stridescope::program::opencl {

// Compiles it and loads its code. Refuses the call if it does not compile.
void compile(Device& device, Build& build, OpenclRequest request);
void take_kernel(Device& device, const Build& build, const OpenclKernel& declared, Kernel& kernel);

}  // namespace stridescope::program::opencl
