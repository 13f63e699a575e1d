// Keeps a predicate, its doubt, beside each register that may hold an unset variable or what a shuffle took
// from an absent lane, and marks the stores, branches and addresses that such a value reaches.
#include <algorithm>
#include <map>

#include "gpu/ptx/passes/basic_blocks.h"
#include "gpu/ptx/passes/passes.h"
#include "gpu/ptx/passes/undefined_flow.h"

namespace stridescope::ptx {
namespace {

// Nothing where the value is surely defined.
using Doubt = std::optional<Operand>;

class DoubtKeeper {
 public:
  DoubtKeeper(Function& function, Lowering& lowering, Undefined kind, const std::vector<RegisterId>& unset)
      : function_(function),
        lowering_(lowering),
        kind_(kind),
        unset_(unset),
        flow_(function, kind, unset),
        rewriter_(function) {}

  void run() {
    for (size_t place = 0; place < function_.body.size() && kind_ == Undefined::absent_lane; ++place) {
      const Instruction& instruction = function_.body[place];
      if (instruction.opcode == "shfl" && has_followed_result(instruction))
        shuffle_marks_[place] = list_mark(MarkKind::reads_absent_lane, instruction, lowering_);
    }
    rewriter_.run([&](const Instruction& instruction) {
      if (place_ == 0) begin();
      for (const UndefinedUse& use : flow_.uses_at(place_)) mark_use(instruction, use);
      if (has_followed_result(instruction)) pass_on(instruction);
      ++place_;
      return false;
    });
  }

 private:
  static Operand number(int64_t value) { return Operand::of_integer(value); }
  Operand test(std::string_view full_name, std::vector<Operand> sources) {
    return rewriter_.compute(Type::pred, full_name, std::move(sources));
  }
  Operand word(std::string_view full_name, std::vector<Operand> sources) {
    return rewriter_.compute(Type::b32, full_name, std::move(sources));
  }
  Operand inverse(const Operand& predicate) { return test("not.pred", {predicate}); }

  [[nodiscard]] bool has_followed_result(const Instruction& instruction) const {
    return std::ranges::any_of(doubt_results(instruction),
                               [&](RegisterId id) { return flow_.is_followed(id); });
  }

  Operand predicate_of(RegisterId id) {
    const auto [entry, is_new] = predicates_.try_emplace(id);
    if (is_new) entry->second = function_.add_register(Type::pred);
    return Operand::of_register(entry->second);
  }

  Doubt doubt_of(const Operand& operand) {
    return operand.kind == Operand::Kind::reg && flow_.is_followed(operand.reg)
               ? Doubt(predicate_of(operand.reg))
               : std::nullopt;
  }

  Doubt either(const Doubt& a, const Doubt& b) {
    if (a && b) return test("or.pred", {*a, *b});
    return a ? a : b;
  }

  // An unset variable holds zero, so that both engines go on alike.
  void begin() {
    for (const RegisterId id : unset_) {
      if (!flow_.is_followed(id)) continue;
      const Type type = function_.registers[static_cast<size_t>(id)];
      const bool is_doubted = kind_ == Undefined::unset_variable;
      rewriter_.add("mov.pred", {predicate_of(id), number(is_doubted ? -1 : 0)}).guard.reset();
      if (!is_doubted || type == Type::b128 || (type != Type::pred && size_bytes(type) == 1)) continue;
      const std::string move =
          type == Type::pred ? "mov.pred" : "mov.b" + std::to_string(8 * size_bytes(type));
      rewriter_.add(move, {Operand::of_register(id), number(0)}).guard.reset();
    }
  }

  void mark_use(const Instruction& instruction, const UndefinedUse& use) {
    const int mark =
        list_mark(kind_ == Undefined::absent_lane ? MarkKind::uses_absent_lane : MarkKind::uses_unset,
                  instruction, lowering_);
    Mark& listed = lowering_.kernel.info.marks.back();
    listed.use = use.use;
    if (kind_ == Undefined::absent_lane) {
      for (const size_t place : flow_.shuffles_feeding(use.reg))
        listed.origins.push_back(shuffle_marks_.at(place));
    }
    Operand doubt = predicate_of(use.reg);
    if (use.use == ValueUse::branch) {
      rewriter_.add("mark", {number(0)}, mark).guard = doubt;
      return;
    }
    // Unoptimised code keeps its variables in local memory, behind generic pointers.
    const auto form = access_form(instruction);
    if (use.use == ValueUse::store && form && form->space == Space::generic) {
      const Operand& address = instruction.operands[form->address].items[0];
      doubt = test("setp.lt.and.u64", {address, number(address_map::local_tag), doubt});
    }
    rewriter_.add_mark(mark, doubt);
  }

  void pass_on(const Instruction& instruction) {
    const bool computes = role_of(instruction) == Role::compute;
    Doubt doubt = instruction.opcode == "shfl" ? doubt_after_shuffle(instruction) : doubt_after(instruction);
    const Doubt of_guard = computes && instruction.guard ? doubt_of(*instruction.guard) : std::nullopt;
    for (const RegisterId id : doubt_results(instruction)) {
      if (!flow_.is_followed(id)) continue;
      const Operand result = predicate_of(id);
      rewriter_.add("mov.pred", {result, doubt.value_or(number(0))});
      if (of_guard) rewriter_.add("or.pred", {result, result, *of_guard}).guard.reset();
    }
  }

  Doubt doubt_after(const Instruction& instruction) {
    const auto& operands = instruction.operands;
    const auto where = [&](const Doubt& doubt, const Operand& predicate, bool holds) -> Doubt {
      if (!doubt || predicate.kind != Operand::Kind::reg) return doubt;
      const Operand plain = Operand::of_register(predicate.reg);
      return test("and.pred", {*doubt, holds != predicate.negated ? plain : inverse(plain)});
    };
    if (instruction.opcode == "selp") {
      const Doubt first = where(doubt_of(operands[1]), operands[3], true);
      const Doubt second = where(doubt_of(operands[2]), operands[3], false);
      return either(either(first, second), doubt_of(operands[3]));
    }
    // As in `in_range && other > best`, one defined side can decide alone.
    const auto joined = [&](const Doubt& a, const Doubt& b, const Operand& b_value, const Operand& a_value,
                            bool is_and) {
      const Doubt both = a && b ? Doubt(test("and.pred", {*a, *b})) : std::nullopt;
      const Doubt first = where(a, b_value, is_and);
      const Doubt second = where(b, a_value, is_and);
      return either(either(first, second), both);
    };
    if (instruction.has("pred") && (instruction.opcode == "and" || instruction.opcode == "or"))
      return joined(doubt_of(operands[1]), doubt_of(operands[2]), operands[2], operands[1],
                    instruction.opcode == "and");
    Doubt doubt;
    for (const RegisterId id : doubt_sources(instruction, kind_)) {
      if (!instruction.guard || id != instruction.guard->reg)
        doubt = either(doubt, doubt_of(Operand::of_register(id)));
    }
    return doubt;
  }

  // As the PTX manual works it out for shfl.sync.
  Operand source_lane(const Instruction& shuffle) {
    const Operand lane = word("mov.u32", {Operand::of_name("%laneid")});
    const auto five_bits = [&](const Operand& value, int first) {
      return word("bfe.u32", {word("mov.b32", {value}), number(first), number(5)});
    };
    const Operand amount = five_bits(shuffle.operands[2], 0);
    const Operand segment = five_bits(shuffle.operands[3], 8);
    const Operand within = word("not.b32", {segment});
    const Operand first = word("and.b32", {lane, segment});
    const auto in_segment = [&](const Operand& place) {
      return word("or.b32", {first, word("and.b32", {place, within})});
    };
    const Operand bound = in_segment(five_bits(shuffle.operands[3], 0));
    const char* move = shuffle.has("up") ? "sub.s32" : (shuffle.has("down") ? "add.s32" : "xor.b32");
    const Operand from = shuffle.has("idx") ? in_segment(amount) : word(move, {lane, amount});
    return word("selp.b32",
                {from, lane, test(shuffle.has("up") ? "setp.ge.s32" : "setp.le.s32", {from, bound})});
  }

  Doubt doubt_after_shuffle(const Instruction& shuffle) {
    const Doubt offered = doubt_of(shuffle.operands[1]);
    if (kind_ == Undefined::unset_variable && !offered) return std::nullopt;
    const Operand from = source_lane(shuffle);
    const auto holds_at_source = [&](const Operand& vote) {
      const Operand lanes = word("mov.b32", {number(0)});
      rewriter_.add("vote.sync.ballot.b32", {lanes, vote, shuffle.operands.back()}, shuffle.index);
      return test("setp.ne.u32", {word("bfe.u32", {lanes, from, number(1)}), number(0)});
    };
    if (kind_ == Undefined::unset_variable) return holds_at_source(*offered);
    Operand doubt = inverse(holds_at_source(offered ? inverse(*offered) : test("mov.pred", {number(-1)})));
    rewriter_.add_mark(shuffle_marks_.at(place_), doubt, rewriter_.as_width(from, 8));
    return doubt;
  }

  Function& function_;
  Lowering& lowering_;
  Undefined kind_;
  const std::vector<RegisterId>& unset_;
  UndefinedFlow flow_;
  Rewriter rewriter_;
  size_t place_ = 0;
  std::map<RegisterId, RegisterId> predicates_;
  std::map<size_t, int> shuffle_marks_;  // By place.
};

}  // namespace

void follow_undefined_values(Function& function, Lowering& lowering) {
  // A library computes with the unused tail of its tiles, and drops it later.
  if (lowering.kernel.info.defined_at.file.empty()) return;
  const std::vector<RegisterId> unset = find_unset_registers(function);
  if (!unset.empty()) DoubtKeeper(function, lowering, Undefined::unset_variable, unset).run();
  if (std::ranges::any_of(function.body, may_read_absent_lane))
    DoubtKeeper(function, lowering, Undefined::absent_lane, unset).run();
}

}  // namespace stridescope::ptx
