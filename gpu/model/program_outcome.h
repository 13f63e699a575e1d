// How a whole program's host code ended, and what it printed.
#pragma once

#include <string>

namespace stridescope {

struct ProgramOutcome {
  int exit_status = 0;
  std::string standard_output;
  std::string standard_error;
};

}  // namespace stridescope
