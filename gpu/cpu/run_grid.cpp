#include "gpu/cpu/run_grid.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <limits>

#include "gpu/cpu/block_dealer.h"
#include "gpu/cpu/execution.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

// As many as the largest GPUs hold at once. A kernel that needs more to be resident hangs there too.
constexpr int64_t max_resident_warps = 8448;

LaunchState make_state(const KernelProgram& program, const Launch& launch, DeviceMemory& memory,
                       RunControl& control, int workers) {
  const KernelInfo& info = program.kernel->info;
  return {program,
          launch,
          memory,
          control,
          shared_array_ranges(info, launch.shape),
          block_shared_bytes(info, launch.shape),
          shared_cell_shift(info),
          launch.arguments,
          static_cast<uint32_t>(launch.shape.block_threads()),
          thread_indices(launch.shape),
          std::vector<WorkerStatus>(static_cast<size_t>(workers))};
}

Worker make_worker(LaunchState& state, int number) {
  const size_t sites = state.program.sites.size();
  return {state, number, ChunkKeeper(state.statuses, static_cast<size_t>(number)), Tally(sites),
          std::vector<SiteMemo>(sites)};
}

// start_next(Block&) starts a block and says whether there was one. A block that yields stays resident while
// another is started, so one that waits for a later block never starves it.
template <class StartNext>
void run_blocks(Worker& worker, StartNext&& start_next) {
  const auto max_resident = static_cast<size_t>(max_resident_warps / worker.state.launch.shape.block_warps());
  std::vector<std::unique_ptr<Block>> resident;
  auto spare = std::make_unique<Block>();
  bool more = true;
  while ((more || !resident.empty()) && !worker.should_end()) {
    if (more && resident.size() < max_resident) more = start_next(*spare);
    const bool started = more && resident.size() < max_resident;
    const bool yielded = started && !run_block(worker, *spare);
    std::erase_if(resident, [&](const auto& block) { return run_block(worker, *block); });
    if (yielded) {
      // Its atomics would mingle with those of the blocks after it.
      if (worker.state.queues_atomics && !worker.should_end()) worker.state.give_up(Ticks::atomics);
      spare->first_yield_seconds = steady_seconds();
      resident.push_back(std::exchange(spare, std::make_unique<Block>()));
    }
    worker.block = nullptr;
  }
  if (!resident.empty()) worker.stalled_seconds = steady_seconds() - resident.front()->first_yield_seconds;
}

void work(Worker& worker, BlockDealer& dealer) {
  LaunchState& state = worker.state;
  BlockRange dealt;
  int64_t next = 0;
  try {
    run_blocks(worker, [&](Block& block) {
      if (next == dealt.end) {
        dealt = dealer.deal(worker.number, dealt.size());
        if (state.queues_atomics) begin_batch(worker, dealt);
        next = dealt.first;
        if (next == dealt.end) return false;
      }
      start_block(worker, block, next++);
      return true;
    });
  } catch (...) {
    state.end = LaunchEnd::stopped;
    throw;
  }
}

}  // namespace

std::optional<LaunchRecord> run_grid(const KernelProgram& program, const Launch& launch, DeviceMemory& memory,
                                     MapPlan& plan, int workers, RunControl& control) {
  // The queue of so many threads' atomics mostly stays in the cache.
  constexpr int64_t threads_in_turn = 1 << 14;
  memory.begin_launch(workers, plan);
  LaunchState state = make_state(program, launch, memory, control, workers);
  state.queues_atomics = workers > 1 && plan.lets_atomics_wait();
  state.has_one_worker = workers == 1;
  Tally total(program.sites.size());
  BlockDealer dealer(launch.shape.block_count(), workers,
                     state.queues_atomics ? threads_in_turn / launch.shape.block_threads() : 0, control);
  std::mutex mutex;
  double stalled_seconds = 0;
  const auto work_and_add = [&](int number) {
    Worker worker = make_worker(state, number);
    work(worker, dealer);
    const std::scoped_lock lock(mutex);
    total.add(worker.tally);
    stalled_seconds = std::max(stalled_seconds, worker.stalled_seconds);
  };
  if (workers > 1) {
    tbb::parallel_for(0, workers, work_and_add, tbb::simple_partitioner());
  } else {
    work_and_add(0);
  }
  if (state.unfit_ticks != Ticks::none) plan.give_up(state.unfit_ticks);
  if (state.needs_finer_cells || state.unfit_ticks != Ticks::none) {
    memory.undo_launch();
    return std::nullopt;
  }
  LaunchRecord record = total.record();
  record.end = state.end;
  record.stalled_seconds = stalled_seconds;
  record.buffers = memory.end_launch();
  return record;
}

bool has_buffer_conflict(const LaunchRecord& record) {
  return std::ranges::any_of(record.buffers, &BufferUse::conflict);
}

void rerun_grid(const PastLaunch& past, const AddressSpace& addresses, LaunchOrigin& origin,
                const BlockSelection& blocks, Observer& observer, RunControl& control) {
  // The scratch copy lasts only as long as the rerun, and only the pages that it touches are real.
  MemoryBudget unlimited(std::numeric_limits<int64_t>::max());
  DeviceMemory memory(addresses, unlimited, &origin);
  LaunchState state = make_state(*past.program, past.launch, memory, control, 1);
  state.is_rerun = true;
  state.skips_values = observer.wants_only_addresses() && !past.program->kernel->info.steered_by_memory;
  Worker worker = make_worker(state, 0);
  worker.observed = std::make_unique<std::array<Access, warp_lanes>>();

  const int64_t total = past.launch.shape.block_count();
  const bool blocks_interact =
      !state.skips_values && (past.program->kernel->info.order_sensitive ||
                              (past.may_have_raced && !observer.wants_only_addresses()));
  int64_t next = 0;
  size_t next_selected = 0;
  run_blocks(worker, [&](Block& block) {
    const bool more_selected = !blocks || next_selected < blocks->size();
    // Later blocks matter only to a selected one that is still waiting.
    if (observer.satisfied() || (!more_selected && (!blocks_interact || worker.observed_blocks == 0)))
      return false;
    if (blocks && !blocks_interact) next = (*blocks)[next_selected];
    if (next < 0 || next >= total) return false;
    const bool selected = !blocks || (more_selected && (*blocks)[next_selected] == next);
    next_selected += selected ? 1 : 0;
    worker.observed_blocks += selected ? 1 : 0;
    block.observer = selected ? &observer : nullptr;
    start_block(worker, block, next++);
    return true;
  });
}

}  // namespace stridescope::cpu
