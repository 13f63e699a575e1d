// The short cut for lanes that load or store one word each in global memory.
#include "gpu/cpu/access/buffer_access.h"
#include "gpu/cpu/access/sector_counter.h"
#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

constexpr int64_t chunk_words = chunk_bytes / word_bytes;

int64_t chunk_of(int64_t word) { return word >> (chunk_shift - word_shift); }

// Up to two octets.
void copy_words(uint32_t* to, const uint32_t* from, int count) {
  if (count >= 8) {
    copy_octets(to, from, 8);
    copy_octets(to + count - 8, from + count - 8, 8);
  } else {
    for (int n = 0; n < 7; ++n)
      if (n < count) to[n] = from[n];
  }
}

void fill_words(uint32_t* to, uint32_t word, int count) {
  const Octet words = Octet{} + word;
  if (count >= 8) {
    std::memcpy(to, &words, sizeof words);
    std::memcpy(to + count - 8, &words, sizeof words);
  } else {
    for (int n = 0; n < 7; ++n)
      if (n < count) to[n] = word;
  }
}

template <AccessOp Op>
bool is_faultless(const OpenBuffer& buffer, ByteRange range) {
  return buffer_fault(buffer.rule, {.size_bytes = word_bytes, .op = Op}, range.offset_bytes) == Fault::none &&
         range.size_bytes <= bytes_alike(buffer.rule, Fault::none, range.offset_bytes) &&
         (Op == AccessOp::store ||
          all_bits_are(true, buffer.storage->contents.written, range.offset_bytes, range.size_bytes));
}

// How a run's words lie among the strips.
enum class Reach : uint8_t { strip, one_word, any };

template <Reach Kind>
CellRange cells_of(const WordRun& run, int64_t word) {
  if (Kind == Reach::strip) return {word & -strip_cells, strip_cells};
  return {word, Kind == Reach::any ? run.lanes : 1};
}

template <AccessOp Op, Reach Kind>
void transfer(const OpenBuffer& buffer, const WordRun& run, int64_t word, uint32_t* values) {
  const int lanes = Kind == Reach::strip ? strip_cells : run.lanes;
  auto* memory = reinterpret_cast<uint32_t*>(buffer.storage->contents.data.at(word * word_bytes));
  if (Kind != Reach::one_word) {
    copy_words(Op == AccessOp::load ? values : memory, Op == AccessOp::load ? memory : values, lanes);
  } else if (Op == AccessOp::load) {
    fill_words(values, *memory, lanes);
  } else {
    *memory = values[lanes - 1];
  }
}

// The worker holds the chunk, and the run has no fault.
template <AccessOp Op, Reach Kind>
bool carry_out(Worker& worker, const OpenBuffer& buffer, const WordRun& run, int64_t word, uint32_t* values) {
  transfer<Op, Kind>(buffer, run, word, values);
  const CellMap& map = buffer.map->cells;
  if (Kind == Reach::one_word) {
    map.touch_by_twins(word, worker.touch(run.first_lane, Op), run.lanes, 0);
  } else {
    map.touch<Op>(cells_of<Kind>(run, word), {worker.touch(run.first_lane, Op)});
  }
  if (Op == AccessOp::load) map.note_read(cells_of<Kind>(run, word), worker.block_start());
  return true;
}

template <AccessOp Op, Reach Kind>
bool check_and_lock(Worker& worker, const OpenBuffer& buffer, const WordRun& run, int64_t word,
                    uint32_t* values) {
  if (!is_faultless<Op>(buffer, {word * word_bytes, run.words * word_bytes})) return false;
  const ChunkLock lock(worker, *buffer.storage, chunk_of(word), Op == AccessOp::store);
  return carry_out<Op, Kind>(worker, buffer, run, word, values);
}

template <Reach Kind>
bool read_again(Worker& worker, const OpenBuffer& buffer, const WordRun& run, int64_t word,
                uint32_t* values) {
  count_later_reads(worker, buffer, chunk_of(word), cells_of<Kind>(run, word),
                    Kind == Reach::one_word ? run.lanes : 1);
  transfer<AccessOp::load, Kind>(buffer, run, word, values);
  return true;
}

// The steps are functions apart, so that the first, which mostly suffices, has nothing to set up.
template <auto Function>
const ReachWords step = Vectorized<Function>::best();

template <AccessOp Op, Reach Kind>
bool reach_words(Worker& worker, const OpenBuffer& buffer, const WordRun& run, int64_t word,
                 uint32_t* values) {
  const LaunchMap& map = *buffer.map;
  const CellRange cells = cells_of<Kind>(run, word);
  const int64_t place = word & (chunk_words - 1);
  if (Kind == Reach::any &&
      (place + cells.count > chunk_words || (word + cells.count) * word_bytes > buffer.rule.size_bytes))
    return false;
  if (Op == AccessOp::load && map.cells.were_read_before(cells, worker.block_start())) {
    if (buffer.own_reads == nullptr) return step<read_again<Kind>>(worker, buffer, run, word, values);
    return read_again<Kind>(worker, buffer, run, word, values);
  }
  Chunk& chunk = map.chunks[chunk_of(word)];
  const uint64_t strips = (cells.first & (strip_cells - 1)) + cells.count > strip_cells ? 3 : 1;
  if (!worker.keeper.keeps(chunk.holder) ||
      (~((Op == AccessOp::load ? chunk.readable : chunk.writable) >> place / strip_cells) & strips) != 0)
    return step<check_and_lock<Op, Kind>>(worker, buffer, run, word, values);
  if (Kind != Reach::strip || !map.cells.touch_untouched(word, worker.touch(run.first_lane, Op)))
    return step<carry_out<Op, Kind>>(worker, buffer, run, word, values);
  // A block's rows lie too far apart for the processor to foresee, but the next block mostly goes on along
  // them.
  __builtin_prefetch(buffer.storage->contents.data.at((word + strip_cells) * word_bytes));
  transfer<Op, Kind>(buffer, run, word, values);
  return true;
}

bool repeats(const GlobalPattern& pattern, const Row<uint64_t>& bases, uint64_t first_base) {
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

template <AccessOp Op>
void study(GlobalPattern& pattern, const Row<uint64_t>& bases, uint64_t first_base, LaneMask lanes) {
  for (size_t lane = 0; lane < warp_lanes; ++lane) pattern.distances_bytes[lane] = bases[lane] - first_base;
  pattern.lanes = lanes;
  pattern.costs = {};
  pattern.run_count = 0;
  LaneRuns(bases, word_bytes).for_each(lanes, [&](LaneRun whole) {
    for (; whole.count > 0; whole = whole.after(strip_cells)) {
      const int count = std::min(whole.count, strip_cells);
      const int words = whole.is_twins() ? 1 : count;
      const ReachWords anywhere =
          words == 1 ? step<reach_words<Op, Reach::one_word>> : step<reach_words<Op, Reach::any>>;
      pattern.runs[pattern.run_count++] = {
          pattern.distances_bytes[static_cast<size_t>(whole.first)],
          {anywhere, words == strip_cells ? step<reach_words<Op, Reach::strip>> : anywhere},
          static_cast<uint8_t>(whole.first),
          static_cast<uint8_t>(count),
          static_cast<uint8_t>(words)};
    }
  });
}

[[gnu::noinline]] RequestCost find_cost(const GlobalPattern& pattern, uint64_t first_address) {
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
  GlobalPattern& pattern = memo.global_pattern.get();
  if (pattern.lanes != lanes || !repeats(pattern, bases, first_base)) {
    static const auto study_anew = Vectorized<study<Op>>::best();
    study_anew(pattern, bases, first_base, lanes);
  }

  const uint64_t first_offset =
      first_base + static_cast<uint64_t>(operation.offset_bytes) - buffer.rule.address;
  uint32_t* values = row_at<uint32_t>(registers, operation.operands.rows[1]).data();
  for (const WordRun& run : std::span(pattern.runs).first(pattern.run_count)) {
    // An offset that is misaligned comes out far past the end.
    const uint64_t word = std::rotr(first_offset + run.distance_bytes, word_shift);
    if (word >= static_cast<uint64_t>(buffer.rule.size_bytes) / word_bytes ||
        !run.reach[word % strip_cells == 0 ? 1 : 0](worker, buffer, run, static_cast<int64_t>(word),
                                                    values + run.first_lane))
      return lanes & all_lanes << run.first_lane;
  }

  RequestCost& cost = pattern.costs[first_offset % sector_bytes / word_bytes];
  if (cost.ideal == 0) cost = find_cost(pattern, first_offset + buffer.rule.address);
  worker.tally.count_request(operation.index, Space::global, std::popcount(lanes), cost);
  worker.warp->busy |= lanes;
  worker.warp->accessed_in_phase |= lanes;
  return 0;
}

}  // namespace

ShortCut global_short_cut(AccessOp op) {
  return op == AccessOp::load ? Vectorized<access_global_words<AccessOp::load>>::best()
                              : Vectorized<access_global_words<AccessOp::store>>::best();
}

}  // namespace stridescope::cpu
