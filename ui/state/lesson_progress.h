// How far the learner has come in a lesson, and what its page makes the window show.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "ui/lessons/lesson.h"
#include "ui/state/document_runner.h"

namespace stridescope::ui {

// A lesson asks what was meant, and turns a volume by hand.
inline constexpr ViewSettings lesson_view{.see_through = false, .shows_meant = false};

Origin subject_of(const Lesson& lesson);
// Marks the lines that change, and returns the first. Nothing, with nothing changed, if the texts no longer
// hold what it replaces.
std::optional<SourceLine> apply_solution(const LessonTask& task, Document& document);
// False if it names a step, a buffer or a thread that the run does not have.
bool set_scene(const LessonScene& scene, Inspection& inspection);

class LessonProgress {
 public:
  explicit LessonProgress(Lesson started) : lesson_(std::move(started)), chosen_(lesson_.steps.size()) {}

  // Once a frame: makes the window show what the page calls for. True if it has just done so.
  bool follow(DocumentRunner& runner);
  // Going on from an open question first shows its answer, as a lecturer with a clicker needs.
  void turn_page(int direction);
  void answer(size_t index);
  void take_hint() { hints_shown_ = std::min(hints_shown_ + 1, lesson_.task.hints.size()); }
  void note_solution_shown() { was_shown_ = true; }

  [[nodiscard]] const Lesson& lesson() const { return lesson_; }
  // The task follows the steps.
  [[nodiscard]] size_t page() const { return page_; }
  // Null at the task.
  [[nodiscard]] const LessonStep* step() const {
    return page_ < lesson_.steps.size() ? &lesson_.steps[page_] : nullptr;
  }
  [[nodiscard]] std::optional<size_t> chosen_answer() const { return chosen_.at(page_); }
  [[nodiscard]] bool awaits_answer() const { return is_open_question(page_); }
  // On this page or a later one.
  [[nodiscard]] bool has_open_question() const;
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] bool earns_tick() const { return done_ && !was_shown_; }
  [[nodiscard]] size_t hints_shown() const { return hints_shown_; }
  // Why a run that passes does not pass at the hidden sizes; empty otherwise.
  [[nodiscard]] const std::string& hidden_failure() const { return hidden_failure_; }
  // What keeps a run that would pass from counting.
  [[nodiscard]] std::optional<Fixture> to_put_back() const { return to_put_back_; }

 private:
  [[nodiscard]] bool is_open_question(size_t page) const;
  void change_trial(DocumentRunner& runner);
  void judge(DocumentRunner& runner);
  bool passes_hidden_sizes(DocumentRunner& runner);

  Lesson lesson_;
  size_t page_ = 0;
  std::vector<std::optional<size_t>> chosen_;
  std::optional<size_t> trial_page_;
  std::optional<size_t> scene_page_;
  std::optional<Scenario> before_trial_;
  bool is_relaunched_ = false;
  std::shared_ptr<const Run> shipped_;
  std::optional<Fixture> to_put_back_;
  bool done_ = false;
  bool was_done_ = false;
  bool was_shown_ = false;
  size_t hints_shown_ = 0;
  std::string hidden_failure_;
  Query<bool, std::string> hidden_query_;
};

}  // namespace stridescope::ui
