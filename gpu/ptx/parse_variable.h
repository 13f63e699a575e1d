// Parses constants and the declarations of variables and parameters.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gpu/ptx/lexer.h"
#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// An integer, or a float as hexadecimal bits or in decimal.
Operand parse_constant(Lexer& lexer);

// The next word, cut at its dots: "ld.global.f32" has three parts and ".reg.b32" has two.
std::vector<std::string_view> parse_parts(Lexer& lexer);

std::optional<StateSpace> find_state_space(std::string_view directive);

// From the state space to the initial value, if there is one.
Variable parse_variable(Lexer& lexer);

}  // namespace stridescope::ptx
