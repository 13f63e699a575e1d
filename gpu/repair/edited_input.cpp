#include "gpu/repair/edited_input.h"

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/source/opencl_text.h"

namespace stridescope::repair {

std::vector<SourceFile> editable_files(const Input& input, const Run& run) {
  std::vector<SourceFile> files;
  if (const auto* scenario = std::get_if<Scenario>(&input)) {
    if (!scenario->source.empty()) files.push_back({code_file_name(*scenario), "", scenario->code});
    if (!scenario->text.empty()) files.push_back({scenario->path, "", scenario->text});
  } else if (std::holds_alternative<Program>(input)) {
    for (const SourceFile& source : run.sources) {
      if (!source.text.empty() && !source.name.starts_with('<') &&
          std::ranges::count(files, source.name, &SourceFile::name) == 0)
        files.push_back(source);
    }
  }
  return files;
}

Input edited_input(const Input& input, const Draft& draft) {
  if (const auto* program = std::get_if<Program>(&input)) {
    Program edited = *program;
    for (const SourceFile& original : draft.originals()) {
      const std::string text = draft.text_of(original);
      if (text == original.text) continue;
      std::erase_if(edited.texts, [&](const SourceFile& old) {
        return absolute_path(old.name) == absolute_path(original.name);
      });
      edited.texts.insert(edited.texts.begin(), {original.name, "", text});
    }
    return edited;
  }
  const auto& scenario = std::get<Scenario>(input);
  Scenario edited = scenario;
  if (!scenario.text.empty()) {
    const std::string text = draft.text_of(draft.originals().back());
    if (text != scenario.text) edited = parse_scenario(text, scenario.path).scenario;
  }
  if (!scenario.source.empty()) edited.code = draft.text_of(draft.originals().front());
  return edited;
}

std::vector<SourceFile> code_in(const Input& edited, const Draft& draft) {
  const auto* scenario = std::get_if<Scenario>(&edited);
  std::vector<SourceFile> files;
  for (const SourceFile& original : draft.originals()) {
    SourceFile& file = files.emplace_back(SourceFile{original.name, "", draft.text_of(original)});
    if (scenario == nullptr || file.name != scenario->path) continue;
    const size_t start = scenario->source.empty() ? file.text.find(scenario->code) : std::string::npos;
    for (size_t at = 0; at < file.text.size(); ++at) {
      if (file.text[at] != '\n' && (at < start || at - start >= scenario->code.size())) file.text[at] = ' ';
    }
  }
  // Kernels in strings are read as a second file of the same name.
  for (size_t n = 0; scenario == nullptr && n < draft.originals().size(); ++n) {
    if (std::string kernels = opencl_in_strings(files[n].text); !kernels.empty())
      files.push_back({files[n].name, "", std::move(kernels)});
  }
  return files;
}

}  // namespace stridescope::repair
