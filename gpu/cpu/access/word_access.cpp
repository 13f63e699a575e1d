// Short cuts for the commonest request: a whole warp loads or stores one 32-bit word a lane, with no fault.
// Each looks before it touches anything, and hands whatever else it meets to the general code.
#include "gpu/cpu/access/block_access.h"
#include "gpu/cpu/access/buffer_access.h"
#include "gpu/cpu/access/sector_counter.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

constexpr int word_bytes = sizeof(uint32_t);
constexpr int word_shift = 2;
constexpr int half_lanes = warp_lanes / 2;

// A row of a block that is 16 threads wide, or half a row of a wider one.
struct HalfWarp {
  LaneRun run;
  int64_t offset_bytes = 0;
};

template <AccessOp Op>
std::optional<LaneRun> run_of_half(const Row<uint64_t>& bases, int first_lane) {
  const uint64_t* own = &bases[static_cast<size_t>(first_lane)];
  using Words = uint64_t __attribute__((vector_size(sizeof(CellWords))));
  Words off_adjacent{};
  Words off_same{};
  for (uint64_t lane = 0; lane < half_lanes; lane += cells_at_a_time) {
    Words addresses;
    std::memcpy(&addresses, own + lane, sizeof addresses);
    off_same |= addresses - own[0];
    off_adjacent |= (addresses - own[0]) ^ (Words{0, 1, 2, 3} + lane) * word_bytes;
  }
  if (!any_bit(off_adjacent)) return LaneRun{first_lane, half_lanes, word_bytes};
  if (Op == AccessOp::load && !any_bit(off_same)) return LaneRun{first_lane, half_lanes, 0};
  return std::nullopt;
}

template <AccessOp Op>
bool is_faultless(const OpenBuffer& buffer, HalfWarp half) {
  const BufferRule& rule = buffer.rule;
  const int64_t offset_bytes = half.offset_bytes;
  const int64_t size_bytes = half.run.reach_bytes() + word_bytes;
  if (offset_bytes < 0 || offset_bytes > rule.size_bytes - size_bytes || offset_bytes % word_bytes != 0 ||
      offset_bytes % chunk_bytes + size_bytes > chunk_bytes ||
      (rule.pitch_bytes != 0 && offset_in_row(offset_bytes, rule.pitch_bytes) + size_bytes > rule.row_bytes))
    return false;
  return Op == AccessOp::load ? all_bits_are(true, buffer.storage->contents.written, offset_bytes, size_bytes)
                              : !rule.read_only;
}

// Keeps a chunk's lock for as long as the request stays in that chunk.
class HeldChunk {
 public:
  void take(LaunchState& state, Storage& storage, int64_t chunk, bool for_writing) {
    if (std::exchange(chunk_, chunk) != chunk) lock_.emplace(state, storage, chunk, for_writing);
  }

 private:
  int64_t chunk_ = -1;
  std::optional<ChunkLock> lock_;
};

// A block's rows lie too far apart for the processor to foresee, but the next block mostly goes on along
// them.
void prefetch_along_row(const Storage& storage, int64_t offset_bytes) {
  constexpr int64_t half_bytes = int64_t{half_lanes} * word_bytes;
  const int64_t next_bytes = offset_bytes + half_bytes;
  if (next_bytes + half_bytes > storage.size_bytes) return;
  __builtin_prefetch(storage.contents.data.at(next_bytes));
  __builtin_prefetch(storage.map->cells.at(next_bytes >> word_shift));
  __builtin_prefetch(storage.map->cells.at((next_bytes + half_bytes / 2) >> word_shift));
}

template <AccessOp Op>
void reach_half(Worker& worker, Storage& storage, HalfWarp half, HeldChunk& held, uint32_t* values) {
  const Touch touch{static_cast<uint64_t>(worker.block->first_thread), worker.state.block_threads,
                    worker.thread_in_block(half.run.first), worker.block->phase, Op};
  Cell* cells = storage.map->cells.at(half.offset_bytes >> word_shift);
  const int count = half.run.is_twins() ? 1 : half_lanes;
  if (Op == AccessOp::store || !worker.settled.hold(cells, count, touch.block_start)) {
    prefetch_along_row(storage, half.offset_bytes);
    held.take(worker.state, storage, half.offset_bytes >> chunk_shift, Op == AccessOp::store);
    if (half.run.is_twins()) {
      *cells = after_twins(*cells, touch, half_lanes);
    } else {
      update_cells<Op>(cells, half_lanes, 0, touch, 0);
    }
    if (Op == AccessOp::load) worker.settled.note(cells, count, touch.block_start);
  }
  std::byte* memory = storage.contents.data.at(half.offset_bytes);
  if (half.run.is_twins()) {
    std::fill_n(values, half_lanes, *reinterpret_cast<const uint32_t*>(memory));
    return;
  }
  // In pieces as wide as those in which the next operation reads the row, which then need not wait.
  using Piece = uint32_t __attribute__((vector_size(32)));
  auto* row = reinterpret_cast<std::byte*>(values);
  for (size_t done = 0; done < half_lanes * sizeof(uint32_t); done += sizeof(Piece)) {
    Piece piece;
    std::memcpy(&piece, (Op == AccessOp::load ? memory : row) + done, sizeof piece);
    std::memcpy((Op == AccessOp::load ? row : memory) + done, &piece, sizeof piece);
  }
}

template <AccessOp Op>
bool access_global_words(Worker& worker, const Operation& operation) {
  const OpenBuffer& buffer = worker.recent_buffers[static_cast<size_t>(operation.index)];
  if (buffer.storage == nullptr || buffer.storage->map->cell_shift != word_shift) return false;
  std::byte* registers = worker.warp->registers();
  const Row<uint64_t>& bases = row_at<uint64_t>(registers, operation.operands.rows[0]);
  std::array<HalfWarp, 2> halves;
  int first_lane = 0;
#pragma GCC unroll 2
  for (HalfWarp& half : halves) {
    const std::optional<LaneRun> run = run_of_half<Op>(bases, first_lane);
    if (!run) return false;
    half = {*run, static_cast<int64_t>(bases[static_cast<size_t>(first_lane)] +
                                       static_cast<uint64_t>(operation.offset_bytes) - buffer.rule.address)};
    if (!is_faultless<Op>(buffer, half)) return false;
    first_lane += half_lanes;
  }
  Row<uint32_t>& values = row_at<uint32_t>(registers, operation.operands.rows[1]);
  {
    HeldChunk held;
#pragma GCC unroll 2
    for (const HalfWarp& half : halves)
      reach_half<Op>(worker, *buffer.storage, half, held, &values[static_cast<size_t>(half.run.first)]);
  }

  if (halves[1].offset_bytes < halves[0].offset_bytes) std::swap(halves[0], halves[1]);
  SectorCounter sectors(word_bytes);
#pragma GCC unroll 2
  for (const HalfWarp& half : halves) sectors.add(static_cast<uint64_t>(half.offset_bytes), half.run);
  worker.tally.count_request(operation.index, Space::global, warp_lanes,
                             sectors.cost().value_or(RequestCost{}));
  worker.warp->busy = all_lanes;
  return true;
}

[[gnu::noinline]] void study(SharedPattern& pattern) {
  Row<uint64_t> addresses{};
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    const int32_t distance = pattern.distances_bytes[lane];
    addresses[lane] = static_cast<uint32_t>(distance);
    pattern.twin_marks[lane] =
        std::ranges::count(pattern.distances_bytes, distance) > 1 ? PhaseState::many_threads : 0;
  }
  pattern.cost = request_cost(Space::shared, word_bytes, all_lanes, addresses);
  pattern.lowest_bytes = std::ranges::min(pattern.distances_bytes);
  pattern.highest_bytes = std::ranges::max(pattern.distances_bytes);
  pattern.aligned = std::ranges::all_of(pattern.distances_bytes,
                                        [](int32_t distance) { return distance % word_bytes == 0; });
  pattern.studied = true;
}

// A site mostly repeats one pattern from warp to warp. One that depends on data is never worth studying.
bool repeats(SharedPattern& pattern, const Row<uint32_t>& bases) {
  int32_t changed = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    const auto distance = static_cast<int32_t>(bases[lane] - bases[0]);
    changed |= distance ^ std::exchange(pattern.distances_bytes[lane], distance);
  }
  if (changed != 0) pattern.studied = false;
  if (changed == 0 && !pattern.studied) study(pattern);
  return changed == 0;
}

template <AccessOp Op>
bool access_shared_words(Worker& worker, const Operation& operation) {
  if (worker.state.shared_cell_shift != word_shift) return false;
  std::byte* registers = worker.warp->registers();
  const Row<uint32_t>& bases = row_at<uint32_t>(registers, operation.operands.rows[0]);
  std::unique_ptr<SharedPattern>& kept = worker.shared_patterns[static_cast<size_t>(operation.index)];
  if (!kept) kept = std::make_unique<SharedPattern>();
  SharedPattern& pattern = *kept;
  if (!repeats(pattern, bases) || !pattern.aligned) return false;
  const auto address = static_cast<uint32_t>(bases[0] + static_cast<uint64_t>(operation.offset_bytes));
  const SharedPlace place = find_shared(worker.state, address, false);
  if (address % word_bytes != 0 || place.offset_bytes + pattern.lowest_bytes < 0 ||
      place.offset_bytes + pattern.highest_bytes > place.array.size_bytes - word_bytes)
    return false;

  // A cell is as large as the word that it stands for, so both lie at the same distances.
  const auto start = static_cast<size_t>(place.array.offset_bytes + place.offset_bytes);
  auto* cells = reinterpret_cast<std::byte*>(&worker.block->shared_cells[start >> word_shift]);
  std::byte* memory = &worker.block->shared[start];
  const auto word_at = [&](std::byte* first, size_t lane) -> uint32_t& {
    return *reinterpret_cast<uint32_t*>(first + pattern.distances_bytes[lane]);
  };
  alignas(32) Row<uint32_t> states;  // NOLINT(*-member-init): written before it is read.
  for (size_t lane = 0; lane < warp_lanes; ++lane) states[lane] = word_at(cells, lane);
  const uint32_t first_thread = worker.thread_in_block(0);
  const uint32_t phase = worker.block->phase;
  uint32_t valueless = 0;
  uint32_t conflicts = 0;
  for (uint32_t lane = 0; lane < warp_lanes; ++lane) {
    valueless |= SharedCell{states[lane]}.gives_value({}) ? 0U : 1U;
    states[lane] =
        SharedCell{states[lane]}.after(first_thread + lane, phase, Op).bits | pattern.twin_marks[lane];
    conflicts |= SharedCell{states[lane]}.state().conflicts() ? 1U : 0U;
  }
  if (Op == AccessOp::load && valueless != 0) return false;
  Row<uint32_t>& values = row_at<uint32_t>(registers, operation.operands.rows[1]);
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    word_at(cells, lane) = states[lane];
    if (Op == AccessOp::load) values[lane] = word_at(memory, lane);
    if (Op == AccessOp::store) word_at(memory, lane) = values[lane];
  }
  if (conflicts != 0) worker.tally.suspect_shared_conflict();
  worker.tally.count_request(operation.index, Space::shared, warp_lanes, pattern.cost);
  return true;
}

}  // namespace

ShortCut find_short_cut(const SiteRule& site, int components) {
  if (site.size_bytes != word_bytes || components != 1 || site.op == AccessOp::atomic || site.polls)
    return nullptr;
  const bool loads = site.op == AccessOp::load;
  if (site.space == Space::global) {
    return loads ? Vectorized<access_global_words<AccessOp::load>>::best()
                 : Vectorized<access_global_words<AccessOp::store>>::best();
  }
  if (site.space != Space::shared) return nullptr;
  return loads ? Vectorized<access_shared_words<AccessOp::load>>::best()
               : Vectorized<access_shared_words<AccessOp::store>>::best();
}

}  // namespace stridescope::cpu
