// The instructions that we know, by the part they play, and the special registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gpu/model/access_kind.h"
#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// Those marked * are ours: lowering makes them, and Instruction::index says which one it is.
enum class Role : uint8_t {
  compute,  // Also any opcode that is not in the table: whoever runs it says whether it can.
  access,   // ld, st, atom, red
  label,    // *
  branch,   // bra, to a label's index
  call,     // * call (outputs), (inputs)
  leave,    // ret
  exit,
  stop,       // * stop [condition's text]: an assert or a trap
  barrier,    // bar and barrier, of the block
  warp_sync,  // bar.warp.sync
  exchange,   // shfl, vote, match, redux
  active_mask,
  fence,        // membar, fence
  argument,     // * argument.type result, offset
  frame,        // * frame result, offset in the function's stack area, index of its kind
  print,        // * print result, format, arguments
  mark,         // * mark value[, tag]: reports the thread, and goes on
  pause,        // * pause: the thread has waited in vain for its block. resume: it has moved a barrier on.
  hint,         // It has no effect on results, and lowering drops it.
  unsupported,  // * Its first operand names what lowering could not do.
};

Role role_of(const Instruction& instruction);

// Whether the first operand is written rather than read.
bool has_result(const Instruction& instruction);

// Calls visit(operand, is_written) for each register of the instruction, the read ones first.
template <class AnyInstruction, class Visit>
void for_each_register(AnyInstruction& instruction, Visit&& visit) {
  const auto visit_all = [&](auto& operand, bool is_written) {
    for_each_leaf(operand, [&](auto& leaf) {
      if (leaf.kind == Operand::Kind::reg) visit(leaf, is_written);
    });
  };
  const bool writes = has_result(instruction);
  if (instruction.guard) visit_all(*instruction.guard, false);
  for (size_t n = writes ? 1 : 0; n < instruction.operands.size(); ++n)
    visit_all(instruction.operands[n], false);
  if (writes) visit_all(instruction.operands[0], true);
}

// Starts the modifiers by which lowering says what an access is part of: "site::texel".
inline constexpr std::string_view site_prefix = "site::";

// The parts of an access.
struct AccessForm {
  AccessOp op = AccessOp::load;
  Space space = Space::generic;
  Type type = Type::b32;
  int components = 1;
  size_t address = 0;          // Which operand it is. Values to store or combine follow it.
  std::string_view operation;  // Of an atomic: "add".
};

// Nothing if it is no access, or one with modifiers or operands that we do not know.
std::optional<AccessForm> access_form(const Instruction& instruction);

// Whether the mask of an exchange or a __syncwarp is plainly that of all lanes.
inline bool names_whole_warp(const Instruction& instruction) {
  const Operand& mask = instruction.operands.back();
  return mask.kind == Operand::Kind::integer && static_cast<uint32_t>(mask.value) == UINT32_MAX;
}

// Which operand of a barrier is its number.
inline size_t barrier_number_at(const Instruction& barrier) { return barrier.has("red") ? 1 : 0; }

// Whether an instruction of any role but compute has a form that the engines run.
bool is_well_formed(const Instruction& instruction);

enum class Special : uint8_t {
  tid_x,
  tid_y,
  tid_z,
  ntid_x,
  ntid_y,
  ntid_z,
  ctaid_x,
  ctaid_y,
  ctaid_z,
  nctaid_x,
  nctaid_y,
  nctaid_z,
  laneid,
  warpid,
  nwarpid,
  smid,
  nsmid,
  lanemask_eq,
  lanemask_le,
  lanemask_lt,
  lanemask_ge,
  lanemask_gt,
  dynamic_smem_size,
  envreg1,  // The high and the low half of Launch::grid_workspace.
  envreg2,
  envreg3,  // Launch::global_offset, and then Launch::dimensions.
  envreg4,
  envreg5,
  envreg6,
  clock,
  clock64,
  globaltimer,
};

std::optional<Special> find_special(std::string_view name);

}  // namespace stridescope::ptx
