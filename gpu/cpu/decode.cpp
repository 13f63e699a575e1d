// Turns a lowered kernel into a KernelProgram.
#include <algorithm>

#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/program.h"
#include "gpu/cpu/register_plan.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

bool reads_special(const ptx::Instruction& instruction) {
  return instruction.opcode == "mov" && instruction.operands.size() == 2 && instruction.types().size() == 1 &&
         instruction.operands[0].kind == ptx::Operand::Kind::reg &&
         instruction.operands[1].kind == ptx::Operand::Kind::name;
}

std::vector<const ptx::Operand*> leaves_of(const ptx::Instruction& instruction) {
  std::vector<const ptx::Operand*> leaves;
  for (const ptx::Operand& operand : instruction.operands) {
    ptx::for_each_leaf(operand, [&](const ptx::Operand& leaf) { leaves.push_back(&leaf); });
  }
  return leaves;
}

ExchangeKind exchange_kind(const ptx::Instruction& instruction) {
  using enum ExchangeKind;
  if (instruction.opcode == "redux") return reduce;
  if (instruction.opcode == "match") return instruction.has("any") ? match_any : match_all;
  for (const auto& [modifier, kind] : {std::pair{"up", shuffle_up},
                                       {"down", shuffle_down},
                                       {"bfly", shuffle_butterfly},
                                       {"idx", shuffle_index},
                                       {"all", vote_all},
                                       {"any", vote_any},
                                       {"uni", vote_uniform}}) {
    if (instruction.has(modifier)) return kind;
  }
  return ballot;
}

Plain plain_kind(const Operation& operation) {
  if (operation.guard != no_row) return Plain::no;
  if (operation.compute.function != nullptr) return Plain::compute;
  return operation.short_cut != nullptr ? Plain::access : Plain::no;
}

class Decoder {
  using Operand = ptx::Operand;
  using Role = ptx::Role;
  using Type = ptx::Type;

 public:
  explicit Decoder(KernelProgram& program) : program_(program), plan_(program) {}

  void decode_function(size_t number) {
    function_ = &program_.kernel->functions[number];
    const size_t entry = program_.operations.size();
    program_.routines[number].entry = static_cast<uint32_t>(entry);
    std::vector<int32_t> label_places(static_cast<size_t>(function_->label_count));
    for (size_t n = 0; n < function_->body.size(); ++n) {
      const ptx::Instruction& instruction = function_->body[n];
      plan_.advance(number, n);
      if (ptx::role_of(instruction) == Role::label) {
        label_places[static_cast<size_t>(instruction.index)] =
            static_cast<int32_t>(program_.operations.size());
      } else {
        decode_instruction(instruction, number);
      }
    }
    for (size_t n = entry; n < program_.operations.size(); ++n) {
      Operation& operation = program_.operations[n];
      operation.plain = plain_kind(operation);
      if (operation.role == Role::branch)
        operation.index = label_places[static_cast<size_t>(operation.index)];
    }
  }

 private:
  void decode_instruction(const ptx::Instruction& instruction, size_t routine) {
    const auto& operands = instruction.operands;
    const auto fixed = fixed_value(instruction, *function_);
    const bool sets_register = ptx::has_result(instruction) && operands[0].kind == Operand::Kind::reg;
    if (sets_register && plan_.is_fixed(operands[0].reg)) return;
    list_ = sets_register && plan_.is_steady(operands[0].reg) ? &program_.steady_operations
                                                              : &program_.operations;
    current_ = {.role = ptx::role_of(instruction), .index = instruction.index};
    if (instruction.guard) {
      current_.guard = source(Operand::of_register(instruction.guard->reg), Type::pred);
      current_.guard_negated = instruction.guard->negated;
    }
    if (fixed) {
      const Type type = fixed->wide ? Type::b64 : Type::b32;
      current_ = unary(fixed->wide ? "mov.b64" : "mov.b32", result(operands[0], type), plan_.row_of(*fixed));
    } else {
      decode_operands(instruction, routine);
    }
    list_->push_back(current_);
    std::ranges::copy(std::exchange(afterwards_, {}), std::back_inserter(*list_));
  }

  void decode_operands(const ptx::Instruction& instruction, size_t routine) {
    const auto& operands = instruction.operands;
    auto& rows = current_.operands.rows;
    switch (current_.role) {
      case Role::compute: decode_compute(instruction); break;
      case Role::access: decode_access(instruction); break;
      case Role::exchange: decode_exchange(instruction); break;
      case Role::barrier: decode_barrier(instruction); break;
      case Role::call: decode_call(instruction, routine); break;
      case Role::leave: current_.index = static_cast<int32_t>(routine); break;
      case Role::warp_sync: rows[3] = source(operands[0], Type::b32); break;
      case Role::active_mask: rows[0] = result(operands[0], Type::b32); break;
      case Role::fence:
        current_.variant = static_cast<uint8_t>(instruction.has("cta") ? Scope::block : Scope::device);
        break;
      case Role::stop: rows[0] = operands.empty() ? no_row : source(operands[0], Type::b64); break;
      case Role::mark: rows[0] = source(operands[0], Type::b64); break;
      case Role::print:
        rows = {result(operands[0], Type::b64), source(operands[1], Type::b64),
                source(operands[2], Type::b64)};
        break;
      case Role::frame:
        rows[0] = result(operands[0], Type::b64);
        current_.offset_bytes = operands[1].value;
        current_.index = static_cast<int32_t>(operands[2].value);
        break;
      default: break;
    }
  }

  void decode_compute(const ptx::Instruction& instruction) {
    if (reads_special(instruction)) {
      current_.type = instruction.types().back();
      current_.operands.rows[0] = result(instruction.operands[0], current_.type);
      return;
    }
    if (std::optional<Product> product = find_product(instruction)) {
      decode_product(instruction, std::move(*product));
      return;
    }
    const Arithmetic arithmetic = find_arithmetic(instruction).value_or(Arithmetic{});
    const auto leaves = leaves_of(instruction);
    current_.compute = arithmetic.compute;
    current_.operands.mode = arithmetic.mode;
    for (size_t n = 0; n < leaves.size(); ++n) {
      current_.operands.rows.at(n) = std::cmp_less(n, arithmetic.result_count)
                                         ? result(*leaves[n], arithmetic.types[n])
                                         : source(*leaves[n], arithmetic.types[n]);
    }
    if (arithmetic.uses_carry) current_.operands.rows.at(leaves.size()) = plan_.carry_row();
  }

  void decode_product(const ptx::Instruction& instruction, Product product) {
    const Type type = product.sum == MatrixElement::f64 ? Type::f64 : Type::b32;
    for (size_t matrix = 0; matrix < product.rows.size(); ++matrix) {
      ptx::for_each_leaf(instruction.operands[matrix], [&](const Operand& value) {
        product.rows[matrix].push_back(matrix == 0 ? result(value, type) : source(value, type));
      });
    }
    current_.index = static_cast<int32_t>(program_.products.size());
    program_.products.push_back(std::move(product));
  }

  void decode_access(const ptx::Instruction& instruction) {
    const ptx::AccessForm form = ptx::access_form(instruction).value_or(ptx::AccessForm{});
    const Operand& address = instruction.operands[form.address];
    auto& rows = current_.operands.rows;
    current_.type = form.type;
    current_.variant = static_cast<uint8_t>(form.components);
    current_.offset_bytes = address.value;
    const SiteRule& site = program_.sites[static_cast<size_t>(instruction.index)];
    current_.size_bytes = site.size_bytes;
    if (site.space == Space::constant) current_.buffer_space = site.space;
    rows[0] = source(address.items[0], form.space == Space::shared ? Type::b32 : Type::b64);
    size_t next = 1;
    if (instruction.opcode == "red") rows[next++] = result({}, form.type);
    for (size_t n = 0; n < instruction.operands.size(); ++n) {
      if (n == form.address) continue;
      ptx::for_each_leaf(instruction.operands[n], [&](const Operand& value) {
        rows.at(next++) = n < form.address ? result(value, form.type) : source(value, form.type);
      });
    }
    if (form.op == AccessOp::atomic) {
      current_.update = find_atomic_update(form.operation, form.type);
      if (form.operation != "cas") rows[3] = rows[2];
    }
    add_short_cuts(current_, site);
  }

  void decode_exchange(const ptx::Instruction& instruction) {
    const auto& operands = instruction.operands;
    const bool is_pair = operands[0].kind == Operand::Kind::pair;
    current_.type = instruction.opcode == "vote" ? Type::pred : instruction.types()[0];
    current_.variant = static_cast<uint8_t>(exchange_kind(instruction));
    current_.operands.rows = {result(is_pair ? operands[0].items[0] : operands[0], Type::b32),
                              result(is_pair ? operands[0].items[1] : Operand{}, Type::pred),
                              source(operands[1], current_.type), source(operands.back(), Type::b32)};
    if (instruction.opcode == "shfl") {
      current_.operands.rows[4] = source(operands[2], Type::b32);
      current_.operands.rows[5] = source(operands[3], Type::b32);
    }
    for (const std::string_view operation : {"add", "min", "max", "and", "or", "xor"}) {
      if (instruction.has(operation)) current_.update = find_atomic_update(operation, current_.type);
    }
  }

  void decode_barrier(const ptx::Instruction& instruction) {
    if (!instruction.has("red")) return;
    const BarrierKind logic = instruction.has("and") ? BarrierKind::all : BarrierKind::any;
    current_.variant = static_cast<uint8_t>(instruction.has("popc") ? BarrierKind::count : logic);
    current_.operands.rows = {result(instruction.operands[0], Type::b32),
                              source(instruction.operands[2], Type::pred)};
  }

  void decode_call(const ptx::Instruction& instruction, size_t routine) {
    Call call{routine, static_cast<size_t>(instruction.index)};
    for (const Operand& input : instruction.operands[1].items)
      call.inputs.push_back(source(input, Type::b64));
    for (const Operand& output : instruction.operands[0].items)
      call.outputs.push_back(result(output, Type::b64));
    current_.index = static_cast<int32_t>(program_.calls.size());
    program_.calls.push_back(std::move(call));
  }

  // Under the guard of the instruction in hand.
  [[nodiscard]] Operation unary(std::string_view full_name, RowOffset to, RowOffset from) const {
    const Arithmetic arithmetic =
        find_arithmetic(ptx::make_instruction(full_name, {Operand::of_register(0), Operand::of_register(0)}))
            .value_or(Arithmetic{});
    return {arithmetic.compute, {{to, from}, arithmetic.mode}, current_.guard, current_.guard_negated};
  }

  [[nodiscard]] bool holds_wide(const Operand& reg) const {
    return is_wide(function_->registers[static_cast<size_t>(reg.reg)]);
  }

  RowOffset source(const Operand& operand, Type type) {
    const bool wide = is_wide(type);
    if (operand.kind != Operand::Kind::reg)
      return plan_.row_of(FixedRow{.value = ptx::constant_bits(operand, type), .wide = wide});
    RowOffset row = plan_.row_of(operand.reg);
    const auto convert = [&](std::string_view full_name) {
      const RowOffset converted = plan_.scratch_row(wide);
      list_->push_back(unary(full_name, converted, std::exchange(row, converted)));
    };
    if (holds_wide(operand) != wide) convert(wide ? "cvt.u64.u32" : "cvt.u32.u64");
    if (operand.negated && !wide) convert("not.pred");
    return row;
  }

  RowOffset result(const Operand& operand, Type type) {
    const bool wide = is_wide(type);
    if (operand.kind == Operand::Kind::reg && holds_wide(operand) == wide) return plan_.row_of(operand.reg);
    const RowOffset row = plan_.scratch_row(wide);
    if (operand.kind == Operand::Kind::reg) {
      const std::string_view widening = ptx::is_signed(type) ? "cvt.s64.s32" : "cvt.u64.u32";
      afterwards_.push_back(unary(wide ? "cvt.u32.u64" : widening, plan_.row_of(operand.reg), row));
    }
    return row;
  }

  KernelProgram& program_;
  RegisterPlan plan_;
  const ptx::Function* function_ = nullptr;
  std::vector<Operation>* list_ = nullptr;  // Where the instruction in hand goes.
  Operation current_;
  std::vector<Operation> afterwards_;
};

}  // namespace

bool can_run(const ptx::Instruction& instruction) {
  if (const auto form = ptx::access_form(instruction)) {
    return form->op != AccessOp::atomic || find_atomic_update(form->operation, form->type) != nullptr;
  }
  return reads_special(instruction) || find_arithmetic(instruction).has_value() ||
         find_product(instruction).has_value();
}

std::shared_ptr<const KernelProgram> decode(std::shared_ptr<const ptx::Kernel> kernel) {
  auto program = std::make_shared<KernelProgram>(KernelProgram{.kernel = std::move(kernel)});
  program->sites = site_rules(*program->kernel);
  Decoder decoder(*program);
  for (size_t n = 0; n < program->routines.size(); ++n) decoder.decode_function(n);
  return program;
}

}  // namespace stridescope::cpu
