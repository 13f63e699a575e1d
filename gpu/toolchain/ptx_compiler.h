// Compiles one text to PTX: with NVRTC, which is quick, and where that fails with nvcc, whose verdict stands.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/base/run_control.h"
#include "gpu/model/compiler_settings.h"
#include "gpu/toolchain/toolkit.h"

namespace stridescope {

struct CompilerOutput {
  std::optional<std::string> ptx;  // Nothing if it did not compile.
  std::string errors;
};

// For the settings' architecture, or another where the code needs one. Safe to call from several threads. A
// sandboxed compiler sees `readable` and none of the user's other files.
CompilerOutput compile_to_ptx(const Toolkit& toolkit, const std::string& text, CompilerSettings settings,
                              const RunControl& control, const std::vector<std::string>& readable = {});

// As #define lines, to stand before the code.
std::string definitions_of(const std::vector<std::string>& defines);

}  // namespace stridescope
