// Gives labels numbers, turns jump tables and computed barriers into plain ones, and drops what has no
// effect.
#include <unordered_set>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

// Our own instructions are trusted later on, so none may come from the text.
bool is_reserved(const Instruction& instruction) {
  const Role role = role_of(instruction);
  return role == Role::stop || role == Role::argument || role == Role::frame || role == Role::print ||
         (role == Role::mark && instruction.index < 0) || instruction.has("heap") ||
         role == Role::unsupported || (role == Role::label && instruction.operands.size() != 1);
}

bool computes_barrier_number(const Instruction& instruction) {
  return role_of(instruction) == Role::barrier && is_well_formed(instruction) && !instruction.guard &&
         instruction.operands[barrier_number_at(instruction)].kind == Operand::Kind::reg;
}

class LabelNumbering {
 public:
  explicit LabelNumbering(Function& function) : rewriter_(function) {
    for (const Instruction& instruction : function.body) {
      if (!instruction.operands.empty()) collect(instruction);
    }
    function.label_count = static_cast<int>(numbers_.size());
  }

  void run() {
    rewriter_.run([&](Instruction& instruction) { return rewrite(instruction); });
  }

 private:
  void collect(const Instruction& instruction) {
    const std::string& name = instruction.operands[0].name;
    if (instruction.opcode == "label") numbers_.try_emplace(name, static_cast<int>(numbers_.size()));
    if (instruction.opcode == "branchtargets")
      tables_[name].assign(instruction.operands.begin() + 1, instruction.operands.end());
    if (instruction.opcode == "bra" || instruction.opcode == "branchtargets") {
      for_each_name(instruction, [&](const std::string& label) { wanted_.insert(label); });
    }
  }

  bool rewrite(Instruction& instruction) {
    const auto& operands = instruction.operands;
    if (is_reserved(instruction)) {
      rewriter_.add_unsupported(instruction.full_name());
    } else if (instruction.opcode == "label") {
      if (wanted_.erase(operands[0].name) > 0) rewriter_.add("label", {}, numbers_[operands[0].name]);
    } else if (instruction.opcode == "bra") {
      branch_to(operands.empty() ? Operand{} : operands[0], instruction.guard);
    } else if (instruction.opcode == "brx" && operands.size() == 2 && !instruction.guard) {
      int64_t entry = 0;
      for (const Operand& label : tables_[operands[1].name]) {
        branch_to(label,
                  rewriter_.compute(Type::pred, "setp.eq.u32", {operands[0], Operand::of_integer(entry++)}));
      }
    } else if (instruction.opcode == "trap" || instruction.opcode == "brkpt") {
      rewriter_.add("stop", {});
    } else if (computes_barrier_number(instruction)) {
      spell_out_barrier(instruction);
    } else {
      return instruction.opcode == "branchtargets" || role_of(instruction) == Role::hint;
    }
    return true;
  }

  // One for each number, so that barriers of different numbers are different instructions.
  void spell_out_barrier(const Instruction& barrier) {
    constexpr int64_t barrier_count = 16;
    const size_t at = barrier_number_at(barrier);
    const Operand given = rewriter_.compute(Type::b32, "and.b32",
                                            {barrier.operands[at], Operand::of_integer(barrier_count - 1)});
    for (int64_t number = 0; number < barrier_count; ++number) {
      const Operand is_it =
          rewriter_.compute(Type::pred, "setp.eq.u32", {given, Operand::of_integer(number)});
      Instruction& copy = rewriter_.add(barrier.full_name(), barrier.operands);
      copy.operands[at] = Operand::of_integer(number);
      copy.guard = is_it;
    }
  }

  void branch_to(const Operand& label, const std::optional<Operand>& guard) {
    const auto found = numbers_.find(label.name);
    if (found == numbers_.end()) {
      rewriter_.add_unsupported("a branch to the unknown label " + label.name);
    } else {
      rewriter_.add("bra", {}, found->second).guard = guard;
    }
  }

  Rewriter rewriter_;
  std::unordered_map<std::string, int> numbers_;
  std::unordered_map<std::string, std::vector<Operand>> tables_;
  std::unordered_set<std::string> wanted_;
};

}  // namespace

void number_labels(Function& function) {
  LabelNumbering(function).run();
  function.body.push_back(make_instruction("ret", {}));
}

}  // namespace stridescope::ptx
