// Instructions written as text, for the tests of arithmetic.
#pragma once

#include <string>
#include <string_view>

#include "gpu/ptx/syntax.h"

namespace stridescope::testing {

// "setp.lt.s32 21" or "mov.b64 12": the name, then for each operand the number of registers in it.
inline ptx::Instruction instruction_of(std::string_view form) {
  const size_t space = form.find(' ');
  std::vector<ptx::Operand> operands;
  for (const char digit : form.substr(space + 1)) {
    ptx::Operand& operand = operands.emplace_back(ptx::Operand::of_register(0));
    if (digit == '1') continue;
    operand.kind = form.starts_with("setp") ? ptx::Operand::Kind::pair : ptx::Operand::Kind::list;
    operand.items.assign(static_cast<size_t>(digit - '0'), ptx::Operand::of_register(0));
  }
  return ptx::make_instruction(form.substr(0, space), operands);
}

}  // namespace stridescope::testing
