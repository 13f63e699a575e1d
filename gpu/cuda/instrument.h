// Writes a lowered kernel out as PTX in which every access goes through device/checks.cu.
#pragma once

#include <string>

#include "gpu/ptx/lower.h"

namespace stridescope::cuda {

inline constexpr const char* instrumented_kernel_name = "stridescope_kernel";
inline constexpr const char* context_variable_name = "stridescope_context";

// How much of our device code a kernel gets. With only the short cuts for ticks and for faultless words in
// shared memory, it compiles in a third of the time and needs fewer registers, but halts where those do not
// fit.
enum class Helpers : uint8_t { short_cuts, all };

// A whole module. The kernel's one parameter is the launch's arguments, padded to argument_bytes. It targets
// no later architecture than the GPU's.
std::string instrument(const ptx::Kernel& kernel, Helpers helpers, int architecture);
int64_t argument_bytes(const KernelInfo& kernel);

}  // namespace stridescope::cuda
