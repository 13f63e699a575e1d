#include "gpu/cuda/cuda_engine.h"

#include <algorithm>

#include "gpu/cpu/run_grid.h"
#include "gpu/cuda/kernel_store.h"
#include "gpu/cuda/launcher.h"
#include "gpu/cuda/ptx_text.h"
#include "gpu/cuda/saved_on_gpu.h"
#include "gpu/engine/kernel_cache.h"
#include "gpu/engine/rules_for.h"
#include "gpu/engine/sample.h"

namespace stridescope::cuda {
namespace {

class SamplesOnGpu final : public DeviceSamples {
 public:
  explicit SamplesOnGpu(int64_t count) : count_(count), bytes_(count * int64_t{sizeof(Cell)}) {}

  [[nodiscard]] uint64_t* cells() const { return bytes_.at<uint64_t>(); }
  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] uint64_t device_pointer() const override { return address_of(cells()); }
  // Not on the default stream, where it would wait for a kernel that another thread is running.
  [[nodiscard]] std::vector<Cell> download() const override {
    std::vector<Cell> samples(static_cast<size_t>(count_));
    CUstream stream = nullptr;
    if (driver().given_up() || driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) != CUDA_SUCCESS)
      return samples;
    driver().cuMemcpyDtoHAsync(samples.data(), device_pointer(), samples.size() * sizeof(Cell), stream);
    driver().cuStreamSynchronize(stream);
    driver().cuStreamDestroy(stream);
    return samples;
  }

 private:
  int64_t count_;
  DeviceBytes bytes_;
};

// Other programs, and the desktop, may hold much of it. Our own code and staging need some beside the budget.
int64_t gpu_limit_bytes(const Limits& limits) {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  driver().check(driver().cuMemGetInfo(&free_bytes, &total_bytes), "tell its memory");
  return std::min(limits.memory_bytes > 0 ? limits.memory_bytes : static_cast<int64_t>(total_bytes / 2),
                  static_cast<int64_t>(free_bytes / 8 * 7));
}

int64_t probe_pitch_alignment() {
  CUdeviceptr address = 0;
  size_t pitch_bytes = 0;
  driver().check(driver().cuMemAllocPitch(&address, &pitch_bytes, 1, 2, 16), "allocate pitched memory");
  driver().cuMemFree(address);
  return static_cast<int64_t>(pitch_bytes);
}

class CudaEngine final : public Engine {
 public:
  explicit CudaEngine(const Limits& limits)
      : Engine(gpu_limit_bytes(limits), cpu::can_run),
        buffers_(memory(), budget(), upkeep_),
        launcher_(buffers_) {}

  [[nodiscard]] EngineKind kind() const override { return EngineKind::cuda; }
  [[nodiscard]] std::string description() const override { return driver().device_name; }
  [[nodiscard]] int architecture() const override {
    return std::min(driver().architecture(), device_limits::architecture);
  }
  [[nodiscard]] int64_t pitch_alignment_bytes() const override { return pitch_alignment_bytes_; }

  void write(BufferId buffer, const Layout& where, std::span<const std::byte> bytes) override {
    if (fills_plane_bytes(where)) {
      copier_.upload(buffers_.contents(buffer).data + where.offset_bytes, bytes);
      note_host_wrote(buffer, where);
      return;
    }
    staging_.reserve(std::ssize(bytes));
    copier_.upload(staging_.at(), bytes);
    scatter(buffer, where, staging_.at(), nullptr, 0);
  }

  void fill(BufferId buffer, const Layout& where, uint8_t value) override {
    if (fills_plane_bytes(where)) {
      fill_bytes(buffers_.contents(buffer).data + where.offset_bytes, value, where.row_bytes());
      note_host_wrote(buffer, where);
      return;
    }
    scatter(buffer, where, nullptr, nullptr, value);
  }

  void copy(BufferId to, const Layout& to_where, BufferId from, const Layout& from_where) override {
    const int64_t size_bytes = from_where.packed_bytes();
    staging_.reserve(2 * size_bytes);
    upkeep_.run("gather", size_bytes, 1, buffers_.contents(from), from_where, staging_.at(),
                staging_.at(size_bytes));
    scatter(to, to_where, staging_.at(), staging_.at(size_bytes), 0);
  }

  void read(BufferId buffer, const Layout& where, std::span<std::byte> bytes) const override {
    const int64_t size_bytes = where.packed_bytes();
    if (where.extent.y == 1 && where.extent.z == 1) {
      copier_.download(bytes.first(static_cast<size_t>(size_bytes)),
                       buffers_.contents(buffer).data + where.offset_bytes);
      return;
    }
    staging_.reserve(size_bytes);
    upkeep_.run("gather", size_bytes, 1, buffers_.contents(buffer), where, staging_.at(),
                static_cast<uint8_t*>(nullptr));
    copier_.download(bytes.first(static_cast<size_t>(size_bytes)), staging_.at());
  }

  [[nodiscard]] PlaneBits read_plane(BufferId buffer, Plane plane) const override {
    const DeviceContents contents = buffers_.contents(buffer);
    return download(
        reinterpret_cast<const uint64_t*>(plane == Plane::written ? contents.written : contents.stored),
        ceil_div(memory()[buffer].size_bytes, 64));
  }

  void undo_launch() override { buffers_.undo_launch(); }

  // The CPU gives events in one fixed order, and runs a few blocks quicker than the GPU could be asked to.
  void execute_again(const BlockSelection& blocks, Observer& observer, RunControl& control,
                     const StandInKernel* stand_in) const override {
    if (!last_kernel_) return;
    SavedOnGpu origin(buffers_, rerun_room_);
    if (stand_in != nullptr) {
      cpu::rerun_stand_in(last_, *stand_in, origin, blocks, observer, control);
      return;
    }
    last_.program = programs_.get(
        last_kernel_, [&] { return cpu::decode(std::make_shared<const ptx::Kernel>(*last_kernel_)); });
    cpu::rerun_grid(last_, memory(), origin, blocks, observer, control);
  }

  [[nodiscard]] ElementCounts count_elements(BufferId buffer, const Layout& view) const override {
    const MapJob* job = buffers_.job(buffer);
    if (job == nullptr) return {};
    const std::optional<CellTotals> totals = launcher_.totals(*job);
    const int shift =
        job->buffer.ticks == Ticks::none ? buffers_.cell_shift(buffer) : job->buffer.tick_element_shift;
    if (const auto counts =
            totals ? counts_from_totals(*totals, job->buffer.rule, shift, view) : std::nullopt)
      return *counts;
    staging_.reserve(sizeof(ElementCounts));
    fill_bytes(staging_.at(), 0, sizeof(ElementCounts));
    upkeep_.run("count_elements", view.extent.product(), 1, job->buffer, view, staging_.at());
    return download(staging_.at<ElementCounts>(), 1)[0];
  }

  [[nodiscard]] Tile tile(const TileRequest& request) const override {
    const int64_t count = request.samples.product();
    const MapJob* job = buffers_.job(request.buffer);
    auto samples = spare_samples(count);
    if (job == nullptr) {
      fill_bytes(samples->cells(), 0, count * int64_t{sizeof(Cell)});
    } else {
      const SampleGrid grid{request.view, request.first, request.step, request.samples,
                            job->buffer.rule.size_bytes};
      upkeep_.run("sample", count, 1, job->buffer, grid, samples->cells());
    }
    driver().check(driver().cuStreamSynchronize(nullptr), "reduce a map");
    return {request, {}, std::move(samples)};
  }

  void mark_faults(BufferId buffer, std::span<const ByteRange> ranges) override {
    if (ranges.empty() || memory()[buffer].freed) return;
    const DeviceBuffer mapped = buffers_.ensure_job(buffer).buffer;
    upkeep_.run("mark", std::ranges::max(ranges, {}, &ByteRange::size_bytes).size_bytes, std::ssize(ranges),
                mapped, upload_into(staging_, ranges), int64_t{std::ssize(ranges)});
  }

  void mark_conflicts(BufferId buffer) override {
    const MapJob* job = buffers_.job(buffer);
    if (job == nullptr) return;
    const int64_t cells = ceil_div(job->buffer.rule.size_bytes, int64_t{1} << job->buffer.cell_shift);
    upkeep_.run("mark_conflicts", cells, 1, job->buffer);
  }

 protected:
  void create_storage(const Buffer& buffer) override { buffers_.create(buffer); }
  void destroy_storage(const Buffer& buffer) override { buffers_.destroy(buffer.id); }
  void destroy_all_storage() override {
    buffers_.destroy_all();
    last_kernel_.reset();
  }

  LaunchRecord execute(const std::shared_ptr<const ptx::Kernel>& kernel, const Launch& launch, MapPlan& plan,
                       RunControl& control) override {
    DeviceKernel& compiled = *kernels_.get(kernel, [&] { return std::make_shared<DeviceKernel>(*kernel); });
    const auto load_code = [&](Helpers helpers) {
      return codes_.load(kernel, helpers, [&](size_t most) { return small_kernels(launch.module, most); });
    };
    LaunchRecord record = launcher_.run(*kernel, compiled, load_code, launch, plan, control);
    last_kernel_ = kernel;
    last_ = {nullptr, launch, cpu::has_buffer_conflict(record)};
    return record;
  }

 private:
  // Then the driver's own calls can do all.
  static bool fills_plane_bytes(const Layout& where) {
    return where.extent.y == 1 && where.extent.z == 1 && (where.offset_bytes | where.row_bytes()) % 8 == 0;
  }

  void note_host_wrote(BufferId buffer, const Layout& where) {
    const DeviceContents contents = buffers_.contents(buffer);
    fill_bytes(reinterpret_cast<uint8_t*>(contents.written) + where.offset_bytes / 8, 0xff,
               where.row_bytes() / 8);
    fill_bytes(reinterpret_cast<uint8_t*>(contents.stored) + where.offset_bytes / 8, 0,
               where.row_bytes() / 8);
  }

  void scatter(BufferId buffer, const Layout& where, const uint8_t* bytes, const uint8_t* written,
               uint8_t value) {
    const int64_t items = round_up(where.row_bytes(), 32) * where.extent.y * where.extent.z;
    upkeep_.run("scatter", items, 1, buffers_.contents(buffer), where, bytes, written, value);
  }

  // A free waits for the running kernel. So the engine holds on to every tile, and only it lets go of them
  // last.
  std::shared_ptr<SamplesOnGpu> spare_samples(int64_t count) const {
    const auto is_spare = [](const auto& samples) { return samples.use_count() == 1; };
    const auto found = std::ranges::find_if(
        tiles_, [&](const auto& samples) { return is_spare(samples) && samples->count() == count; });
    if (found != tiles_.end()) return *found;
    std::erase_if(tiles_, is_spare);
    return tiles_.emplace_back(std::make_shared<SamplesOnGpu>(count));
  }

  int64_t pitch_alignment_bytes_ = probe_pitch_alignment();
  ModuleMaker maker_;
  Upkeep upkeep_{maker_};
  BufferTable buffers_;
  Launcher launcher_;
  KernelStore codes_{maker_};
  KernelCache<DeviceKernel> kernels_;
  std::shared_ptr<const ptx::Kernel> last_kernel_;
  mutable KernelCache<const cpu::KernelProgram> programs_;
  mutable cpu::PastLaunch last_;
  PinnedBytes rerun_room_{SavedOnGpu::room_bytes};
  mutable DeviceBytes staging_;
  mutable BulkCopier copier_;
  mutable std::vector<std::shared_ptr<SamplesOnGpu>> tiles_;
};

// The header says all that the driver must know.
std::string try_device_code() {
  try {
    const LoadedModule empty(std::string(header_of(upkeep_ptx())), 32);
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace
}  // namespace stridescope::cuda

namespace stridescope {

CudaStatus cuda_status() {
  const cuda::Driver& driver = cuda::driver();
  static const std::string lasting_problem =
      driver.problem.empty() ? cuda::try_device_code() : driver.problem;
  const std::string problem =
      driver.given_up() ? "the GPU failed earlier; restart Stridescope to use it again" : lasting_problem;
  return {problem.empty(), driver.device_name, driver.version, problem};
}

std::unique_ptr<Engine> make_cuda_engine(const Limits& limits) {
  if (const CudaStatus status = cuda_status(); !status.usable) throw UserError(status.problem);
  return std::make_unique<cuda::CudaEngine>(limits);
}

}  // namespace stridescope
