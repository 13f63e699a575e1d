// The CPU engine's device memory: each buffer's bytes, and the map and undo copy that a launch makes as it
// goes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "gpu/cpu/launch_origin.h"
#include "gpu/cpu/zeroed_array.h"
#include "gpu/engine/access_rules.h"
#include "gpu/engine/address_space.h"
#include "gpu/engine/memory_budget.h"
#include "gpu/model/launch_record.h"

namespace stridescope::cpu {

// Maps are cleared, saved and locked a chunk at a time, so a launch pays only for the chunks that it touches.
inline constexpr int chunk_shift = 12;
inline constexpr int64_t chunk_bytes = int64_t{1} << chunk_shift;

struct Chunk {
  uint32_t launch;  // The cells are stale unless this is the current one.
  uint8_t lock;
  bool saved;
  bool blank;        // Nothing in it was written when the launch began.
  bool all_written;  // Everything was.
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
  ZeroedArray<Cell> cells;
  ZeroedArray<Chunk> chunks;
  Contents before;               // Of the saved chunks that were not blank.
  std::vector<int64_t> touched;  // Chunks; in rising order once the launch has ended.
  uint32_t launch = 0;
  CellTotals totals;  // Once the launch has ended.
};

struct Storage {
  BudgetShare share;
  BufferId id = no_buffer;
  int64_t size_bytes = 0;
  Contents contents;
  std::atomic<int> wanted_cell_shift = 2;
  std::unique_ptr<LaunchMap> map;
};

// One buffer, ready for a launch's accesses. The storage is null if it was freed.
struct OpenBuffer {
  BufferId id = no_buffer;
  BufferRule rule;
  Storage* storage = nullptr;
};

class DeviceMemory {
 public:
  // With an origin, this is a scratch copy that fetches what it needs from there.
  DeviceMemory(const AddressSpace& addresses, MemoryBudget& budget, LaunchOrigin* origin = nullptr)
      : addresses_(addresses), budget_(budget), origin_(origin) {}

  Storage& create(const Buffer& buffer);
  void destroy(BufferId id);
  void destroy_all();
  [[nodiscard]] Storage& storage(BufferId id) const { return *storages_.at(id); }
  [[nodiscard]] const AddressSpace& addresses() const { return addresses_; }

  void begin_launch();
  // Safe to call from any thread of a launch.
  OpenBuffer open(BufferId id);
  // The caller holds the chunk's lock, or is the only thread.
  void make_ready(Storage& storage, int64_t chunk, bool for_writing) {
    const Chunk& state = storage.map->chunks[chunk];
    if (state.launch != launch_ || (for_writing && !state.saved)) prepare(storage, chunk, for_writing);
  }
  // Moves what the cells say was written into the bit planes.
  std::vector<BufferUse> end_launch();
  void undo_launch();

  // Null if the last launch did not touch the buffer.
  [[nodiscard]] const LaunchMap* current_map(BufferId id) const;
  // As the last launch found it.
  void read_before_launch(BufferId id, ByteRange chunk, std::byte* data, uint64_t* written) const;

 private:
  [[nodiscard]] Use use() const { return origin_ != nullptr ? Use::sparse : Use::dense; }
  void prepare(Storage& storage, int64_t chunk, bool for_writing);

  const AddressSpace& addresses_;
  MemoryBudget& budget_;
  LaunchOrigin* origin_;
  std::unordered_map<BufferId, std::unique_ptr<Storage>> storages_;
  std::vector<Storage*> mapped_;
  std::mutex mutex_;
  uint32_t launch_ = 1;
};

inline ByteRange chunk_range(const Storage& storage, int64_t chunk) {
  return {chunk * chunk_bytes, std::min(chunk_bytes, storage.size_bytes - chunk * chunk_bytes)};
}

// Sets or clears the bits of these bytes.
void assign_bits(const ZeroedArray<uint64_t>& plane, ByteRange range, bool value);

inline bool test_bit(const ZeroedArray<uint64_t>& plane, int64_t byte) {
  return ((plane[byte / 64] >> (byte % 64)) & 1) != 0;
}

}  // namespace stridescope::cpu
