// Runs an instrumented kernel, watches over it, and runs it again where it asked for more.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/base/run_control.h"
#include "gpu/cuda/buffer_table.h"
#include "gpu/cuda/instrument.h"
#include "gpu/cuda/result_area.h"
#include "gpu/model/step.h"
#include "gpu/ptx/lower.h"

namespace stridescope::cuda {

struct DeviceCode {
  explicit DeviceCode(LoadedModule instrumented);

  LoadedModule module;
  CUfunction function;
  void* context;
};

struct DeviceKernel {
  explicit DeviceKernel(const ptx::Kernel& kernel);

  std::array<std::optional<DeviceCode>, 2> codes;  // By Helpers, each from when it is first needed.
  DeviceBytes sites;
  DeviceBytes frame_kinds;
  DeviceBytes arguments;
  DeviceBytes shared_arrays;
  std::vector<ByteRange> uploaded_shared_arrays;
  bool prints = false;
  // What earlier launches turned out to need.
  bool follows_pointers = false;
  int64_t stack_bytes = 4096;
  int64_t most_blocks_at_once = INT64_MAX;
};

class Launcher {
 public:
  using CodeSource = std::function<LoadedModule(Helpers)>;

  explicit Launcher(BufferTable& buffers);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  LaunchRecord run(const ptx::Kernel& kernel, DeviceKernel& compiled, const CodeSource& load_code,
                   const Launch& launch, MapPlan& plan, RunControl& control);
  // Of a buffer that was mapped when the last launch began.
  [[nodiscard]] std::optional<CellTotals> totals(const MapJob& job) const {
    return results_.totals(job.buffer.job);
  }

 private:
  enum class Outcome : uint8_t { finished, stopped, too_long };  // The last is for the display's watchdog.

  // Undoes the launch, so that it can run in smaller parts. Throws EngineLost where that cannot help.
  void split_further(DeviceKernel& compiled, const LaunchShape& shape);
  Outcome run_once(const ptx::Kernel& kernel, DeviceKernel& compiled, const CodeSource& load_code,
                   const Launch& launch, const MapPlan& plan, RunControl& control);
  // For the maps that the launch has been given.
  const DeviceCode& code_for(DeviceKernel& compiled, const CodeSource& load_code, const MapPlan& plan,
                             const LaunchContext& context);
  // Undoes the launch and returns true if it must be run again.
  bool prepare_retry(const ptx::Kernel& kernel, DeviceKernel& compiled, MapPlan& plan);
  // Returns the real shared memory that a block needs, and how many blocks may run at once.
  std::pair<unsigned, int64_t> place_arenas(const LaunchShape& shape, LaunchContext& context);
  Outcome wait(const LaunchContext& context, RunControl& control);

  BufferTable& buffers_;
  ResultArea results_;
  DeviceBytes arenas_;
  double stalled_seconds_ = 0;
  double compiling_seconds_ = 0;
  // These reach a running kernel, past the default stream.
  CUstream side_stream_ = nullptr;
  PinnedBytes pinned_{sizeof(LaunchResults)};
};

}  // namespace stridescope::cuda
