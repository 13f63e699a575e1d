// cp.async and the bulk and tensor copies. The bytes move at once; events tell a rerun when they are sure to
// have.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/model/descriptors.h"
#include "gpu/ptx/wide/wide.h"

namespace stridescope::ptx {
namespace {

bool lower_group_event(const Instruction& copy, WideCode& code) {
  const bool is_bulk = copy.has("bulk");
  if (copy.has("commit_group") || copy.has("wait_all"))
    code.add_event(is_bulk ? CopyEvent::bulk_commit : CopyEvent::commit);
  if (copy.has("commit_group")) return true;
  const CopyEvent bulk_wait = copy.has("read") ? CopyEvent::bulk_wait_for_reads : CopyEvent::bulk_wait;
  code.add_event(is_bulk ? bulk_wait : CopyEvent::wait,
                 copy.operands.empty() ? as_operand(0) : copy.operands[0]);
  return true;
}

// cp.async [to], [from], size, and then how many of the bytes to read, or whether to read none.
bool lower_thread_copy(const Instruction& copy, WideCode& code) {
  const auto& operands = copy.operands;
  if (operands.size() < 3 || operands.size() > 4) return false;
  const int64_t size_bytes = operands[2].value;
  if (size_bytes != 4 && size_bytes != 8 && size_bytes != 16) return false;
  const Operand to = code.address_of(operands[0], true);
  const Operand from = code.address_of(operands[1], false);
  Operand words{.kind = Operand::Kind::list};
  for (int64_t done = 0; done < size_bytes; done += 4) words.items.push_back(code.word("mov.b32", 0));
  const Operand values = size_bytes == 4 ? words.items.front() : words;
  const std::string form =
      size_bytes == 4 ? "site::async_copy.b32" : fmt::format("site::async_copy.v{}.b32", size_bytes / 4);
  std::optional<Operand> reads_all;
  if (operands.size() == 4 && code.is_predicate(operands[3])) {
    reads_all = negated(operands[3]);
  } else if (operands.size() == 4 &&
             (operands[3].kind == Operand::Kind::reg || operands[3].value < size_bytes)) {
    const Operand read_bytes = code.word("mov.b32", operands[3]);
    reads_all = code.test("setp.ge.u32", read_bytes, size_bytes);
    code.only_where(code.test("setp.ne.and.u32", read_bytes, 0, negated(*reads_all)),
                    [&] { code.unpack(words.items, code.call("read_first_bytes", {from, read_bytes})); });
  }
  code.add("ld.global." + form, {values, Operand::of_address(from, 0)}).guard = reads_all;
  code.add("st.shared." + form, {Operand::of_address(to, 0), values});
  return true;
}

// Nothing for an operation that we lack.
std::optional<TensorType> type_of_sum(const Instruction& copy) {
  constexpr auto names =
      std::to_array<std::string_view>({"", "", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16"});
  const auto* name = std::ranges::find(names, copy.modifiers.back());
  if (name == names.end()) return std::nullopt;
  return static_cast<TensorType>(name - names.begin());
}

// [map, {coordinates}]
std::vector<Operand> box_inputs(const Operand& box, const Operand& tile, WideCode& code) {
  check_alignment(code, tile, AlignmentRule::box_start);
  std::vector<Operand> inputs{tile, code.address_of(box, false)};
  std::ranges::copy(items_of(box.items[1]), std::back_inserter(inputs));
  inputs.resize(2 + TensorRecord::most_axes, as_operand(0));
  return inputs;
}

bool lower_bulk_copy(const Instruction& copy, WideCode& code) {
  const auto& operands = copy.operands;
  const auto global = std::ranges::find(copy.modifiers, "global");
  const auto shared = std::ranges::find(copy.modifiers, "shared");
  const bool loads = shared < global;
  const bool is_tensor = copy.has("tensor");
  const size_t barrier_at = is_tensor ? 2 : 3;
  const bool has_other_mode = std::ranges::any_of(copy.modifiers, [](std::string_view name) {
    return name.starts_with("im2col") || name.starts_with("tile::") || name == "cp_mask";
  });
  if (global == copy.modifiers.end() || shared == copy.modifiers.end() || has_other_mode ||
      operands.size() < barrier_at + (loads ? 1 : 0) || (copy.has("reduce") && (loads || !copy.has("add"))))
    return false;
  const Operand& far = operands[loads ? 1 : 0];
  if (far.items.size() != (is_tensor ? 2 : 1)) return false;
  const Operand tile = code.address_of(operands[loads ? 0 : 1], true);
  const std::string routine = fmt::format("{}_{}", loads ? "load" : (copy.has("reduce") ? "add" : "store"),
                                          is_tensor ? "box" : "bytes");
  Operand size_bytes;
  if (is_tensor) {
    size_bytes = code.call(routine, box_inputs(far, tile, code)).front();
  } else {
    size_bytes = code.word("mov.b32", operands[2]);
    check_alignment(code, size_bytes, AlignmentRule::bulk_size);
    const std::optional<TensorType> type = copy.has("reduce") ? type_of_sum(copy) : TensorType::u8;
    if (!type) return false;
    code.call(routine, {tile, code.address_of(far, false), size_bytes, as_operand(static_cast<int>(*type))});
  }
  if (!loads) return true;
  const Operand barrier = code.address_of(operands[barrier_at], true);
  code.add_event(CopyEvent::bulk_tie, barrier);
  update_mbarrier(code, barrier, as_operand(0), code.word("neg.s32", code.as_width(size_bytes, 4)));
  return true;
}

}  // namespace

bool lower_copy(const Instruction& copy, WideCode& code) {
  if (copy.has("commit_group") || copy.has("wait_group") || copy.has("wait_all"))
    return lower_group_event(copy, code);
  if (copy.has("bulk")) return lower_bulk_copy(copy, code);
  if (!copy.has("mbarrier")) return lower_thread_copy(copy, code);
  if (copy.operands.size() != 1) return false;
  const Operand barrier = code.address_of(copy.operands[0], true);
  code.add_event(CopyEvent::tie, barrier);
  update_mbarrier(code, barrier, as_operand(copy.has("noinc") ? 1 : 0), as_operand(0));
  return true;
}

}  // namespace stridescope::ptx
