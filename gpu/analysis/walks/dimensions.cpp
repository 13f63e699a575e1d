#include "gpu/analysis/walks/dimensions.h"

#include <algorithm>
#include <cstdlib>

namespace stridescope::analysis {
namespace {

// A loop of up to this many rounds is a thread's handful of items; a longer one walks a row.
constexpr int64_t handful = 16;

// Terms that make up one index, the finest first.
struct Chain {
  std::vector<Term> terms;

  [[nodiscard]] int64_t unit_bytes() const { return std::abs(terms.front().stride_bytes); }
  [[nodiscard]] int64_t weight(const Term& term) const { return std::abs(term.stride_bytes) / unit_bytes(); }
  [[nodiscard]] int64_t launched() const {
    int64_t positions = 1;
    for (const Term& term : terms) positions += weight(term) * (term.extent - 1);
    return positions;
  }
  [[nodiscard]] const Term* find(Mover mover) const {
    const auto found = std::ranges::find(terms, mover, &Term::mover);
    return found == terms.end() ? nullptr : &*found;
  }
  [[nodiscard]] bool is_only(Mover mover) const { return terms.size() == 1 && terms.front().mover == mover; }
};

// `ratio` is the coarse chain's stride in units of the fine one's.
using JoinRule = bool (*)(const Chain& fine, const Chain& coarse, int64_t ratio);

bool is_thread_in_own_block(const Chain& fine, const Chain& coarse, int64_t ratio) {
  return fine.is_only(Mover::thread) && coarse.is_only(Mover::block) &&
         fine.terms.front().axis == coarse.terms.front().axis && ratio <= fine.launched();
}

bool is_thread_in_any_block(const Chain& fine, const Chain& coarse, int64_t ratio) {
  const Term* loop = fine.find(Mover::loop);
  return fine.find(Mover::thread) != nullptr && fine.find(Mover::block) == nullptr &&
         (loop == nullptr || loop->extent <= handful) && coarse.is_only(Mover::block) &&
         ratio == fine.launched();
}

bool is_block_in_thread(const Chain& fine, const Chain& coarse, int64_t ratio) {
  return fine.is_only(Mover::block) && coarse.is_only(Mover::thread) && ratio == fine.launched() &&
         fine.terms.front().axis == coarse.terms.front().axis;
}

bool is_handful_of_items(const Chain& fine, const Chain& coarse, int64_t ratio) {
  return fine.is_only(Mover::loop) && ratio == fine.launched() && ratio <= handful &&
         coarse.find(Mover::thread) != nullptr;
}

bool is_stride_or_window_loop(const Chain& fine, const Chain& coarse, int64_t ratio) {
  return coarse.is_only(Mover::loop) && !fine.is_only(Mover::loop) &&
         (ratio == 1 || ratio == fine.launched());
}

bool join_one_pair(std::vector<Chain>& chains, JoinRule rule, const std::vector<int64_t>& seams_bytes) {
  for (Chain& fine : chains) {
    for (auto coarse = chains.begin(); coarse != chains.end(); ++coarse) {
      if (&*coarse == &fine || coarse->unit_bytes() % fine.unit_bytes() != 0) continue;
      const bool crosses_seam = std::ranges::any_of(seams_bytes, [&](int64_t seam) {
        return coarse->unit_bytes() % seam == 0 && fine.unit_bytes() % seam != 0;
      });
      if (crosses_seam || !rule(fine, *coarse, coarse->unit_bytes() / fine.unit_bytes())) continue;
      fine.terms.insert(fine.terms.end(), coarse->terms.begin(), coarse->terms.end());
      chains.erase(coarse);
      return true;
    }
  }
  return false;
}

std::vector<Chain> chains_of(const Terms& fit, const std::vector<int64_t>& seams_bytes) {
  std::vector<Chain> chains;
  chains.reserve(fit.terms.size());
  for (const Term& term : fit.terms) chains.push_back({{term}});
  const auto join_by = [&](JoinRule rule) { return join_one_pair(chains, rule, seams_bytes); };
  // The plainest reading is tried first, each time anew.
  while (join_by(is_thread_in_own_block) || join_by(is_thread_in_any_block) || join_by(is_block_in_thread) ||
         join_by(is_handful_of_items) || join_by(is_stride_or_window_loop)) {
  }
  std::ranges::stable_sort(chains, {}, &Chain::unit_bytes);
  return chains;
}

struct Positions {
  int64_t lowest = INT64_MAX;
  int64_t highest = INT64_MIN;
  int64_t highest_in_block = 0;  // Of the thread's own index.
  int64_t lowest_in_block = INT64_MAX;
};

void add_positions(const Chain& chain, const ThreadPlace& place, const LaunchShape& shape, int64_t rounds,
                   Positions& seen) {
  int64_t low = 0;
  int64_t high = 0;
  for (const Term& term : chain.terms) {
    const int64_t weight = term.stride_bytes / chain.unit_bytes();
    if (term.mover == Mover::loop) {
      (weight < 0 ? low : high) += weight * ((rounds > 0 ? rounds : term.extent) - 1);
      continue;
    }
    int64_t index = along(term.mover == Mover::thread ? place.thread : place.block, term.axis);
    if (term.divisor > 0) index = shape.coordinates_of(place).x / term.divisor % term.extent;
    if (term.mover == Mover::thread) {
      seen.highest_in_block = std::max(seen.highest_in_block, index);
      seen.lowest_in_block = std::min(seen.lowest_in_block, index);
    }
    low += weight * index;
    high += weight * index;
  }
  seen.lowest = std::min(seen.lowest, low);
  seen.highest = std::max(seen.highest, high);
}

Dimension dimension_of(const Chain& chain, const Positions& seen) {
  const Term* thread = chain.find(Mover::thread);
  const Term* block = chain.find(Mover::block);
  const Term& last = chain.terms.back();
  Dimension dimension{.stride_bytes = chain.unit_bytes(),
                      .count = seen.highest - seen.lowest + 1,
                      .launched = chain.launched(),
                      .backwards = chain.terms.front().stride_bytes < 0};
  if (thread != nullptr) {
    dimension.thread_axis = thread->axis;
    dimension.thread_span = chain.weight(*thread);
    dimension.block_span = dimension.thread_span * thread->extent;
  }
  if (block != nullptr) {
    dimension.block_axis = block->axis;
    dimension.block_span = chain.weight(*block);
    dimension.blocks_overlap = thread != nullptr && dimension.block_span >= dimension.thread_span &&
                               seen.highest_in_block - seen.lowest_in_block >= dimension.block_span;
  }
  dimension.has_window = chain.terms.size() > 1 && last.mover == Mover::loop && chain.weight(last) == 1;
  dimension.ends_in_loop = last.mover == Mover::loop && !dimension.has_window;
  return dimension;
}

}  // namespace

std::vector<Dimension> join_terms(const Terms& fit, const Stream& stream, const std::vector<int64_t>& blocks,
                                  const LaunchShape& shape, const std::vector<int64_t>& seams_bytes) {
  const std::vector<Chain> chains = chains_of(fit, seams_bytes);
  std::vector<Positions> seen(chains.size());
  for (size_t slot = 0; slot < blocks.size(); ++slot) {
    ThreadPlace place{.block = unflatten(blocks[slot], shape.grid)};
    for (const Visit& visit : stream.visits[slot]) {
      // With a single loop, each thread's own number of rounds is known.
      const int64_t rounds = fit.loop_levels == 1 ? visit.count : 0;
      for (size_t n = 0; visit.count > 0 && n < chains.size(); ++n)
        add_positions(chains[n], place, shape, rounds, seen[n]);
      Index3& thread = place.thread;
      if (++thread.x == shape.block.x) thread = {0, thread.y + 1, thread.z};
      if (thread.y == shape.block.y) thread = {0, 0, thread.z + 1};
    }
  }
  std::vector<Dimension> dimensions;
  dimensions.reserve(chains.size());
  for (size_t n = 0; n < chains.size(); ++n) dimensions.push_back(dimension_of(chains[n], seen[n]));
  return dimensions;
}

}  // namespace stridescope::analysis
