#include "gpu/engine/rules_for.h"

#include <algorithm>

#include "gpu/engine/ticks.h"

namespace stridescope {

std::vector<SiteRule> site_rules(const ptx::Kernel& kernel) {
  const std::vector<Site>& sites = kernel.info.sites;
  std::vector<SiteRule> rules(sites.size());
  std::vector<bool> only_sets(sites.size());
  bool exchanges = false;
  for (const ptx::Function& function : kernel.functions) {
    for (const ptx::Instruction& instruction : function.body) {
      if (instruction.opcode != "atom" || !instruction.has("exch") ||
          sites[static_cast<size_t>(instruction.index)].kind == SiteKind::heap)
        continue;
      exchanges = true;
      only_sets[static_cast<size_t>(instruction.index)] =
          !sites[static_cast<size_t>(instruction.index)].result_used;
    }
  }
  for (size_t n = 0; n < sites.size(); ++n) {
    const Site& site = sites[n];
    const bool is_atomic = site.op == AccessOp::atomic;
    rules[n] = {
        .record_offset_bytes = static_cast<int32_t>(site.record.offset_bytes),
        .record_bytes = static_cast<int32_t>(site.record.size_bytes),
        .computed_bytes = is_atomic ? uint16_t{0xffff} : site.computed_bytes,
        .size_bytes = static_cast<uint8_t>(site.size_bytes),
        .space = site.space,
        .op = site.op,
        .reads = site.op != AccessOp::store && !only_sets[n] && site.kind != SiteKind::heap &&
                 site.kind != SiteKind::own,
        .polls = is_atomic ? site.result_used : site.op == AccessOp::load && site.ordering != Ordering::weak,
        .trusts_atomics = !is_atomic || exchanges};
  }
  return rules;
}

BufferRule buffer_rule(const Buffer& buffer) {
  const Layout& layout = buffer.layout;
  const bool padded = buffer.kind == BufferKind::pitched && layout.padding_bytes() > 0;
  const bool holds_structs = buffer.type.kind == ScalarKind::opaque && layout.element_bytes > 1 &&
                             layout.pitch_bytes() % layout.element_bytes == 0;
  return {.address = buffer.address,
          .size_bytes = buffer.size_bytes,
          .row_bytes = layout.row_bytes(),
          .pitch_bytes = padded ? layout.pitch_bytes() : 0,
          .struct_bytes = holds_structs ? layout.element_bytes : 0,
          .scalar_bytes = buffer.declared_scalar_bytes,
          .freed = buffer.freed,
          .read_only = buffer.kind == BufferKind::constant_symbol};
}

int cell_shift_for(int64_t access_bytes) {
  return std::min(2, std::countr_zero(static_cast<uint64_t>(access_bytes)));
}

int first_cell_shift(const Buffer& buffer) {
  return buffer.type.kind == ScalarKind::opaque ? 2 : cell_shift_for(buffer.type.size_bytes());
}

int shared_cell_shift(const KernelInfo& kernel) {
  int shift = 2;
  for (const Site& site : kernel.sites) {
    if (site.space == Space::shared || site.space == Space::generic)
      shift = std::min(shift, cell_shift_for(site.size_bytes));
  }
  return shift;
}

int tick_element_shift(const Buffer& buffer) {
  const int64_t element_bytes = buffer.layout.element_bytes;
  return TicksByElement<uint32_t>::can_take(element_bytes)
             ? std::countr_zero(static_cast<uint64_t>(element_bytes))
             : word_shift;
}

BufferUse buffer_use(BufferId buffer, Cell all, int cell_shift) {
  return {buffer,
          (all.bits & (Cell::read_bit | Cell::atomic_bit)) != 0,
          all.written(),
          all.conflict(),
          int64_t{1} << cell_shift,
          all.read()};
}

std::optional<ElementCounts> counts_from_totals(const CellTotals& totals, const BufferRule& buffer,
                                                int cell_shift, const Layout& view) {
  if ((totals.flags & Cell::op_bits) == 0) return ElementCounts{};
  const int64_t rows = view.extent.y * view.extent.z;
  if (view.element_bytes != int64_t{1} << cell_shift || view.offset_bytes != 0 ||
      view.pitch_bytes() % view.element_bytes != 0 || rows * view.pitch_bytes() != buffer.size_bytes)
    return std::nullopt;
  // Cells in padding are no elements, and an access to one is a fault.
  const bool padding_untouched = view.pitch_bytes() == buffer.pitch_bytes &&
                                 view.row_bytes() == buffer.row_bytes &&
                                 (totals.flags & Cell::fault_bit) == 0;
  if (view.row_bytes() != view.pitch_bytes() && !padding_untouched) return std::nullopt;
  return ElementCounts{static_cast<int64_t>(totals.read), static_cast<int64_t>(totals.written)};
}

std::vector<ByteRange> shared_array_ranges(const KernelInfo& kernel, const LaunchShape& shape) {
  std::vector<ByteRange> ranges;
  ranges.reserve(kernel.shared_arrays.size());
  int64_t arguments_bytes = 0;  // Each of them starts in bank 0.
  for (const SharedArray& array : kernel.shared_arrays) {
    ranges.push_back({array.offset_bytes + (array.argument ? arguments_bytes : 0), array.bytes_in(shape)});
    if (array.argument) arguments_bytes += round_up(array.bytes_in(shape), bank_row_bytes);
  }
  return ranges;
}

int64_t block_shared_bytes(const KernelInfo& kernel, const LaunchShape& shape) {
  int64_t end_bytes = 0;
  for (const ByteRange& range : shared_array_ranges(kernel, shape))
    end_bytes = std::max(end_bytes, range.end_bytes());
  return round_up(end_bytes, 16);
}

}  // namespace stridescope
