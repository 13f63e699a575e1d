// The interpreter's loop. Of a warp's groups of lanes, the one deepest in calls and earliest in the code
// runs, and groups that meet are joined; lowering has ordered the code so that they meet where hardware's do.
#include <algorithm>
#include <bit>
#include <optional>
#include <string>

#include "gpu/cpu/execution.h"
#include "gpu/cpu/vectorize.h"
#include "gpu/engine/print_record.h"

namespace stridescope::cpu {
namespace {

using GroupState = LaneGroup::State;

constexpr uint32_t nowhere = ~uint32_t{0};
constexpr uint32_t idle_turns_before_yielding = 3;
// A loop can wait without looking idle, so every long one yields in the end; one that polls, sooner.
constexpr uint32_t effort_before_yielding = 1 << 20;
constexpr uint32_t effort_of_a_polling_turn = 256;
constexpr uint64_t cycles_between_clock_reads = 1000;

// Called at the end of each turn of a loop.
bool should_yield(SpinWatch& spin) {
  ++spin.effort;
  if (spin.polled != 0) {
    spin.idle_turns = spin.polled == spin.polled_before ? spin.idle_turns + 1 : 0;
    spin.polled_before = std::exchange(spin.polled, 0);
    spin.effort += effort_of_a_polling_turn;
  }
  if (spin.idle_turns < idle_turns_before_yielding && spin.effort < effort_before_yielding) return false;
  spin = {};
  return true;
}

void end_lanes(Worker& worker, LaneMask lanes) {
  Warp& warp = *worker.warp;
  warp.alive &= ~lanes;
  worker.block->someone_left_after_access |= (warp.accessed_in_phase & lanes) != 0;
  (worker.block->phase == 0 ? worker.block->someone_left_at_start : worker.block->someone_left_later) = true;
  if (worker.block->observer != nullptr) worker.block->observer->on_exit(worker.place(lanes));
}

[[gnu::noinline]] void stop_lanes(Worker& worker, const Operation& operation, LaneMask lanes) {
  const int first = std::countr_zero(lanes);
  StopRecord stop{operation.index, operation.operands.rows[0] != no_row, "", std::popcount(lanes),
                  worker.thread(first)};
  if (stop.is_assert) {
    auto peek = [&](uint64_t address) { return peek_byte(worker, first, address); };
    auto put = [&](uint8_t byte) { stop.condition += static_cast<char>(byte); };
    pack_text(
        row_at<uint64_t>(worker.warp->registers(), operation.operands.rows[0])[static_cast<size_t>(first)],
        peek, put);
    stop.condition.pop_back();
  }
  worker.tally.add_stop(stop);
  worker.warp->accessed_in_phase &= ~lanes;
  end_lanes(worker, lanes);
}

[[gnu::noinline]] void print_lanes(Worker& worker, const Operation& operation, LaneMask lanes) {
  const auto row = [&](size_t n) -> Row<uint64_t>& {
    return row_at<uint64_t>(worker.warp->registers(), operation.operands.rows[n]);
  };
  for_lanes(lanes, [&](size_t lane) {
    std::string record;
    row(0)[lane] = static_cast<uint64_t>(pack_print(
        row(1)[lane], row(2)[lane],
        [&](uint64_t address) { return peek_byte(worker, static_cast<int>(lane), address); },
        [&](uint8_t byte) { record += static_cast<char>(byte); }));
    if (!worker.state.is_rerun) worker.tally.add_print(worker.block->number, format_print(record));
  });
}

void pass_mark(Worker& worker, const Operation& operation, LaneMask lanes) {
  const Row<uint64_t>& values = row_at<uint64_t>(worker.warp->registers(), operation.operands.rows[0]);
  const Mark& mark = worker.state.program.kernel->info.marks[static_cast<size_t>(operation.index)];
  if (mark.kind == MarkKind::copy_event) {
    if (Observer* observer = worker.block->observer)
      observer->on_copy_event(worker.place(lanes), static_cast<CopyEvent>(mark.tag), values);
  } else if (mark.kind != MarkKind::watch) {
    uint64_t highest = 0;
    for_lanes(lanes, [&](size_t lane) { highest = std::max(highest, values[lane]); });
    worker.mark(operation.index, lanes, highest);
  } else if (Observer* observer = worker.block->observer) {
    observer->on_watch(worker.place(lanes), mark, values,
                       [&](int lane, uint64_t address) { return peek_set_byte(worker, lane, address); });
  }
}

// The operations that leave the lanes together and are too rare to be worth a function of their own.
[[gnu::noinline]] void run_rare(Worker& worker, const Operation& operation, LaneMask lanes) {
  Warp& warp = *worker.warp;
  const auto assign = [&](bool wide, auto&& value_of) {
    for_lanes(lanes, [&](size_t lane) {
      if (wide) {
        row_at<uint64_t>(warp.registers(), operation.operands.rows[0])[lane] = value_of(lane);
      } else {
        row_at<uint32_t>(warp.registers(), operation.operands.rows[0])[lane] =
            static_cast<uint32_t>(value_of(lane));
      }
    });
  };
  if (operation.role == ptx::Role::frame) {
    assign(true, [&](size_t lane) {
      return address_map::frame_address(
          warp.frame_bytes[lane] + static_cast<uint64_t>(operation.offset_bytes),
          static_cast<uint64_t>(operation.index));
    });
  } else if (operation.role == ptx::Role::active_mask) {
    assign(false, [&](size_t) { return lanes; });
  } else if (operation.role == ptx::Role::print) {
    print_lanes(worker, operation, lanes);
  } else if (operation.role == ptx::Role::mark) {
    pass_mark(worker, operation, lanes);
  } else if (operation.role == ptx::Role::pause) {
    worker.block->idle_turns = 0;
  } else if (operation.role == ptx::Role::compute && operation.index >= 0) {
    multiply(worker.state.program.products[static_cast<size_t>(operation.index)], warp.registers(), lanes);
  } else if (operation.role == ptx::Role::fence) {
    if (worker.block->observer != nullptr)
      worker.block->observer->on_fence(worker.place(lanes), static_cast<Scope>(operation.variant));
  } else {
    warp.clock += cycles_between_clock_reads;
    assign(ptx::size_bytes(operation.type) == 8, [&](size_t) { return warp.clock; });
  }
}

// The operations after which the lanes wait, stop or go on elsewhere.
[[gnu::noinline]] void send_away(Worker& worker, const Operation& operation, LaneGroup group) {
  Warp& warp = *worker.warp;
  switch (operation.role) {
    case ptx::Role::stop: stop_lanes(worker, operation, group.lanes); break;
    case ptx::Role::call: enter_routine(worker, operation, group); break;
    case ptx::Role::leave: leave_routine(worker, operation, group); break;
    case ptx::Role::pause:
      warp.spin = {};
      group.state = GroupState::yielded;
      warp.groups.push_back(group);
      break;
    case ptx::Role::barrier:
      if (worker.block->observer != nullptr)
        worker.block->observer->on_barrier_arrival(worker.place(group.lanes), operation.index);
      group.state = GroupState::at_barrier;
      warp.groups.push_back(group);
      break;
    default:
      offer_to_exchange(warp, operation, group.lanes);
      group.state = GroupState::at_exchange;
      warp.groups.push_back(group);
  }
}

// True if the whole group simply goes on from where the branch leads.
bool take_branch(Worker& worker, const Operation& branch, LaneGroup& group, LaneMask lanes,
                 uint32_t meeting_place) {
  LaneGroup taken{static_cast<uint32_t>(branch.index), lanes, group.depth};
  if (taken.place < group.place && (should_yield(worker.warp->spin) || worker.should_end())) {
    taken.state = GroupState::yielded;
    worker.block->waits_outside = true;
  }
  if (lanes == group.lanes && taken.state == GroupState::ready && taken.place <= meeting_place) {
    group.place = taken.place;
    return true;
  }
  worker.warp->groups.push_back(taken);
  return false;
}

void run_access(Worker& worker, const Operation& operation, LaneMask lanes, AccessFunction access) {
  const bool has_short_cut = operation.short_cut != nullptr && worker.block->observer == nullptr;
  const LaneMask left = has_short_cut ? operation.short_cut(worker, operation, lanes) : lanes;
  if (left != 0) {
    access(worker, operation, lanes, left);
  } else {
    worker.warp->accessed_in_phase |= lanes;
  }
}

// Runs plain operations for lanes that are the last at work, and returns the first that is not plain.
// Apart, so that all it needs stays in the processor's registers.
[[gnu::noinline]] const Operation* run_plain(Worker& worker, const Operation* next, LaneMask lanes,
                                             AccessFunction access) {
  std::byte* registers = worker.warp->registers();
  for (;; ++next) {
    for (; next->plain == Plain::compute; ++next) next->compute.function(registers, next->operands, lanes);
    if (next->plain == Plain::no) return next;
    run_access(worker, *next, lanes, access);
  }
}

LaneMask guarded_lanes(std::byte* registers, const Operation& operation) {
  if (operation.guard == no_row) return all_lanes;
  const Row<uint32_t>& guard = row_at<uint32_t>(registers, operation.guard);
  LaneMask lanes = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane) lanes |= guard[lane] & bit_of_lane<LaneMask>[lane];
  return operation.guard_negated ? ~lanes : lanes;
}

// Runs the operation if it is one after which the lanes simply go on.
bool keeps_together(Worker& worker, const Operation& operation, LaneMask lanes, AccessFunction access) {
  using ptx::Role;
  const Role role = operation.role;
  if (role == Role::access) {
    run_access(worker, operation, lanes, access);
  } else if (operation.compute.function != nullptr) {
    operation.compute.run(worker.warp->registers(), operation.operands, lanes);
  } else if (role == Role::compute || role == Role::frame || role == Role::active_mask ||
             role == Role::print || role == Role::fence || role == Role::mark ||
             (role == Role::pause && operation.index < 0)) {
    run_rare(worker, operation, lanes);
  } else {
    return (role == Role::exchange || role == Role::warp_sync) && lanes == all_lanes &&
           exchange_at_once(worker, operation);
  }
  return true;
}

bool is_exit(const Operation& operation) {
  return operation.role == ptx::Role::exit && operation.guard == no_row;
}

// Whether the warp's other lanes have ended or are about to, so that nothing need be kept for them.
bool is_last_at_work(const Warp& warp, const Operation* operations, LaneMask lanes) {
  for (const LaneGroup& other : warp.groups) {
    if (other.state == GroupState::ready && is_exit(operations[other.place])) lanes |= other.lanes;
  }
  return lanes == warp.alive;
}

// Runs until the group splits, leaves or comes to `meeting_place`, and puts what is left of it back.
void run_group(Worker& worker, LaneGroup group, uint32_t meeting_place, AccessFunction access) {
  const Operation* operations = worker.state.program.operations.data();
  std::byte* registers = worker.warp->registers();
  const bool last_at_work = is_last_at_work(*worker.warp, operations, group.lanes);
  while (group.place != meeting_place) {
    const Operation* next = operations + group.place;
    if (last_at_work && next->plain != Plain::no) {
      // The only place to meet at is then an exit, which is not plain.
      next = run_plain(worker, next, group.lanes, access);
      group.place = static_cast<uint32_t>(next - operations);
      if (group.place == meeting_place) break;
    }
    const Operation& operation = *next;
    ++group.place;
    const LaneMask lanes = group.lanes & guarded_lanes(registers, operation);
    if (lanes == 0 || keeps_together(worker, operation, lanes, access)) continue;
    if (operation.role == ptx::Role::exit) {
      end_lanes(worker, lanes);
    } else if (operation.role != ptx::Role::branch) {
      send_away(worker, operation, {group.place, lanes, group.depth});
    } else if (take_branch(worker, operation, group, lanes, meeting_place)) {
      continue;
    }
    group.lanes &= ~lanes;
    break;
  }
  if (group.lanes != 0) worker.warp->groups.push_back(group);
}

// Counts a turn of a loop after which there is surely no cause to yield.
bool turns_freely(Worker& worker) {
  SpinWatch& spin = worker.warp->spin;
  if (spin.polled != 0 || spin.effort + 1 >= effort_before_yielding || worker.should_end()) return false;
  ++spin.effort;
  return true;
}

// The short cut for a warp whose lanes are all together and unobserved, for as long as they stay so. True if
// they have then ended or wait at a barrier.
bool run_together(Worker& worker, LaneGroup& group, AccessFunction access) {
  const Operation* operations = worker.state.program.operations.data();
  std::byte* registers = worker.warp->registers();
  const Operation* next = operations + group.place;
  for (;;) {
    if (next->plain != Plain::no) next = run_plain(worker, next, group.lanes, access);
    if (next->role != ptx::Role::branch) break;
    const LaneMask taken = group.lanes & guarded_lanes(registers, *next);
    if (taken == group.lanes) {
      if (operations + next->index <= next && !turns_freely(worker)) break;
      next = operations + next->index;
      continue;
    }
    if (taken != 0) {
      if (!is_exit(operations[next->index])) break;
      end_lanes(worker, taken);
      group.lanes &= ~taken;
    }
    ++next;
  }
  group.place = static_cast<uint32_t>(next - operations);
  if (is_exit(*next)) {
    end_lanes(worker, group.lanes);
    worker.warp->groups.clear();
    return true;
  }
  if (next->role != ptx::Role::barrier || next->guard != no_row) return false;
  ++group.place;
  group.state = GroupState::at_barrier;
  return true;
}

bool runs_before(const LaneGroup& a, const LaneGroup& b) {
  if ((a.state == GroupState::ready) != (b.state == GroupState::ready)) return a.state == GroupState::ready;
  return a.depth != b.depth ? a.depth > b.depth : a.place < b.place;
}

// Takes the group that runs next out of the list, with those at the same place, and returns where it will
// meet another. Nothing if no group is ready.
[[gnu::noinline]] std::optional<uint32_t> pick_group(Worker& worker, LaneGroup& next) {
  std::vector<LaneGroup>& groups = worker.warp->groups;
  complete_exchanges(worker);
  next = *std::ranges::min_element(groups, runs_before);
  if (next.state != GroupState::ready) return std::nullopt;
  uint32_t meeting_place = nowhere;
  std::erase_if(groups, [&](const LaneGroup& group) {
    if (group.state > GroupState::yielded || group.depth != next.depth || group.place < next.place)
      return false;
    if (group.place != next.place) meeting_place = std::min(meeting_place, group.place);
    if (group.place == next.place) next.lanes |= group.lanes;
    return group.place == next.place;
  });
  return meeting_place;
}

bool run_groups(Worker& worker, AccessFunction access) {
  std::vector<LaneGroup>& groups = worker.warp->groups;
  while (!groups.empty() && !worker.should_end()) {
    LaneGroup next = groups.front();
    std::optional<uint32_t> meeting_place = nowhere;
    if (groups.size() > 1 || next.state == GroupState::at_exchange) {
      meeting_place = pick_group(worker, next);
      if (!meeting_place) break;
    } else if (next.state == GroupState::ready) {
      groups.clear();
    } else {
      break;
    }
    run_group(worker, next, *meeting_place, access);
  }
  bool yielded = false;
  for (LaneGroup& group : groups) {
    if (group.state != GroupState::yielded) continue;
    group.state = GroupState::ready;
    yielded = true;
  }
  return yielded;
}

const AccessFunction best_access = access_function();
const auto best_run_groups = Vectorized<run_groups>::best();

bool run_lanes(Worker& worker) {
  std::vector<LaneGroup>& groups = worker.warp->groups;
  const bool is_simple =
      groups.size() == 1 && groups.front().state == GroupState::ready && worker.block->observer == nullptr;
  return !(is_simple && run_together(worker, groups.front(), best_access)) &&
         best_run_groups(worker, best_access);
}

}  // namespace

void Worker::check_for_stop() {
  work_since_check = 0;
  const bool satisfied = block != nullptr && block->observer != nullptr && block->observer->satisfied();
  if (satisfied || state.control.should_stop()) state.end = LaunchEnd::stopped;
}

RunWarp warp_runner() { return Vectorized<run_lanes>::best(); }

}  // namespace stridescope::cpu
