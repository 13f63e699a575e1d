// Takes parameters out of memory: a function's become 64-bit registers, and a kernel's become `argument`s.
#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

constexpr int64_t word_bytes = 8;
constexpr int64_t max_parameter_bytes = 32768;

// Returns whether it was in the parameter space.
bool replace_param_modifier(Instruction& instruction, const std::string& replacement) {
  const auto found =
      std::ranges::find_if(instruction.modifiers, [](const auto& name) { return name.starts_with("param"); });
  if (found == instruction.modifiers.end()) return false;
  *found = replacement;
  return true;
}

std::string addressed_name(const Instruction& instruction) {
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::address)
      return operand.items[0].kind == Operand::Kind::name ? operand.items[0].name : "";
  }
  return "";
}

class ParameterLowering {
 public:
  explicit ParameterLowering(Function& function) : function_(function), rewriter_(function) {}

  void run(KernelInfo& info) {
    int64_t offset_bytes = 0;
    for (const Variable& parameter : function_.parameters) {
      if (function_.is_kernel) {
        offset_bytes = round_up(offset_bytes, parameter.alignment_bytes);
        info.parameters.push_back(arguments_[parameter.name] = {offset_bytes, parameter.size_bytes,
                                                                parameter.points_to == StateSpace::shared &&
                                                                    parameter.size_bytes == word_bytes});
        offset_bytes += parameter.size_bytes;
      } else {
        std::ranges::copy(add_words(parameter), std::back_inserter(function_.inputs));
      }
    }
    for (const Variable& result : function_.results)
      std::ranges::copy(add_words(result), std::back_inserter(function_.outputs));
    for (const Variable& variable : function_.variables) {
      if (variable.space == StateSpace::param) add_words(variable);
    }
    rewriter_.run([&](Instruction& instruction) {
      if (instruction.opcode == "call") spread_words(instruction);
      return role_of(instruction) == Role::access && lower_access(instruction);
    });
  }

 private:
  const std::vector<RegisterId>& add_words(const Variable& variable) {
    auto& words = words_[variable.name];
    words.resize(
        static_cast<size_t>(ceil_div(std::min(variable.size_bytes, max_parameter_bytes), word_bytes)));
    for (RegisterId& word : words) word = function_.add_register(Type::b64);
    return words;
  }

  void spread_words(Instruction& call) {
    for (Operand& operand : call.operands) {
      for (const Operand& item : std::exchange(operand.items, {})) {
        if (item.kind != Operand::Kind::name) operand.items.push_back(rewriter_.as_width(item, word_bytes));
        for (const RegisterId word : words_[item.name]) operand.items.push_back(Operand::of_register(word));
      }
    }
  }

  bool lower_access(const Instruction& original) {
    Instruction instruction = original;
    if (!replace_param_modifier(instruction, "local")) return false;
    const auto form = access_form(instruction);
    if (!form || form->op == AccessOp::atomic) return false;
    const std::string name = addressed_name(instruction);
    const Operand& values = instruction.operands[1 - form->address];
    for (int n = 0; n < form->components; ++n) {
      const Operand& value = form->components == 1 ? values : values.items[static_cast<size_t>(n)];
      const int64_t offset_bytes =
          std::clamp<int64_t>(instruction.operands[form->address].value, -1, max_parameter_bytes) +
          int64_t{n} * size_bytes(form->type);
      if (value.kind != Operand::Kind::sink && !lower_component(*form, name, offset_bytes, value)) {
        rewriter_.add_unsupported(original.full_name() + " outside its parameter");
      }
    }
    return true;
  }

  bool lower_component(const AccessForm& form, const std::string& name, int64_t offset_bytes,
                       const Operand& value) {
    const int width = size_bytes(form.type);
    if (offset_bytes < 0 || offset_bytes % width != 0) return false;
    if (const auto argument = arguments_.find(name); argument != arguments_.end()) {
      if (form.op != AccessOp::load || offset_bytes + width > argument->second.size_bytes) return false;
      if (argument->second.is_shared) {
        const Operand array = rewriter_.compute(Type::b64, "mov.u64", {Operand::of_name(name)});
        rewriter_.add(fmt::format("mov.b{}", 8 * width), {value, rewriter_.as_width(array, width)});
        return offset_bytes == 0;
      }
      rewriter_.add(fmt::format("argument.{}", name_of(form.type)),
                    {value, Operand::of_integer(argument->second.offset_bytes + offset_bytes)});
      return true;
    }
    const auto& words = words_[name];
    if (offset_bytes / word_bytes >= std::ssize(words)) return false;
    const Operand word = Operand::of_register(words[static_cast<size_t>(offset_bytes / word_bytes)]);
    const Operand first_bit = Operand::of_integer(offset_bytes % word_bytes * 8);
    const Operand bit_count = Operand::of_integer(int64_t{width} * 8);
    if (form.op == AccessOp::load) {
      const Operand field = width == word_bytes
                                ? word
                                : rewriter_.compute(Type::b64, is_signed(form.type) ? "bfe.s64" : "bfe.u64",
                                                    {word, first_bit, bit_count});
      const int result_bytes = std::max(2, size_bytes(function_.registers[static_cast<size_t>(value.reg)]));
      rewriter_.add(fmt::format("mov.b{}", 8 * result_bytes),
                    {value, rewriter_.as_width(field, result_bytes)});
      return true;
    }
    const Operand bits = value.kind == Operand::Kind::reg
                             ? rewriter_.as_width(value, word_bytes)
                             : Operand::of_integer(static_cast<int64_t>(constant_bits(value, form.type)));
    if (width == word_bytes) {
      rewriter_.add("mov.b64", {word, bits});
    } else {
      rewriter_.add("bfi.b64", {word, bits, word, first_bit, bit_count});
    }
    return true;
  }

  Function& function_;
  Rewriter rewriter_;
  std::unordered_map<std::string, KernelParameter> arguments_;
  std::unordered_map<std::string, std::vector<RegisterId>> words_;
};

void copy_parameter(Function& function, const Variable& parameter, std::vector<Instruction>& prologue) {
  Variable copy = parameter;
  copy.name += "#copy";
  copy.space = StateSpace::local;
  const int64_t step = parameter.alignment_bytes >= 4 && parameter.size_bytes % 4 == 0 ? 4 : 1;
  const Operand value = Operand::of_register(function.add_register(Type::b32));
  for (int64_t offset = 0; offset < std::min(parameter.size_bytes, max_parameter_bytes); offset += step) {
    prologue.push_back(
        make_instruction(fmt::format("ld.param.u{}", 8 * step),
                         {value, Operand::of_address(Operand::of_name(parameter.name), offset)}));
    prologue.push_back(make_instruction(fmt::format("st.local.u{}", 8 * step),
                                        {Operand::of_address(Operand::of_name(copy.name), offset), value}));
  }
  function.variables.push_back(std::move(copy));
}

}  // namespace

// A parameter whose address is taken is indexed at run time, so it becomes a frame, checked like any. A
// function's is copied there. A kernel's is read where it is, since it may be large and cannot be written.
void move_addressed_parameters(Function& function) {
  std::unordered_set<std::string> addressed;
  for (const Instruction& instruction : function.body) {
    if (instruction.opcode != "mov" && instruction.opcode != "cvta") continue;
    for_each_name(instruction, [&](const std::string& name) {
      if (std::ranges::count(function.parameters, name, &Variable::name) > 0) addressed.insert(name);
    });
  }
  if (addressed.empty()) return;
  if (function.is_kernel) addressed.clear();
  for (Instruction& instruction : function.body) {
    if (instruction.opcode == "call") continue;
    const std::string name = addressed_name(instruction);
    if (name.empty() || addressed.contains(name)) replace_param_modifier(instruction, "local");
    for_each_name(instruction, [&](std::string& used) {
      if (addressed.contains(used)) used += "#copy";
    });
  }
  std::vector<Instruction> prologue;
  for (const Variable& parameter : function.parameters) {
    if (addressed.contains(parameter.name)) copy_parameter(function, parameter, prologue);
  }
  function.body.insert(function.body.begin(), prologue.begin(), prologue.end());
}

void lower_parameters(Function& function, Lowering& lowering) {
  ParameterLowering(function).run(lowering.kernel.info);
}

}  // namespace stridescope::ptx
