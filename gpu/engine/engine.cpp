#include "gpu/engine/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/engine/module_store.h"

namespace stridescope {
namespace {

// Whether the product of the factors, all positive, stays within the limit.
bool product_within(std::initializer_list<int64_t> factors, int64_t limit) {
  for (const int64_t factor : factors) limit = factor > 0 ? limit / factor : 0;
  return limit > 0;
}

// Leaves of each wider instruction what hardware would count of it.
void drop_own_counts(LaunchRecord& record) {
  std::erase_if(record.sites, [&](const SiteCounts& counts) {
    return record.kernel->site(counts.site).kind == SiteKind::own;
  });
  for (SiteCounts& counts : record.sites) {
    const CostShare share = record.kernel->site(counts.site).share;
    if (share != CostShare::whole) counts.requests = 0;
    if (share == CostShare::nothing) counts.transactions = counts.ideal_transactions = 0;
  }
}

}  // namespace

Engine::Engine(int64_t memory_limit_bytes, InstructionFilter can_run)
    : budget_(memory_limit_bytes), modules_(std::make_unique<ModuleStore>(can_run)) {}

Engine::~Engine() = default;

void Engine::reset() {
  destroy_all_storage();
  memory_ = {};
  plan_ = {};
  sized_heaps_.clear();
  modules_->unload_all();
}

ModuleId Engine::load(const LoadModule& module) { return modules_->load(module, *this); }

std::shared_ptr<const KernelInfo> Engine::kernel(ModuleId module, std::string_view name) {
  const auto lowered = modules_->kernel(module, name);
  return lowered ? std::shared_ptr<const KernelInfo>(lowered, &lowered->info) : nullptr;
}

std::vector<std::shared_ptr<const ptx::Kernel>> Engine::small_kernels(ModuleId module, size_t most) {
  return modules_->small_kernels(module, most);
}

BufferId Engine::symbol(ModuleId module, std::string_view name) const {
  const auto address = modules_->symbol(module, name);
  return address ? memory_.blame(*address) : no_buffer;
}

StandInKernel Engine::stand_in(ModuleId module, const ptx::Module& build, const ptx::Function& kernel,
                               const std::vector<SourceFile>& sources) const {
  return modules_->stand_in(module, build, kernel, sources, memory_);
}

BufferId Engine::allocate(const Allocate& request, const CallPath& path) {
  Buffer buffer{.id = static_cast<BufferId>(memory_.buffers().size()),
                .name = request.name,
                .kind = request.kind,
                .layout = request.layout,
                .type = request.type,
                .declared_scalar_bytes =
                    request.type.kind == ScalarKind::opaque ? 0 : static_cast<int>(request.type.scalar_bytes),
                .allocated_at = path};
  if (__builtin_mul_overflow(request.layout.slice_pitch_bytes(), request.layout.extent.z,
                             &buffer.size_bytes) ||
      buffer.size_bytes < 0 ||
      static_cast<uint64_t>(buffer.size_bytes) > address_map::heap_end - address_map::packed_start) {
    throw OutOfMemory(fmt::format("{} is larger than any memory limit", request.name));
  }
  // Storage comes first, so that an allocation that fails takes no id and no address.
  create_storage(buffer);
  return memory_.add(std::move(buffer)).id;
}

void Engine::free(BufferId buffer) {
  memory_.mark_freed(buffer);
  destroy_storage(memory_[buffer]);
}

void Engine::describe(BufferId buffer, const std::string& name, const Layout& layout,
                      const ElementType& type) {
  Buffer& described = memory_[buffer];
  described.name = name;
  described.layout = layout;
  described.type = type;
}

// As in CUDA, the first launch that can call malloc settles the heap's size.
void Engine::size_heap(BufferId id, int64_t limit_bytes) {
  if (id == no_buffer || memory_[id].kind != BufferKind::heap || sized_heaps_.contains(id)) return;
  if (limit_bytes != kernel_heap::default_limit_bytes) {
    Buffer resized = memory_[id];
    resized.size_bytes = kernel_heap::buffer_bytes(limit_bytes);
    resized.layout = Layout::flat({0, resized.size_bytes});
    // Tried first, so that a heap past the memory limit leaves the old one in place.
    budget_.take(2 * resized.size_bytes, resized.name);
    budget_.give_back(2 * resized.size_bytes);
    destroy_storage(memory_[id]);
    create_storage(memory_[id] = resized);
    const auto words = kernel_heap::first_words(limit_bytes);
    write(id, Layout::flat({0, sizeof words}), std::as_bytes(std::span(words)));
  }
  sized_heaps_.insert(id);
}

BufferHabits& Engine::habits_of(const std::shared_ptr<const ptx::Kernel>& kernel) {
  if (const auto found = habits_.find(kernel); found != habits_.end()) return found->second;
  std::erase_if(habits_, [](const auto& entry) { return entry.first.expired(); });
  return habits_.try_emplace(kernel, *kernel).first->second;
}

LaunchRecord Engine::launch(const Launch& launch, RunControl& control, MapDetail detail) {
  const double start = steady_seconds();
  const auto lowered = modules_->kernel(launch.module, launch.kernel);
  const double lowering_seconds = steady_seconds() - start;
  if (!lowered) throw UserError(fmt::format("there is no kernel {}", launch.kernel));
  const KernelInfo& info = lowered->info;
  if (!info.unsupported.empty()) {
    throw UserError(innermost(info.unsupported[0].path),
                    fmt::format("{} is not supported", info.unsupported[0].what));
  }
  const LaunchShape& shape = launch.shape;
  if (!product_within({shape.block.x, shape.block.y, shape.block.z}, device_limits::block_threads) ||
      !product_within({shape.grid.x, shape.grid.y, shape.grid.z, shape.block_threads()},
                      max_launch_threads)) {
    throw UserError(fmt::format("the launch of {} is past the limit of {} threads", info.display_name,
                                max_launch_threads));
  }
  if (shape.shared_bytes < 0 ||
      shape.shared_bytes > device_limits::shared_opt_in_bytes - info.static_shared_bytes) {
    throw UserError(
        fmt::format("the launch of {} needs more shared memory than a block has", info.display_name));
  }
  if (!info.parameters.empty() && info.parameters.back().offset_bytes + info.parameters.back().size_bytes >
                                      std::ssize(launch.arguments)) {
    throw UserError(fmt::format("the launch of {} has too few arguments", info.display_name));
  }

  for (const DeviceAddress variable : lowered->variables)
    size_heap(memory_.blame(variable), launch.heap_limit_bytes);
  plan_ = detail == MapDetail::threads ? MapPlan() : MapPlan(habits_of(lowered), launch, memory_);
  LaunchRecord record = execute(lowered, launch, plan_, control);
  record.kernel = {lowered, &info};
  record.shape = shape;
  drop_own_counts(record);
  const auto is_heap_stop = [&](const StopRecord& stop) {
    return std::ranges::count(lowered->heap_stops, stop.stop) > 0;
  };
  if (std::erase_if(record.stops, is_heap_stop) > 0) record.end = LaunchEnd::heap_full;
  record.compile_milliseconds += 1000 * lowering_seconds;
  std::ranges::sort(record.buffers, {}, &BufferUse::buffer);
  return record;
}

}  // namespace stridescope
