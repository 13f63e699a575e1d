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

template <class Word>
inline constexpr Row<Word> bit_of_lane = [] {
  Row<Word> bits{};
  for (size_t lane = 0; lane < bits.size(); ++lane) bits[lane] = Word{1} << lane;
  return bits;
}();

struct Operands {
  std::array<uint32_t, 7> rows{};  // Byte offsets into the registers, in the order of Arithmetic::types.
  uint32_t mode = 0;
};

// The inputs of lanes outside `active` may be anything, and must not make it trap.
using Compute = void (*)(std::byte* registers, const Operands& operands, LaneMask active);

struct Computation {
  // The frequent instructions write the whole of their first row, which needs no branch and no copy.
  enum class Writes : uint8_t { active_lanes, narrow_row, wide_row };

  Compute function = nullptr;
  Writes writes = Writes::active_lanes;

  // Leaves the lanes outside `active` as they were.
  void run(std::byte* registers, const Operands& operands, LaneMask active) const {
    if (writes == Writes::active_lanes || active == all_lanes) {
      function(registers, operands, active);
    } else if (writes == Writes::narrow_row) {
      run_and_restore<uint32_t>(registers, operands, active);
    } else {
      run_and_restore<uint64_t>(registers, operands, active);
    }
  }

 private:
  template <class Word>
  void run_and_restore(std::byte* registers, const Operands& operands, LaneMask active) const {
    auto& result = *reinterpret_cast<Row<Word>*>(registers + operands.rows[0]);
    const Row<Word> before = result;
    function(registers, operands, active);
    for (size_t lane = 0; lane < warp_lanes; ++lane) {
      const Word keep = (bit_of_lane<Word>[lane] & active) == 0 ? ~Word{0} : 0;
      result[lane] = (before[lane] & keep) | (result[lane] & ~keep);
    }
  }
};

struct Arithmetic {
  Computation compute;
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
