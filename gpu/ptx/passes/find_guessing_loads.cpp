// Finds the plain load that opens a compare-and-swap loop. Its value is only a guess, which the loop
// corrects, so it is no more in a race with the other threads' atomics than an atomic load would be.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

using Definitions = std::unordered_multimap<RegisterId, const Instruction*>;

bool is_swap(const Instruction& instruction) {
  return instruction.opcode == "atom" && instruction.has("cas");
}

bool only_moves(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  return opcode == "mov" || opcode == "cvt" || opcode == "bfe" || opcode == "bfi";
}

// The instructions whose results reach this operand through moves alone.
std::set<const Instruction*> origins_of(const Operand& operand, const Definitions& definitions) {
  std::set<const Instruction*> origins;
  std::set<RegisterId> seen;
  std::vector<RegisterId> waiting;
  if (operand.kind == Operand::Kind::reg) waiting.push_back(operand.reg);
  while (!waiting.empty()) {
    const auto [first, last] = definitions.equal_range(waiting.back());
    waiting.pop_back();
    for (auto definition = first; definition != last; ++definition) {
      const Instruction& instruction = *definition->second;
      if (!only_moves(instruction)) {
        origins.insert(&instruction);
        continue;
      }
      for_each_register(instruction, [&](const Operand& source, bool is_written) {
        if (!is_written && seen.insert(source.reg).second) waiting.push_back(source.reg);
      });
    }
  }
  return origins;
}

}  // namespace

void find_guessing_loads(const Function& function, std::vector<Site>& sites) {
  if (std::ranges::none_of(function.body, is_swap)) return;
  Definitions definitions;
  for (const Instruction& instruction : function.body) {
    for_each_register(instruction, [&](const Operand& operand, bool is_written) {
      if (is_written) definitions.emplace(operand.reg, &instruction);
    });
  }
  for (const Instruction& swap : function.body) {
    if (!is_swap(swap)) continue;
    const std::set<const Instruction*> origins = origins_of(swap.operands[2], definitions);
    // Without an earlier swap's result among them, a wrong guess is never corrected.
    if (std::ranges::none_of(origins, [](const Instruction* origin) { return is_swap(*origin); })) continue;
    for (const Instruction* origin : origins) {
      if (origin->opcode != "ld") continue;
      Site& site = sites[static_cast<size_t>(origin->index)];
      site.ordering = std::max(site.ordering, Ordering::relaxed);
    }
  }
}

}  // namespace stridescope::ptx
