// The short cut for requests to a buffer that has ticks. One that it leaves to the general code ends the
// launch, which is then run again with cells.
#include "gpu/cpu/access/buffer_access.h"
#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

// A line is the 64 bytes of one word of the planes.
constexpr int lines_shift = chunk_shift - 6;

template <AccessOp Op>
[[gnu::noinline]] bool admits(Worker& worker, const OpenBuffer& buffer, int64_t line, uint64_t bytes) {
  hold_chunk(worker, *buffer.storage, line >> lines_shift, Op != AccessOp::load);
  const Chunk& chunk = buffer.chunks[line >> lines_shift];
  const uint64_t fit = (Op == AccessOp::store ? UINT64_MAX : chunk.readable) &
                       (Op == AccessOp::load ? UINT64_MAX : chunk.writable);
  if ((fit >> (line & 63) & 1) != 0) return true;
  const uint64_t valued = Op == AccessOp::store ? UINT64_MAX : buffer.storage->contents.written[line];
  return (bytes & ~(valued & reachable_bits(buffer.rule, Op, 64 * line))) == 0;
}

// Whether the worker may tick any bytes of the line, without asking anyone or checking them.
template <AccessOp Op>
bool is_at_hand(const Worker& worker, const OpenBuffer& buffer, int64_t line) {
  Chunk& chunk = buffer.chunks[line >> lines_shift];
  return Op != AccessOp::atomic && worker.keeper.keeps(chunk.holder) &&
         ((Op == AccessOp::load ? chunk.readable : chunk.writable) >> (line & 63) & 1) != 0;
}

uint64_t ticks_in(const OpenBuffer& buffer, int64_t line) {
  return std::atomic_ref(buffer.tick_plane[line]).load(std::memory_order_acquire);
}

void add_ticks(const OpenBuffer& buffer, int64_t line, uint64_t bytes) {
  std::atomic_ref(buffer.tick_plane[line]).store(ticks_in(buffer, line) | bytes, std::memory_order_release);
  // A block's rows lie too far apart for the processor to foresee, but the next block mostly goes on along
  // them.
  __builtin_prefetch(
      reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(buffer.data + 64 * line) + 128));
}

// Only bytes that have no fault are ticked, so those that are need no check. A store must be their first.
template <AccessOp Op>
bool tick_line(Worker& worker, const OpenBuffer& buffer, int64_t line, uint64_t bytes) {
  if (Op != AccessOp::store && (bytes & ~ticks_in(buffer, line)) == 0) return true;
  if (!is_at_hand<Op>(worker, buffer, line) && !admits<Op>(worker, buffer, line, bytes)) return false;
  if (Op == AccessOp::store && (bytes & ticks_in(buffer, line)) != 0) return false;
  add_ticks(buffer, line, bytes);
  return true;
}

// Whether test(line, a bit for each of its bytes) holds for all that the pattern touches.
template <class Test>
bool all_lines(const Pattern& pattern, int64_t offset_bytes, Test&& test) {
  for (const Pattern::Stretch& stretch : pattern.stretches) {
    const int64_t start = offset_bytes + stretch.distance_bytes;
    const uint64_t beyond = stretch.bytes >> 1 >> (~start & 63);
    if (!test(start >> 6, stretch.bytes << (start & 63)) || (beyond != 0 && !test((start >> 6) + 1, beyond)))
      return false;
  }
  return true;
}

template <AccessOp Op>
bool tick_lanes(Worker& worker, const OpenBuffer& buffer, const Spread& spread, int64_t offset_bytes) {
  const uint64_t bytes = (uint64_t{1} << spread.kind.size_bytes) - 1;
  for (LaneMask rest = spread.kind.lanes; rest != 0; rest &= rest - 1) {
    const int64_t start = offset_bytes + spread.distances_bytes[static_cast<size_t>(std::countr_zero(rest))];
    __builtin_prefetch(buffer.data + start);
    if (!tick_line<Op>(worker, buffer, start >> 6, bytes << (start & 63))) return false;
  }
  return true;
}

bool lies_inside(const OpenBuffer& buffer, const Spread& spread, int64_t offset_bytes) {
  return (offset_bytes & (spread.kind.size_bytes - 1)) == 0 && offset_bytes >= -spread.lowest_bytes &&
         offset_bytes <= buffer.rule.size_bytes - spread.end_bytes;
}

template <AccessOp Op>
LaneMask finish(Worker& worker, const Operation& operation, const Spread& spread, std::byte* first,
                RequestCost cost) {
  const LaneMask lanes = spread.kind.lanes;
  worker.tally.count_request(operation.index, operation.buffer_space, std::popcount(lanes), cost);
  worker.warp->busy |= operation.buffer_space == Space::global ? lanes : 0;
  if (Op != AccessOp::atomic) return operation.move(worker.warp->registers(), operation, spread, first);
  queue_atomics(worker, operation, spread, first);
  return 0;
}

template <AccessOp Op>
LaneMask access_anew(Worker& worker, const Operation& operation, LaneMask lanes) {
  const Row<uint64_t>& bases = row_at<uint64_t>(worker.warp->registers(), operation.operands.rows[0]);
  const uint64_t base = bases[static_cast<size_t>(std::countr_zero(lanes))];
  const uint64_t address = base + static_cast<uint64_t>(operation.offset_bytes);
  OpenBuffer& buffer = worker.memo(operation).buffer;
  if (address - buffer.rule.address >= static_cast<uint64_t>(buffer.rule.size_bytes)) {
    if (space_reached(Space::generic, address) != Space::global) return lanes;
    open_buffer_at(buffer, worker, address, operation.size_bytes);
  }
  if (buffer.ticks == Ticks::none && operation.cell_short_cut != nullptr)
    return operation.cell_short_cut(worker, operation, lanes);
  const bool can_update =
      Op != AccessOp::atomic || worker.state.queues_atomics || worker.state.has_one_worker;
  if (buffer.ticks != ticks_of(Op) || !can_update) return lanes;

  Pattern* pattern = worker.pattern(operation, bases, base, {lanes, operation.size_bytes});
  const Spread& spread = pattern != nullptr ? *pattern : worker.patterns.get().latest();
  const auto offset_bytes = static_cast<int64_t>(address - buffer.rule.address);
  if (!spread.is_sound || !lies_inside(buffer, spread, offset_bytes)) return lanes;
  const auto tick = [&](int64_t line, uint64_t bytes) { return tick_line<Op>(worker, buffer, line, bytes); };
  if (pattern != nullptr
          ? (Op == AccessOp::store && pattern->has_same_address) || !all_lines(*pattern, offset_bytes, tick)
          : !tick_lanes<Op>(worker, buffer, spread, offset_bytes))
    return lanes;
  worker.keeper.give_back_borrowed();
  return finish<Op>(worker, operation, spread, buffer.data + offset_bytes,
                    pattern != nullptr ? pattern->cost(address) : count_sectors(spread, address));
}

template <AccessOp Op>
const ShortCut best_access_anew = Vectorized<access_anew<Op>>::best();

// For a request like the site's last one, in chunks that are at hand. It makes no call but its last, and so
// has nothing to set up.
template <AccessOp Op>
LaneMask access_again(Worker& worker, const Operation& operation, LaneMask lanes) {
  const SiteMemo& memo = worker.memo(operation);
  const OpenBuffer& buffer = memo.buffer;
  const Pattern* pattern = memo.pattern;
  if (buffer.ticks != ticks_of(Op) || pattern == nullptr)
    return best_access_anew<Op>(worker, operation, lanes);
  const Row<uint64_t>& bases = row_at<uint64_t>(worker.warp->registers(), operation.operands.rows[0]);
  const uint64_t base = bases[static_cast<size_t>(std::countr_zero(lanes))];
  const uint64_t address = base + static_cast<uint64_t>(operation.offset_bytes);
  const auto offset_bytes = static_cast<int64_t>(address - buffer.rule.address);
  const auto take = [&](int64_t line, uint64_t bytes) {
    if (Op == AccessOp::store)
      return is_at_hand<Op>(worker, buffer, line) && (bytes & ticks_in(buffer, line)) == 0;
    if ((bytes & ~ticks_in(buffer, line)) == 0) return true;
    if (!is_at_hand<Op>(worker, buffer, line)) return false;
    add_ticks(buffer, line, bytes);
    return true;
  };
  if (!pattern->matches(bases, base, {lanes, operation.size_bytes}) ||
      !lies_inside(buffer, *pattern, offset_bytes) || pattern->known_cost(address).ideal == 0 ||
      (Op == AccessOp::store && pattern->has_same_address) || !all_lines(*pattern, offset_bytes, take))
    return best_access_anew<Op>(worker, operation, lanes);
  if (Op == AccessOp::store) {
    all_lines(*pattern, offset_bytes, [&](int64_t line, uint64_t bytes) {
      add_ticks(buffer, line, bytes);
      return true;
    });
  }
  return finish<Op>(worker, operation, *pattern, buffer.data + offset_bytes, pattern->known_cost(address));
}

}  // namespace

ShortCut ticked_short_cut(AccessOp op) {
  if (op == AccessOp::atomic) return Vectorized<access_anew<AccessOp::atomic>>::best();
  return op == AccessOp::load ? Vectorized<access_again<AccessOp::load>>::best()
                              : Vectorized<access_again<AccessOp::store>>::best();
}

}  // namespace stridescope::cpu
