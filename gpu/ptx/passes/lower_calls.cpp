// Makes every call a direct one, and turns the calls into CUDA's own library into instructions.
#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

struct CallParts {
  Operand outputs{.kind = Operand::Kind::list};
  Operand callee;
  Operand inputs{.kind = Operand::Kind::list};
};

CallParts split_call(const Instruction& call) {
  CallParts parts;
  auto next = call.operands.begin();
  const auto at_list = [&] { return next != call.operands.end() && next->kind == Operand::Kind::list; };
  if (at_list()) parts.outputs = *next++;
  if (next != call.operands.end()) parts.callee = *next++;
  if (at_list()) parts.inputs = *next;
  return parts;
}

bool signature_fits(const Function& callee, const CallParts& call) {
  const auto words = [](const std::vector<Variable>& variables) {
    int64_t count = 0;
    for (const Variable& variable : variables) count += ceil_div(variable.size_bytes, 8);
    return count;
  };
  return callee.is_defined && !callee.is_kernel &&
         words(callee.parameters) == std::ssize(call.inputs.items) &&
         words(callee.results) == std::ssize(call.outputs.items) &&
         std::ranges::all_of(call.outputs.items,
                             [](const Operand& item) { return item.kind == Operand::Kind::reg; });
}

// As OpenCL's "%v4f" does.
bool prints_vectors(const Module& module) {
  return std::ranges::any_of(module.variables, [](const Variable& variable) {
    const std::string_view text(reinterpret_cast<const char*>(variable.initial.data()),
                                variable.initial.size());
    const std::vector<std::string_view> pieces = split(text, '%');
    return variable.name.starts_with("_$_str") &&
           std::any_of(pieces.begin() + 1, pieces.end(), [](std::string_view piece) {
             return piece.substr(std::min(piece.find_first_not_of("-+ #0123456789."), piece.size()))
                 .starts_with('v');
           });
  });
}

void lower_direct_call(const CallParts& call, Rewriter& rewriter, const Lowering& lowering) {
  const std::string& name = call.callee.name;
  const auto& inputs = call.inputs.items;
  const auto found = lowering.function_numbers.find(name);
  if (found != lowering.function_numbers.end() &&
      signature_fits(lowering.inputs.module.functions[found->second], call)) {
    rewriter.add("call", {call.outputs, call.inputs}, static_cast<int>(found->second));
  } else if (name == "printf" && prints_vectors(lowering.inputs.module)) {
    rewriter.add_unsupported("printf, in a program that has a format for vectors");
  } else if (is_one_of(name, "vprintf printf") && inputs.size() == 2 && call.outputs.items.size() == 1) {
    rewriter.add("print", {call.outputs.items[0], inputs[0], inputs[1]});
  } else if (name == "__assertfail" && !inputs.empty()) {
    rewriter.add("stop", {inputs[0]});
  } else if (name == "malloc" && inputs.size() == 1 && call.outputs.items.size() == 1) {
    lower_malloc(call.outputs.items[0], inputs[0], rewriter);
  } else if (name == "free" && inputs.size() == 1) {
    lower_free(inputs[0], rewriter);
  } else {
    rewriter.add_unsupported("a call to " + display_name(name));
  }
}

// Tries each function that the pointer could be. Any other value traps, as it would on hardware.
void lower_indirect_call(const CallParts& call, const std::optional<Operand>& guard, Function& function,
                         Rewriter& rewriter, const Lowering& lowering) {
  const int done = function.label_count++;
  if (guard) rewriter.add("bra", {}, done).guard = negated(*guard);
  for (const size_t number : lowering.pointed_to) {
    if (!signature_fits(lowering.inputs.module.functions[number], call)) continue;
    const int next = function.label_count++;
    const Operand other =
        rewriter.compute(Type::pred, "setp.ne.u64",
                         {call.callee, Operand::of_integer(static_cast<int64_t>(function_address(number)))});
    rewriter.add("bra", {}, next).guard = other;
    rewriter.add("call", {call.outputs, call.inputs}, static_cast<int>(number)).guard.reset();
    rewriter.add("bra", {}, done).guard.reset();
    rewriter.add("label", {}, next);
  }
  rewriter.add("stop", {}).guard.reset();
  rewriter.add("label", {}, done);
}

}  // namespace

void lower_calls(Function& function, const Lowering& lowering) {
  Rewriter rewriter(function);
  rewriter.run([&](const Instruction& instruction) {
    if (instruction.opcode != "call") return false;
    const CallParts call = split_call(instruction);
    if (call.callee.kind == Operand::Kind::reg) {
      lower_indirect_call(call, instruction.guard, function, rewriter, lowering);
    } else {
      lower_direct_call(call, rewriter, lowering);
    }
    return true;
  });
}

}  // namespace stridescope::ptx
