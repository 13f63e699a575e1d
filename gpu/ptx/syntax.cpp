#include "gpu/ptx/syntax.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace stridescope::ptx {
namespace {

struct TypeEntry {
  std::string_view name;
  int size_bytes;
};

constexpr auto type_table = std::to_array<TypeEntry>(
    {{"pred", 1}, {"b8", 1},    {"b16", 2},  {"b32", 4},    {"b64", 8}, {"b128", 16}, {"u8", 1},
     {"u16", 2},  {"u32", 4},   {"u64", 8},  {"s8", 1},     {"s16", 2}, {"s32", 4},   {"s64", 8},
     {"f16", 2},  {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"f32", 4}, {"f64", 8}});
static_assert(type_table.size() == static_cast<size_t>(Type::f64) + 1);

}  // namespace

std::optional<Type> find_type(std::string_view name) {
  const auto* found = std::ranges::find(type_table, name, &TypeEntry::name);
  if (found == type_table.end()) return std::nullopt;
  return static_cast<Type>(found - type_table.begin());
}

std::string_view name_of(Type type) { return type_table.at(static_cast<size_t>(type)).name; }

int size_bytes(Type type) { return type_table.at(static_cast<size_t>(type)).size_bytes; }

Operand Operand::of_register(RegisterId id) { return {.kind = Kind::reg, .reg = id}; }

Operand Operand::of_integer(int64_t value) { return {.kind = Kind::integer, .value = value}; }

Operand Operand::of_name(std::string name) { return {.kind = Kind::name, .name = std::move(name)}; }

Operand Operand::of_address(Operand base, int64_t offset_bytes) {
  return {.kind = Kind::address, .value = offset_bytes, .items = {std::move(base)}};
}

uint64_t constant_bits(const Operand& constant, Type type) {
  const auto bits = static_cast<uint64_t>(constant.value);
  auto value = static_cast<double>(constant.value);
  if (constant.kind == Operand::Kind::float32) value = std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (constant.kind == Operand::Kind::float64) value = std::bit_cast<double>(bits);
  if (type == Type::f32 && constant.kind != Operand::Kind::float32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == Type::f64 && constant.kind != Operand::Kind::float64) return std::bit_cast<uint64_t>(value);
  if (type == Type::pred) return bits != 0 ? ~uint64_t{0} : 0;
  return bits;
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::vector<Type> Instruction::types() const {
  std::vector<Type> found;
  for (const std::string& modifier : modifiers) {
    if (const auto type = find_type(modifier)) found.push_back(*type);
  }
  return found;
}

std::string Instruction::full_name() const {
  std::string name = opcode;
  for (const std::string& modifier : modifiers) name += '.' + modifier;
  return name;
}

Instruction make_instruction(std::string_view full_name, std::vector<Operand> operands) {
  Instruction instruction;
  size_t dot = full_name.find('.');
  instruction.opcode = full_name.substr(0, dot);
  while (dot != std::string_view::npos) {
    const size_t start = dot + 1;
    dot = full_name.find('.', start);
    instruction.modifiers.emplace_back(full_name.substr(start, dot - start));
  }
  instruction.operands = std::move(operands);
  return instruction;
}

RegisterId Function::add_register(Type type) {
  registers.push_back(type);
  return static_cast<RegisterId>(registers.size() - 1);
}

}  // namespace stridescope::ptx
