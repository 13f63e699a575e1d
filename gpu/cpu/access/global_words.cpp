// The short cut for lanes that load or store one word each in global memory that has cells.
#include "gpu/cpu/access/sector_counter.h"
#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/access/word_runs.h"
#include "gpu/cpu/execution.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

bool repeats(const WordRuns& pattern, const Row<uint64_t>& bases, uint64_t first_base) {
  Quartet changed{};
  for (size_t lane = 0; lane < warp_lanes; lane += 4) {
    Quartet now;
    Quartet before;
    std::memcpy(&now, &bases[lane], sizeof now);
    std::memcpy(&before, &pattern.distances_bytes[lane], sizeof before);
    changed |= (now - first_base) ^ before;
  }
  return !any_bit(changed);
}

void study(WordRuns& pattern, AccessOp op, const Row<uint64_t>& bases, uint64_t first_base, LaneMask lanes) {
  for (size_t lane = 0; lane < warp_lanes; ++lane) pattern.distances_bytes[lane] = bases[lane] - first_base;
  pattern.lanes = lanes;
  pattern.costs = {};
  pattern.run_count = 0;
  LaneRuns(bases, word_bytes).for_each(lanes, [&](LaneRun whole) {
    for (; whole.count > 0; whole = whole.after(strip_cells)) {
      const int count = std::min(whole.count, strip_cells);
      const int words = whole.at_same_address() ? 1 : count;
      pattern.runs[pattern.run_count++] = {pattern.distances_bytes[static_cast<size_t>(whole.first)],
                                           ways_to_reach(op, words), static_cast<uint8_t>(whole.first),
                                           static_cast<uint8_t>(count), static_cast<uint8_t>(words)};
    }
  });
}

[[gnu::noinline]] RequestCost find_cost(const WordRuns& pattern, uint64_t first_address) {
  SectorCounter sectors(word_bytes);
  for (const WordRun& run : std::span(pattern.runs).first(pattern.run_count))
    sectors.add(first_address + run.distance_bytes, {run.first_lane, run.words, word_bytes});
  if (const auto cost = sectors.cost()) return *cost;
  Row<uint64_t> addresses = pattern.distances_bytes;
  for (uint64_t& address : addresses) address += first_address;
  return request_cost(Space::global, word_bytes, pattern.lanes, addresses);
}

template <AccessOp Op>
LaneMask access_global_words(Worker& worker, const Operation& operation, LaneMask lanes) {
  SiteMemo& memo = worker.memo(operation);
  const OpenBuffer& buffer = memo.buffer;
  if (buffer.map == nullptr || buffer.map->cell_shift != word_shift) return lanes;
  std::byte* registers = worker.warp->registers();
  const Row<uint64_t>& bases = row_at<uint64_t>(registers, operation.operands.rows[0]);
  const uint64_t first_base = bases[static_cast<size_t>(std::countr_zero(lanes))];
  WordRuns& pattern = memo.word_runs.get();
  const uint64_t first_offset =
      first_base + static_cast<uint64_t>(operation.offset_bytes) - buffer.rule.address;
  if (pattern.lanes != lanes || !repeats(pattern, bases, first_base)) {
    static const auto study_anew = Vectorized<study>::best();
    study_anew(pattern, Op, bases, first_base, lanes);
  }

  uint32_t* values = row_at<uint32_t>(registers, operation.operands.rows[1]).data();
  for (const WordRun& run : std::span(pattern.runs).first(pattern.run_count)) {
    // An offset that is misaligned comes out far past the end.
    const uint64_t word = std::rotr(first_offset + run.distance_bytes, word_shift);
    if (word >= static_cast<uint64_t>(buffer.rule.size_bytes) / word_bytes ||
        !run.reach[word % strip_cells == 0 ? 1 : 0](worker, buffer, run, static_cast<int64_t>(word),
                                                    values + run.first_lane))
      return lanes & all_lanes << run.first_lane;
  }

  worker.keeper.give_back_borrowed();
  RequestCost& cost = pattern.costs[first_offset % sector_bytes / word_bytes];
  if (cost.ideal == 0) cost = find_cost(pattern, first_offset + buffer.rule.address);
  worker.tally.count_request(operation.index, Space::global, std::popcount(lanes), cost);
  worker.warp->busy |= lanes;
  return 0;
}

}  // namespace

ShortCut global_short_cut(AccessOp op) {
  return op == AccessOp::load ? Vectorized<access_global_words<AccessOp::load>>::best()
                              : Vectorized<access_global_words<AccessOp::store>>::best();
}

}  // namespace stridescope::cpu
