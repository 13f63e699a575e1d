// One attempt to compile and link a recipe with nvcc.
#pragma once

#include <string>
#include <vector>

#include "gpu/program/build/recipe.h"
#include "gpu/toolchain/nvcc.h"

namespace stridescope::program {

enum class BuildEnd : uint8_t {
  built,
  failed,
  stopped,
  emptied,        // The optimiser left no kernel with anything to do.
  needs_linking,  // A unit uses another's device function or variable, which takes relocatable device code.
};

struct BuildAttempt {
  BuildEnd end = BuildEnd::built;
  std::vector<size_t> failed_units;  // None where only linking failed.
  std::vector<std::string>
      products;        // The executable; or, for device code only, the PTX of each unit that has any.
  std::string errors;  // The compiler's, where it failed.
  std::vector<std::string> headers;  // As the compiler spells them.
  std::vector<std::string> linked;   // The libraries and start files.
};

BuildAttempt build_with_nvcc(const Recipe& recipe, const Nvcc& nvcc);

}  // namespace stridescope::program
