#include "gpu/cpu/run_grid.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "gpu/cpu/execution.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

// As many as the largest GPUs hold at once. A kernel that needs more to be resident hangs there too.
constexpr int64_t max_resident_warps = 8448;

// Deals out blocks in rising order. Stretches are long at first, so that workers seldom want the same chunk,
// and short at the end, so that all finish together.
class BlockDealer {
 public:
  BlockDealer(int64_t blocks, int workers, RunControl& control)
      : total_(blocks), workers_(workers), control_(control) {}

  // The next stretch, as its first block and its end. They are equal once none is left.
  std::pair<int64_t, int64_t> deal(int64_t blocks_done) {
    constexpr int64_t longest_stretch = 1 << 12;
    const std::scoped_lock lock(mutex_);
    done_ += blocks_done;
    control_.report_progress(static_cast<double>(done_) / static_cast<double>(total_));
    const int64_t share =
        std::min({total_ / (4 * workers_), (total_ - next_) / (2 * workers_), longest_stretch});
    const int64_t first = next_;
    next_ = std::min(total_, next_ + std::max<int64_t>(share, 1));
    return {first, next_};
  }

 private:
  std::mutex mutex_;
  int64_t total_;
  int64_t workers_;
  RunControl& control_;
  int64_t next_ = 0;
  int64_t done_ = 0;
};

LaunchState make_state(const Program& program, const Launch& launch, DeviceMemory& memory,
                       RunControl& control) {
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
          thread_indices(launch.shape)};
}

Worker make_worker(LaunchState& state) {
  const size_t sites = state.program.sites.size();
  return {state, Tally(sites), std::vector<OpenBuffer>(sites),
          std::vector<std::unique_ptr<SharedPattern>>(sites)};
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
    if (yielded) resident.push_back(std::exchange(spare, std::make_unique<Block>()));
    worker.block = nullptr;
  }
}

void work(Worker& worker, BlockDealer& dealer) {
  LaunchState& state = worker.state;
  int64_t first = 0;
  int64_t next = 0;
  int64_t end = 0;
  try {
    run_blocks(worker, [&](Block& block) {
      if (next == end) {
        std::tie(first, end) = dealer.deal(end - first);
        next = first;
        if (next == end) return false;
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

LaunchRecord run_grid(const Program& program, const Launch& launch, DeviceMemory& memory, int workers,
                      RunControl& control) {
  for (;;) {
    memory.begin_launch();
    LaunchState state = make_state(program, launch, memory, control);
    state.parallel = workers > 1;
    Tally total(program.sites.size());
    BlockDealer dealer(launch.shape.block_count(), workers, control);
    std::mutex mutex;
    const auto work_and_add = [&](int /*number*/) {
      Worker worker = make_worker(state);
      work(worker, dealer);
      const std::scoped_lock lock(mutex);
      total.add(worker.tally);
    };
    if (state.parallel) {
      tbb::parallel_for(0, workers, work_and_add, tbb::simple_partitioner());
    } else {
      work_and_add(0);
    }
    if (!state.needs_finer_cells) {
      LaunchRecord record = total.record();
      record.end = state.end;
      record.buffers = memory.end_launch();
      return record;
    }
    memory.undo_launch();
  }
}

bool blocks_interact(const KernelInfo& kernel, const LaunchRecord& record) {
  return kernel.order_sensitive || std::ranges::any_of(record.buffers, &BufferUse::conflict);
}

void rerun_grid(const PastLaunch& past, const AddressSpace& addresses, LaunchOrigin& origin,
                const BlockSelection& blocks, Observer& observer, RunControl& control) {
  // The scratch copy lasts only as long as the rerun, and only the pages that it touches are real.
  MemoryBudget unlimited(std::numeric_limits<int64_t>::max());
  DeviceMemory memory(addresses, unlimited, &origin);
  LaunchState state = make_state(*past.program, past.launch, memory, control);
  state.is_rerun = true;
  Worker worker = make_worker(state);
  worker.observed = std::make_unique<std::array<Access, warp_lanes>>();

  const int64_t total = past.launch.shape.block_count();
  int64_t next = 0;
  size_t next_selected = 0;
  run_blocks(worker, [&](Block& block) {
    const bool more_selected = !blocks || next_selected < blocks->size();
    // Later blocks matter only to a selected one that is still waiting.
    if (observer.satisfied() || (!more_selected && (!past.blocks_interact || worker.observed_blocks == 0)))
      return false;
    if (blocks && !past.blocks_interact) next = (*blocks)[next_selected];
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
