#include "gpu/toolchain/ptx_compiler.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/toolchain/nvcc.h"
#include "gpu/toolchain/nvrtc.h"

namespace stridescope {
namespace {

CompilerOutput compile_with_nvcc(const Toolkit& toolkit, const std::string& text,
                                 const CompilerSettings& settings, const RunControl& control,
                                 const std::vector<std::string>& readable) {
  ScratchFolder folder;
  std::optional<Sandbox> sandbox;
  if (settings.sandbox) sandbox.emplace(toolkit, readable, folder.path(), control);
  const std::string output_path = folder.path() + "/kernels.ptx";
  std::vector<std::string> arguments = code_options(settings);
  arguments.insert(arguments.end(),
                   {"-ptx", folder.write("stridescope-kernels.cu", text), "-o", output_path});
  const auto includes =
      transformed(settings.include_dirs, [](const std::string& path) { return "-I" + absolute_path(path); });
  const ProcessResult result = run_process(
      Nvcc{toolkit, folder, sandbox, control}.command(settings, "kernels", arguments, includes), control);
  if (result.succeeded()) return {read_bytes(output_path, compiled_limit_bytes)};
  return {.errors = result.standard_error + result.standard_output};
}

}  // namespace

std::string definitions_of(const std::vector<std::string>& defines) {
  std::string text = line_directive(1, fmt::format("{}defines.h", generated_folder));
  for (const std::string& define : defines) {
    const size_t equals = define.find('=');
    const std::string name = define.substr(0, equals);
    text +=
        fmt::format("#undef {}\n#define {} {}\n", name.substr(0, name.find('(')), name,
                    equals == std::string::npos ? "1" : replace_all(define.substr(equals + 1), "\n", " "));
  }
  return text;
}

CompilerOutput compile_to_ptx(const Toolkit& toolkit, const std::string& text, CompilerSettings settings,
                              const RunControl& control, const std::vector<std::string>& readable) {
  const bool may_use_nvrtc = settings.nvcc_flags.empty() && !settings.sandbox;
  sort_out_flags(settings, std::exchange(settings.nvcc_flags, {}));
  const std::string whole = definitions_of(settings.defines) + text;
  return fitting_architecture(settings, [&] {
    CompilerOutput output;
    if (may_use_nvrtc) output.ptx = compile_with_nvrtc(toolkit, whole, settings, control);
    return output.ptx || control.should_stop()
               ? output
               : compile_with_nvcc(toolkit, whole, settings, control, readable);
  });
}

}  // namespace stridescope
