// What outlasts the window: its size and look, the recent files, and work that was never saved.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ui/state/document.h"
#include "ui/view_settings.h"

namespace stridescope::ui {

// Panel sizes are for a scale of 1, or are shares of the room.
struct PanelSizes {
  float left_width = 274;
  float sweep_width = 420;
  float right_width = 364;

  float source_share = 0.62F;
  float beside_share = 0.48F;
  // Until their splitters are dragged, these are 0, and the panels are as high as their content.
  float bottom_share = 0;
  float controls_share = 0;
  float findings_share = 0;
  float lesson_share = 0;
};

struct Settings {
  float width = 1600;
  float height = 940;
  bool light = false;
  bool code_beside_maps = false;
  float zoom = 1;  // On top of the monitor's scale.
  ViewSettings view;
  PanelSizes panels;
  std::vector<std::string> recent_files;  // The latest first.
  std::vector<std::string> finished_lessons;
  std::string lesson_folder;  // A teacher's, whose lessons the gallery lists too.

  void note_recent(const std::string& path);
};

struct UnsavedWork {
  std::string file;  // That it is kept in.
  std::string title;
  Origin origin;
  std::vector<std::string> texts;  // By Document::texts().
  // By its place there, each text that is not valid UTF-8, which JSON's strings cannot hold.
  std::map<size_t, std::vector<char>> bytes;
};

// Keeps these in one folder. They are a convenience, so a folder that cannot be written is no error.
class StateStore {
 public:
  // With an empty folder, nothing is kept.
  explicit StateStore(std::string folder) : folder_(std::move(folder)) {}
  // $XDG_STATE_HOME/stridescope, or else ~/.local/state/stridescope.
  static std::string usual_folder();

  // Nothing at the first start.
  [[nodiscard]] std::optional<Settings> load_settings() const;
  void save(const Settings& settings) const;

  void keep_unsaved(const Document& document) const;
  void forget_unsaved() const;
  // Of a window that is no longer running.
  [[nodiscard]] std::optional<UnsavedWork> find_abandoned() const;
  static void discard(const UnsavedWork& work);

 private:
  [[nodiscard]] std::string own_unsaved_file() const;
  void write(const std::string& path, const std::string& text) const;

  std::string folder_;
};

// If its files are gone, its code comes back as pasted text. Throws UserError.
Document recover(const UnsavedWork& work);

}  // namespace stridescope::ui
