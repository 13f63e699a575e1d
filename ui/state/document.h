// What is open: a scenario, a program or a capture, with its texts as they are being edited.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "gpu/base/files.h"
#include "gpu/debugger/debugger.h"
#include "ui/editor/source_text.h"

namespace stridescope::ui {

// Where a document comes from. One of the three is set.
struct Origin {
  std::vector<std::string> paths;
  std::string asset;  // "examples/brighten.toml"
  std::string pasted;

  // From File > New.
  [[nodiscard]] bool is_new() const { return asset.starts_with("new/"); }
};

// Whatever fails here throws UserError and loses no text.
class Document {
 public:
  // Runs nothing. The options can make a program of what would pass for a file of kernels.
  explicit Document(Origin origin, const RunOptions& options = {});

  [[nodiscard]] const Origin& origin() const { return origin_; }
  [[nodiscard]] const std::string& title() const { return title_; }
  // Null for a program and for a capture.
  [[nodiscard]] const Scenario* scenario() const { return std::get_if<Scenario>(&input_); }
  [[nodiscard]] bool is_program() const { return std::holds_alternative<Program>(input_); }
  // Running it starts host code, or hands the compiler options that the file chose.
  [[nodiscard]] bool needs_consent() const;

  [[nodiscard]] std::vector<SourceText>& texts() { return texts_; }
  [[nodiscard]] const std::vector<SourceText>& texts() const { return texts_; }
  // It rises with every change to any text.
  [[nodiscard]] uint64_t revision() const;
  // Adds, read-only, the files of a run that are not here yet: headers, which are watched too, and a
  // capture's sources.
  void add_sources(const std::vector<SourceFile>& sources);

  // Of one of its texts, counted from 1.
  const std::vector<int>& dropped_lines_of(const SourceText& text, const RunOptions& options);

  // The input, with all edits in it.
  const Input& input();

  // Changes the scenario's values, and its text to match.
  void edit_scenario(const std::function<void(Scenario&)>& change);

  [[nodiscard]] bool modified() const;
  // It is modified, or was pasted and is in no file.
  [[nodiscard]] bool has_unsaved_text() const { return modified() || !origin_.pasted.empty(); }
  // Takes the texts as they are for the ones to compare with.
  void mark_saved();
  [[nodiscard]] bool can_save() const {
    return !std::holds_alternative<CaptureFile>(input_) && !is_executable_;
  }
  // Empty until it has been given a place.
  [[nodiscard]] std::string save_path() const;
  [[nodiscard]] std::string suggested_name() const;
  void save(const std::string& path);
  // Takes up what others wrote to the files, where there are no edits to lose. True if there was any.
  bool reload_changed();

 private:
  void add_texts(const Scenario& scenario);
  void add_texts(const Program& program, const std::string& opened_path);
  [[nodiscard]] SourceText* scenario_file();
  void take_scenario_text();
  void write_scenario_text();
  [[nodiscard]] std::vector<FileStamp> file_stamps() const;

  Origin origin_;
  std::shared_ptr<ScratchFolder> scratch_;  // Holds built-in and pasted files, since compilers read files.
  Input input_;
  bool is_executable_ = false;
  std::string title_;
  std::vector<SourceText> texts_;  // The code comes first.
  uint64_t taken_scenario_revision_ = 0;
  std::vector<FileStamp> file_stamps_;
  std::tuple<std::string, uint64_t, size_t> dropped_in_;  // The text, the revision and the number of texts.
  std::vector<int> dropped_;
};

}  // namespace stridescope::ui
