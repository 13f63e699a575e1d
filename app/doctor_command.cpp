#include <fmt/core.h>

#include "app/commands.h"
#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"
#include "gpu/cuda/cuda_engine.h"
#include "gpu/report/reports.h"
#include "gpu/toolchain/nvrtc.h"
#include "gpu/toolchain/opencl_compiler.h"
#include "gpu/toolchain/sandbox.h"
#include "gpu/toolchain/toolkit.h"
#include "ui/window/graphics_status.h"

namespace stridescope::app {
namespace {

SetupCheck examine_host_compiler(const Toolkit& toolkit) {
  RunControl control;
  control.limit_time(Limits{}.timeout_seconds);
  const ProcessResult result =
      run_process({.arguments = {toolkit.nvcc, "-E", "-x", "cu", "/dev/null", "-o", "/dev/null"}}, control);
  if (result.succeeded()) return {"programs", true, "nvcc and its host compiler work"};
  return {"programs", false,
          "nvcc cannot compile: install a g++ that this toolkit supports, or name one with "
          "--nvcc-flag=-ccbin=PATH. It says: " +
              result.standard_error.substr(0, result.standard_error.find("\n\n"))};
}

SetupCheck examine_sandbox(const Toolkit& toolkit) try {
  RunControl control;
  control.limit_time(Limits{}.timeout_seconds);
  const ScratchFolder scratch;
  const Sandbox trial(toolkit, {}, scratch.path(), control);
  return {"sandbox", true, "bubblewrap works"};
} catch (const UserError& error) {
  return {"sandbox", false, error.what()};
}

SetupCheck examine_opencl() try {
  RunControl control;
  control.limit_time(Limits{}.timeout_seconds);
  const OpenclToolchain toolchain = require_opencl_toolchain();
  const CompiledOpencl trial =
      compile_opencl({"kernel void trial(global float* x) { *x = sin(*x); }"}, control);
  if (trial.succeeded) return {"opencl", true, fmt::format("{}, {}", toolchain.clang, toolchain.library)};
  return {"opencl", false,
          fmt::format("{} cannot compile a kernel: install clang-19 and libclc-19. It says: {}",
                      toolchain.clang, trial.log.substr(0, trial.log.find('\n')))};
} catch (const UserError& error) {
  return {"opencl", false, error.what()};
}

void examine_toolkit(std::vector<SetupCheck>& found) {
  const std::optional<Toolkit> toolkit = find_toolkit();
  if (!toolkit) {
    found.push_back({"toolkit", false, missing_toolkit_advice()});
    return;
  }
  found.push_back({"toolkit", true, fmt::format("CUDA {}, {}", toolkit->version(), toolkit->nvcc)});
  const std::optional<std::string> nvrtc = nvrtc_version(*toolkit);
  found.push_back(
      {"nvrtc", nvrtc.has_value(),
       nvrtc
           ? fmt::format("{}, {}", *nvrtc, toolkit->nvrtc)
           : "not found, so kernels go through nvcc, which is slower; install the toolkit's NVRTC package"});
  found.push_back(examine_host_compiler(*toolkit));
  found.push_back(examine_sandbox(*toolkit));
}

void examine_engines(std::vector<SetupCheck>& found) {
  found.push_back({"cpu engine", true, Debugger(EngineChoice::cpu, {}).engine().description()});
  const CudaStatus cuda = cuda_status();
  found.push_back({"cuda engine", cuda.usable,
                   cuda.usable ? fmt::format("{}, with a driver for CUDA {}.{}", cuda.device,
                                             cuda.driver_version / 1000, cuda.driver_version % 1000 / 10)
                               : cuda.problem});
}

void examine_graphics(std::vector<SetupCheck>& found) {
  if constexpr (has_gui) {
    std::ranges::move(ui::graphics_status(), std::back_inserter(found));
  } else {
    for (const char* subject : {"window", "render", "interop"})
      found.push_back({subject, false, "left out of this build; configure with -DSTRIDESCOPE_GUI=ON"});
  }
}

}  // namespace

Verdict doctor_command(const Options& options) {
  Output output(options.output_path, options.colour);
  std::vector<SetupCheck> found;
  examine_toolkit(found);
  const bool can_compile = found.front().usable;
  found.push_back(examine_opencl());
  examine_engines(found);
  examine_graphics(found);
  (options.format == Format::json ? write_json_setup : write_text_setup)(output, found);
  output.commit();
  // A GPU and a display are extras.
  return can_compile ? Verdict::clean : Verdict::faulty;
}

}  // namespace stridescope::app
