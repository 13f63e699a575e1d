// Turns PTX text into a module.
#pragma once

#include <string_view>

#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// Throws UserError, naming the line of the PTX. Any instruction parses; whether it can run is decided later.
Module parse(std::string_view text);

}  // namespace stridescope::ptx
