// A PTX module as the parser leaves it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/bytes.h"

namespace stridescope::ptx {

enum class Type : uint8_t {
  pred,
  b8,
  b16,
  b32,
  b64,
  b128,
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  f16,
  f16x2,
  bf16,
  bf16x2,
  f32,
  f64
};

std::optional<Type> find_type(std::string_view name);
std::string_view name_of(Type type);
int size_bytes(Type type);
constexpr bool is_signed(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool is_floating(Type type) { return type >= Type::f16; }

using RegisterId = int32_t;  // Into Function::registers.

struct Operand {
  enum class Kind : uint8_t {
    reg,
    integer,
    float32,  // `value` holds the bits.
    float64,
    name,     // A variable, function, label or special register; `value` is an offset from it.
    sink,     // _
    list,     // {a, b} or (a, b)
    pair,     // a|b
    address,  // [base + value], with the base, if there is one, in items.
  };

  Kind kind = Kind::sink;
  bool negated = false;  // !p
  RegisterId reg = 0;
  int64_t value = 0;
  std::string name;  // Of a register: its selector, such as the b0 of %r1.b0.
  std::vector<Operand> items;

  static Operand of_register(RegisterId id);
  static Operand of_integer(int64_t value);
  static Operand of_name(std::string name);
  static Operand of_address(Operand base, int64_t offset_bytes);
};

// A constant's bits as an operand of the given type.
uint64_t constant_bits(const Operand& constant, Type type);

// A .loc directive. Positions are chained through the calls that were inlined.
struct Position {
  int file = 0;
  int line = 0;
  int inlined_at = -1;  // Into Module::positions.
};

struct Instruction {
  std::string opcode;                  // "ld". A label is the pseudo-instruction "label" with one name.
  std::vector<std::string> modifiers;  // {"global", "v2", "f32"}
  std::vector<Operand> operands;
  std::optional<Operand> guard;  // @p or @!p
  int position = -1;             // Into Module::positions.
  int index = -1;                // Set by lowering: which site, barrier, stop, mark or function this is.
  bool is_implied = false;       // Of a warp-level call: it is part of a wider instruction.

  [[nodiscard]] bool has(std::string_view modifier) const;
  // The modifiers that are types, in order: for cvt, the result's and then the source's.
  [[nodiscard]] std::vector<Type> types() const;
  [[nodiscard]] std::string full_name() const;  // "ld.global.v2.f32"
};

// Calls visit(Operand&) for each operand that has no others inside it.
template <class AnyOperand, class Visit>
void for_each_leaf(AnyOperand& operand, Visit&& visit) {
  if (operand.kind < Operand::Kind::list) visit(operand);
  for (auto& item : operand.items) for_each_leaf(item, visit);
}

// Calls visit(std::string&) for each name among the operands.
template <class AnyInstruction, class Visit>
void for_each_name(AnyInstruction& instruction, Visit&& visit) {
  for (auto& operand : instruction.operands) {
    for_each_leaf(operand, [&](auto& leaf) {
      if (leaf.kind == Operand::Kind::name) visit(leaf.name);
    });
  }
}

// From a full name, such as "add.s64".
Instruction make_instruction(std::string_view full_name, std::vector<Operand> operands);

enum class StateSpace : uint8_t { global, constant, shared, local, param };

// An address among a variable's initial bytes, or one byte of an address.
struct Relocation {
  int64_t offset_bytes = 0;
  int size_bytes = 8;
  int shift_bits = 0;
  std::string symbol;
  int64_t addend = 0;
};

struct Variable {
  std::string name;
  StateSpace space = StateSpace::global;
  std::optional<StateSpace> points_to;  // Where a parameter says so.
  Type type = Type::b8;
  int64_t alignment_bytes = 1;
  int64_t size_bytes = 0;
  bool is_array = false;
  bool is_extern = false;
  bool is_visible = false;         // To other units.
  std::vector<std::byte> initial;  // The rest is zero.
  std::vector<Relocation> relocations;
  ByteRange declaration;  // In the text that was parsed. Empty for one that stands inside a function.
};

// Names of nested scopes are made unique, so a function is one flat list.
struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  bool is_visible = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Variable> variables;  // Local ones, and the parameters of the calls it makes.
  std::vector<Type> registers;
  std::map<std::string, RegisterId> register_families;  // The first of each such as %r<9>, by its stem.
  std::vector<Instruction> body;
  std::optional<int64_t> max_block_threads;
  int64_t cluster_blocks = 1;  // From __cluster_dims__.

  // Lowering replaces the variables with these: parameters as 64-bit words, and local memory as one area.
  std::vector<RegisterId> inputs;
  std::vector<RegisterId> outputs;
  int64_t stack_bytes = 0;
  int64_t own_local_bytes = 0;  // What its own variables take of that.
  int label_count = 0;

  RegisterId add_register(Type type);
};

struct Module {
  int version = 0;  // 90 for PTX 9.0.
  int target = 0;   // 75 for sm_75.
  bool is_opencl = false;
  std::map<int, std::string> files;
  std::vector<Position> positions;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

}  // namespace stridescope::ptx
