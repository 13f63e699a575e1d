#include "gpu/toolchain/nvrtc.h"

#include <fmt/core.h>

#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"
#include "gpu/model/limits.h"
#include "gpu/source/headers.h"
#include "gpu/toolchain/nvcc.h"

namespace stridescope {
namespace {

std::optional<std::string> ask_helper(const Toolkit& toolkit, std::vector<std::string> arguments,
                                      const std::string& input, const RunControl& control) {
  if (toolkit.nvrtc.empty()) return std::nullopt;
  // It runs from memory, as the child's channel, so nothing is left on disk.
  arguments.insert(arguments.begin(),
                   {"/proc/self/fd/3", toolkit.nvrtc,
                    fmt::format("{}/libnvrtc-builtins.so.{}", folder_of(toolkit.nvrtc), toolkit.version())});
  try {
    const FileDescriptor helper = file_in_memory(nvrtc_helper_image());
    ProcessResult result = run_process({.arguments = std::move(arguments),
                                        .standard_input = input,
                                        .output_limit_bytes = compiled_limit_bytes,
                                        .memory_limit_bytes = compiler_memory_limit_bytes,
                                        .channel = helper.number()},
                                       control);
    if (!result.succeeded() || result.output_cut) return std::nullopt;
    return std::move(result.standard_output);
  } catch (const UserError&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> nvrtc_version(const Toolkit& toolkit) {
  RunControl control;
  control.limit_time(Limits{}.timeout_seconds);
  return ask_helper(toolkit, {}, "", control);
}

std::optional<std::string> compile_with_nvrtc(const Toolkit& toolkit, const std::string& text,
                                              const CompilerSettings& settings, const RunControl& control) {
  // Without -default-device, which would let kernels call host functions and read host variables.
  std::vector<std::string> arguments = code_options(settings);
  arguments.insert(arguments.begin(),
                   {fmt::format("{}main.cu", generated_folder), "-arch=" + virtual_architecture(settings)});
  for (const std::string& folder : settings.include_dirs) arguments.push_back("-I" + absolute_path(folder));
  for (const std::string& folder : toolkit.include_dirs) arguments.push_back("-I" + folder);
  return ask_helper(toolkit, std::move(arguments), text, control);
}

}  // namespace stridescope
