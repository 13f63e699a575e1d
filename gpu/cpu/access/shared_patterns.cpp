// The short cut for loads and stores in shared memory that repeat a pattern.
#include "gpu/cpu/access/block_access.h"
#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/map/shared_cells.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

// False if a load finds a cell with no value. Doing it again for the same lanes changes nothing more.
template <AccessOp Op>
bool touch_cells(Worker& worker, const Pattern& pattern, SharedCell* first) {
  const uint32_t first_thread = worker.thread_in_block(0);
  const uint32_t phase = worker.block->phase;
  Octet valueless{};
  Octet conflicts{};
  for (const Pattern::CellGroup& group : pattern.cell_groups) {
    auto* place = reinterpret_cast<uint32_t*>(first + group.distance_cells);
    Octet before;
    std::memcpy(&before, place, sizeof before);
    Octet cells = before;
    update_shared_cells<Op>(cells, group.lanes + first_thread, phase);
    cells |= group.sharing_marks;
    valueless |= ((before & (SharedCell::store_bit | SharedCell::atomic_bit)) == 0) & group.reached;
    conflicts |= ((cells & PhaseState::conflicting) == PhaseState::conflicting) & group.reached;
    cells = before ^ (group.reached & (before ^ cells));
    std::memcpy(place, &cells, sizeof cells);
  }
  if (any_bit(conflicts)) worker.tally.suspect_shared_conflict();
  return Op == AccessOp::store || !any_bit(valueless);
}

template <AccessOp Op>
LaneMask access_by_pattern(Worker& worker, const Operation& operation, LaneMask lanes) {
  std::byte* registers = worker.warp->registers();
  const Row<uint32_t>& bases = row_at<uint32_t>(registers, operation.operands.rows[0]);
  const int cell_shift = worker.state.shared_cell_shift;
  const uint32_t base = bases[static_cast<size_t>(std::countr_zero(lanes))];
  Pattern* pattern =
      worker.pattern(operation, bases, base, {lanes, operation.size_bytes, static_cast<int16_t>(cell_shift)});
  if (pattern == nullptr) return lanes;
  const auto address = static_cast<uint32_t>(base + static_cast<uint64_t>(operation.offset_bytes));
  const SharedPlace place = find_shared(worker.state, address, false);
  if ((address & (operation.size_bytes - 1U)) != 0 || place.offset_bytes + pattern->lowest_bytes < 0 ||
      place.offset_bytes + pattern->end_bytes > place.array.size_bytes)
    return lanes;
  const auto start = static_cast<size_t>(place.array.offset_bytes + place.offset_bytes);
  if (!touch_cells<Op>(worker, *pattern, &worker.block->shared_cells[start >> cell_shift])) return lanes;
  worker.tally.count_request(operation.index, Space::shared, std::popcount(lanes), pattern->cost(address));
  return operation.move(registers, operation, *pattern, &worker.block->shared[start]);
}

}  // namespace

ShortCut shared_short_cut(AccessOp op) {
  return op == AccessOp::load ? Vectorized<access_by_pattern<AccessOp::load>>::best()
                              : Vectorized<access_by_pattern<AccessOp::store>>::best();
}

}  // namespace stridescope::cpu
