// How nvcc is driven, for a file of kernels and for a whole program alike.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpu/base/files.h"
#include "gpu/model/compiler_settings.h"
#include "gpu/ptx/syntax.h"
#include "gpu/toolchain/diagnostics.h"
#include "gpu/toolchain/sandbox.h"

namespace stridescope {

// A few lines of templates or macros can have a compiler take all the memory there is.
inline constexpr int64_t compiler_memory_limit_bytes = int64_t{4} << 30;
inline constexpr int64_t compiled_limit_bytes = int64_t{1} << 30;

// Adds flags to the settings. Those that we set ourselves become the architecture, the libraries and so on.
void sort_out_flags(CompilerSettings& settings, const std::vector<std::string>& given);
// "compute_90a"
std::string virtual_architecture(const CompilerSettings& settings);
// Those that nvcc and NVRTC share.
std::vector<std::string> code_options(const CompilerSettings& settings);

struct Nvcc {
  const Toolkit& toolkit;
  ScratchFolder& folder;  // For all that it makes.
  const std::optional<Sandbox>& sandbox;
  const RunControl& control;
  std::string directory;  // Where it runs; empty is the working directory.

  // nvcc runs its tools through a shell, so `arguments` hold only names of our own making. The user's paths
  // and macros reach the host compiler as `host_options`, in a file that is named after `job`. Throws
  // UserError.
  [[nodiscard]] Command command(const CompilerSettings& settings, std::string_view job,
                                std::vector<std::string> arguments,
                                const std::vector<std::string>& host_options) const;
};

// Calls compile() again with another architecture in `settings`, while the `errors` of its result ask for
// one. Older code may define what newer GPUs have built in, so one try is at the oldest.
template <class Compile>
auto fitting_architecture(CompilerSettings& settings, const Compile& compile) {
  auto attempt = compile();
  if (!settings.names_architecture && settings.architecture > oldest_architecture &&
      clashes_with_toolkit(attempt.errors)) {
    const int first = std::exchange(settings.architecture, oldest_architecture);
    if (auto older = compile(); older.errors.empty()) return older;
    settings.architecture = first;
  }
  while (const int later = later_architecture(attempt.errors, settings.architecture)) {
    settings.architecture = later;
    attempt = compile();
  }
  return attempt;
}

// False where the optimiser has left a function nothing to check.
bool does_anything(const ptx::Function& function);

}  // namespace stridescope
