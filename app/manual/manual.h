// The manual page and the shells' completions, written from the command line's own declarations.
#pragma once

#include <string>
#include <vector>

#include "app/command_line.h"

namespace stridescope::app {

// These take what describe_commands() gives.
std::string manual_page(const std::vector<CommandHelp>& commands);
std::string bash_completion(const std::vector<CommandHelp>& commands);
std::string zsh_completion(const std::vector<CommandHelp>& commands);
std::string fish_completion(const std::vector<CommandHelp>& commands);

}  // namespace stridescope::app
