// All that the window knows, and all that can be done to it, with no drawing.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ui/state/document_runner.h"
#include "ui/state/fix_search.h"
#include "ui/state/lesson_progress.h"
#include "ui/state/settings.h"
#include "ui/state/sweep_grid.h"
#include "ui/state/window_options.h"

namespace stridescope::ui {

enum class Dialog : uint8_t {
  none,
  open,
  save_as,
  save_capture,
  export_picture,
  export_page,
  unsaved,
  recover,
  keys,
  gallery,
  go_to,
  find_step
};

// What a key or a menu asks of a panel.
enum class PanelRequest : uint8_t {
  fit,
  zoom_in,
  zoom_out,
  close_in,
  edit_block,
  edit_extent,
  edit_source,
  find,
  open_menu,
  next_text,
  next_panel,
  next_phase
};

struct Notice {
  std::string text;
  bool is_error = false;
  double shown_at_seconds = 0;
};

class WindowState {
 public:
  // `wake` is as for DocumentRunner. Throws UserError if the engine that is asked for does not work.
  WindowState(const WindowOptions& options, StateStore store, std::function<void()> wake);

  // Before each frame. Returns how long until it needs another.
  std::optional<double> update(double now_seconds);
  // Panels hold references into the state while they draw, so whatever replaces state waits for the frame's
  // end. A UserError from it becomes a notice.
  void later(std::function<void()> change) { changes_.push_back(std::move(change)); }
  // True if there was anything to do.
  bool apply_changes();
  // True if a file changed on disk.
  bool watch_files();

  // These four first ask about unsaved work.
  void open(const Origin& origin);
  void open_lesson(const Lesson& started);
  void restore(const UnsavedWork& work);
  void quit();
  // Goes on with what the question about unsaved work held up.
  void proceed();
  void close_dialog();
  // Asks for a place if the document has none.
  void save();
  void save_as(const std::string& path);
  void save_capture(const std::string& path);
  // Calls `write` on the worker, and then says how it went.
  void save_from_run(const std::string& path, std::function<void(Debugger&, RunControl&)> write);
  void edit_scenario(std::function<void(Scenario&)> change);
  // The arguments that are wired by name follow the change.
  void edit_wired(std::function<void(Scenario&)> change);
  void toggle_pin();
  // Sets the run with that edit beside the one without.
  void compare_with(const TriedFix& fix);
  void toggle_sweep();
  // At the task, going on while presenting puts the solution in, and then opens the next lesson.
  void turn_lesson_page(int direction);
  void show_solution();
  // Its code stays open, and the user's own way of looking comes back.
  void leave_lesson();
  void show_finding(size_t index);
  // Steps through the finding's first thread, from the line where it shows.
  void step_to_finding(size_t index);
  // The first error that has a thread to step through.
  [[nodiscard]] std::optional<size_t> first_fault() const;
  [[nodiscard]] bool can_step() const { return can_rerun(runner.inspection().launch()) && !hides_results(); }
  void tell(std::string text, bool is_error = false);
  void tell(const UserError& error);

  void request(PanelRequest request) { requests_.insert(request); }
  [[nodiscard]] bool take(PanelRequest request) { return requests_.erase(request) > 0; }
  [[nodiscard]] bool lesson_is_done() const { return lesson && lesson->done(); }
  // Null after the last, and after one that is not in the gallery.
  [[nodiscard]] const Lesson* next_lesson() const;
  [[nodiscard]] bool hides_results() const { return lesson && lesson->awaits_answer(); }
  // They would answer a question that is yet to come.
  [[nodiscard]] bool hides_findings() const {
    return lesson && lesson->has_open_question() && !runner.picture_is_stale();
  }
  // They would do the task for the learner.
  [[nodiscard]] bool hides_fixes() const { return lesson && !lesson->done(); }
  [[nodiscard]] bool can_sweep() const {
    return runner.document() != nullptr && runner.document()->scenario() != nullptr;
  }
  [[nodiscard]] const std::vector<Lesson>& lessons() const { return lessons_; }
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] Inspection& inspection() { return runner.inspection(); }

  DocumentRunner runner;
  FixSearch fixes;
  Settings settings;
  Dialog dialog = Dialog::none;
  std::optional<LessonProgress> lesson;
  std::optional<Inspection> pinned;  // An earlier run to compare with.
  bool pinned_is_edit = false;       // It is the run with an edit that has not been applied.
  std::optional<SweepGrid> sweep;
  std::optional<UnsavedWork> abandoned;
  std::optional<Notice> notice;
  std::optional<SourceLine> line_to_show;
  std::optional<std::string> picture_to_export;
  std::optional<std::string> page_to_export;
  bool presenting = false;

 private:
  void open_first(const WindowOptions& options);
  void open_now(const Origin& origin, const RunOptions& options);
  void list_lessons_in(const std::string& folder);
  void start_lesson(const Lesson& started);
  void after_asking(std::function<void()> change);
  void follow_lesson();
  void follow_sweep();
  void keep_settings();
  std::optional<double> keep_unsaved_work();

  StateStore store_;
  Limits limits_;
  std::function<void()> wake_;
  std::vector<Lesson> lessons_ = built_in_lessons();
  std::vector<std::function<void()>> changes_;
  std::function<void()> held_up_;
  std::set<PanelRequest> requests_;
  double now_seconds_ = 0;
  double kept_at_seconds_ = 0;
  std::optional<uint64_t> kept_revision_;
  bool finished_ = false;
};

}  // namespace stridescope::ui
