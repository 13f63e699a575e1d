// A kernel decoded for the CPU: one flat list of operations over rows of registers.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/cpu/arithmetic/arithmetic.h"
#include "gpu/cpu/arithmetic/product.h"
#include "gpu/engine/access_rules.h"
#include "gpu/ptx/instruction_table.h"
#include "gpu/ptx/lower.h"

namespace stridescope::cpu {

// A row's offset in a warp's registers, in bytes.
using RowOffset = uint32_t;
inline constexpr RowOffset no_row = ~RowOffset{0};

template <class T>
Row<T>& row_at(std::byte* registers, RowOffset offset) {
  return *static_cast<Row<T>*>(__builtin_assume_aligned(registers + offset, 64));
}

enum class ExchangeKind : uint8_t {
  sync,
  shuffle_up,
  shuffle_down,
  shuffle_butterfly,
  shuffle_index,
  vote_all,
  vote_any,
  vote_uniform,
  ballot,
  match_any,
  match_all,
  reduce,
};

enum class BarrierKind : uint8_t { sync, count, all, any };

// The commonest operations, which have no guard, and a function or a short cut.
enum class Plain : uint8_t { no, compute, access };

struct Operation;
struct Spread;
struct Worker;

// Carries out the first lanes of a request, and returns those that are left. If none are, it has counted it.
using ShortCut = LaneMask (*)(Worker& worker, const Operation& operation, LaneMask lanes);

// `first` is where the first active lane's bytes lie. It returns no lanes, so that a ShortCut can end in it.
using MoveValues = LaneMask (*)(std::byte* registers, const Operation& operation, const Spread& spread,
                                std::byte* first);

// What stands in `operands.rows`, by role:
//   access    the address, then the loaded or stored values; an atomic has its result, then its operands
//   exchange  result, predicate result, value, member mask, then a shuffle's lane and clamp
//   barrier   result, predicate
//   print     result, format, arguments
//   stop      an assert's text
//   mark      its value
// The others have at most a result. A compute without a function is the product of its index, or
// else reads the clock.
struct Operation {
  Computation compute;
  Operands operands;
  RowOffset guard = no_row;
  bool guard_negated = false;
  Plain plain = Plain::no;
  ptx::Role role = ptx::Role::compute;
  ptx::Type type = ptx::Type::b32;
  uint8_t variant = 0;     // An ExchangeKind, a BarrierKind, a fence's Scope, or the components of an access.
  uint8_t size_bytes = 0;  // Of an access,
  Space buffer_space = Space::global;  // and what it counts as in a buffer.
  int32_t index = 0;  // A site, barrier, stop, mark, call, routine or frame size; or where a branch goes.
  int64_t offset_bytes = 0;
  AtomicUpdate update = nullptr;
  ShortCut short_cut = nullptr;
  ShortCut cell_short_cut = nullptr;  // The first hands over to it where the buffer has cells.
  MoveValues move = nullptr;
};

struct Routine {
  uint32_t entry = 0;
  std::vector<RowOffset> inputs;
  std::vector<RowOffset> outputs;
  // The rows that outlive a basic block, which a recursive call must keep.
  std::vector<RowOffset> narrow_rows;
  std::vector<RowOffset> wide_rows;
  int64_t stack_bytes = 0;
};

struct Call {
  size_t caller = 0;
  size_t callee = 0;
  std::vector<RowOffset> inputs;
  std::vector<RowOffset> outputs;
};

// A row that no operation writes.
struct FixedRow {
  enum class Source : uint8_t { constant, argument, special };

  Source source = Source::constant;
  uint64_t value = 0;  // The bits, the argument's offset, or a ptx::Special.
  ptx::Type type = ptx::Type::b32;
  bool wide = false;
  RowOffset row = 0;
};

struct KernelProgram {
  std::shared_ptr<const ptx::Kernel> kernel;
  std::vector<Operation> operations;
  std::vector<Operation>
      steady_operations;  // Run before the others, when a warp comes to a new row of blocks.
  std::vector<Routine> routines;
  std::vector<Call> calls;
  std::vector<Product> products;
  std::vector<FixedRow> fixed_rows;
  std::vector<FixedRow> warp_rows;   // Those of the fixed rows that differ within a block,
  std::vector<FixedRow> block_rows;  // and from block to block.
  std::vector<SiteRule> sites;
  uint32_t lasting_bytes = 0;  // The routines' own rows come first, and start as zeros in each warp.
  uint32_t register_bytes = 0;
};

bool can_run(const ptx::Instruction& instruction);

// The kernel must have nothing unsupported.
std::shared_ptr<const KernelProgram> decode(std::shared_ptr<const ptx::Kernel> kernel);

}  // namespace stridescope::cpu
