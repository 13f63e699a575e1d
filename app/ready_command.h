// Command lines for the user to paste, which run the same input in the same way.
#pragma once

#include <string>
#include <vector>

#include "app/options.h"

namespace stridescope::app {

// An empty `command` opens the window.
std::string ready_command(const Options& options, const std::string& command,
                          const std::vector<std::string>& more = {});

// Traces the finding's first thread. Empty if it has none, or if no command line can name it.
std::string ready_trace_command(const Options& options, const Run& run, const Finding& finding);

}  // namespace stridescope::app
