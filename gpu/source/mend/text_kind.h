// Tells what a piece of source text is, without compiling it.
#pragma once

#include <cstdint>
#include <string_view>

namespace stridescope {

enum class TextKind : uint8_t {
  program,     // It defines main.
  statements,  // Host statements with no main round them. It runs as a program: mend_source adds the main.
  kernels,     // Those of CUDA or OpenCL, and no main: see guess_scenario.
  fragment,    // An index formula, or statements of a kernel: see kernel_around.
  other,       // None of these, such as host functions alone, or prose.
};

// Kernels are often pasted into a .c or .cpp file.
bool has_device_code(std::string_view text);

// Sees through what mend_source mends.
TextKind classify_text(std::string_view text);

}  // namespace stridescope
