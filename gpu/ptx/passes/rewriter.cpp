#include <fmt/core.h>

#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {

Instruction& Rewriter::add(std::string_view full_name, std::vector<Operand> operands, int index) {
  Instruction& added = function_.body.emplace_back(make_instruction(full_name, std::move(operands)));
  added.position = position_;
  added.index = index;
  if (added.opcode != "label") added.guard = guard_;
  return added;
}

Operand Rewriter::compute(Type result, std::string_view full_name, std::vector<Operand> sources) {
  Operand made = fresh(result);
  sources.insert(sources.begin(), made);
  add(full_name, std::move(sources)).guard.reset();
  return made;
}

void Rewriter::add_mark(int number, const Operand& condition, const Operand& value) {
  Operand both = condition;
  if (guard_) {
    const Operand plain = Operand::of_register(guard_->reg);
    both = compute(Type::pred, "and.pred",
                   {condition, guard_->negated ? compute(Type::pred, "not.pred", {plain}) : plain});
  }
  add("mark", {value}, number).guard = both;
}

void Rewriter::add_unsupported(std::string what) { add("unsupported", {Operand::of_name(std::move(what))}); }

Operand Rewriter::as_width(const Operand& value, int width_bytes) {
  if (value.kind != Operand::Kind::reg) return value;
  const Type type = function_.registers[static_cast<size_t>(value.reg)];
  if (size_bytes(type) == width_bytes) return value;
  const int from_bits = 8 * size_bytes(type);
  const auto bits_type = [](int bits) { return find_type(fmt::format("b{}", bits)).value_or(Type::b64); };
  const Operand bits =
      is_floating(type) ? compute(bits_type(from_bits), fmt::format("mov.b{}", from_bits), {value}) : value;
  return compute(bits_type(8 * width_bytes), fmt::format("cvt.u{}.u{}", 8 * width_bytes, from_bits), {bits});
}

}  // namespace stridescope::ptx
