#include "gpu/program/opencl/kernel_sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/place_code.h"
#include "gpu/source/text_edits.h"

namespace stridescope::program::opencl {
namespace {

constexpr int deepest_folder = 2;
constexpr int most_entries = 5000;
constexpr int64_t largest_candidate_bytes = 1 << 20;

void add_kernel_files_under(const std::string& folder, std::set<std::string>& paths) {
  std::error_code unreadable;
  int entries = 0;
  for (std::filesystem::recursive_directory_iterator entry(
           folder, std::filesystem::directory_options::skip_permission_denied, unreadable);
       entry != decltype(entry)() && ++entries <= most_entries; entry.increment(unreadable)) {
    if (entry.depth() >= deepest_folder) entry.disable_recursion_pending();
    if (is_one_of(extension_of(entry->path()), ".cl .ocl")) paths.insert(absolute_path(entry->path()));
  }
}

// Those that the command or the program's strings name come first, and then all that lie near.
std::vector<std::string> paths_to_try(const Device& device) {
  const Program& program = device.opencl->request.program;
  std::vector<std::string> names = program.sources;
  names.insert(names.end(), program.args.begin(), program.args.end());
  std::set<std::string> folders{absolute_path(path_in(program, ".")),
                                folder_of(absolute_path(device.program.name))};
  for (const SourceFile& source : device.sources.all()) {
    for (const Token& token : tokenize_with_directives(source.text)) {
      if (token.kind == TokenKind::literal && contains(token.text, ".") && token.text.size() < 256)
        names.emplace_back(token.text.substr(1, token.text.size() - 2));
    }
  }
  std::vector<std::string> paths =
      transformed(names, [&](const std::string& name) { return absolute_path(path_in(program, name)); });
  std::set<std::string> near;
  for (const std::string& folder : folders) add_kernel_files_under(folder, near);
  paths.insert(paths.end(), near.begin(), near.end());
  return paths;
}

// Nothing for what is no text.
std::optional<SourceFile> read_candidate(const State& state, const std::string& path) try {
  if (!is_regular_file(path) || stamp_of(path).size_bytes > largest_candidate_bytes ||
      (state.sandbox != nullptr && !state.sandbox->shares(path)))
    return std::nullopt;
  return read_header(path);
} catch (const UserError&) {
  return std::nullopt;
}

// The program has read each file as it is on the disk.
void take_edits(const State& state, std::vector<SourceFile>& candidates, std::string& text) {
  for (const SourceFile& edited : state.request.program.texts) {
    const std::optional<SourceFile> saved = read_candidate(state, absolute_path(edited.name));
    if (!saved || trimmed(saved->text).empty() || !contains(text, trimmed(saved->text))) continue;
    text = replace_all(text, trimmed(saved->text), trimmed(edited.text));
    for (SourceFile& file : candidates) {
      if (file.compiled_as == saved->compiled_as) file.text = edited.text;
    }
  }
}

}  // namespace

std::string placed_source(Device& device, std::string text) {
  State& state = *device.opencl;
  std::vector<SourceFile> candidates = device.sources.all();
  for (const std::string& path : paths_to_try(device)) {
    if (std::ranges::count(candidates, path, &SourceFile::compiled_as) > 0) continue;
    if (std::optional<SourceFile> file = read_candidate(state, path)) candidates.push_back(std::move(*file));
  }
  take_edits(state, candidates, text);
  if (const std::optional<PlacedCode> placed = place_code(text, candidates)) {
    for (const size_t origin : placed->origins) device.sources.include(candidates[origin]);
    return placed->text;
  }
  const std::string name = fmt::format("<OpenCL program {}>", ++state.unplaced_programs);
  const SourceFile own{name, "/" + name, text};
  device.sources.include(own);
  return line_directive(1, own.compiled_as) + text;
}

}  // namespace stridescope::program::opencl
