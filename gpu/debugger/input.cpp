#include "gpu/debugger/input.h"

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/scenario/guess/guess_scenario.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/toolchain/other_kernels.h"

namespace stridescope {

bool includes_a_main(const std::string& text, const std::string& path,
                     const std::vector<std::string>& include_dirs) {
  return std::ranges::any_of(
      user_headers({path, absolute_path(path), text}, include_dirs),
      [](const SourceFile& header) { return classify_text(header.text) == TextKind::program; });
}

Input input_of(ScenarioFile file) {
  Scenario& scenario = file.scenario;
  if (!file.program) return std::move(scenario);
  const ProgramTable& table = *file.program;
  Program program{.sources = table.sources,
                  .directory = folder_of(scenario.path),
                  .args = table.args,
                  .standard_input = table.standard_input,
                  .compiler = {.include_dirs = scenario.include_dirs,
                               .library_dirs = table.library_dirs,
                               .libraries = table.libraries,
                               .nvcc_flags = table.nvcc_flags,
                               .as_written = scenario.as_written},
                  .expect = scenario.expect};
  for (const NamedFormula& define : scenario.defines)
    program.compiler.defines.push_back(define.name + "=" + define.value.text);
  return program;
}

Input open_input(const std::vector<std::string>& paths, const RunOptions& options) {
  if (paths.empty())
    throw UserError("name a scenario, a capture, an executable or the source files of a program");
  if (paths.size() > 1) {
    const auto odd = std::ranges::find_if(paths, [](const std::string& path) {
      return path == "-" || is_one_of(extension_of(path), ".toml .capture");
    });
    if (odd != paths.end())
      throw UserError({*odd, 0},
                      "this must be the only input: several files are taken as one program's sources");
    return Program{.sources = paths};
  }

  const std::string& path = paths.front();
  if (extension_of(path) == ".capture") return CaptureFile{path};
  if (extension_of(path) == ".toml") return input_of(read_scenario(path));
  if (Program built{.sources = paths}; executable_of(built)) return built;
  const std::string text = read_text(path);
  const TextKind kind = language_of(path, text) == KernelLanguage::ptx || extension_of(path) == ".cl"
                            ? TextKind::kernels
                            : classify_text(text);
  if (path == "-" && kind != TextKind::program && contains(text, "[[launch]]"))
    return input_of(parse_scenario(text, "stdin.toml"));
  const std::string name = path == "-" ? "stdin.cu" : path;
  if ((kind == TextKind::kernels || kind == TextKind::fragment) && options.program_arguments.empty() &&
      !includes_a_main(text, name, options.scenario.compiler.include_dirs))
    return guess_scenario(text, name, options.scenario.shape);
  return Program{.sources = {name}, .texts = {{name, "", text}}};
}

}  // namespace stridescope
