// Reads the command line.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/options.h"

namespace stridescope::app {

// False if it only asked for help or the version, which has then been printed. Throws UserError, and then
// leaves in `options` what is needed to report that in the format asked for.
bool read_command_line(std::span<char*> words, Options& options);

struct OptionHelp {
  std::string letter;       // "o" for -o. This or the word may be empty.
  std::string word;         // "output" for --output.
  std::string placeholder;  // "FILE", "auto|cpu|cuda"; empty for a flag.
  std::string text;

  [[nodiscard]] std::vector<std::string> spellings() const;
  friend bool operator==(const OptionHelp&, const OptionHelp&) = default;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string operand;  // "INPUT"; empty if it takes none.
  std::vector<OptionHelp> options;
};

// The first has no name: it opens the window, and has the options that most others share.
std::vector<CommandHelp> describe_commands();

}  // namespace stridescope::app
