// The instructions that only compute: each reads and writes register rows, a whole warp at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "gpu/model/launch_shape.h"
#include "gpu/ptx/syntax.h"

namespace stridescope::cpu {

// A row holds one operand for all 32 lanes, and is aligned to 64 bytes. Types of 64 bits have rows of
// uint64_t, all others of uint32_t. A narrower value is read from the low bits, whatever the others hold, and
// is written extended by its own signedness. A predicate is 0 or ~0. Constants are rows too. Two rows are the
// same or apart.
template <class T>
using Row = std::array<T, warp_lanes>;

struct Operands {
  std::array<uint32_t, 7> rows{};  // Byte offsets into the registers, in the order of Arithmetic::types.
  uint32_t mode = 0;
};

// Leaves the lanes outside `active` as they were. Their inputs may be anything, and must not make it trap.
using Compute = void (*)(std::byte* registers, const Operands& operands, LaneMask active);

struct Arithmetic {
  Compute compute = nullptr;
  uint32_t mode = 0;  // For `compute` to read modifiers from, where a variant of its own is not worth it.
  // One for each operand as written, with {a, b} and p|q spread out. The caller converts constants to these
  // types, narrows or widens registers of another width, applies ! and gives _ a spare row.
  std::vector<ptx::Type> types;
  int result_count = 1;     // How many of them are written.
  bool uses_carry = false;  // The row after the last operand is the carry flag: uint32_t, 0 or 1.
};

// Nothing for an instruction that is no arithmetic, has a modifier we do not know, or has the wrong operands.
std::optional<Arithmetic> find_arithmetic(const ptx::Instruction& instruction);

// The value that atom and red leave in memory. All are bit patterns in the low bits; `second` is cas's new
// value.
using AtomicUpdate = uint64_t (*)(uint64_t old, uint64_t operand, uint64_t second);

// `operation` is the modifier, such as "add". Null for a pair that PTX does not have.
AtomicUpdate find_atomic_update(std::string_view operation, ptx::Type type);

}  // namespace stridescope::cpu
