#include "gpu/program/build/prebuilt.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <set>

#include "gpu/base/text.h"

namespace stridescope::program {

BuiltProgram take_prebuilt(const std::string& executable, const ProgramRequest& request,
                           const Toolkit& toolkit, const ScratchFolder& folder, const RunControl& control) {
  if (access(executable.c_str(), X_OK) != 0)
    throw UserError({executable, 0}, "there is no permission to run this; `chmod +x` gives it");
  BuiltProgram built{.settings = settings_of(request), .has_prebuilt_parts = true};
  CompilerSettings& settings = built.settings;
  if (settings.as_written || !settings.defines.empty() || !settings.nvcc_flags.empty() ||
      !settings.libraries.empty() || !settings.standard.empty())
    built.remarks.emplace_back(
        "An executable is checked as it was built, so the compiler's options do nothing.");
  if (settings.sandbox) {
    std::vector<std::string> readable{absolute_path(executable)};
    for (const auto* folders : {&settings.include_dirs, &settings.library_dirs})
      readable.insert(readable.end(), folders->begin(), folders->end());
    built.sandbox.emplace(toolkit, std::move(readable), folder.path(), control);
  }
  return built;
}

std::vector<std::string> preloading_environment(const BuiltProgram& built, const std::string& stand_in_path,
                                                const Toolkit& toolkit) {
  const auto setting = [&](const char* name, std::vector<std::string> first, const std::string& last) {
    first.insert(first.end(), {built.sandbox ? "" : environment_value(name), last});
    std::erase(first, "");
    return fmt::format("{}={}", name, join(first, ":"));
  };
  std::vector<std::string> folders = built.settings.library_dirs;
  folders.insert(folders.begin(), folder_of(stand_in_path));
  // A space would split a whole path in LD_PRELOAD.
  return {setting("LD_PRELOAD", {file_name_of(stand_in_path)}, ""),
          setting("LD_LIBRARY_PATH", std::move(folders), toolkit.library_dir)};
}

std::vector<std::string> newer_sources(const std::string& executable,
                                       const std::vector<SourceFile>& sources) {
  std::error_code gone;
  const auto linked = std::filesystem::last_write_time(executable, gone);
  std::set<std::string> remarks;
  for (const SourceFile& source : sources) {
    if (std::filesystem::last_write_time(source.compiled_as, gone) > linked)
      remarks.insert(
          fmt::format("The executable is older than {}, whose lines may have moved.", source.name));
  }
  return {remarks.begin(), remarks.end()};
}

}  // namespace stridescope::program
