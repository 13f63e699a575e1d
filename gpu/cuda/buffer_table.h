// The CUDA engine's buffers: their real memory, their maps, and the table through which device code finds
// them.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "gpu/cuda/device/device_state.h"
#include "gpu/cuda/upkeep.h"
#include "gpu/engine/address_space.h"
#include "gpu/engine/map_plan.h"
#include "gpu/engine/memory_budget.h"

namespace stridescope::cuda {

class BufferTable {
 public:
  BufferTable(const AddressSpace& addresses, MemoryBudget& budget, const Upkeep& upkeep)
      : addresses_(addresses), budget_(budget), upkeep_(upkeep) {}

  void create(const Buffer& buffer);
  void destroy(BufferId id);
  void destroy_all();
  [[nodiscard]] DeviceContents contents(BufferId id) const { return storages_.at(id).contents(); }
  [[nodiscard]] std::vector<BufferId> live() const;
  [[nodiscard]] const AddressSpace& addresses() const { return addresses_; }

  // Saves these buffers and clears their maps, and tells the context where the tables are.
  void begin_launch(const std::vector<BufferId>& buffers, const MapPlan& plan, LaunchContext& context);
  void commit_launch(JobResult* results) const;
  void undo_launch();
  void refine_cells(BufferId id, int64_t access_bytes);
  // Gives more room to the maps that the launch has filled, from its next run on.
  void grow_full_maps();

  [[nodiscard]] const std::vector<MapJob>& jobs() const { return jobs_; }
  // Null if the buffer has no map from the last launch.
  [[nodiscard]] const MapJob* job(BufferId id) const;
  // Gives it an empty one then.
  const MapJob& ensure_job(BufferId id);
  [[nodiscard]] int cell_shift(BufferId id) const { return storages_.at(id).cell_shift; }

 private:
  struct Storage {
    BudgetShare share;
    int64_t room_bytes = 0;
    DeviceBytes data;
    DeviceBytes planes;
    int cell_shift = 2;
    BudgetShare map_share;
    DeviceBytes map;  // The cells or ticks, then the saved data and planes, then any tables of pages.
    int64_t mapped_bytes = 0;  // Less than `room_bytes` where the map has only some pages.
    uint32_t launch = 0;
    size_t job = 0;

    [[nodiscard]] DeviceContents contents() const;
  };

  void reserve_map(BufferId id, int64_t map_bytes);
  void add_job(BufferId id);
  void add_ticked_job(BufferId id, Ticks ticks, int cell_shift);
  void upload_tables();
  void drop_old_maps();
  [[nodiscard]] int64_t largest_job_items() const;

  const AddressSpace& addresses_;
  MemoryBudget& budget_;
  const Upkeep& upkeep_;
  std::unordered_map<BufferId, Storage> storages_;
  std::vector<BufferId> mapped_;
  std::vector<MapJob> jobs_;
  uint32_t launch_ = 1;

  DeviceBytes table_;
  DeviceBytes slot_owners_;
  DeviceBytes packed_;
  DeviceBytes device_jobs_;
  size_t uploaded_buffers_ = 0;
  size_t uploaded_packed_ = 0;
  std::vector<BufferId> newly_freed_;
};

}  // namespace stridescope::cuda
