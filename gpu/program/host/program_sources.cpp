#include "gpu/program/host/program_sources.h"

#include <algorithm>
#include <utility>

#include "gpu/base/files.h"
#include "gpu/source/headers.h"

namespace stridescope::program {

ProgramSources::ProgramSources(const std::vector<SourceFile>& compiled, Permission may_read)
    : files_(compiled.begin(), compiled.end()), may_read_(std::move(may_read)) {
  for (const SourceFile& file : files_) by_path_[absolute_path(file.compiled_as)] = &file;
}

const SourceFile* ProgramSources::find(const std::string& name, const std::string& folder) {
  if (const auto known = by_path_.find(absolute_path(name)); known != by_path_.end()) return known->second;
  return looks_for_more() ? discover(absolute_path(path_beside(folder + "/", name))) : nullptr;
}

void ProgramSources::add(const std::string& name) {
  const SourceFile* const file = find(name, ".");
  if (file != nullptr && std::ranges::count(files_, name, &SourceFile::compiled_as) == 0)
    files_.push_back({file->name, name, file->text});
}

void ProgramSources::include(const SourceFile& file) {
  if (std::ranges::count(files_, file.compiled_as, &SourceFile::compiled_as) == 0) files_.push_back(file);
}

const SourceFile* ProgramSources::discover(const std::string& path) {
  const auto [entry, is_new] = by_path_.try_emplace(path);
  const bool is_made_by_nvcc = file_name_of(path).starts_with("tmpxft_") || path.ends_with(".stub.c") ||
                               file_name_of(path).starts_with("stridescope_unit");
  if (!is_new || is_made_by_nvcc || is_library_file(path)) return entry->second;
  const bool is_readable = is_regular_file(path) && may_read_(path);
  entry->second = &files_.emplace_back(is_readable ? read_header(path) : SourceFile{path, path, ""});
  return entry->second;
}

}  // namespace stridescope::program
