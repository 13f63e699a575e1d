// Writes out malloc and free as atomics on the heap's own words and table.
#include <algorithm>
#include <span>

#include "gpu/model/kernel_heap.h"
#include "gpu/ptx/passes/passes.h"

namespace stridescope::ptx {
namespace {

Operand rounded_up(Rewriter& code, const Operand& size, int64_t extra_bytes, int64_t unit_bytes) {
  return code.wide("and.b64", code.wide("add.u64", size, extra_bytes + unit_bytes - 1), -unit_bytes);
}

Operand charge_for(Rewriter& code, const Operand& size) {
  return rounded_up(code, size, kernel_heap::charge_unit_bytes, kernel_heap::charge_unit_bytes);
}

Operand table_entry(Rewriter& code, const Operand& heap, const Operand& block) {
  const Operand entry = code.wide("add.u64", heap, code.wide("shr.u64", block, kernel_heap::table_shift));
  return Operand::of_address(entry, kernel_heap::table_at);
}

}  // namespace

void lower_malloc(const Operand& result, const Operand& size, Rewriter& code) {
  using namespace kernel_heap;
  const Operand heap = code.wide("mov.u64", Operand::of_name(variable_name));
  const auto add_to = [&](int64_t at, const auto& amount) {
    return code.wide("atom.global.site::heap.add.u64", Operand::of_address(heap, at), amount);
  };
  const Operand charge = charge_for(code, code.wide("min.u64", size, largest_limit_bytes));
  const Operand fits = code.test("setp.ge.s64", add_to(room_at, code.wide("neg.s64", charge)), charge);
  code.add("red.global.site::heap.add.u64", {Operand::of_address(heap, room_at), charge}).guard =
      negated(fits);
  code.add("mark", {size}, static_cast<int>(MarkKind::heap_exhausted)).guard = negated(fits);

  const Operand taken = code.wide("selp.b64", rounded_up(code, size, gap_bytes, granule_bytes), 0, fits);
  const Operand block = add_to(next_block_at, taken);
  const Operand block_end = code.wide("add.u64", block, taken);
  const Operand is_full = code.test("setp.gt.u64", block_end, add_to(end_at, 0));
  code.add("stop.heap", {}).guard = is_full;
  const Operand entry = code.wide("or.b64", code.wide("shl.b64", size, size_shift), allocated_bit);
  const Operand place = table_entry(code, heap, block);
  code.add("atom.global.site::heap.exch.b64", {{}, place, entry}).guard = fits;
  const Operand address = code.wide("add.u64", heap, block);
  code.add("selp.b64", {result, address, Operand::of_integer(0), fits});
}

// The block may be of another module's heap, so that is found from the pointer: it fills a variable's slot.
void lower_free(const Operand& pointer, Rewriter& code) {
  using namespace kernel_heap;
  using address_map::slot_bytes;
  const Operand heap = code.wide("or.b64", code.wide("and.b64", pointer, ~(slot_bytes - 1)), slot_bytes / 2);
  const Operand block = code.wide("sub.u64", pointer, heap);
  const Operand slot = code.wide("sub.u64", code.wide("shr.u64", pointer, address_map::slot_shift),
                                 address_map::first_symbol_slot);
  Operand may_be_block =
      code.test("setp.lt.u64", slot, address_map::slot_count - address_map::first_symbol_slot);
  may_be_block = code.test("setp.ge.and.s64", block, first_block(buffer_bytes(0)), may_be_block);
  may_be_block =
      code.test("setp.eq.and.u64", code.wide("and.b64", block, granule_bytes - 1), 0, may_be_block);

  const Operand entry = code.wide("mov.u64", 0);
  const Operand place = table_entry(code, heap, block);
  code.add("atom.global.site::heap.or.b64", {entry, place, Operand::of_integer(freed_bit)}).guard =
      may_be_block;
  const Operand was_live =
      code.test("setp.eq.u64", code.wide("and.b64", entry, allocated_bit | freed_bit), allocated_bit);
  const Operand charge = charge_for(code, code.wide("shr.u64", entry, size_shift));
  code.add("red.global.site::heap.add.u64", {Operand::of_address(heap, room_at), charge}).guard = was_live;
  const Operand is_bad = code.test("setp.ne.and.u64", pointer, 0, negated(was_live));
  code.add("mark", {entry}, static_cast<int>(MarkKind::bad_free)).guard = is_bad;
}

void add_heap(Module& module) {
  const auto found = std::ranges::find(module.functions, "malloc", &Function::name);
  if (found == module.functions.end() || found->is_defined) return;
  const auto words = kernel_heap::first_words(kernel_heap::default_limit_bytes);
  const auto bytes = std::as_bytes(std::span(words));
  module.variables.push_back({.name = kernel_heap::variable_name,
                              .size_bytes = kernel_heap::buffer_bytes(kernel_heap::default_limit_bytes),
                              .initial = {bytes.begin(), bytes.end()}});
}

}  // namespace stridescope::ptx
