#include "gpu/program/build/recipe.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"
#include "gpu/base/text.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/toolchain/nvcc.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope::program {
namespace {

void add_unit(Recipe& recipe, const SourceFile& source) {
  const std::string extension = extension_of(source.name);
  const bool is_host_only = is_one_of(extension, ".c .cc .cpp .cxx") && !has_device_code(source.text);
  recipe.units.push_back(
      {SourceToCompile(source, recipe.settings.include_dirs), is_host_only ? extension : ".cu"});
}

void add_to_key(std::string& key, const std::vector<std::string>& values) {
  for (const std::string& value : values) key += fmt::format("{}:{}", value.size(), value);
  key += '\n';
}

}  // namespace

CompilerSettings settings_of(const ProgramRequest& request) {
  const CompilerSettings& own = request.program.compiler;
  CompilerSettings settings = request.compiler;
  settings.as_written = settings.as_written || own.as_written;
  settings.defines.insert(settings.defines.begin(), own.defines.begin(), own.defines.end());
  for (const auto folders : {&CompilerSettings::include_dirs, &CompilerSettings::library_dirs}) {
    for (const std::string& folder : own.*folders)
      (settings.*folders).push_back(path_in(request.program, folder));
    for (std::string& folder : settings.*folders) folder = absolute_path(folder);
  }
  settings.libraries.insert(settings.libraries.end(), own.libraries.begin(), own.libraries.end());
  settings.nvcc_flags.clear();
  sort_out_flags(settings, own.nvcc_flags);
  const auto risky = std::ranges::find_if_not(settings.nvcc_flags, is_harmless_flag);
  if (request.compiler.sandbox && risky != settings.nvcc_flags.end())
    throw UserError(fmt::format(
        "with --sandbox, a scenario cannot give nvcc `{}`; use --nvcc-flag if you trust it", *risky));
  sort_out_flags(settings, request.compiler.nvcc_flags);
  std::erase_if(settings.libraries, is_device_library);
  return settings;
}

Recipe make_recipe(const ProgramRequest& request) {
  Recipe recipe{
      .directory = absolute_path(request.program.directory.empty() ? "." : request.program.directory),
      .edited_headers = request.program.texts,
      .settings = settings_of(request)};
  for (const std::string& given : request.program.sources) {
    const std::string name = path_in(request.program, given);
    const std::string extension = extension_of(name);
    if (is_one_of(extension, ".o .a .so")) {
      recipe.binaries.push_back(absolute_path(name));
      continue;
    }
    if (extension == ".cl") {
      read_text(name);  // A misspelt name must not pass.
      recipe.kernel_files.push_back(absolute_path(name));
      continue;
    }
    // `check *` names the headers too.
    if (request.program.sources.size() > 1 && is_one_of(extension, ".h .hpp .cuh .hxx")) continue;
    const auto is_this = [&](const SourceFile& text) { return text.name == name || text.name == given; };
    const auto edited = std::ranges::find_if(request.program.texts, is_this);
    add_unit(recipe, {name, absolute_path(name),
                      edited != request.program.texts.end() ? edited->text : read_text(name)});
    std::erase_if(recipe.edited_headers, is_this);
  }
  for (SourceFile& header : recipe.edited_headers) header.compiled_as = absolute_path(header.name);
  if (recipe.units.empty()) throw UserError("a program needs at least one source file");
  return recipe;
}

std::vector<std::string> files_of(const Recipe& recipe) {
  std::vector<std::string> files = recipe.kernel_files;
  for (const Unit& unit : recipe.units) {
    const std::vector<std::string> headers = headers_beside(unit.code.source());
    files.push_back(unit.code.source().compiled_as);
    files.insert(files.end(), headers.begin(), headers.end());
  }
  for (const auto* folders : {&recipe.settings.include_dirs, &recipe.settings.library_dirs})
    files.insert(files.end(), folders->begin(), folders->end());
  return files;
}

std::string recipe_key(const Recipe& recipe, const Toolkit& toolkit) {
  const CompilerSettings& settings = recipe.settings;
  std::string key;
  // Relative paths can hide in the user's own flags.
  add_to_key(key, {toolkit.nvcc, toolkit.version(), settings.standard,
                   settings.nvcc_flags.empty() ? "" : recipe.directory,
                   fmt::format("{} {} {} {} {}", virtual_architecture(settings), settings.relocatable,
                               settings.sandbox, settings.as_written, recipe.device_code_only)});
  for (const auto* list : {&settings.defines, &settings.include_dirs, &settings.library_dirs,
                           &settings.libraries, &settings.nvcc_flags, &recipe.binaries})
    add_to_key(key, *list);
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH",
                               "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "PATH"})
    add_to_key(key, {environment_value(variable)});
  for (const Unit& unit : recipe.units)
    add_to_key(key,
               {unit.code.source().compiled_as, unit.extension, unit.code.text(), unit.code.copy().text});
  for (const SourceFile& header : recipe.edited_headers) add_to_key(key, {header.compiled_as, header.text});
  return key;
}

}  // namespace stridescope::program
