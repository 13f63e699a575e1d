// Gives labels numbers, turns jump tables into plain branches, and drops what has no effect.
#include <unordered_set>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

// Our own instructions are trusted later on, so none may come from the text.
bool is_reserved(const Instruction& instruction) {
  const Role role = role_of(instruction);
  return role == Role::stop || role == Role::argument || role == Role::frame || role == Role::print ||
         role == Role::unsupported || (role == Role::label && instruction.operands.size() != 1);
}

}  // namespace

void number_labels(Function& function) {
  std::unordered_map<std::string, int> numbers;
  std::unordered_map<std::string, std::vector<Operand>> tables;
  std::unordered_set<std::string> wanted;
  for (const Instruction& instruction : function.body) {
    if (instruction.operands.empty()) continue;
    const std::string& name = instruction.operands[0].name;
    if (instruction.opcode == "label") {
      if (numbers.try_emplace(name, function.label_count).second) ++function.label_count;
    } else if (instruction.opcode == "branchtargets") {
      tables[name].assign(instruction.operands.begin() + 1, instruction.operands.end());
    }
    if (instruction.opcode == "bra" || instruction.opcode == "branchtargets") {
      for_each_name(instruction, [&](const std::string& label) { wanted.insert(label); });
    }
  }

  Rewriter rewriter(function);
  const auto branch_to = [&](const Operand& label, const std::optional<Operand>& guard) {
    const auto found = numbers.find(label.name);
    if (found == numbers.end()) {
      rewriter.add_unsupported("a branch to the unknown label " + label.name);
    } else {
      rewriter.add("bra", {}, found->second).guard = guard;
    }
  };
  rewriter.run([&](Instruction& instruction) {
    const auto& operands = instruction.operands;
    if (is_reserved(instruction)) {
      rewriter.add_unsupported(instruction.full_name());
    } else if (instruction.opcode == "label") {
      if (wanted.erase(operands[0].name) > 0) rewriter.add("label", {}, numbers[operands[0].name]);
    } else if (instruction.opcode == "bra") {
      branch_to(operands.empty() ? Operand{} : operands[0], instruction.guard);
    } else if (instruction.opcode == "brx" && operands.size() == 2 && !instruction.guard) {
      int64_t entry = 0;
      for (const Operand& label : tables[operands[1].name]) {
        branch_to(label,
                  rewriter.compute(Type::pred, "setp.eq.u32", {operands[0], Operand::of_integer(entry++)}));
      }
    } else if (instruction.opcode == "trap" || instruction.opcode == "brkpt") {
      rewriter.add("stop", {});
    } else {
      if (instruction.opcode == "ldu") instruction.opcode = "ld";
      return instruction.opcode == "branchtargets" || role_of(instruction) == Role::hint;
    }
    return true;
  });
  function.body.push_back(make_instruction("ret", {}));
}

}  // namespace stridescope::ptx
