// OpenCL C in the user's files: where it stands, and how those who read CUDA can read it too.
#pragma once

#include <string>
#include <string_view>

namespace stridescope {

// Whether it defines a kernel, outside any string.
bool is_opencl_code(std::string_view text);
// ".cl" or ".cu", for code that has no file yet.
std::string extension_for_code(std::string_view text);

// Such as `global`, `__local` and `kernel`.
bool is_opencl_qualifier(std::string_view word);
// "threadIdx" for "get_local_id". CUDA lacks "globalIdx" and "globalDim". Empty for any other name.
std::string_view index_named_by(std::string_view function);

// The text with all blanked out but directives and the contents of the strings that hold kernels. Each byte
// keeps its place. Empty if there are no such strings.
std::string opencl_in_strings(std::string_view text);

// Its kernels in CUDA's spelling, line for line, to be read and not compiled. Other text stays as it is.
std::string as_cuda_text(std::string_view text);

// What as_cuda_text makes the type of a parameter that points to local memory start with.
inline constexpr std::string_view local_parameter_mark = "__shared__";

}  // namespace stridescope
