// Writes the operands of a lowered kernel as PTX.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu/ptx/syntax.h"

namespace stridescope::cuda {

using Words = std::vector<std::string>;

// Register n is %vn. An address is [%pointer], where the instrumenter leaves the real one.
std::string text_of(const ptx::Operand& operand);
Words texts_of(const std::vector<ptx::Operand>& operands);

// Of a module that nvcc wrote: all up to its first declaration.
std::string_view header_of(std::string_view module);

}  // namespace stridescope::cuda
