#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/scenario/file/read_scenario.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/typography.h"
#include "gpu/source/opencl_text.h"

namespace stridescope {
namespace {

bool holds_code(const std::string& path, const std::string& code) {
  return file_exists(path) && read_text(path) == code;
}

// Only the scenario's own kernel file is ever overwritten, never one that another scenario may use.
std::string choose_kernel_file(const Scenario& scenario, const std::string& path) {
  const std::string old_file = absolute_path(code_file_name(scenario));
  if (!scenario.path.empty() && absolute_path(scenario.path) == absolute_path(path)) return scenario.source;
  const std::string extension = extension_for_code(scenario.code);
  std::string name = scenario.source == "-" ? stem_of(path) + extension : file_name_of(scenario.source);
  if (scenario.path.empty() && absolute_path(path_beside(path, name)) == old_file) return name;
  for (int attempt = 1;
       file_exists(path_beside(path, name)) && !holds_code(path_beside(path, name), scenario.code); ++attempt)
    name = stem_of(path) + (attempt == 1 ? "" : fmt::format("-{}", attempt)) + extension;
  return name;
}

void move_references(ScenarioFile& file, const std::string& path) {
  Scenario& scenario = file.scenario;
  const auto move = [&](std::string& reference) {
    if (!reference.empty() && !reference.starts_with('/'))
      reference = path_from(path, path_beside(scenario.path, reference));
  };
  for (BufferSpec& buffer : scenario.buffers) {
    move(buffer.fill_file);
    move(buffer.value_file);
  }
  std::ranges::for_each(scenario.include_dirs, move);
  if (!file.program) return;
  std::ranges::for_each(file.program->sources, move);
  std::ranges::for_each(file.program->library_dirs, move);
}

ScenarioFile relocated(ScenarioFile file, const std::string& path) {
  const Scenario scenario = file.scenario;
  Scenario& moved = file.scenario;
  if (folder_of(absolute_path(path)) !=
      folder_of(absolute_path(scenario.path.empty() ? "./any" : scenario.path)))
    move_references(file, path);
  moved.path = path;
  if (file.program) return file;
  if (!scenario.source.empty()) moved.source = choose_kernel_file(scenario, path);
  const std::string old_file = absolute_path(code_file_name(scenario));
  const bool leaves_headers = folder_of(old_file) != folder_of(absolute_path(code_file_name(moved))) &&
                              !user_headers({"", old_file, scenario.code}, {}).empty();
  if (leaves_headers) moved.include_dirs.push_back(path_from(path, folder_of(old_file)));
  return file;
}

}  // namespace

void save_scenario(const ScenarioFile& file, const std::string& path) {
  const ScenarioFile moved = relocated(file, path);
  const std::string text = scenario_text(moved);
  // Nothing is written that could not be opened again, and the old scenario is replaced last.
  parse_scenario_alone(text, path);
  AtomicFile draft(path);
  draft.write(
      edited_file_bytes(file.scenario.path, text, file.scenario.mended ? undo_toml_typography : nullptr));
  const std::string code_file = code_file_name(moved.scenario);
  if (!moved.scenario.source.empty() && !holds_code(code_file, moved.scenario.code))
    write_atomically(code_file, edited_file_bytes(code_file_name(file.scenario), moved.scenario.code));
  draft.commit();
}

}  // namespace stridescope
