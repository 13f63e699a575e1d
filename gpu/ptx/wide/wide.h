// Lowers the instructions that do more than one access: textures, matrices, asynchronous copies and the
// barriers that go with them. Both engines and every check then see plain accesses, shuffles and arithmetic.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {

void lower_wide_instructions(Function& function, const Lowering& lowering);

// The functions of routines/routines.cu, which are inlined like the user's own.
const std::vector<Function>& routines();

// What the families of instructions write their code with. No guard is in hand.
class WideCode : public Rewriter {
 public:
  WideCode(Function& function, const Lowering& lowering) : Rewriter(function), lowering_(lowering) {}

  // What [base + offset] comes to: 32 bits in shared memory, else 64.
  Operand address_of(const Operand& address, bool is_shared);
  // Returns the routine's result, in 64-bit words.
  std::vector<Operand> call(std::string_view routine, std::vector<Operand> inputs);
  // Sets 32-bit results from such words.
  void unpack(std::span<const Operand> results, std::span<const Operand> words);
  void add_event(CopyEvent event, const Operand& value = as_operand(0));

  // Waits for the lanes of the warp that have not ended, and returns their mask.
  Operand gather_lanes();
  // For an instruction that takes all 32. Once is enough until the lanes can part again.
  void require_whole_warp();
  void forget_whole_warp() { has_whole_warp_ = false; }
  Operand shuffle(const Operand& value, const Operand& from_lane);
  Operand lane() { return word("mov.u32", Operand::of_name("%laneid")); }

 private:
  const Lowering& lowering_;
  bool has_whole_warp_ = false;
};

// An operand's registers, whether it has one or a list.
std::span<const Operand> items_of(const Operand& operand);

// Counts arrivals, and bytes that are now expected or, if negative, have come. Returns the state before.
Operand update_mbarrier(WideCode& code, const Operand& address, const Operand& arrivals, const Operand& bytes,
                        bool drops = false);

// Each returns false for a form that it does not know, which then stays, and is unsupported.
bool lower_texture_fetch(const Instruction& fetch, WideCode& code);
bool lower_surface_access(const Instruction& access, WideCode& code);
bool lower_matrix_rows(const Instruction& access, WideCode& code);
bool lower_matrix_transpose(const Instruction& move, WideCode& code);
bool lower_wmma(const Instruction& instruction, WideCode& code);
bool lower_copy(const Instruction& copy, WideCode& code);
bool lower_mbarrier(const Instruction& instruction, WideCode& code);
bool lower_named_barrier(const Instruction& barrier, WideCode& code);
bool lower_election(const Instruction& election, WideCode& code);

}  // namespace stridescope::ptx
