// Compiles OpenCL C to PTX, with the machine's clang and libclc.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/model/finding.h"
#include "gpu/toolchain/cpp_type.h"
#include "gpu/toolchain/sandbox.h"

namespace stridescope {

inline constexpr std::string_view opencl_extensions =
    "cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
    "cl_khr_local_int32_extended_atomics "
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes";

struct OpenclToolchain {
  std::string clang;
  std::string library;
};

// $STRIDESCOPE_CLANG and $STRIDESCOPE_LIBCLC, or else the distribution's. Throws UserError with how to get
// them.
OpenclToolchain require_opencl_toolchain();

struct OpenclRequest {
  std::string text;  // It says by #line which files it is of.
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> flags;  // For clang.
  // Such as "-cl-std=CL2.0", which the C++ bindings give unasked. libclc has little of it, so it is taken
  // only for code that needs it.
  std::string later_standard;
  std::string directory;
  const Sandbox* sandbox = nullptr;
};

struct OpenclParameter {
  enum class Kind : uint8_t { value, global, constant, local, read_image, write_image, sampler };

  Kind kind = Kind::value;
  // As a launch gives it: the size of local memory, an image and a sampler are all numbers.
  CppField field;
  std::string type_name;  // As the kernel has it.
};

struct OpenclKernel {
  std::string name;
  std::vector<OpenclParameter> parameters;
  std::optional<Index3> required_group;
};

struct CompiledOpencl {
  bool succeeded = false;
  std::string log;
  std::string ptx;
  std::string as_written;
  std::vector<OpenclKernel> kernels;
  std::vector<std::string> files;  // That its lines are in.
};

// Throws UserError if there is no compiler.
CompiledOpencl compile_opencl(const OpenclRequest& request, const RunControl& control);

// From the log of a failed compilation.
std::vector<Finding> opencl_errors(const std::string& log, std::span<const SourceFile> sources);

}  // namespace stridescope
