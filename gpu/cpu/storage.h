// One buffer of the CPU engine: its bytes, and the map and undo copy that a launch makes as it goes.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "gpu/cpu/map/cell_map.h"
#include "gpu/cpu/map/chunk_keeper.h"
#include "gpu/cpu/zeroed_array.h"
#include "gpu/engine/access_rules.h"
#include "gpu/engine/memory_budget.h"
#include "gpu/engine/ticks.h"
#include "gpu/model/buffer.h"

namespace stridescope::cpu {

// Memory is saved and locked, and maps are cleared, a chunk at a time, so a launch pays only for the chunks
// that it touches.
inline constexpr int chunk_shift = 12;
inline constexpr int64_t chunk_bytes = int64_t{1} << chunk_shift;

// All zeros until a launch touches it.
struct Chunk {
  ChunkHolder holder;
  // A bit for each 64 bytes in which no read, or no write, can be at fault or needs anything done first.
  uint64_t readable;
  uint64_t writable;
  bool ready;
  bool saved;
  bool blank;      // Nothing in it was written when the launch began.
  bool zeros;      // When it was saved, it held nothing else.
  bool from_host;  // When it was saved, the host had written all of it last.
};

// The bytes of a buffer, and two bits for each.
struct Contents {
  Contents(int64_t size_bytes, Use use)
      : data(size_bytes, use),
        written(ceil_div(size_bytes, 64), use),
        stored(ceil_div(size_bytes, 64), use) {}

  ZeroedArray<std::byte> data;
  ZeroedArray<uint64_t> written;
  ZeroedArray<uint64_t> stored;
};

struct LaunchMap {
  BudgetShare share;
  int cell_shift = 2;
  CellMap cells;
  ZeroedArray<Chunk> chunks;
  Contents before;  // Of the saved chunks, but for what was all zeros.
  ZeroedArray<uint64_t> tick_plane;
  Ticks ticks = Ticks::none;  // With any, the cells stay clear.
  int tick_element_shift = 2;
  bool has_ticked = false;
  std::vector<int64_t> touched;         // Chunks; in rising order once the launch has ended.
  std::vector<LaterReads> later_reads;  // One for each worker, or else one for all.
  uint32_t launch = 0;
  CellTotals totals;          // Once the launch has ended.
  std::vector<bool> is_paid;  // By chunk, where `share` grows with them.

  [[nodiscard]] int cells_per_lane_shift(int access_bytes) const {
    return std::max(0, std::countr_zero(static_cast<unsigned>(access_bytes)) - cell_shift);
  }
  // There must be at least one byte.
  [[nodiscard]] CellRange cells_of(ByteRange range) const {
    const int64_t first = range.offset_bytes >> cell_shift;
    return {first, ((range.end_bytes() - 1) >> cell_shift) + 1 - first};
  }
};

struct Storage {
  BudgetShare share;
  BufferId id = no_buffer;
  int64_t size_bytes = 0;
  Contents contents;
  std::atomic<int> wanted_cell_shift = 2;
  std::unique_ptr<LaunchMap> map;
};

inline ByteRange chunk_range(const Storage& storage, int64_t chunk) {
  return {chunk * chunk_bytes, std::min(chunk_bytes, storage.size_bytes - chunk * chunk_bytes)};
}

// For how many bytes from here accesses have the same fault and lie in one chunk.
inline int64_t bytes_alike(const BufferRule& buffer, Fault fault, int64_t offset_bytes) {
  if (fault == Fault::out_of_bounds && offset_bytes < 0) return -std::max(offset_bytes, -chunk_bytes);
  // Slots meet at whole chunks, so these are all blamed on the same buffer, or on none.
  const int64_t in_chunk_bytes = chunk_bytes - (offset_bytes & (chunk_bytes - 1));
  if (fault <= Fault::out_of_bounds && fault != Fault::none) return in_chunk_bytes;
  const int64_t bytes = std::min(buffer.size_bytes - offset_bytes, in_chunk_bytes);
  if (!is_carried_out(fault)) return bytes;
  if (buffer.pitch_bytes == 0) return bytes;
  return std::min(bytes, (fault == Fault::padding ? buffer.pitch_bytes : buffer.row_bytes) -
                             offset_in_row(offset_bytes, buffer.pitch_bytes));
}

// Of the 64 bytes from here on, a bit for each that an access may reach without a fault. They must start
// inside the buffer.
uint64_t reachable_bits(const BufferRule& buffer, AccessOp op, int64_t offset_bytes);

// Sets or clears the bits of these bytes.
void assign_bits(const ZeroedArray<uint64_t>& plane, ByteRange range, bool value);

inline bool test_bit(const ZeroedArray<uint64_t>& plane, int64_t byte) {
  return ((plane[byte / 64] >> (byte % 64)) & 1) != 0;
}

// A plane's words for these bytes, which start at a whole one.
std::span<uint64_t> words_of(const ZeroedArray<uint64_t>& plane, ByteRange range);

// A chunk's life in a launch, in order. It is saved only if it is to be written.
void begin_chunk(const Storage& storage, int64_t chunk, const BufferRule& rule);
void save_chunk(const Storage& storage, int64_t chunk, const BufferRule& rule);
// Finishes its cells, and moves what they say was written into the bit planes.
CellTotals commit_chunk(const Storage& storage, int64_t chunk);
void undo_chunk(const Storage& storage, int64_t chunk);
void clear_chunk(const Storage& storage, int64_t chunk);

}  // namespace stridescope::cpu
