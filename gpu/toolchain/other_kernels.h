// Files of kernels that are not CUDA C++: OpenCL C, and PTX from any compiler.
#pragma once

#include <string_view>

#include "gpu/toolchain/kernel_compiler.h"

namespace stridescope {

enum class KernelLanguage : uint8_t { cuda, opencl, ptx };

KernelLanguage language_of(const std::string& path, std::string_view text);

CompiledKernels compile_opencl_kernels(const KernelRequest& request, const RunControl& control);
// A parameter's type is named as in the PTX, with its point: ".u64".
CompiledKernels take_ptx_kernels(const KernelRequest& request);

}  // namespace stridescope
