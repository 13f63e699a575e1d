// Shuffles, votes, matches, reductions and __syncwarp. Their lanes may come from different places in the
// code.
#include <algorithm>
#include <bit>

#include "gpu/cpu/execution.h"

namespace stridescope::cpu {
namespace {

struct ExchangeResult {
  uint32_t value = 0;
  bool holds = false;
};

uint32_t as_predicate(bool holds) { return holds ? ~uint32_t{0} : 0; }

struct ShuffleSource {
  int lane = 0;
  bool is_in_range = false;
};

ShuffleSource source_of_shuffle(ExchangeKind kind, int lane, uint32_t b, uint32_t c) {
  const auto amount = static_cast<int>(b & 31);
  const auto segment_mask = static_cast<int>((c >> 8) & 31);
  const int first = lane & segment_mask;
  const int bound = first | (static_cast<int>(c & 31) & ~segment_mask);
  int from = first | (amount & ~segment_mask);
  if (kind == ExchangeKind::shuffle_up) from = lane - amount;
  if (kind == ExchangeKind::shuffle_down) from = lane + amount;
  if (kind == ExchangeKind::shuffle_butterfly) from = lane ^ amount;
  const bool in_range = kind == ExchangeKind::shuffle_up ? from >= bound : from <= bound;
  return {in_range ? from : lane, in_range};
}

ExchangeResult shuffle(ExchangeKind kind, const Warp& warp, int lane, uint32_t b, uint32_t c) {
  const auto [from, in_range] = source_of_shuffle(kind, lane, b, c);
  // What a lane that takes no part gives is undefined. Hardware gives zero for one that has ended.
  const bool takes_part = (((warp.members[static_cast<size_t>(lane)] & warp.alive) >> from) & 1) != 0;
  return {takes_part ? static_cast<uint32_t>(warp.offered[static_cast<size_t>(from)]) : 0, in_range};
}

ExchangeResult exchange_for(Warp& warp, const Operation& operation, size_t lane) {
  using enum ExchangeKind;
  const auto kind = static_cast<ExchangeKind>(operation.variant);
  const auto operand = [&](size_t n) {
    return row_at<uint32_t>(warp.registers(), operation.operands.rows[n])[lane];
  };
  if (kind <= shuffle_index) return shuffle(kind, warp, static_cast<int>(lane), operand(4), operand(5));

  const LaneMask members = (warp.members[lane] & warp.alive) | LaneMask{1} << lane;
  if (kind == reduce) {
    uint64_t total = warp.offered[lane];
    for_lanes(members & ~(LaneMask{1} << lane),
              [&](size_t other) { total = operation.update(total, warp.offered[other], 0); });
    return {static_cast<uint32_t>(total)};
  }
  const LaneMask alike =
      members & lanes_where([&](size_t other) { return warp.offered[other] == warp.offered[lane]; });
  const LaneMask agreeing = warp.offered[lane] != 0 ? alike : members & ~alike;
  switch (kind) {
    case vote_all: return {as_predicate(agreeing == members)};
    case vote_any: return {as_predicate(agreeing != 0)};
    case vote_uniform: return {as_predicate(alike == members)};
    case match_any: return {alike};
    case match_all: return {alike == members ? members : 0, alike == members};
    default: return {agreeing};
  }
}

void deliver(Warp& warp, const Operation& operation, LaneMask lanes) {
  if (operation.role == ptx::Role::warp_sync) return;
  for_lanes(lanes, [&](size_t lane) {
    const ExchangeResult result = exchange_for(warp, operation, lane);
    row_at<uint32_t>(warp.registers(), operation.operands.rows[0])[lane] = result.value;
    row_at<uint32_t>(warp.registers(), operation.operands.rows[1])[lane] = as_predicate(result.holds);
  });
}

LaneMask members_of(const Warp& warp, LaneMask lanes) {
  LaneMask members = 0;
  for_lanes(lanes, [&](size_t lane) { members |= warp.members[lane]; });
  return members;
}

void note_ended_members(Worker& worker, const Operation& operation, LaneMask lanes) {
  const Warp& warp = *worker.warp;
  const LaneMask ended = warp.launched & ~warp.alive;
  const LaneMask callers =
      ended == 0 ? 0 : lanes & lanes_where([&](size_t lane) { return (warp.members[lane] & ended) != 0; });
  if (callers == 0) return;
  worker.mark(operation.index, callers, 0);
  if (worker.block->observer != nullptr)
    worker.block->observer->on_lanes_missing(worker.place(callers), operation.index,
                                             members_of(warp, callers) & ended, true);
}

// The waiting lanes whose members all wait with the same mask.
LaneMask find_complete(Worker& worker, LaneMask waiting, LaneMask syncing) {
  const Warp& warp = *worker.warp;
  LaneMask complete = 0;
  for (LaneMask rest = waiting; rest != 0;) {
    const LaneMask members = warp.members[static_cast<size_t>(std::countr_zero(rest))];
    const LaneMask come = waiting & lanes_where([&](size_t lane) { return warp.members[lane] == members; });
    rest &= ~come;
    if ((members & warp.alive & ~come) != 0) continue;
    complete |= come;
    if ((come & syncing) != 0 && worker.block->observer != nullptr)
      worker.block->observer->on_warp_sync(worker.place(come));
  }
  return complete;
}

}  // namespace

void offer_to_exchange(Warp& warp, const Operation& operation, LaneMask lanes) {
  const auto& rows = operation.operands.rows;
  const bool wide = ptx::size_bytes(operation.type) == 8;
  for_lanes(lanes, [&](size_t lane) {
    warp.members[lane] = row_at<uint32_t>(warp.registers(), rows[3])[lane];
    warp.offered[lane] = wide ? row_at<uint64_t>(warp.registers(), rows[2])[lane]
                              : row_at<uint32_t>(warp.registers(), rows[2])[lane];
  });
}

bool exchange_at_once(Worker& worker, const Operation& operation) {
  const auto row = [&](size_t n) -> Row<uint32_t>& {
    return row_at<uint32_t>(worker.warp->registers(), operation.operands.rows[n]);
  };
  if (lanes_where([&](size_t lane) { return row(3)[lane] != all_lanes; }) != 0) return false;
  const auto kind = static_cast<ExchangeKind>(operation.variant);
  if (kind == ExchangeKind::sync) {
    if (worker.block->observer != nullptr) worker.block->observer->on_warp_sync(worker.place(all_lanes));
  } else if (kind == ExchangeKind::ballot) {
    row(0).fill(lanes_where([&](size_t lane) { return row(2)[lane] != 0; }));
  } else if (kind <= ExchangeKind::shuffle_index) {
    const Row<uint32_t> offered = row(2);
    for (size_t lane = 0; lane < warp_lanes; ++lane) {
      const ShuffleSource source =
          source_of_shuffle(kind, static_cast<int>(lane), row(4)[lane], row(5)[lane]);
      row(0)[lane] = offered[static_cast<size_t>(source.lane)];
      row(1)[lane] = as_predicate(source.is_in_range);
    }
  } else {
    return false;
  }
  return true;
}

void report_stuck_exchange(const Block& block, const Warp& warp, const LaneGroup& group,
                           const Operation& operation) {
  if (block.observer == nullptr) return;
  const LaneMask named = warp.members[static_cast<size_t>(std::countr_zero(group.lanes))];
  const LaneMask callers =
      group.lanes & lanes_where([&](size_t lane) { return warp.members[lane] == named; });
  block.observer->on_lanes_missing({block.number, warp.number, callers}, operation.index,
                                   named & warp.alive & ~callers, false);
}

void complete_exchanges(Worker& worker) {
  Warp& warp = *worker.warp;
  const auto& operations = worker.state.program.operations;
  LaneMask waiting = 0;
  LaneMask syncing = 0;
  for (const LaneGroup& group : warp.groups) {
    if (group.state != LaneGroup::State::at_exchange) continue;
    waiting |= group.lanes;
    if (operations[group.place - 1].role == ptx::Role::warp_sync) syncing |= group.lanes;
  }
  const LaneMask complete = waiting == 0 ? 0 : find_complete(worker, waiting, syncing);
  for (size_t n = 0, count = complete == 0 ? 0 : warp.groups.size(); n < count; ++n) {
    const LaneGroup group = warp.groups[n];
    if ((group.lanes & complete) == 0) continue;
    note_ended_members(worker, operations[group.place - 1], group.lanes & complete);
    deliver(warp, operations[group.place - 1], group.lanes & complete);
    warp.groups[n] = {group.place, group.lanes & complete, group.depth};
    if ((group.lanes & ~complete) != 0)
      warp.groups.push_back({group.place, group.lanes & ~complete, group.depth, group.state});
  }
}

}  // namespace stridescope::cpu
