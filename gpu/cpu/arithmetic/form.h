// The tables of instructions, which are written much as NVIDIA's PTX manual writes them.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "gpu/cpu/arithmetic/arithmetic.h"
#include "gpu/cpu/arithmetic/mode.h"

namespace stridescope::cpu {

struct Form {
  // "fma.rnd{.ftz}.T": braces mark what is optional and | separates alternatives. T stands for the family's
  // types, and a name such as rnd for one of the groups in form.cpp.
  std::string_view name;
  // "pred|pred = T, T": results, then inputs. T and S are the instruction's first and second type, and W is
  // twice as wide as T. "carry" may come last.
  std::string_view operands;
  Computation (*select)(Mode);  // One of those in lanewise.h.
};

struct Family {
  std::string_view types;  // "b32|u32"
  std::span<const Form> forms;
};

// Within each, the first form that fits is taken, so quick special cases come before the general one.
std::span<const Family> integer_families();
std::span<const Family> bit_families();
std::span<const Family> comparison_families();
std::span<const Family> floating_families();
std::span<const Family> half_families();
std::span<const Family> conversion_families();
std::span<const Family> video_families();

std::optional<Arithmetic> match(const Family& family, const Form& form, const ptx::Instruction& instruction);

}  // namespace stridescope::cpu
