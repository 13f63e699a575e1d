// Writes a lowered kernel out as PTX in which every access goes through device/checks.cu.
#pragma once

#include <string>

#include "gpu/ptx/lower.h"

namespace stridescope::cuda {

inline constexpr const char* instrumented_kernel_name = "stridescope_kernel";
inline constexpr const char* context_variable_name = "stridescope_context";

// A whole module. The kernel's one parameter is the launch's arguments, padded to argument_bytes. It targets
// no later architecture than the GPU's.
std::string instrument(const ptx::Kernel& kernel, int architecture);
int64_t argument_bytes(const KernelInfo& kernel);

}  // namespace stridescope::cuda
