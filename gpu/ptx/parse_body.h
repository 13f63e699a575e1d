// Parses the statements of one function.
#pragma once

#include "gpu/ptx/lexer.h"
#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// From the opening brace to the closing one. Positions and shared variables go to the module.
void parse_body(Lexer& lexer, Function& function, Module& module);

}  // namespace stridescope::ptx
