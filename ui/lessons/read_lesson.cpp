// Reads lesson files.

#include <algorithm>
#include <filesystem>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/toml_value.h"
#include "ui/assets.h"
#include "ui/lessons/lesson.h"

namespace stridescope::ui {
namespace {

std::string optional_text(const TableReader& table, std::string_view key) {
  return std::string(trimmed(table.string(key).value_or("")));
}

std::string required_text(const TableReader& table, std::string_view key) {
  return optional_text(table, table.require(key, "\"...\"").key);
}

std::optional<Index3> read_index(const TableReader& table, std::string_view key, int64_t left_out) {
  std::vector<int64_t> entries = table.integers(key);
  if (entries.empty()) return std::nullopt;
  entries.resize(3, left_out);
  return Index3{entries[0], entries[1], entries[2]};
}

template <class Enum>
Enum choice_for(const TableReader& table, std::string_view key, std::span<const Choice> choices,
                const std::string& name) {
  const std::optional<Enum> found = find_choice<Enum>(choices, name);
  if (!found) table.fail(*table.find(key), unknown_choice_text(choices, name, key));
  return *found;
}

template <class Enum>
std::optional<Enum> read_choice(const TableReader& table, std::string_view key,
                                std::span<const Choice> choices) {
  const std::optional<std::string> name = table.string(key);
  return name ? std::optional(choice_for<Enum>(table, key, choices, *name)) : std::nullopt;
}

ScenarioOptions read_trial(const TableReader& table) {
  ScenarioOptions trial;
  const ShapeOverride shape{.block = read_index(table, "block", 1), .grid = read_index(table, "grid", 1)};
  if (shape.block || shape.grid) trial.shape = shape;
  const TomlValue* values = table.find("set");
  if (values == nullptr) return trial;
  table.expect(*values, TomlValue::Kind::table);
  for (const TomlValue& value : values->items) {
    table.expect(value, TomlValue::Kind::number);
    trial.params.push_back({value.key, {value.text}});
  }
  return trial;
}

LessonStep read_lesson_step(const TomlValue& value, const std::string& file) {
  const TableReader table(
      value, file, "[[step]]",
      "text view colour cell_text true_scale host at thread buffer element play set block "
      "grid panel answers correct reveal");
  LessonStep step{
      .text = required_text(table, "text"),
      .scene = LessonScene{.view = read_choice<View>(table, "view", view_choices),
                           .colouring = read_choice<Colouring>(table, "colour", colouring_choices),
                           .cell_text = read_choice<CellText>(table, "cell_text", cell_text_choices),
                           .step = optional_text(table, "at"),
                           .thread = read_index(table, "thread", 0),
                           .buffer = (table.find("element") != nullptr ? required_text : optional_text)(
                               table, "buffer"),
                           .element = read_index(table, "element", 0),
                           .play = read_choice<PlayUnit>(table, "play", play_unit_choices)},
      .trial = read_trial(table),
      .aside = read_choice<Aside>(table, "panel", aside_choices),
      .answers = table.strings("answers")};
  if (table.find("true_scale") != nullptr) step.scene.true_scale = table.boolean("true_scale");
  if (table.find("host") != nullptr) step.scene.shows_host = table.boolean("host");
  if (step.answers.empty()) return step;
  step.reveal = required_text(table, "reveal");
  step.correct = static_cast<size_t>(std::ranges::find(step.answers, required_text(table, "correct")) -
                                     step.answers.begin());
  if (step.correct == step.answers.size())
    table.fail(*table.find("correct"), "`correct` must be one of the answers");
  return step;
}

LessonTask read_lesson_task(const TomlValue& value, const std::string& file) {
  const TableReader table(value, file, "[task]",
                          "text without keep output_contains solution done hints hidden");
  LessonTask task{.text = required_text(table, "text"),
                  .output_contains = optional_text(table, "output_contains"),
                  .praise = optional_text(table, "done"),
                  .hints = table.strings("hints")};
  for (const TomlValue* entry : table.tables("hidden")) {
    const TableReader sizes(*entry, file, "hidden", "set block grid align");
    task.hidden.push_back({read_trial(sizes), sizes.integer("align", 1, INT32_MAX)});
  }
  for (const std::string& name : table.strings("without")) {
    const std::optional<Code> code = find_code(name);
    if (!code) table.fail(*table.find("without"), unknown_code_text(name));
    task.without.push_back(*code);
  }
  for (const std::string& name : table.strings("keep"))
    task.keep.push_back(choice_for<Fixture>(table, "keep", fixture_choices, name));
  for (const TomlValue* entry : table.tables("solution")) {
    const TableReader change(*entry, file, "solution", "find put");
    task.solution.push_back({required_text(change, "find"), required_text(change, "put")});
    if (task.solution.back().find.empty()) change.fail(*entry, "`find` is empty");
  }
  return task;
}

Lesson parse_lesson(const std::string& text, const std::string& file) {
  const TomlValue document = parse_toml(text, file);
  const TableReader table(document, file, "lesson", "title summary open explains step task");
  Lesson lesson{.name = stem_of(file),
                .file = file,
                .title = required_text(table, "title"),
                .summary = optional_text(table, "summary"),
                .subject = path_beside(file, required_text(table, "open")),
                .explains = table.strings("explains")};
  for (const TomlValue* step : table.tables("step")) lesson.steps.push_back(read_lesson_step(*step, file));
  lesson.task = read_lesson_task(table.require("task", R"({text = "..."})"), file);
  return lesson;
}

}  // namespace

Lesson read_lesson(const std::string& path) {
  return parse_lesson(read_text(path, scenario_limit_bytes), path);
}

std::vector<std::string> lesson_files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (extension_of(entry.path()) == ".lesson" && !file_name_of(entry.path()).starts_with('.'))
      files.push_back(entry.path());
  }
  if (files.empty())
    throw UserError({folder, 0}, error ? error.message() : "this folder holds no .lesson file");
  std::ranges::sort(files);
  return files;
}

std::vector<Lesson> built_in_lessons() {
  std::vector<Lesson> lessons;
  for (const Asset& asset : assets_under("lessons/")) {
    if (asset.name.ends_with(".lesson"))
      lessons.emplace_back(parse_lesson(std::string(asset.content), asset.name)).is_built_in = true;
  }
  return lessons;
}

}  // namespace stridescope::ui
