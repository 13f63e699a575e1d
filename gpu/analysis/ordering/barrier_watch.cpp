#include "gpu/analysis/ordering/barrier_watch.h"

#include <algorithm>
#include <functional>

namespace stridescope::analysis {
namespace {

template <size_t Warps, class Operation>
std::array<LaneMask, Warps> combined(std::array<LaneMask, Warps> a, const std::array<LaneMask, Warps>& b,
                                     Operation operation) {
  std::ranges::transform(a, b, a.begin(), operation);
  return a;
}

constexpr auto lanes_without = [](LaneMask a, LaneMask b) { return a & ~b; };

int64_t count_threads(std::span<const LaneMask> warps) {
  int64_t count = 0;
  for (const LaneMask lanes : warps) count += std::popcount(lanes);
  return count;
}

int64_t lowest_thread(std::span<const LaneMask> warps) {
  const auto warp = std::ranges::find_if(warps, [](LaneMask lanes) { return lanes != 0; });
  return (warp - warps.begin()) * warp_lanes + std::countr_zero(*warp);
}

}  // namespace

BarrierWatch::BarrierWatch(const LaunchRecord& record, std::vector<bool> has_early_exit)
    : kernel_(*record.kernel),
      block_threads_(record.shape.block_threads()),
      has_early_exit_(std::move(has_early_exit)) {}

void BarrierWatch::observe(const WarpPlace& place, const Access& access) {
  Visits& visits = blocks_[place.block].visits[access.site];
  visits.threads[static_cast<size_t>(place.warp)] |= place.lanes;
  visits.read_shared = access.target.space == Space::shared &&
                       kernel_.sites[static_cast<size_t>(access.site)].op == AccessOp::load;
}

void BarrierWatch::arrive(const WarpPlace& place, int barrier) {
  blocks_[place.block].waiting[barrier][static_cast<size_t>(place.warp)] |= place.lanes;
}

void BarrierWatch::exit(const WarpPlace& place) {
  blocks_[place.block].exited[static_cast<size_t>(place.warp)] |= place.lanes;
}

void BarrierWatch::release(int64_t block) {
  Block& state = blocks_[block];
  judge(block, state);
  for (const auto& [barrier, threads] : state.waiting) {
    state.passed[barrier] = combined(state.passed[barrier], threads, std::bit_or{});
  }
  state.waiting.clear();
  state.visits.clear();
}

void BarrierWatch::end_block(int64_t block) {
  judge(block, blocks_[block]);
  blocks_.erase(block);
}

void BarrierWatch::finish() {
  while (!blocks_.empty()) end_block(blocks_.begin()->first);
}

void BarrierWatch::judge(int64_t number, Block& block) {
  if (block.diverged || block.waiting.empty()) return;
  const auto path_of = [&](const auto& entry) -> const CallPath& {
    return kernel_.barriers[static_cast<size_t>(entry.first)].path;
  };
  const auto& first = *std::ranges::min_element(block.waiting, {}, path_of);
  for (const auto& other : block.waiting) {
    // Unrolling makes several instructions of one barrier.
    if (path_of(other) == path_of(first)) continue;
    report(number, block, {Divergence::Kind::other_barrier, first.first, other.first}, first.second,
           other.second);
    return;
  }
  if (block.exited != Threads{}) find_bypass(number, block, first.first, first.second);
}

void BarrierWatch::find_bypass(int64_t number, Block& block, int barrier, const Threads& waiting) {
  const auto index = static_cast<size_t>(barrier);
  for (const auto& [site, visits] : block.visits) {
    if (!kernel_.barriers[index].sites_after[static_cast<size_t>(site)]) continue;
    // In a loop, the code after a barrier also leads up to it.
    if (combined(visits.threads, block.exited, lanes_without) != Threads{}) continue;
    Threads stray = visits.threads;
    if (has_early_exit_[index]) {
      if (!visits.read_shared) continue;
      // Leaving a loop by an early return looks just like running on past it.
      for (const auto& [earlier, threads] : block.passed) {
        if (kernel_.barriers[static_cast<size_t>(earlier)].path == kernel_.barriers[index].path)
          stray = combined(stray, threads, lanes_without);
      }
    }
    if (stray == Threads{}) continue;
    report(number, block, {Divergence::Kind::bypass, barrier, site}, waiting, stray);
    return;
  }
}

void BarrierWatch::report(int64_t number, Block& block, Divergence divergence, const Threads& waiting,
                          const Threads& stray) {
  block.diverged = true;
  divergence.first_waiting = number * block_threads_ + lowest_thread(waiting);
  divergence.first_stray = number * block_threads_ + lowest_thread(stray);
  divergence.waiting_threads = count_threads(waiting);
  divergence.stray_threads = count_threads(stray);
  Divergence& known = divergences_.try_emplace(divergence.barrier, divergence).first->second;
  divergence.blocks = ++known.blocks;
  if (divergence.first_stray < known.first_stray) known = divergence;
}

}  // namespace stridescope::analysis
