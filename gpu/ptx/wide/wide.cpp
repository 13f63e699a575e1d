#include "gpu/ptx/wide/wide.h"

#include <algorithm>
#include <array>
#include <set>

#include "gpu/ptx/parser.h"

namespace stridescope::ptx {

std::string_view routines_ptx();

namespace {

// The engines run mma themselves.
bool lower_product(const Instruction& product, WideCode& code) {
  code.require_whole_warp();
  code.add(product.full_name(), product.operands);
  return true;
}

// Only our routines have these: event NUMBER, value.
bool lower_event(const Instruction& event, WideCode& code) {
  if (event.operands.size() != 2) return false;
  code.add_event(static_cast<CopyEvent>(event.operands[0].value), event.operands[1]);
  return true;
}

struct WideFamily {
  std::string_view opcode;
  bool (*lower)(const Instruction&, WideCode&);
};

constexpr auto wide_families = std::to_array<WideFamily>({{"tex", lower_texture_fetch},
                                                          {"tld4", lower_texture_fetch},
                                                          {"suld", lower_surface_access},
                                                          {"sust", lower_surface_access},
                                                          {"ldmatrix", lower_matrix_rows},
                                                          {"stmatrix", lower_matrix_rows},
                                                          {"movmatrix", lower_matrix_transpose},
                                                          {"wmma", lower_wmma},
                                                          {"mma", lower_product},
                                                          {"cp", lower_copy},
                                                          {"mbarrier", lower_mbarrier},
                                                          {"elect", lower_election},
                                                          {"event", lower_event}});

bool has_thread_count(const Instruction& barrier) {
  return role_of(barrier) == Role::barrier &&
         barrier.operands.size() == barrier_number_at(barrier) + (barrier.has("red") ? 3 : 2);
}

// A barrier that some threads come to with a count, others may come to without.
void count_threads_at_mixed_barriers(Function& function) {
  const auto number_of = [](const Instruction& barrier) {
    const size_t at = barrier_number_at(barrier);
    const bool is_known = at < barrier.operands.size() && barrier.operands[at].kind == Operand::Kind::integer;
    return is_known ? barrier.operands[at].value : -1;
  };
  std::set<int64_t> counted;
  for (const Instruction& instruction : function.body) {
    if (has_thread_count(instruction)) counted.insert(number_of(instruction));
  }
  counted.erase(-1);
  if (counted.empty()) return;
  Rewriter code(function);
  code.run([&](Instruction& barrier) {
    if (role_of(barrier) != Role::barrier || has_thread_count(barrier) ||
        !counted.contains(number_of(barrier)))
      return false;
    Operand threads = as_operand(1);
    for (const char* axis : {"%ntid.x", "%ntid.y", "%ntid.z"})
      threads = code.word("mul.lo.u32", threads, code.word("mov.u32", Operand::of_name(axis)));
    barrier.operands.insert(barrier.operands.begin() + static_cast<ptrdiff_t>(barrier_number_at(barrier)) + 1,
                            threads);
    return false;
  });
}

}  // namespace

const std::vector<Function>& routines() {
  static const std::vector<Function> functions = parse(routines_ptx()).functions;
  return functions;
}

std::span<const Operand> items_of(const Operand& operand) {
  return operand.kind == Operand::Kind::list ? std::span(operand.items) : std::span(&operand, 1);
}

Operand WideCode::address_of(const Operand& address, bool is_shared) {
  if (address.kind != Operand::Kind::address) {
    add_unsupported("an operand that should be an address");
    return as_operand(0);
  }
  const Operand base = as_width(address.items[0], is_shared ? 4 : 8);
  return is_shared ? word("add.u32", base, static_cast<int32_t>(address.value))
                   : wide("add.u64", base, address.value);
}

std::vector<Operand> WideCode::call(std::string_view routine, std::vector<Operand> inputs) {
  const auto found = std::ranges::find(routines(), "stridescope_" + std::string(routine), &Function::name);
  for (Operand& input : inputs) input = as_width(input, 8);
  Operand outputs{.kind = Operand::Kind::list};
  for (int64_t done = 0; !found->results.empty() && done < found->results[0].size_bytes; done += 8)
    outputs.items.push_back(fresh(Type::b64));
  add("call", {outputs, {.kind = Operand::Kind::list, .items = std::move(inputs)}},
      static_cast<int>(std::ssize(lowering_.inputs.module.functions) + (found - routines().begin())));
  return outputs.items;
}

void WideCode::unpack(std::span<const Operand> results, std::span<const Operand> words) {
  for (size_t n = 0; n < results.size(); ++n) {
    if (results[n].kind != Operand::Kind::reg) continue;
    const Operand bits = n % 2 == 0 ? words[n / 2] : wide("shr.u64", words[n / 2], 32);
    add("mov.b32", {results[n], word("cvt.u32.u64", bits)});
  }
}

void WideCode::add_event(CopyEvent event, const Operand& value) {
  add("mark", {as_width(value, 8), as_operand(static_cast<int>(event))},
      static_cast<int>(MarkKind::copy_event));
}

Operand WideCode::gather_lanes() {
  add("bar.warp.sync", {as_operand(-1)}).is_implied = true;
  const Operand lanes = fresh(Type::b32);
  add("vote.sync.ballot.b32", {lanes, test("mov.pred", -1), as_operand(-1)}).is_implied = true;
  return lanes;
}

void WideCode::require_whole_warp() {
  if (std::exchange(has_whole_warp_, true)) return;
  const Operand lanes = gather_lanes();
  const Operand is_partial = test("setp.ne.u32", lanes, -1);
  add("mark", {as_width(lanes, 8)}, static_cast<int>(MarkKind::partial_warp)).guard = is_partial;
}

Operand WideCode::shuffle(const Operand& value, const Operand& from_lane) {
  const Operand result = fresh(Type::b32);
  add("shfl.sync.idx.b32", {result, value, from_lane, as_operand(warp_lanes - 1), as_operand(-1)})
      .is_implied = true;
  return result;
}

void lower_wide_instructions(Function& function, const Lowering& lowering) {
  count_threads_at_mixed_barriers(function);
  WideCode code(function, lowering);
  code.run([&](const Instruction& instruction) {
    const auto* family = std::ranges::find(wide_families, instruction.opcode, &WideFamily::opcode);
    const auto lower = family != wide_families.end()   ? family->lower
                       : has_thread_count(instruction) ? lower_named_barrier
                                                       : nullptr;
    // Only arithmetic and other matrix instructions may stand between two that share their wait for the warp.
    const bool stays_together =
        lower == nullptr
            ? role_of(instruction) == Role::compute
            : !instruction.guard && (instruction.opcode == "mma" || instruction.opcode == "ldmatrix" ||
                                     (instruction.opcode == "wmma" && !instruction.has("store")));
    if (!stays_together) code.forget_whole_warp();
    const bool is_lowered = lower != nullptr && code.unguarded([&] { return lower(instruction, code); });
    if (!stays_together) code.forget_whole_warp();
    return is_lowered;
  });
}

}  // namespace stridescope::ptx
