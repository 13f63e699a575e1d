// What an engine is: device memory that remembers what was written, and launches that leave maps behind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/run_control.h"
#include "gpu/engine/address_space.h"
#include "gpu/engine/map_plan.h"
#include "gpu/engine/memory_budget.h"
#include "gpu/engine/stand_in_kernel.h"
#include "gpu/model/launch_record.h"
#include "gpu/model/limits.h"
#include "gpu/model/observer.h"
#include "gpu/model/step.h"
#include "gpu/model/tile.h"

namespace stridescope {

namespace ptx {
struct Instruction;
struct Kernel;
struct Function;
struct Module;
}  // namespace ptx
class ModuleStore;

// Whether an engine can run a computation or an access.
using InstructionFilter = bool (*)(const ptx::Instruction&);

enum class EngineKind : uint8_t { cpu, cuda };

// What a launch's maps must tell. The record, the memory and what was touched how are the same either way.
enum class MapDetail : uint8_t {
  threads,  // Each cell's thread and count too, as pictures show them.
  touches,  // Ticks will do, for the buffers that can have them.
};

// An engine keeps two bits for each byte.
enum class Plane : uint8_t {
  written,  // Something gave it a value.
  stored,   // A kernel did, and no copy or fill has since.
};

// Bit n % 64 of word n / 64 stands for byte n of a buffer.
using PlaneBits = std::vector<uint64_t>;

// The GPU failed, and the engine is of no more use.
class EngineLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An engine only executes: callers check that a launch is valid and that a layout lies inside its live
// buffer. It is used from one thread at a time.
class Engine {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine();

  [[nodiscard]] virtual EngineKind kind() const = 0;
  // "AVX2, 2 threads", "NVIDIA H100"
  [[nodiscard]] virtual std::string description() const = 0;
  // The newest compute capability, up to our device's, that it has the instructions of: 90 for 9.0.
  [[nodiscard]] virtual int architecture() const { return device_limits::architecture; }
  // What the device's own pitched allocations round a row up to.
  [[nodiscard]] virtual int64_t pitch_alignment_bytes() const = 0;
  [[nodiscard]] int64_t used_memory_bytes() const { return budget_.used_bytes(); }
  [[nodiscard]] int64_t spare_memory_bytes() const { return budget_.spare_bytes(); }

  // Forgets all buffers and modules. Compiled code is kept, so loading the same PTX again is quick.
  void reset();

  // Throws UserError for PTX that cannot be parsed.
  ModuleId load(const LoadModule& module);
  // Null if the module has no such kernel.
  std::shared_ptr<const KernelInfo> kernel(ModuleId module, std::string_view name);
  // By its PTX name, or else by its name in C++; no_buffer if there is none.
  [[nodiscard]] BufferId symbol(ModuleId module, std::string_view name) const;

  [[nodiscard]] const AddressSpace& memory() const { return memory_; }
  BufferId allocate(const Allocate& request, const CallPath& path);
  void free(BufferId buffer);
  // Changes how a buffer is shown and counted. A pitched buffer must keep its row bytes and pitch.
  void describe(BufferId buffer, const std::string& name, const Layout& layout, const ElementType& type);

  // The host's side is packed. A copy between buffers takes the written bits along.
  virtual void write(BufferId buffer, const Layout& where, std::span<const std::byte> bytes) = 0;
  virtual void fill(BufferId buffer, const Layout& where, uint8_t value) = 0;
  virtual void copy(BufferId to, const Layout& to_where, BufferId from, const Layout& from_where) = 0;
  virtual void read(BufferId buffer, const Layout& where, std::span<std::byte> bytes) const = 0;
  [[nodiscard]] virtual PlaneBits read_plane(BufferId buffer, Plane plane) const = 0;

  // Throws UserError for a kernel with anything unsupported, or with more than max_launch_threads.
  LaunchRecord launch(const Launch& launch, RunControl& control, MapDetail detail = MapDetail::threads);

  // The rest is about the last launch, and holds until the next launch, write, fill, copy, free or reset.

  [[nodiscard]] MapDetail map_detail() const {
    return plan_.has_ticks() ? MapDetail::touches : MapDetail::threads;
  }
  // Puts memory back as the launch found it.
  virtual void undo_launch() = 0;
  // Runs it again from the memory it started with, for the observer alone: nothing changes. Where the order
  // of blocks can show, the unselected ones run too, unobserved, but see Observer::wants_only_addresses.
  void rerun(const BlockSelection& blocks, Observer& observer, RunControl& control,
             const StandInKernel* stand_in = nullptr) const {
    execute_again(blocks, observer, control, stand_in);
  }
  // `build` is of the same sources as the module, whose variables it shares.
  [[nodiscard]] StandInKernel stand_in(ModuleId module, const ptx::Module& build, const ptx::Function& kernel,
                                       const std::vector<SourceFile>& sources) const;
  [[nodiscard]] virtual ElementCounts count_elements(BufferId buffer, const Layout& view) const = 0;
  // An untouched buffer gives untouched samples.
  [[nodiscard]] virtual Tile tile(const TileRequest& request) const = 0;
  // Sets the fault bit of these bytes' cells, for faults that an analysis found. It takes MapDetail::threads.
  virtual void mark_faults(BufferId buffer, std::span<const ByteRange> ranges) = 0;
  // Sets it wherever the conflict bit is.
  virtual void mark_conflicts(BufferId buffer) = 0;

 protected:
  Engine(int64_t memory_limit_bytes, InstructionFilter can_run);

  // The buffer has its id, but no address yet.
  virtual void create_storage(const Buffer& buffer) = 0;
  virtual void destroy_storage(const Buffer& buffer) = 0;
  virtual void destroy_all_storage() = 0;
  virtual LaunchRecord execute(const std::shared_ptr<const ptx::Kernel>& kernel, const Launch& launch,
                               MapPlan& plan, RunControl& control) = 0;
  virtual void execute_again(const BlockSelection& blocks, Observer& observer, RunControl& control,
                             const StandInKernel* stand_in) const = 0;
  MemoryBudget& budget() { return budget_; }
  // The module's first kernels that can be run, leaving out those that take long to lower.
  std::vector<std::shared_ptr<const ptx::Kernel>> small_kernels(ModuleId module, size_t most);

 private:
  void size_heap(BufferId id, int64_t limit_bytes);
  BufferHabits& habits_of(const std::shared_ptr<const ptx::Kernel>& kernel);

  AddressSpace memory_;
  std::set<BufferId> sized_heaps_;
  MemoryBudget budget_;
  std::unique_ptr<ModuleStore> modules_;
  std::map<std::weak_ptr<const ptx::Kernel>, BufferHabits, std::owner_less<>> habits_;
  MapPlan plan_;
};

}  // namespace stridescope
