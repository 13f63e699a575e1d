// Builds a program against the stand-in runtime, or takes it from the cache.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/files.h"
#include "gpu/program/build/recipe.h"
#include "gpu/toolchain/sandbox.h"
#include "gpu/toolchain/toolkit.h"

namespace stridescope {

// The stand-in runtime's shared library, which gpu/runtime embeds.
std::string_view runtime_image();

namespace program {

struct BuiltProgram {
  // The executable's bytes, or the PTX of each unit. Empty if there are errors, or the build was stopped.
  std::vector<std::string> products;
  CompilerSettings settings;  // As the code turned out to need them.
  std::vector<SourceFile> sources;
  std::vector<std::string> remarks;
  std::vector<Finding> errors;
  bool has_prebuilt_parts = false;  // Their sources are found as it runs.
  std::optional<Sandbox> sandbox;   // To run it in, if one was asked for.
};

// All that it makes is in `folder`. Throws UserError.
BuiltProgram build_program(const Recipe& recipe, const Toolkit& toolkit, ScratchFolder& folder,
                           const RunControl& control);
// These write the stand-in runtime and the executable that needs it side by side, and return their paths.
std::string install_stand_in(ScratchFolder& folder);
std::string install(const BuiltProgram& built, ScratchFolder& folder);

}  // namespace program
}  // namespace stridescope
