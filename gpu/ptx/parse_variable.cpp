#include "gpu/ptx/parse_variable.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace stridescope::ptx {
namespace {

constexpr int64_t max_variable_bytes = int64_t{1} << 40;
constexpr int64_t max_alignment_bytes = 1 << 16;

// name, generic(name), or either plus an offset.
Relocation parse_symbol_value(Lexer& lexer) {
  Relocation relocation;
  relocation.symbol = lexer.word();
  if (relocation.symbol == "generic" && lexer.accept("(")) {
    relocation.symbol = lexer.word();
    lexer.expect(")");
  }
  if (lexer.accept("+") || lexer.at("-")) relocation.addend = lexer.integer();
  return relocation;
}

void parse_initial_element(Lexer& lexer, Variable& variable) {
  const size_t offset = variable.initial.size();
  const int width = size_bytes(variable.type);
  variable.initial.resize(offset + static_cast<size_t>(width));
  Relocation relocation;
  if (lexer.peek().kind == Token::Kind::word) {
    relocation = parse_symbol_value(lexer);
  } else {
    const Operand constant = parse_constant(lexer);
    if (!lexer.accept("(")) {
      const uint64_t bits = constant_bits(constant, variable.type);
      std::memcpy(&variable.initial[offset], &bits, static_cast<size_t>(std::min(width, 8)));
      return;
    }
    // A mask that picks one byte of an address, as packed structs need.
    relocation = parse_symbol_value(lexer);
    relocation.shift_bits = std::countr_zero(static_cast<uint64_t>(constant.value)) % 64;
    lexer.expect(")");
  }
  relocation.offset_bytes = static_cast<int64_t>(offset);
  relocation.size_bytes = std::min(width, 8);
  variable.relocations.push_back(std::move(relocation));
}

void parse_initial_value(Lexer& lexer, Variable& variable) {
  int depth = 0;
  do {
    while (lexer.accept("{")) ++depth;
    if (!lexer.at("}")) parse_initial_element(lexer, variable);
    while (depth > 0 && lexer.accept("}")) --depth;
    if (depth > 0) lexer.expect(",");
  } while (depth > 0);
  const auto given_bytes = static_cast<int64_t>(variable.initial.size());
  if (variable.size_bytes == 0) variable.size_bytes = given_bytes;
  if (given_bytes > variable.size_bytes)
    lexer.fail(fmt::format("{} has too many initial values", variable.name));
}

// Returns the lanes of a vector type, else 1.
int64_t parse_variable_type(Lexer& lexer, Variable& variable) {
  int64_t lanes = 1;
  bool has_space = false;
  bool describes_pointee = false;
  while (lexer.at_directive()) {
    for (const std::string_view part : parse_parts(lexer)) {
      const auto space = find_state_space(fmt::format(".{}", part));
      if (const auto type = find_type(part)) {
        variable.type = *type;
      } else if (space && !has_space) {
        variable.space = *space;
        has_space = true;
      } else if (space) {
        variable.points_to = space;
      } else if (part == "v2" || part == "v4") {
        lanes = part[1] - '0';
      } else if (part == "ptr") {
        describes_pointee = true;
        variable.points_to = StateSpace::global;
      } else if (part == "align") {
        const int64_t alignment = lexer.integer();
        if (!describes_pointee) variable.alignment_bytes = alignment;
      } else if (part == "attribute") {
        while (lexer.take().text != ")") {
        }
      }
    }
  }
  return lanes;
}

}  // namespace

Operand parse_constant(Lexer& lexer) {
  const bool negative = lexer.accept("-");
  const std::string_view text = lexer.peek().text;
  const int letter = text.size() > 2 && text[0] == '0' ? text[1] | ' ' : 0;
  Operand constant;
  std::from_chars_result parsed{};
  uint64_t bits = 0;
  if (letter == 'f' || letter == 'd') {
    constant.kind = letter == 'f' ? Operand::Kind::float32 : Operand::Kind::float64;
    parsed = std::from_chars(text.begin() + 2, text.end(), bits, 16);
  } else if (letter != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    constant.kind = Operand::Kind::float64;
    parsed = std::from_chars(text.begin(), text.end(), value);
    bits = std::bit_cast<uint64_t>(value);
  } else {
    bits = static_cast<uint64_t>(lexer.integer());
    return Operand::of_integer(static_cast<int64_t>(negative ? 0 - bits : bits));
  }
  if (parsed.ec != std::errc{} || parsed.ptr != text.end())
    lexer.fail(fmt::format("'{}' is no number", text));
  lexer.take();
  if (negative) bits ^= uint64_t{1} << (letter == 'f' ? 31 : 63);
  constant.value = static_cast<int64_t>(bits);
  return constant;
}

std::vector<std::string_view> parse_parts(Lexer& lexer) {
  std::vector<std::string_view> parts;
  for (std::string_view rest = lexer.word(); !rest.empty();) {
    const size_t dot = std::min(rest.find('.'), rest.size());
    if (dot > 0) parts.push_back(rest.substr(0, dot));
    rest.remove_prefix(std::min(dot + 1, rest.size()));
  }
  return parts;
}

std::optional<StateSpace> find_state_space(std::string_view directive) {
  directive = directive.substr(0, directive.find('.', 1));
  if (directive == ".global") return StateSpace::global;
  if (directive == ".const") return StateSpace::constant;
  if (directive == ".shared") return StateSpace::shared;
  if (directive == ".local") return StateSpace::local;
  if (directive == ".param") return StateSpace::param;
  return std::nullopt;
}

Variable parse_variable(Lexer& lexer) {
  Variable variable;
  variable.size_bytes = parse_variable_type(lexer, variable);
  variable.size_bytes *= size_bytes(variable.type);
  variable.name = lexer.word();
  if (variable.alignment_bytes < 1 || variable.alignment_bytes > max_alignment_bytes) {
    lexer.fail(fmt::format("{} has an impossible alignment", variable.name));
  }
  variable.alignment_bytes = std::max(variable.alignment_bytes, variable.size_bytes);
  while (lexer.accept("[")) {
    variable.is_array = true;
    const int64_t count = lexer.at("]") ? 0 : lexer.integer();
    if (count < 0 || __builtin_mul_overflow(variable.size_bytes, count, &variable.size_bytes) ||
        variable.size_bytes > max_variable_bytes) {
      lexer.fail(fmt::format("{} has an impossible size", variable.name));
    }
    lexer.expect("]");
  }
  if (lexer.accept("=")) parse_initial_value(lexer, variable);
  return variable;
}

}  // namespace stridescope::ptx
