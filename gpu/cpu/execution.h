// The state of a running launch: its workers, their blocks, and the blocks' warps.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "gpu/base/run_control.h"
#include "gpu/cpu/access/patterns.h"
#include "gpu/cpu/access/word_runs.h"
#include "gpu/cpu/block_dealer.h"
#include "gpu/cpu/device_memory.h"
#include "gpu/cpu/map/chunk_keeper.h"
#include "gpu/cpu/program.h"
#include "gpu/cpu/tally.h"
#include "gpu/model/observer.h"
#include "gpu/model/step.h"

namespace stridescope::cpu {

// What all workers of a launch share.
struct LaunchState {
  const KernelProgram& program;
  const Launch& launch;
  DeviceMemory& memory;
  RunControl& control;
  std::vector<ByteRange> shared_arrays;
  int64_t shared_bytes = 0;
  int shared_cell_shift = 2;
  Bytes arguments;
  uint32_t block_threads = 0;
  std::vector<std::array<Row<uint32_t>, 3>> thread_indices;  // By warp, then axis.
  std::vector<WorkerStatus> statuses;                        // By worker.
  bool is_rerun = false;
  bool skips_values = false;  // Loads give zero and stores are dropped, but for local ones: neither can show.
  bool queues_atomics = false;
  bool has_one_worker = true;

  std::atomic<LaunchEnd> end = LaunchEnd::finished;  // Anything else ends all workers.
  std::atomic<bool> needs_finer_cells = false;
  std::atomic<Ticks> unfit_ticks = Ticks::none;
  alignas(64) std::atomic<int64_t> settled_blocks = 0;  // All their queued atomics have been carried out.

  void give_up(Ticks ticks) {
    unfit_ticks = ticks;
    end = LaunchEnd::stopped;
  }
};

// Lanes of a warp that are at one place in the code.
struct LaneGroup {
  enum class State : uint8_t { ready, yielded, at_barrier, at_exchange };

  uint32_t place = 0;
  LaneMask lanes = 0;
  uint32_t depth = 0;  // Of calls.
  State state = State::ready;
};

// Tells a loop that waits for another thread from one that is getting on with its work.
struct SpinWatch {
  uint64_t polled = 0;  // A hash of what was polled in this turn of the loop.
  uint64_t polled_before = 0;
  uint32_t idle_turns = 0;
  uint32_t effort = 0;
};

struct Warp {
  int number = 0;
  int64_t first_block_in_row = -1;  // Of the blocks that its steady registers are good for.
  LaneMask launched = 0;
  LaneMask alive = 0;
  LaneMask busy = 0;
  LaneMask accessed_in_phase = 0;
  std::vector<LaneGroup> groups;
  // Aligned by hand: an aligned allocation for each launch leaves the heap full of holes.
  std::vector<std::byte> register_room;
  std::byte* first_register = nullptr;
  SpinWatch spin;
  uint64_t clock = 0;
  // What the lanes that wait at an exchange brought to it.
  Row<uint64_t> offered{};
  Row<LaneMask> members{};
  std::array<std::vector<std::byte>, warp_lanes>
      stacks;                                           // Local memory; the current function's is at the end.
  std::array<std::vector<uint64_t>, warp_lanes> saved;  // The callers' registers and places.
  Row<uint32_t> frame_bytes{};                          // Where the current function's local memory starts.

  [[nodiscard]] std::byte* registers() const { return first_register; }
};

struct Block {
  int64_t number = 0;
  Index3 index;
  ThreadId first_thread = 0;
  uint32_t phase = 0;
  double first_yield_seconds = 0;
  uint32_t idle_turns = 0;     // In a row, in which threads paused and none moved a barrier on.
  bool waits_outside = false;  // In this turn, a thread yielded that may be waiting for another block.
  bool someone_left_after_access = false;
  bool someone_left_at_start = false;
  bool someone_left_later = false;
  Observer* observer = nullptr;
  size_t started_warps = 0;
  std::vector<std::unique_ptr<Warp>> warps;  // Null before a warp starts and after it ends.
  std::vector<std::byte> shared;
  std::vector<SharedCell> shared_cells;
};

// Made when it is first asked for: a large kernel has many sites that a tiny launch never reaches.
template <class Value>
class OnDemand {
 public:
  Value& get() {
    if (!value_) make();
    return *value_;
  }

 private:
  [[gnu::noinline]] void make() { value_ = std::make_unique<Value>(); }

  std::unique_ptr<Value> value_;
};

// What a worker met at a site the last time.
struct alignas(128) SiteMemo {
  OpenBuffer buffer;
  Pattern* pattern = nullptr;
  OnDemand<WordRuns> word_runs;
};

struct QueuedAtomic {
  const Operation* operation = nullptr;
  std::byte* memory = nullptr;
  uint64_t operand = 0;
};

// Those of a range of blocks.
struct AtomicBatch {
  BlockRange blocks;
  std::vector<QueuedAtomic> atomics;
};

// One thread of the host, and the warp that it is running.
struct Worker {
  LaunchState& state;
  int number = 0;
  ChunkKeeper keeper;
  Tally tally;
  std::vector<SiteMemo> memos;  // By site.
  OnDemand<PatternBook> patterns;
  std::vector<AtomicBatch> batches;  // The last is of the blocks that it is running.
  size_t queued_atomics = 0;
  Block* block = nullptr;
  Warp* warp = nullptr;
  std::array<std::unique_ptr<Warp>, device_limits::block_threads / warp_lanes> spare_warps;  // By number.
  std::unique_ptr<std::array<Access, warp_lanes>> observed;  // Room for one request, in a rerun.
  int64_t observed_blocks = 0;                               // That have started and not ended.
  uint32_t work_since_check = 0;
  double stalled_seconds = 0;  // How long its oldest block had been running when the launch ended.

  [[nodiscard]] WarpPlace place(LaneMask lanes) const { return {block->number, warp->number, lanes}; }
  [[nodiscard]] uint32_t thread_in_block(int lane) const {
    return static_cast<uint32_t>(warp->number * warp_lanes + lane);
  }
  [[nodiscard]] ThreadId thread(int lane) const { return block->first_thread + thread_in_block(lane); }
  [[nodiscard]] SiteMemo& memo(const Operation& access) { return memos[static_cast<size_t>(access.index)]; }
  // As PatternBook::look_up.
  template <class Address>
  Pattern* pattern(const Operation& access, const Row<Address>& bases, Address first, PatternKind kind) {
    Pattern*& last = memo(access).pattern;
    if (last == nullptr || !last->matches(bases, first, kind)) last = patterns.get().look_up(bases, kind);
    return last;
  }
  [[nodiscard]] uint64_t block_start() const { return static_cast<uint64_t>(block->first_thread); }
  [[nodiscard]] Touch touch(int lane, AccessOp op) const {
    return {block_start(), state.block_threads, thread_in_block(lane), block->phase, op};
  }
  void mark(int32_t which, LaneMask lanes, uint64_t value) {
    tally.add_mark({which, std::popcount(lanes), thread(std::countr_zero(lanes)),
                    thread(warp_lanes - 1 - std::countl_zero(lanes)), value});
  }

  // Called between accesses, and often. Looks at the clock only now and then.
  bool should_end() {
    constexpr uint32_t work_between_checks = 256;
    keeper.answer_recall();
    if (++work_since_check >= work_between_checks) check_for_stop();
    return state.end.load(std::memory_order_relaxed) != LaunchEnd::finished;
  }
  [[gnu::noinline]] void check_for_stop();
};

// start_warp.cpp
std::vector<std::array<Row<uint32_t>, 3>> thread_indices(const LaunchShape& shape);
std::unique_ptr<Warp> start_warp(Worker& worker, int number);

// run_warp.cpp: runs the worker's warp until all its lanes have ended, wait or yield. True if any yielded.
using RunWarp = bool (*)(Worker& worker);
RunWarp warp_runner();

// run_block.cpp
void start_block(Worker& worker, Block& block, int64_t number);
// Gives the block a turn. True once it has ended.
bool run_block(Worker& worker, Block& block);

// warp_exchange.cpp
void offer_to_exchange(Warp& warp, const Operation& operation, LaneMask lanes);
// For all 32 lanes, which are together. False if it is none of the common kinds, or names other lanes.
bool exchange_at_once(Worker& worker, const Operation& operation);
// Completes the exchanges whose members have all come.
void complete_exchanges(Worker& worker);
// Tells the observer whom a group waits for in vain.
void report_stuck_exchange(const Block& block, const Warp& warp, const LaneGroup& group,
                           const Operation& operation);

// calls.cpp: both put the lanes into Warp::groups.
void enter_routine(Worker& worker, const Operation& call, const LaneGroup& group);
void leave_routine(Worker& worker, const Operation& leave, const LaneGroup& group);

// access/queued_atomics.cpp
void queue_atomics(Worker& worker, const Operation& operation, const Spread& spread, std::byte* first);
// The worker has run all its blocks, and goes on with these. With none, it waits for its turn.
void begin_batch(Worker& worker, BlockRange blocks);

// access/access.cpp
// Counts the request of `lanes`, and carries out the part that is `left`.
using AccessFunction = void (*)(Worker& worker, const Operation& operation, LaneMask lanes, LaneMask left);
AccessFunction access_function();
// A byte at a generic address, unchecked and unmapped; 0 where there is none.
uint8_t peek_byte(Worker& worker, int lane, uint64_t address);
// Nothing for local or shared memory that has not been written.
std::optional<uint8_t> peek_set_byte(Worker& worker, int lane, uint64_t address);

template <class Test>
LaneMask lanes_where(Test&& test) {
  LaneMask lanes = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane)
    lanes |= (test(lane) ? all_lanes : 0) & bit_of_lane<LaneMask>[lane];
  return lanes;
}

// Calls visit(lane), with a lane that can index a row.
template <class Visit>
void for_lanes(LaneMask lanes, Visit&& visit) {
  for_each_lane(lanes, [&](int lane) { visit(static_cast<size_t>(lane)); });
}

}  // namespace stridescope::cpu
