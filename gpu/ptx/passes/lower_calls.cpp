// Makes every call a direct one, and turns the calls into CUDA's own library into instructions.
#include <algorithm>

#include "gpu/ptx/names.h"
#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

// The heap starts with the count of bytes handed out. It is four times CUDA's, since nothing is reused: that
// way two threads never get the same bytes, which would look like a race.
constexpr const char* heap_name = "$heap";
constexpr int64_t cuda_heap_bytes = 8 << 20;
constexpr int64_t heap_bytes = 4 * cuda_heap_bytes;
constexpr int64_t heap_alignment_bytes = 16;

void lower_malloc(const Operand& result, const Operand& size, Rewriter& rewriter) {
  const auto number = Operand::of_integer;
  const auto word = [&](std::string_view full_name, std::vector<Operand> sources) {
    return rewriter.compute(Type::b64, full_name, std::move(sources));
  };
  const Operand fits = rewriter.compute(Type::pred, "setp.le.u64", {size, number(cuda_heap_bytes)});
  const Operand rounded = word(
      "and.b64", {word("add.u64", {size, number(heap_alignment_bytes - 1)}), number(-heap_alignment_bytes)});
  const Operand taken = word("selp.b64", {rounded, number(0), fits});
  const Operand used =
      word("atom.global.add.u64", {Operand::of_address(Operand::of_name(heap_name), 0), taken});
  const Operand full = rewriter.compute(
      Type::pred, "setp.gt.u64", {word("add.u64", {used, taken}), number(heap_bytes - heap_alignment_bytes)});
  rewriter.add("stop.heap", {}).guard = full;
  const Operand start = word("add.u64", {used, Operand::of_name(heap_name)});
  rewriter.add("selp.b64", {result, word("add.u64", {start, number(heap_alignment_bytes)}), number(0), fits});
}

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

void lower_direct_call(const CallParts& call, Rewriter& rewriter, const Lowering& lowering) {
  const std::string& name = call.callee.name;
  const auto& inputs = call.inputs.items;
  const auto found = lowering.function_numbers.find(name);
  if (found != lowering.function_numbers.end() &&
      signature_fits(lowering.inputs.module.functions[found->second], call)) {
    rewriter.add("call", {call.outputs, call.inputs}, static_cast<int>(found->second));
  } else if (name == "vprintf" && inputs.size() == 2 && call.outputs.items.size() == 1) {
    rewriter.add("print", {call.outputs.items[0], inputs[0], inputs[1]});
  } else if (name == "__assertfail" && !inputs.empty()) {
    rewriter.add("stop", {inputs[0]});
  } else if (name == "malloc" && inputs.size() == 1 && call.outputs.items.size() == 1) {
    lower_malloc(call.outputs.items[0], inputs[0], rewriter);
  } else if (name != "free") {
    rewriter.add_unsupported("a call to " + display_name(name));
  }
}

// Tries each function that the pointer could be. Any other value traps, as it would on hardware.
void lower_indirect_call(const CallParts& call, const std::optional<Operand>& guard, Function& function,
                         Rewriter& rewriter, const Lowering& lowering) {
  const int done = function.label_count++;
  if (guard) {
    Operand skip = *guard;
    skip.negated = !skip.negated;
    rewriter.add("bra", {}, done).guard = skip;
  }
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

void add_heap(Module& module) {
  const auto found = std::ranges::find(module.functions, "malloc", &Function::name);
  if (found != module.functions.end() && !found->is_defined)
    module.variables.push_back({.name = heap_name, .size_bytes = heap_bytes});
}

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
