#include "ui/state/document.h"

#include <algorithm>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/debugger/queries/dropped_lines.h"
#include "gpu/source/opencl_text.h"
#include "ui/assets.h"
#include "ui/state/scenario_parts.h"

namespace stridescope::ui {
namespace {

std::string unpack(const Origin& origin, ScratchFolder& scratch) {
  if (origin.asset.empty()) {
    const bool is_scenario = contains(origin.pasted, "[[launch]]");
    return scratch.write("pasted" + (is_scenario ? ".toml" : extension_for_code(origin.pasted)),
                         origin.pasted);
  }
  if (origin.is_new()) return scratch.write("untitled.toml", assets_under(origin.asset).at(0).content);
  for (const Asset& asset : assets_under(folder_of(origin.asset) + "/"))
    scratch.write(asset.name, asset.content);
  return scratch.path() + "/" + origin.asset;
}

SourceText text_of_file(const std::string& name, const std::string& path, const std::string& text,
                        Language language) {
  return {.name = name, .path = path, .buffer = TextBuffer(text), .language = language, .saved = text};
}

std::vector<std::string> source_names(const Input& input) {
  const auto* program = std::get_if<Program>(&input);
  return program != nullptr ? program->sources : std::vector{std::get<Scenario>(input).source};
}

}  // namespace

Document::Document(Origin origin, const RunOptions& options) : origin_(std::move(origin)) {
  if (origin_.paths == std::vector<std::string>{"-"}) origin_ = {.pasted = read_text("-")};
  std::vector<std::string> paths = origin_.paths;
  if (paths.empty()) {
    scratch_ = std::make_shared<ScratchFolder>();
    paths = {unpack(origin_, *scratch_)};
  }
  input_ = open_input(paths, options);
  title_ = file_name_of(paths.front());
  if (const auto* scenario = std::get_if<Scenario>(&input_)) add_texts(*scenario);
  if (const auto* program = std::get_if<Program>(&input_)) add_texts(*program, paths.front());
  for (std::string& path : origin_.paths) path = absolute_path(path);
  file_stamps_ = file_stamps();
}

void Document::add_texts(const Scenario& scenario) {
  const bool beside = !scenario.source.empty() && !scenario.path.empty();
  const std::string path = beside ? path_beside(scenario.path, scenario.source) : scenario.source;
  texts_.push_back(text_of_file(code_file_name(scenario), path, scenario.code, Language::cuda));
  texts_.back().first_line = scenario.code_line;
  texts_.push_back(
      scenario.path.empty()
          ? text_of_file(stem_of(title_) + ".toml", "", scenario_text({scenario}), Language::toml)
          : text_of_file(scenario.path, scenario.path, scenario.text, Language::toml));
}

void Document::add_texts(const Program& program, const std::string& opened_path) {
  is_executable_ = executable_of(program).has_value();
  if (is_executable_) return;
  const bool has_file = extension_of(opened_path) == ".toml";
  for (const std::string& name : program.sources) {
    const std::string path = has_file ? path_beside(opened_path, name) : name;
    texts_.push_back(text_of_file(name, path, read_text(path), Language::cuda));
  }
  if (has_file)
    texts_.push_back(text_of_file(opened_path, opened_path, read_text(opened_path), Language::toml));
}

bool Document::needs_consent() const {
  return is_program() || (scenario() != nullptr && !scenario()->include_dirs.empty());
}

uint64_t Document::revision() const {
  uint64_t sum = 0;
  for (const SourceText& text : texts_) sum += text.buffer.revision();
  return sum;
}

void Document::add_sources(const std::vector<SourceFile>& sources) {
  for (const SourceFile& source : sources) {
    const auto known = std::ranges::find(texts_, file_name_of(source.name),
                                         [](const SourceText& text) { return file_name_of(text.name); });
    if (known != texts_.end() && !known->read_only) continue;
    SourceText text = text_of_file(source.name, can_save() ? source.compiled_as : "", source.text,
                                   extension_of(source.name) == ".toml" ? Language::toml : Language::cuda);
    text.read_only = true;
    if (known == texts_.end()) {
      texts_.push_back(std::move(text));
    } else if (known->saved != source.text) {
      *known = std::move(text);
    }
  }
}

const std::vector<int>& Document::dropped_lines_of(const SourceText& text, const RunOptions& options) {
  const std::tuple key(text.name, revision() + taken_scenario_revision_, texts_.size());
  if (std::exchange(dropped_in_, key) == key) return dropped_;
  std::vector<std::string> others;
  for (const SourceText& other : texts_) {
    if (&other != &text && other.language == Language::cuda) others.push_back(other.buffer.text());
  }
  dropped_.clear();
  if (text.language == Language::cuda) dropped_ = dropped_lines(text.buffer.text(), others, input_, options);
  return dropped_;
}

SourceText* Document::scenario_file() {
  const auto found = std::ranges::find_if(
      texts_, [](const SourceText& text) { return text.language == Language::toml && !text.read_only; });
  return found == texts_.end() ? nullptr : &*found;
}

const Input& Document::input() {
  const SourceText* file = scenario_file();
  if (file != nullptr && file->buffer.revision() != taken_scenario_revision_) take_scenario_text();
  if (scenario() != nullptr && scenario()->code != texts_.front().buffer.text()) {
    const bool rewired = follow_code(std::get<Scenario>(input_), texts_.front().buffer.text());
    if (rewired || scenario()->source.empty()) write_scenario_text();
  }
  if (auto* program = std::get_if<Program>(&input_)) {
    program->texts.clear();
    for (const SourceText& text : texts_) {
      if (text.language == Language::cuda && text.buffer.text() != text.saved)
        program->texts.push_back({text.name, absolute_path(text.path), text.buffer.text()});
    }
  }
  return input_;
}

void Document::take_scenario_text() {
  const SourceText& file = *scenario_file();
  Input parsed = input_of(parse_scenario(file.buffer.text(), file.name));
  if (parsed.index() != input_.index() || source_names(parsed) != source_names(input_))
    throw UserError({file.name, 0}, "the scenario now names other source files; save it and open it again");
  if (auto* edited = std::get_if<Scenario>(&parsed)) {
    SourceText& code = texts_.front();
    if (edited->source.empty() && edited->code != scenario()->code) code.buffer.replace_all(edited->code);
    code.first_line = edited->code_line;
    edited->mended = edited->mended || scenario()->mended;
    edited->remarks = scenario()->remarks;
  }
  input_ = std::move(parsed);
  taken_scenario_revision_ = file.buffer.revision();
}

// Reading the text back brings the lines that errors point at up to date.
void Document::write_scenario_text() {
  scenario_file()->buffer.replace_all(scenario_text({*scenario()}));
  const std::string code = texts_.front().buffer.text();
  take_scenario_text();
  texts_.front().buffer.replace_all(code);
  std::get<Scenario>(input_).code = code;
}

void Document::edit_scenario(const std::function<void(Scenario&)>& change) {
  input();
  change(std::get<Scenario>(input_));
  texts_.front().buffer.replace_all(scenario()->code);
  write_scenario_text();
}

bool Document::modified() const {
  return std::ranges::any_of(texts_, [](const SourceText& text) { return text.buffer.text() != text.saved; });
}

void Document::mark_saved() {
  for (SourceText& text : texts_) text.saved = text.buffer.text();
  file_stamps_ = file_stamps();
}

std::string Document::save_path() const {
  const bool guessed = scenario() != nullptr && extension_of(title_) != ".toml";
  return origin_.paths.empty() || guessed || !can_save() ? "" : origin_.paths.front();
}

std::string Document::suggested_name() const { return is_program() ? title_ : stem_of(title_) + ".toml"; }

void Document::save(const std::string& path) {
  input();
  const SourceText* file = scenario_file();
  if (is_program()) {
    for (const SourceText& text : texts_) {
      const bool moves = &text == (file != nullptr ? file : &texts_.front()) && path != save_path();
      if (moves && &text == file) {
        save_scenario(parse_scenario(file->buffer.text(), file->name), path);
      } else if (moves || (!text.read_only && text.buffer.text() != text.saved)) {
        write_atomically(moves ? path : text.path, edited_file_bytes(text.path, text.buffer.text()));
      }
    }
  } else {
    Scenario saved = *scenario();
    if (scratch_ && !saved.source.empty()) saved.source = stem_of(path) + extension_for_code(saved.code);
    save_scenario({saved}, path);
  }
  mark_saved();
}

std::vector<FileStamp> Document::file_stamps() const {
  return transformed(texts_, [](const SourceText& text) { return stamp_of(text.path); });
}

bool Document::reload_changed() {
  const std::vector<FileStamp> stamps = file_stamps();
  if (std::exchange(file_stamps_, stamps) == stamps) return false;
  const bool inline_code = scenario() != nullptr && scenario()->source.empty();
  bool reloaded = false;
  for (SourceText& text : texts_) {
    if (text.path.empty() || !file_exists(text.path)) continue;
    const std::string on_disk = read_text(text.path);
    if (on_disk == text.saved) continue;
    if (text.buffer.text() != text.saved)
      throw UserError({text.name, 0}, "this changed on disk; your edits are kept, and saving replaces it");
    text.buffer.replace_all(on_disk);
    text.saved = on_disk;
    reloaded = true;
  }
  if (reloaded && inline_code) {
    input();
    mark_saved();
  }
  return reloaded;
}

}  // namespace stridescope::ui
