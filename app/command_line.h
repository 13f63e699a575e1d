// Reads the command line.
#pragma once

#include <span>

#include "app/options.h"

namespace stridescope::app {

// False if it only asked for help or the version, which has then been printed. Throws UserError, and then
// leaves in `options` what is needed to report that in the format asked for.
bool read_command_line(std::span<char*> words, Options& options);

}  // namespace stridescope::app
