// Runs a block's warps in turn, from barrier to barrier.
#include <algorithm>
#include <bit>

#include "gpu/cpu/execution.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

// Calls visit(warp, group, the operation that it waits at) for each group of the block.
template <class Visit>
void for_each_waiting(const Worker& worker, Visit&& visit) {
  for (const auto& warp : worker.block->warps) {
    if (!warp) continue;
    for (LaneGroup& group : warp->groups)
      visit(*warp, group, worker.state.program.operations[group.place - 1]);
  }
}

uint32_t barrier_result(BarrierKind kind, int agreeing, int arrived) {
  if (kind == BarrierKind::count) return static_cast<uint32_t>(agreeing);
  return (kind == BarrierKind::all ? agreeing == arrived : agreeing > 0) ? ~uint32_t{0} : 0;
}

// As on hardware, threads that have ended count as arrived, and any barrier instruction will do.
void release_barrier(Worker& worker) {
  Block& block = *worker.block;
  int agreeing = 0;
  int arrived = 0;
  int32_t barrier = -1;
  bool has_results = false;
  for_each_waiting(worker, [&](Warp& warp, const LaneGroup& group, const Operation& operation) {
    if (group.state != LaneGroup::State::at_barrier) {
      worker.state.end = LaunchEnd::deadlock;
      report_stuck_exchange(block, warp, group, operation);
      return;
    }
    if (block.someone_left_after_access || (barrier >= 0 && barrier != operation.index))
      worker.tally.suspect_uneven_barrier();
    barrier = operation.index;
    arrived += std::popcount(group.lanes);
    if (static_cast<BarrierKind>(operation.variant) == BarrierKind::sync) return;
    has_results = true;
    const Row<uint32_t>& votes = row_at<uint32_t>(warp.registers(), operation.operands.rows[1]);
    agreeing += std::popcount(group.lanes & lanes_where([&](size_t lane) { return votes[lane] != 0; }));
  });
  if (worker.state.end == LaunchEnd::deadlock) return;
  worker.tally.note_leavers(block.someone_left_at_start, block.someone_left_later);

  if (block.observer != nullptr) {
    std::vector<LaneMask> lanes;
    lanes.reserve(block.warps.size());
    for (const auto& warp : block.warps) lanes.push_back(warp ? warp->alive : 0);
    block.observer->on_barrier_release(block.number, lanes);
  }
  for_each_waiting(worker, [&](Warp& warp, LaneGroup& group, const Operation& operation) {
    group.state = LaneGroup::State::ready;
    warp.accessed_in_phase = 0;
    if (!has_results) return;
    const auto kind = static_cast<BarrierKind>(operation.variant);
    if (kind == BarrierKind::sync) return;
    Row<uint32_t>& results = row_at<uint32_t>(warp.registers(), operation.operands.rows[0]);
    for_lanes(group.lanes, [&](size_t lane) { results[lane] = barrier_result(kind, agreeing, arrived); });
  });
  ++block.phase;
}

// In each turn, every thread that can move does. So only a loop that gets on with other work is mistaken.
constexpr uint32_t most_idle_turns = 2048;

void end_in_deadlock(Worker& worker) {
  worker.state.end = LaunchEnd::deadlock;
  for_each_waiting(worker, [&](Warp& warp, const LaneGroup& group, const Operation& operation) {
    worker.warp = &warp;
    if (operation.role == ptx::Role::pause && operation.index >= 0)
      worker.mark(operation.index, group.lanes, 0);
  });
}

bool take_turn(Worker& worker, Block& block) {
  static const RunWarp run_warp = warp_runner();
  worker.block = &block;
  for (;;) {
    bool yielded = false;
    bool unfinished = false;
    block.waits_outside = false;
    for (size_t number = 0; number < block.warps.size(); ++number) {
      std::unique_ptr<Warp>& warp = block.warps[number];
      if (number == block.started_warps) warp = start_warp(worker, static_cast<int>(block.started_warps++));
      if (!warp) continue;
      worker.warp = warp.get();
      yielded |= run_warp(worker);
      unfinished |= warp->alive != 0;
      if (warp->alive != 0) continue;
      worker.tally.add_busy_threads(std::popcount(warp->busy));
      worker.spare_warps[number] = std::move(warp);
    }
    if (!unfinished) break;
    if (!yielded || block.waits_outside) block.idle_turns = 0;
    if (block.waits_outside || worker.should_end()) return false;
    if (!yielded) {
      release_barrier(worker);
    } else if (++block.idle_turns == most_idle_turns) {
      end_in_deadlock(worker);
    }
  }
  if (block.observer != nullptr) {
    block.observer->on_block_end(block.number);
    --worker.observed_blocks;
  }
  return true;
}

}  // namespace

void start_block(Worker& worker, Block& block, int64_t number) {
  const LaunchState& state = worker.state;
  block.number = number;
  block.index = unflatten(number, state.launch.shape.grid);
  block.first_thread = number * state.launch.shape.block_threads();
  block.phase = block.idle_turns = 0;
  block.someone_left_after_access = block.someone_left_at_start = block.someone_left_later = false;
  block.started_warps = 0;
  block.warps.resize(static_cast<size_t>(state.launch.shape.block_warps()));
  block.shared.assign(static_cast<size_t>(state.shared_bytes), std::byte{});
  // A group of cells may reach past the last.
  const size_t spare_cells = state.shared_bytes > 0 ? sizeof(Octet) / sizeof(SharedCell) : 0;
  block.shared_cells.assign(static_cast<size_t>(state.shared_bytes >> state.shared_cell_shift) + spare_cells,
                            SharedCell{});
}

bool run_block(Worker& worker, Block& block) {
  static const auto take_best_turn = Vectorized<take_turn>::best();
  return take_best_turn(worker, block);
}

}  // namespace stridescope::cpu
