#include "gpu/cpu/cpu_engine.h"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "gpu/cpu/device_memory.h"
#include "gpu/cpu/map_queries.h"
#include "gpu/cpu/run_grid.h"
#include "gpu/cpu/vectorize.h"
#include "gpu/engine/kernel_cache.h"
#include "gpu/model/wording.h"

namespace stridescope::cpu {
namespace {

// Below this, waking a second worker costs more than it brings.
constexpr int64_t min_parallel_threads = 2048;

class SavedChunks final : public LaunchOrigin {
 public:
  explicit SavedChunks(const DeviceMemory& memory) : memory_(memory) {}

  void read(BufferId buffer, ByteRange range, std::byte* data, uint64_t* written) override {
    memory_.read_before_launch(buffer, range, data, written);
  }
  [[nodiscard]] int cell_shift(BufferId buffer) const override {
    return memory_.storage(buffer).wanted_cell_shift;
  }

 private:
  const DeviceMemory& memory_;
};

class CpuEngine final : public Engine {
 public:
  explicit CpuEngine(const Limits& limits)
      : Engine(limits.memory_bytes > 0 ? limits.memory_bytes : default_memory_limit_bytes(), can_run),
        jobs_(limits.jobs > 0 ? limits.jobs : tbb::info::default_concurrency()),
        arena_(jobs_),
        device_(memory(), budget()) {
    if (jobs_ > tbb::info::default_concurrency())
      more_threads_.emplace(tbb::global_control::max_allowed_parallelism, jobs_);
  }

  [[nodiscard]] EngineKind kind() const override { return EngineKind::cpu; }
  [[nodiscard]] int64_t pitch_alignment_bytes() const override {
    return device_limits::pitch_alignment_bytes;
  }
  [[nodiscard]] std::string description() const override {
    constexpr std::array level_names{"portable code", "AVX2", "AVX-512"};
    return fmt::format("{}, {}", level_names.at(static_cast<size_t>(vector_level())),
                       counted(jobs_, "thread"));
  }

  void write(BufferId buffer, const Layout& where, std::span<const std::byte> bytes) override {
    const std::byte* next = bytes.data();
    overwrite(buffer, where, [&](std::byte* row, size_t size_bytes) {
      std::memcpy(row, std::exchange(next, next + size_bytes), size_bytes);
    });
  }

  void fill(BufferId buffer, const Layout& where, uint8_t value) override {
    overwrite(buffer, where, [&](std::byte* row, size_t size_bytes) { std::memset(row, value, size_bytes); });
  }

  void copy(BufferId to, const Layout& to_where, BufferId from, const Layout& from_where) override {
    // The two sides may overlap, so all is read before anything is written.
    Bytes bytes(static_cast<size_t>(from_where.packed_bytes()));
    read(from, from_where, bytes);
    const std::vector<ByteRange> gaps = unwritten_runs(from, from_where);
    write(to, to_where, bytes);
    const int64_t row_bytes = to_where.row_bytes();
    for (const ByteRange& gap : gaps) {
      const int64_t row = gap.offset_bytes / row_bytes;
      const int64_t start = to_where.offset_of({0, row % to_where.extent.y, row / to_where.extent.y}) +
                            gap.offset_bytes % row_bytes;
      assign_bits(device_.storage(to).contents.written, {start, gap.size_bytes}, false);
    }
  }

  void read(BufferId buffer, const Layout& where, std::span<std::byte> bytes) const override {
    const Contents& contents = device_.storage(buffer).contents;
    std::byte* next = bytes.data();
    for_each_row(where, [&](ByteRange row) {
      next = std::copy_n(contents.data.at(row.offset_bytes), row.size_bytes, next);
    });
  }

  [[nodiscard]] PlaneBits read_plane(BufferId buffer, Plane plane) const override {
    const Storage& storage = device_.storage(buffer);
    const auto& bits = plane == Plane::written ? storage.contents.written : storage.contents.stored;
    return {bits.at(0), bits.at(ceil_div(storage.size_bytes, 64))};
  }

  void undo_launch() override { device_.undo_launch(); }

  void execute_again(const BlockSelection& blocks, Observer& observer, RunControl& control,
                     const StandInKernel* stand_in) const override {
    SavedChunks origin(device_);
    if (stand_in != nullptr) {
      rerun_stand_in(last_, *stand_in, origin, blocks, observer, control);
    } else if (last_.program) {
      rerun_grid(last_, memory(), origin, blocks, observer, control);
    }
  }

  [[nodiscard]] ElementCounts count_elements(BufferId buffer, const Layout& view) const override {
    return count_touched(device_, buffer, view);
  }

  [[nodiscard]] Tile tile(const TileRequest& request) const override {
    return {request, arena_.execute([&] { return sample_map(device_, request); })};
  }

  void mark_faults(BufferId buffer, std::span<const ByteRange> ranges) override {
    mark_cells(device_, buffer, ranges);
  }

  void mark_conflicts(BufferId buffer) override { mark_conflicting_cells(device_, buffer); }

 protected:
  void create_storage(const Buffer& buffer) override { device_.create(buffer); }
  void destroy_storage(const Buffer& buffer) override { device_.destroy(buffer.id); }
  void destroy_all_storage() override {
    device_.destroy_all();
    last_ = {};
  }

  LaunchRecord execute(const std::shared_ptr<const ptx::Kernel>& kernel, const Launch& launch, MapPlan& plan,
                       RunControl& control) override {
    const double start = steady_seconds();
    last_ = {programs_.get(kernel, [&] { return decode(kernel); }), launch};
    const double decoding_seconds = steady_seconds() - start;

    std::optional<LaunchRecord> record;
    while (!record) {
      const int workers = workers_for(plan);
      record = run(plan, workers, control);
      last_.may_have_raced = record && has_buffer_conflict(*record);
      if (workers > 1 && last_.may_have_raced && record->end == LaunchEnd::finished) {
        // The workers' timing may have shown in the result, so it is made again in the one fixed order.
        raced_ = last_.program;
        device_.undo_launch();
        record.reset();
      }
    }
    record->compile_milliseconds = 1000 * decoding_seconds;
    return *std::move(record);
  }

 private:
  [[nodiscard]] int workers_for(const MapPlan& plan) const {
    const LaunchShape& shape = last_.launch.shape;
    const bool in_order = (last_.program->kernel->info.order_sensitive && !plan.lets_atomics_wait()) ||
                          raced_.lock() == last_.program || shape.thread_count() < min_parallel_threads;
    return static_cast<int>(in_order ? 1 : std::min<int64_t>(jobs_, shape.block_count()));
  }

  std::optional<LaunchRecord> run(MapPlan& plan, int workers, RunControl& control) {
    try {
      return arena_.execute(
          [&] { return run_grid(*last_.program, last_.launch, device_, plan, workers, control); });
    } catch (const OutOfMemory&) {
      device_.undo_launch();
      throw;
    }
  }

  template <class FillRow>
  void overwrite(BufferId buffer, const Layout& where, FillRow&& fill_row) {
    const Contents& contents = device_.storage(buffer).contents;
    for_each_row(where, [&](ByteRange row) {
      fill_row(contents.data.at(row.offset_bytes), static_cast<size_t>(row.size_bytes));
      assign_bits(contents.written, row, true);
      assign_bits(contents.stored, row, false);
    });
  }

  // As offsets into the packed bytes; no run crosses the end of a row.
  [[nodiscard]] std::vector<ByteRange> unwritten_runs(BufferId buffer, const Layout& where) const {
    const auto& written = device_.storage(buffer).contents.written;
    std::vector<ByteRange> runs;
    int64_t packed_bytes = 0;
    for_each_row(where, [&](ByteRange row) {
      for (int64_t n = 0; n < row.size_bytes;) {
        const int64_t byte = row.offset_bytes + n;
        const uint64_t ahead = written[byte / 64] >> (byte % 64);
        const bool has_value = (ahead & 1) != 0;
        const int64_t length =
            std::min({int64_t{has_value ? std::countr_one(ahead) : std::countr_zero(ahead)}, 64 - byte % 64,
                      row.size_bytes - n});
        if (!has_value) runs.push_back({packed_bytes + n, length});
        n += length;
      }
      packed_bytes += row.size_bytes;
    });
    return runs;
  }

  int jobs_;
  std::optional<tbb::global_control> more_threads_;
  mutable tbb::task_arena arena_;
  DeviceMemory device_;
  KernelCache<const KernelProgram> programs_;
  PastLaunch last_;
  std::weak_ptr<const KernelProgram> raced_;  // It will likely race again, so it is not tried in parallel.
};

}  // namespace
}  // namespace stridescope::cpu

namespace stridescope {

std::unique_ptr<Engine> make_cpu_engine(const Limits& limits) {
  return std::make_unique<cpu::CpuEngine>(limits);
}

}  // namespace stridescope
