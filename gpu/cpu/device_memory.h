// The CPU engine's device memory: the storage of all buffers, and the maps of those that launches use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "gpu/cpu/launch_origin.h"
#include "gpu/cpu/storage.h"
#include "gpu/engine/address_space.h"
#include "gpu/engine/map_plan.h"
#include "gpu/engine/memory_budget.h"
#include "gpu/model/launch_record.h"

namespace stridescope::cpu {

// One buffer, ready for a launch's accesses. The storage is null if it was freed.
struct OpenBuffer {
  BufferId id = no_buffer;
  BufferRule rule;
  Storage* storage = nullptr;
  LaunchMap* map = nullptr;               // The storage's.
  const LaterReads* own_reads = nullptr;  // Null where the workers share the map's first.
  Ticks ticks = Ticks::none;
  // The storage's and the map's, kept here since each request wants them.
  std::byte* data = nullptr;
  Chunk* chunks = nullptr;
  uint64_t* tick_plane = nullptr;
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

  void begin_launch(int workers, const MapPlan& plan);
  // Safe to call from any thread of a launch. The map is kept smallest for accesses as wide as the first.
  OpenBuffer open(BufferId id, int worker = 0, int access_bytes = word_bytes);
  // The caller holds the chunk, or is the only thread.
  void make_ready(Storage& storage, int64_t chunk, bool for_writing) {
    const Chunk& state = storage.map->chunks[chunk];
    if (!state.ready || (for_writing && !state.saved)) prepare(storage, chunk, for_writing);
  }
  std::vector<BufferUse> end_launch();
  void undo_launch();

  // Null if the last launch did not touch the buffer.
  [[nodiscard]] const LaunchMap* current_map(BufferId id) const;
  // As the last launch found it.
  void read_before_launch(BufferId id, ByteRange chunk, std::byte* data, uint64_t* written) const;

 private:
  [[nodiscard]] Use use(const Buffer& buffer) const;
  void make_map(Storage& storage, const Buffer& buffer);
  void renew_map(const Storage& storage, int access_bytes);
  void add_later_reads(const Storage& storage);
  void pay_for(const Storage& storage, int64_t chunk);
  void prepare(Storage& storage, int64_t chunk, bool for_writing);

  const AddressSpace& addresses_;
  MemoryBudget& budget_;
  LaunchOrigin* origin_;
  std::unordered_map<BufferId, std::unique_ptr<Storage>> storages_;
  std::vector<Storage*> mapped_;
  std::mutex mutex_;
  uint32_t launch_ = 1;
  int workers_ = 1;
  MapPlan plan_;
};

}  // namespace stridescope::cpu
