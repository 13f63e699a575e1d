// Stands in for oneTBB's header under TSan, which cannot see how the prebuilt library orders its threads.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/partitioner.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <concepts>
#include <future>
#include <vector>

namespace tbb {

template <std::integral Index, class Body, class Partitioner = auto_partitioner>
void parallel_for(Index first, Index last, const Body& body, const Partitioner& /*partitioner*/ = {}) {
  std::atomic<Index> next = first;
  // Relaxed, so that taking a task orders nothing and hides no race.
  const auto take = [&] { return next.fetch_add(1, std::memory_order_relaxed); };
  std::vector<std::future<void>> threads;
  for (int n = 0; n < this_task_arena::max_concurrency(); ++n) {
    threads.push_back(std::async(std::launch::async, [&] {
      for (Index index = take(); index < last; index = take()) body(index);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

template <class Index, class Body, class Partitioner = auto_partitioner>
void parallel_for(const blocked_range<Index>& range, const Body& body,
                  const Partitioner& /*partitioner*/ = {}) {
  const auto grain = static_cast<Index>(range.grainsize());
  parallel_for(Index{0}, (range.end() - range.begin() + grain - 1) / grain, [&](Index piece) {
    const Index first = range.begin() + piece * grain;
    body(blocked_range<Index>(first, std::min(first + grain, range.end())));
  });
}

}  // namespace tbb
