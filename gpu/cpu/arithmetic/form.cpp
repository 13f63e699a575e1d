// Matches an instruction against a form's notation.
#include <algorithm>
#include <array>
#include <string>

#include "gpu/cpu/arithmetic/form.h"

namespace stridescope::cpu {
namespace {

// In the order of Flag.
constexpr std::string_view flag_modifiers = "ftz|sat|relu|NaN|xorsign|hi|cc|clamp|satfinite";

// A member's place in its group goes into the mode, at `shift`. A dash holds a place open.
struct ModifierGroup {
  std::string_view name;
  std::string_view members;
  std::optional<int> shift;
};

constexpr auto modifier_groups = std::to_array<ModifierGroup>({
    {"rnd", "rn|rz|rm|rp", Mode::rounding_shift},
    {"irnd", "rni|rzi|rmi|rpi", Mode::rounding_shift},
    {"cmp", "-|lt|eq|le|gt|ne|ge", Mode::choice_shift},
    {"ucmp", "-|lo|-|ls|hi|-|hs", Mode::choice_shift},
    {"fcmp", "-|lt|eq|le|gt|ne|ge|num|nan|ltu|equ|leu|gtu|neu|geu", Mode::choice_shift},
    {"permutation", "f4e|b4e|rc8|ecl|ecr|rc16", Mode::choice_shift},
    {"property", "finite|infinite|number|notanumber|normal|subnormal", Mode::choice_shift},
    {"scale", "-|shr7|shr15", Mode::choice_shift},
    {"bool", "-|and|or|xor", Mode::secondary_shift},
    {"op2", "-|add|min|max", Mode::secondary_shift},
    {"sum", "-|add", Mode::secondary_shift},
    {"i32", "u32|s32"},
    {"i64", "u64|s64"},
    {"upto32", "u8|s8|u16|s16|u32|s32"},
    {"half", "f16|bf16"},
});

// Removes the first word, and the separators before it, from `text`. Empty at the end.
std::string_view take_word(std::string_view& text, std::string_view separators) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

std::optional<uint32_t> place_among(std::string_view alternatives, std::string_view modifier) {
  for (uint32_t place = 0; !alternatives.empty(); ++place) {
    if (take_word(alternatives, "|") == modifier) return place;
  }
  return std::nullopt;
}

// The bits of the mode that the modifier sets, if it is among the alternatives.
std::optional<uint32_t> modifier_bits(std::string_view alternatives, std::string_view modifier) {
  while (!alternatives.empty()) {
    const std::string_view word = take_word(alternatives, "|");
    const auto* group = std::ranges::find(modifier_groups, word, &ModifierGroup::name);
    if (group != modifier_groups.end()) {
      if (const auto place = place_among(group->members, modifier)) {
        return group->shift ? *place << *group->shift : 0;
      }
    } else if (word == modifier) {
      const auto flag = place_among(flag_modifiers, modifier);
      return flag ? 1U << *flag : 0;
    }
  }
  return std::nullopt;
}

// ptxas takes modifiers in any order. Only types must keep theirs.
std::optional<Mode> match_modifiers(std::string_view notation, std::string_view family_types,
                                    const ptx::Instruction& instruction) {
  std::vector<std::string_view> left(instruction.modifiers.begin(), instruction.modifiers.end());
  Mode mode;
  int types_shift = Mode::types_shift;
  for (std::string_view word; !(word = take_word(notation, ".{}")).empty();) {
    const std::string_view alternatives = word == "T" ? family_types : word;
    const auto is_type = [](std::string_view modifier) { return ptx::find_type(modifier).has_value(); };
    const auto found = std::ranges::find_if(
        left, [&](std::string_view modifier) { return modifier_bits(alternatives, modifier).has_value(); });
    if (found == left.end()) {
      if (notation.starts_with('}')) continue;
      return std::nullopt;
    }
    mode.bits |= modifier_bits(alternatives, *found).value_or(0);
    if (const auto type = ptx::find_type(*found)) {
      if (std::any_of(left.begin(), found, is_type)) return std::nullopt;
      mode.bits |= static_cast<uint32_t>(*type) << types_shift;
      types_shift += Mode::type_bits;
    }
    left.erase(found);
  }
  return left.empty() ? std::optional(mode) : std::nullopt;
}

ptx::Type operand_type(std::string_view word, Mode mode) {
  if (word == "S") return mode.type(1);
  // Types of one kind are listed by width.
  if (word == "W") return static_cast<ptx::Type>(static_cast<int>(mode.type()) + 1);
  return ptx::find_type(word).value_or(mode.type());
}

// How many registers each operand names: {1, 2} for "b64 = {b32 b32}".
std::vector<size_t> operand_sizes(const ptx::Instruction& instruction) {
  std::vector<size_t> sizes;
  for (const ptx::Operand& operand : instruction.operands) {
    const bool is_address = operand.kind == ptx::Operand::Kind::address;
    sizes.push_back(is_address ? 0 : std::max<size_t>(operand.items.size(), 1));
  }
  return sizes;
}

std::optional<Arithmetic> match_operands(std::string_view notation, Mode mode,
                                         const ptx::Instruction& instruction) {
  Arithmetic arithmetic{.mode = mode.bits};
  std::vector<size_t> sizes;
  for (std::string_view operand; !(operand = take_word(notation, "=,")).empty();) {
    if (operand.ends_with("carry")) {
      arithmetic.uses_carry = true;
      break;
    }
    sizes.push_back(0);
    for (std::string_view word; !(word = take_word(operand, " {|}")).empty(); ++sizes.back()) {
      arithmetic.types.push_back(operand_type(word, mode));
    }
  }
  if (sizes != operand_sizes(instruction)) return std::nullopt;
  arithmetic.result_count = static_cast<int>(sizes.front());
  return arithmetic;
}

}  // namespace

std::optional<Arithmetic> match(const Family& family, const Form& form, const ptx::Instruction& instruction) {
  std::string_view notation = form.name;
  if (!notation.starts_with(instruction.opcode) || take_word(notation, ".{") != instruction.opcode) {
    return std::nullopt;
  }
  const auto mode = match_modifiers(notation, family.types, instruction);
  if (!mode) return std::nullopt;
  auto arithmetic = match_operands(form.operands, *mode, instruction);
  if (arithmetic) arithmetic->compute = form.select(*mode);
  return arithmetic;
}

std::optional<Arithmetic> find_arithmetic(const ptx::Instruction& instruction) {
  for (const auto families : {integer_families(), bit_families(), comparison_families(), floating_families(),
                              conversion_families(), half_families(), video_families()}) {
    for (const Family& family : families) {
      for (const Form& form : family.forms) {
        if (auto arithmetic = match(family, form, instruction)) return arithmetic;
      }
    }
  }
  return std::nullopt;
}

}  // namespace stridescope::cpu
