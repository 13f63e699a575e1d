#include "ui/state/settings.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"
#include "gpu/base/utf8.h"

namespace stridescope::ui {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PanelSizes, left_width, sweep_width, right_width,
                                                bottom_share, source_share, beside_share, controls_share,
                                                findings_share, lesson_share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ViewSettings, colouring, cell_text, true_scale, side_by_side)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings, width, height, light, code_beside_maps, zoom, view,
                                                panels, recent_files, finished_lessons, lesson_folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, paths, asset, pasted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UnsavedWork, title, origin, texts, bytes)

namespace {

constexpr std::string_view unsaved_prefix = "unsaved-";

template <class Value>
std::string as_json(const Value& value) {
  return nlohmann::json(value).dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Value>
std::optional<Value> read_json(const std::string& path) {
  try {
    return nlohmann::json::parse(read_bytes(path, 4 * source_limit_bytes)).get<Value>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

void Settings::note_recent(const std::string& path) {
  constexpr size_t most_recent_files = 10;
  std::erase(recent_files, path);
  recent_files.insert(recent_files.begin(), path);
  if (recent_files.size() > most_recent_files) recent_files.pop_back();
}

std::string StateStore::usual_folder() {
  if (const std::string state = environment_value("XDG_STATE_HOME"); state.starts_with('/'))
    return state + "/stridescope";
  const std::string home = environment_value("HOME");
  return home.empty() ? "" : home + "/.local/state/stridescope";
}

std::optional<Settings> StateStore::load_settings() const {
  if (folder_.empty()) return std::nullopt;
  std::optional<Settings> settings = read_json<Settings>(folder_ + "/settings.json");
  if (settings) {
    settings->width = std::clamp(settings->width, 960.F, 7680.F);
    settings->height = std::clamp(settings->height, 560.F, 4320.F);
    settings->zoom = std::clamp(settings->zoom, 0.5F, 3.F);
    if (settings->view.colouring > Colouring::difference || settings->view.cell_text > CellText::none)
      settings->view = {};
  }
  return settings;
}

void StateStore::save(const Settings& settings) const {
  write(folder_ + "/settings.json", as_json(settings));
}

void StateStore::keep_unsaved(const Document& document) const {
  UnsavedWork work{.title = document.title(), .origin = document.origin()};
  for (const SourceText& source : document.texts()) {
    const std::string& text = source.buffer.text();
    if (with_valid_utf8(text) != text) work.bytes[work.texts.size()].assign(text.begin(), text.end());
    work.texts.push_back(text);
  }
  write(own_unsaved_file(), as_json(work));
}

void StateStore::forget_unsaved() const {
  if (!folder_.empty()) discard({.file = own_unsaved_file()});
}

std::optional<UnsavedWork> StateStore::find_abandoned() const {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, missing)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(unsaved_prefix) || !name.ends_with(".json")) continue;
    const auto process =
        static_cast<pid_t>(std::strtol(name.substr(unsaved_prefix.size()).c_str(), nullptr, 10));
    const bool still_running = process > 0 && process != getpid() && kill(process, 0) == 0;
    std::optional<UnsavedWork> work = still_running ? std::nullopt : read_json<UnsavedWork>(entry.path());
    if (!work || work->texts.empty()) continue;
    for (const auto& [index, bytes] : work->bytes) {
      if (index < work->texts.size()) work->texts[index].assign(bytes.begin(), bytes.end());
    }
    work->file = entry.path();
    return work;
  }
  return std::nullopt;
}

void StateStore::discard(const UnsavedWork& work) { unlink(work.file.c_str()); }

std::string StateStore::own_unsaved_file() const {
  return folder_ + "/" + std::string(unsaved_prefix) + std::to_string(getpid()) + ".json";
}

void StateStore::write(const std::string& path, const std::string& text) const {
  if (folder_.empty()) return;
  std::error_code failed;
  std::filesystem::create_directories(folder_, failed);
  try {
    write_atomically(path, text);
  } catch (const UserError&) {
    return;
  }
}

Document recover(const UnsavedWork& work) {
  if (!std::ranges::all_of(work.origin.paths, file_exists)) return Document({.pasted = work.texts.front()});
  Document document(work.origin);
  for (size_t index = 0; index < std::min(work.texts.size(), document.texts().size()); ++index) {
    document.texts()[index].buffer.replace_all(work.texts[index]);
  }
  return document;
}

}  // namespace stridescope::ui
