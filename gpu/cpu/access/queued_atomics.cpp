// Atomics whose results nobody reads wait in their worker's queue, and reach memory in the order of blocks.
// So workers do not contend for it, and floats add up to the same with any number of them.
#include <thread>

#include "gpu/cpu/access/request.h"

namespace stridescope::cpu {
namespace {

// Of the batches whose turn has come, or of all. Those that are done pass the turn on.
void carry_out(Worker& worker, bool waits) {
  std::atomic<int64_t>& settled = worker.state.settled_blocks;
  for (;; worker.batches.erase(worker.batches.begin())) {
    AtomicBatch& batch = worker.batches.front();
    while (settled.load(std::memory_order_acquire) != batch.blocks.first) {
      if (!waits || batch.blocks.size() == 0 || worker.should_end()) return;
      std::this_thread::yield();
    }
    for (const QueuedAtomic& atomic : batch.atomics)
      update_memory(*atomic.operation, atomic.memory, atomic.operand, atomic.operand);
    worker.queued_atomics -= batch.atomics.size();
    batch.atomics.clear();
    if (worker.batches.size() == 1) return;
    settled.store(batch.blocks.end, std::memory_order_release);
  }
}

}  // namespace

void queue_atomics(Worker& worker, const Operation& operation, const Spread& spread, std::byte* first) {
  constexpr size_t most_queued = 1 << 18;
  const bool queues = worker.state.queues_atomics;
  for_lanes(spread.kind.lanes, [&](size_t lane) {
    std::byte* memory = first + spread.distances_bytes[lane];
    const uint64_t operand = atomic_operand(*worker.warp, operation, 0, lane);
    if (queues) {
      worker.batches.back().atomics.push_back({&operation, memory, operand});
    } else {
      update_memory(operation, memory, operand, operand);
    }
  });
  if (!queues) return;
  worker.queued_atomics += static_cast<size_t>(std::popcount(spread.kind.lanes));
  if (worker.queued_atomics >= most_queued) carry_out(worker, true);
}

void begin_batch(Worker& worker, BlockRange blocks) {
  const size_t expected = worker.batches.empty() ? 0 : worker.batches.back().atomics.size();
  worker.batches.emplace_back(AtomicBatch{blocks}).atomics.reserve(expected);
  carry_out(worker, blocks.size() == 0);
}

}  // namespace stridescope::cpu
