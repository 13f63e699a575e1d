#include "gpu/program/build/build.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <deque>
#include <set>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/program/build/build_cache.h"
#include "gpu/program/build/nvcc_build.h"
#include "gpu/runtime/protocol.h"
#include "gpu/source/headers.h"
#include "gpu/source/tokens.h"
#include "gpu/toolchain/unrun_code.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope::program {
namespace {

// Changes whenever the same recipe comes to be built differently.
constexpr std::string_view build_format = "program 9\n";

std::string resolved(const Recipe& recipe, const std::string& path) {
  return path.starts_with('/') ? path : fmt::format("{}/{}", recipe.directory, path);
}

std::vector<std::string> own_headers_among(const std::vector<std::string>& headers, const Recipe& recipe,
                                           const Nvcc& nvcc) {
  std::set<std::string> seen;
  std::deque<std::string> waiting(headers.begin(), headers.end());
  // The compiler lists only some of these.
  const auto add_named_in = [&](std::string_view text) {
    for (std::string& name : files_named_as_lines(text)) waiting.push_back(std::move(name));
  };
  for (const Unit& unit : recipe.units) {
    seen.insert(unit.code.source().compiled_as);
    add_named_in(unit.code.source().text);
  }
  std::vector<std::string> own;
  for (; !waiting.empty(); waiting.pop_front()) {
    const std::string& header = waiting.front();
    const std::string path = absolute_path(resolved(recipe, header));
    // Through #line, a source can claim any file as its header.
    if (nvcc.sandbox && !nvcc.sandbox->shares(path) && file_exists(path)) continue;
    if (is_library_file(path) || !seen.insert(header).second) continue;
    own.push_back(header);
    if (is_regular_file(path)) add_named_in(read_text(path));
  }
  return own;
}

// A header is named the way the first source is: relative if that is, and if it lies near.
std::string header_name(const Recipe& recipe, const std::string& path) {
  const SourceFile& first = recipe.units.front().code.source();
  const std::string relative = path_beside(first.name, path_from(first.compiled_as, path));
  return relative.starts_with("../../../") ? path : relative;
}

std::vector<SourceFile> sources_of(const Recipe& recipe, const std::vector<std::string>& own_headers) {
  std::vector<SourceFile> sources;
  sources.reserve(recipe.units.size() + own_headers.size());
  for (const Unit& unit : recipe.units) sources.push_back(unit.code.source());
  for (const std::string& header : own_headers) {
    const std::string path = absolute_path(resolved(recipe, header));
    const auto edited = std::ranges::find(recipe.edited_headers, path, &SourceFile::compiled_as);
    if (edited != recipe.edited_headers.end()) {
      sources.push_back({edited->name, header, edited->text});
    } else if (is_regular_file(path)) {
      sources.push_back({header_name(recipe, path), header, read_text(path)});
    }
    // A file that #line names need not exist, and the PTX has its whole path. Its lines are the user's still.
    if (edited == recipe.edited_headers.end() && (path != header || !is_regular_file(path)))
      sources.push_back({header_name(recipe, path), path, is_regular_file(path) ? sources.back().text : ""});
  }
  return sources;
}

std::vector<std::string> search_folders(const Recipe& recipe) {
  std::vector<std::string> folders = recipe.settings.include_dirs;
  const std::vector<std::string>& flags = recipe.settings.nvcc_flags;
  for (size_t n = 0; n < flags.size(); ++n) {
    if (is_one_of(flags[n], "-I -isystem --include-path") && n + 1 < flags.size()) {
      folders.push_back(resolved(recipe, flags[n + 1]));
    } else if (flags[n].starts_with("-I")) {
      folders.push_back(resolved(recipe, flags[n].substr(2)));
    }
  }
  for (const char* variable : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    const std::string list = environment_value(variable);
    for (const std::string_view folder : split(list, ':')) {
      if (!folder.empty()) folders.push_back(resolved(recipe, std::string(folder)));
    }
  }
  return folders;
}

// Where a new file would be found in place of one that this build read.
std::set<std::string> shadowing_places(const BuildAttempt& attempt, const Recipe& recipe,
                                       const std::vector<SourceFile>& sources) {
  std::set<std::string> places;
  const std::vector<std::string> folders = search_folders(recipe);
  const auto add = [&](std::string_view name, const std::vector<std::string>& within) {
    for (const std::string& folder : within) places.insert(absolute_path(fmt::format("{}/{}", folder, name)));
  };
  const auto unit_folders =
      transformed(recipe.units, [](const Unit& unit) { return folder_of(unit.code.source().compiled_as); });
  for (const SourceFile& source : sources) {
    for (const Token& token : tokenize(source.text)) {
      const std::string_view name = included_header(token);
      if (name.empty()) continue;
      add(name, {folder_of(resolved(recipe, source.compiled_as))});
      add(name, unit_folders);
      add(name, folders);
    }
  }
  constexpr std::string_view include_folder = "/include/";
  for (const std::string& header : attempt.headers) {
    add(file_name_of(header), folders);
    if (const size_t at = header.rfind(include_folder); at != std::string::npos)
      add(header.substr(at + include_folder.size()), folders);
  }
  for (const std::string& library : recipe.settings.libraries) {
    for (const char* extension : {".so", ".a"})
      add("lib" + library + extension, recipe.settings.library_dirs);
  }
  return places;
}

std::vector<std::string> inputs_of(const BuildAttempt& attempt, const Recipe& recipe, const Toolkit& toolkit,
                                   const std::vector<SourceFile>& sources) {
  std::set<std::string> inputs = shadowing_places(attempt, recipe, sources);
  inputs.insert(toolkit.nvcc);
  for (const auto* list : {&attempt.headers, &attempt.linked, &recipe.binaries}) {
    for (const std::string& path : *list) inputs.insert(resolved(recipe, path));
  }
  // Their text is in the key, so saving one unchanged costs no build.
  for (const Unit& unit : recipe.units) inputs.erase(unit.code.source().compiled_as);
  return {inputs.begin(), inputs.end()};
}

// False if there is nothing to mend in the units that failed, or in any where linking did.
bool mend_units(Recipe& recipe, const std::vector<size_t>& failed) {
  bool any = false;
  for (size_t unit = 0; unit < recipe.units.size(); ++unit) {
    if (failed.empty() || std::ranges::count(failed, unit) > 0) any = recipe.units[unit].code.mend() || any;
  }
  return any;
}

// Changes the recipe where the compiler shows that the code needs more.
BuildAttempt build_as_needed(Recipe& recipe, const Nvcc& nvcc) {
  for (;;) {
    BuildAttempt attempt =
        fitting_architecture(recipe.settings, [&] { return build_with_nvcc(recipe, nvcc); });
    if (attempt.end == BuildEnd::needs_linking) {
      recipe.settings.relocatable = true;
    } else if (attempt.end == BuildEnd::emptied) {
      recipe.settings.as_written = true;
    } else if (attempt.end != BuildEnd::failed || !mend_units(recipe, attempt.failed_units)) {
      return attempt;
    }
  }
}

std::vector<std::string> mends_in(const Recipe& recipe) {
  std::vector<std::string> remarks;
  for (const Unit& unit : recipe.units) {
    if (unit.code.is_mended()) std::ranges::copy(unit.code.copy().remarks, std::back_inserter(remarks));
  }
  return remarks;
}

std::vector<std::string> departures(const Recipe& used, const Recipe& asked) {
  std::vector<std::string> remarks = mends_in(used);
  if (used.settings.architecture != asked.settings.architecture) {
    remarks.push_back(fmt::format("The code needs compute capability {}.{}, and was built for that.",
                                  used.settings.architecture / 10, used.settings.architecture % 10));
  }
  if (used.settings.relocatable != asked.settings.relocatable)
    remarks.emplace_back("Device code is shared between files, so the program was built with -rdc=true.");
  if (used.settings.as_written != asked.settings.as_written)
    remarks.emplace_back("The optimiser leaves no access in any kernel, so the program is shown as written.");
  return remarks;
}

BuiltProgram as_built(CachedBuild build, const Recipe& asked) {
  Recipe used = asked;
  used.settings.architecture = build.architecture;
  used.settings.relocatable = build.relocatable;
  used.settings.as_written = build.as_written;
  for (const size_t unit : build.mended_units) used.units.at(unit).code.mend();
  return {std::move(build.products), used.settings, sources_of(used, build.own_headers),
          departures(used, asked)};
}

BuiltProgram find_or_build(const Recipe& asked, const Nvcc& nvcc) {
  const BuildCache cache;
  const std::string key = std::string(build_format) + recipe_key(asked, nvcc.toolkit);
  if (std::optional<CachedBuild> cached = cache.find(key)) return as_built(std::move(*cached), asked);

  nvcc.folder.write(protocol::runtime_file_name, runtime_image());
  Recipe recipe = asked;
  BuildAttempt attempt = build_as_needed(recipe, nvcc);
  const std::vector<std::string> own_headers = own_headers_among(attempt.headers, recipe, nvcc);
  if (attempt.end != BuildEnd::built) {
    BuiltProgram failed{.sources = sources_of(recipe, own_headers), .remarks = mends_in(recipe)};
    if (attempt.end != BuildEnd::failed) return failed;
    failed.errors = blame_missing_parts(blame_unsupported(compile_errors(attempt.errors, failed.sources)),
                                        failed.sources);
    for (const Unit& unit : recipe.units)
      judge_allocations(unit.code.source(), failed.errors, failed.remarks);
    return failed;
  }
  const CompilerSettings& used = recipe.settings;
  CachedBuild build{std::move(attempt.products),
                    used.architecture,
                    used.relocatable,
                    used.as_written,
                    {},
                    own_headers,
                    inputs_of(attempt, recipe, nvcc.toolkit, sources_of(recipe, own_headers))};
  for (size_t unit = 0; unit < recipe.units.size(); ++unit) {
    if (recipe.units[unit].code.is_mended()) build.mended_units.push_back(unit);
  }
  cache.keep(key, build);
  return as_built(std::move(build), asked);
}

}  // namespace

BuiltProgram build_program(const Recipe& recipe, const Toolkit& toolkit, ScratchFolder& folder,
                           const RunControl& control) {
  std::optional<Sandbox> sandbox;
  if (recipe.settings.sandbox) sandbox.emplace(toolkit, files_of(recipe), folder.path(), control);
  BuiltProgram built = find_or_build(recipe, {toolkit, folder, sandbox, control, recipe.directory});
  built.has_prebuilt_parts = !recipe.binaries.empty() || !recipe.settings.library_dirs.empty();
  built.sandbox = std::move(sandbox);
  return built;
}

std::string install_stand_in(ScratchFolder& folder) {
  return folder.write(fmt::format("bin/{}", protocol::runtime_file_name), runtime_image());
}

std::string install(const BuiltProgram& built, ScratchFolder& folder) {
  // Programs look for their files by their own name, and print it.
  const std::string name = stem_of(built.sources.front().name);
  std::string path = folder.write("bin/" + (name.empty() ? "program" : name), built.products.front());
  chmod(path.c_str(), S_IRWXU);
  return path;
}

}  // namespace stridescope::program
