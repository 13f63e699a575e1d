#include "gpu/cpu/storage.h"

#include <array>
#include <cstring>

#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

void copy_data(const Contents& to, const Contents& from, ByteRange range) {
  std::memcpy(to.data.at(range.offset_bytes), from.data.at(range.offset_bytes),
              static_cast<size_t>(range.size_bytes));
}

void copy_planes(const Contents& to, const Contents& from, ByteRange range) {
  std::ranges::copy(words_of(from.written, range), words_of(to.written, range).begin());
  std::ranges::copy(words_of(from.stored, range), words_of(to.stored, range).begin());
}

bool holds_only_zeros(const Contents& contents, ByteRange chunk) {
  static constexpr std::array<std::byte, chunk_bytes> zeros{};
  return std::memcmp(contents.data.at(chunk.offset_bytes), zeros.data(),
                     static_cast<size_t>(chunk.size_bytes)) == 0;
}

bool all_words_are(std::span<const uint64_t> words, uint64_t value) {
  uint64_t differences = 0;
  for (const uint64_t word : words) differences |= word ^ value;
  return differences == 0;
}

// A bit for each that is all ones.
uint64_t full_words(std::span<const uint64_t> words) {
  uint64_t bits = 0;
  for (size_t n = 0; n < words.size(); ++n) bits |= uint64_t{words[n] == UINT64_MAX} << n;
  return bits;
}

// A bit for each 64 bytes of the chunk in which an access of this kind has no fault, if it is aligned.
uint64_t faultless_lines(const BufferRule& rule, AccessOp op, ByteRange chunk) {
  uint64_t bits = 0;
  for (int64_t byte = 0; byte < chunk.size_bytes;) {
    const Fault fault = buffer_fault(rule, {.size_bytes = 1, .op = op}, chunk.offset_bytes + byte);
    const int64_t end = byte + bytes_alike(rule, fault, chunk.offset_bytes + byte);
    const int64_t lines = end / 64 - byte / 64;
    if (fault == Fault::none && lines > 0) bits |= UINT64_MAX >> (64 - lines) << byte / 64;
    byte = round_up(end, 64);
  }
  return bits;
}

// The cells of the chunk's whole words of the bit planes, which make whole strips.
CellRange strips_of(const Storage& storage, int64_t chunk) {
  const ByteRange range = chunk_range(storage, chunk);
  return storage.map->cells_of({range.offset_bytes, round_up(range.size_bytes, 64)});
}

void fold_later_reads(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  for (const LaterReads& reads : map.later_reads) {
    reads.drain(chunk, strips_of(storage, chunk),
                [&](int64_t first, const auto& counts) { map.cells.add_later_reads(first, counts); });
  }
}

CellTotals commit_cells(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  const CellRange cells = strips_of(storage, chunk);
  fold_later_reads(storage, chunk);
  const CellTotals totals = map.cells.strip_totals(cells);
  if (totals.written == 0) return totals;
  for (int64_t first = cells.first; first < cells.first + cells.count; first += strip_cells) {
    const int64_t byte = first << map.cell_shift;
    const uint64_t bits = map.cells.written_bytes(first, map.cell_shift) << (byte & 63);
    storage.contents.written[byte >> 6] |= bits;
    storage.contents.stored[byte >> 6] |= bits;
  }
  return totals;
}

CellTotals commit_ticks(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  const ByteRange range = chunk_range(storage, chunk);
  const std::span<const uint64_t> ticks = words_of(map.tick_plane, range);
  const TicksByElement<uint64_t> by_element(int64_t{1} << map.tick_element_shift);
  uint64_t count = 0;
  for (const uint64_t word : ticks) count += static_cast<uint64_t>(std::popcount(by_element(word)));
  for (const auto* plane : {&storage.contents.written, &storage.contents.stored}) {
    if (map.ticks == Ticks::loads) break;
    std::ranges::transform(ticks, words_of(*plane, range), words_of(*plane, range).begin(), std::bit_or());
  }
  CellTotals totals;
  if (count > 0) totals.add(ticked_cell(map.ticks), count);
  return totals;
}

void look_into_chunk(const Storage& storage, int64_t chunk, const BufferRule& rule) {
  const ByteRange range = chunk_range(storage, chunk);
  const std::span<uint64_t> written = words_of(storage.contents.written, range);
  Chunk& state = storage.map->chunks[chunk];
  state.ready = true;
  state.blank = all_words_are(written, 0);
  state.readable = faultless_lines(rule, AccessOp::load, range) & full_words(written);
}

}  // namespace

uint64_t reachable_bits(const BufferRule& buffer, AccessOp op, int64_t offset_bytes) {
  uint64_t bits = 0;
  for (int64_t byte = 0; byte < 64;) {
    const Fault fault = buffer_fault(buffer, {.size_bytes = 1, .op = op}, offset_bytes + byte);
    const int64_t count = std::min(64 - byte, bytes_alike(buffer, fault, offset_bytes + byte));
    if (fault == Fault::none) bits |= UINT64_MAX >> (64 - count) << byte;
    byte += count;
  }
  return bits;
}

void assign_bits(const ZeroedArray<uint64_t>& plane, ByteRange range, bool value) {
  for (int64_t byte = range.offset_bytes; byte < range.end_bytes();) {
    if (const int64_t words = (range.end_bytes() - byte) / 64; byte % 64 == 0 && words > 0) {
      std::fill_n(plane.at(byte / 64), words, value ? UINT64_MAX : 0);
      byte += 64 * words;
      continue;
    }
    const int64_t count = std::min(64 - byte % 64, range.end_bytes() - byte);
    const uint64_t bits = ~uint64_t{0} >> (64 - count) << (byte % 64);
    plane[byte / 64] = value ? plane[byte / 64] | bits : plane[byte / 64] & ~bits;
    byte += count;
  }
}

std::span<uint64_t> words_of(const ZeroedArray<uint64_t>& plane, ByteRange range) {
  return {plane.at(range.offset_bytes / 64), static_cast<size_t>(ceil_div(range.size_bytes, 64))};
}

void begin_chunk(const Storage& storage, int64_t chunk, const BufferRule& rule) {
  static const auto look = Vectorized<look_into_chunk>::best();
  look(storage, chunk, rule);
}

void save_chunk(const Storage& storage, int64_t chunk, const BufferRule& rule) {
  const ByteRange range = chunk_range(storage, chunk);
  Chunk& state = storage.map->chunks[chunk];
  state.saved = true;
  state.writable = faultless_lines(rule, AccessOp::store, range);
  state.zeros = state.blank || holds_only_zeros(storage.contents, range);
  if (!state.zeros) copy_data(storage.map->before, storage.contents, range);
  state.from_host = !state.blank && all_words_are(words_of(storage.contents.stored, range), 0) &&
                    all_words_are(words_of(storage.contents.written, range), UINT64_MAX);
  if (!state.blank && !state.from_host) copy_planes(storage.map->before, storage.contents, range);
}

CellTotals commit_chunk(const Storage& storage, int64_t chunk) {
  static const auto commit = Vectorized<commit_cells>::best();
  static const auto commit_ticked = Vectorized<commit_ticks>::best();
  return (storage.map->ticks == Ticks::none ? commit : commit_ticked)(storage, chunk);
}

void undo_chunk(const Storage& storage, int64_t chunk) {
  const ByteRange range = chunk_range(storage, chunk);
  const Chunk& state = storage.map->chunks[chunk];
  if (!state.saved) return;
  if (state.zeros) {
    std::fill_n(storage.contents.data.at(range.offset_bytes), range.size_bytes, std::byte{});
  } else {
    copy_data(storage.contents, storage.map->before, range);
  }
  if (state.blank || state.from_host) {
    std::ranges::fill(words_of(storage.contents.written, range), state.blank ? 0 : UINT64_MAX);
    std::ranges::fill(words_of(storage.contents.stored, range), 0);
  } else {
    copy_planes(storage.contents, storage.map->before, range);
  }
}

void clear_chunk(const Storage& storage, int64_t chunk) {
  if (storage.map->ticks == Ticks::none) {
    fold_later_reads(storage, chunk);  // A launch that was given up has left some.
    storage.map->cells.clear(strips_of(storage, chunk));
  } else {
    std::ranges::fill(words_of(storage.map->tick_plane, chunk_range(storage, chunk)), 0);
  }
  storage.map->chunks[chunk] = {};
}

}  // namespace stridescope::cpu
