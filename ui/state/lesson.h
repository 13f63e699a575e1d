// A lesson as its file states it, and how far the learner has come in it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ui/state/document.h"
#include "ui/state/inspection.h"

namespace stridescope::ui {

// What a step shows. Whatever it leaves out stays as it is, but for the selection.
struct LessonScene {
  std::optional<View> view;
  std::optional<Colouring> colouring;
  std::optional<CellText> cell_text;
  std::optional<bool> true_scale;
  std::string step;              // The first of the timeline whose label has this in it.
  std::optional<Index3> thread;  // blockIdx * blockDim + threadIdx
  std::string buffer;
  std::optional<Index3> element;  // Of that buffer.
};

struct LessonStep {
  std::string text;
  LessonScene scene;
  // With answers it is a question, and the maps stay hidden until one is chosen.
  std::vector<std::string> answers;
  size_t correct = 0;
  std::string reveal;
};

struct Replacement {
  std::string find;
  std::string put;
};

// It is done when the run is clean and meets these too.
struct LessonTask {
  std::string text;
  std::vector<Code> without;  // Notes that must be gone.
  std::string output_contains;
  std::vector<Replacement> solution;
  std::string praise;
};

struct Lesson {
  std::string name;  // Of its file, without the folder and the extension.
  std::string title;
  std::string summary;
  Origin subject;
  std::vector<std::string> explains;  // Names of codes and causes.
  std::vector<LessonStep> steps;
  LessonTask task;
};

// These throw UserError with the line and the cause.
Lesson read_lesson(const std::string& path);
std::vector<Lesson> built_in_lessons();

// That of its cause, or else of its code. Null if there is none.
const Lesson* lesson_about(const std::vector<Lesson>& lessons, const Finding& finding);
bool is_done(const LessonTask& task, const Run& run);
// False, with nothing changed, if the texts no longer hold what it replaces.
bool apply_solution(const LessonTask& task, Document& document);
// False if it names a step, a buffer or a thread that the run does not have.
bool set_scene(const LessonScene& scene, Inspection& inspection);

struct LessonProgress {
  Lesson lesson;
  size_t page = 0;  // The task follows the steps.
  std::vector<std::optional<size_t>> chosen = std::vector<std::optional<size_t>>(lesson.steps.size());
  bool scene_is_set = false;

  // Null at the task.
  [[nodiscard]] const LessonStep* step() const {
    return page < lesson.steps.size() ? &lesson.steps[page] : nullptr;
  }
  [[nodiscard]] bool awaits_answer() const {
    return step() != nullptr && !step()->answers.empty() && !chosen[page];
  }
  // Going on from an open question first shows its answer, as a lecturer with a clicker needs.
  void turn_page(int direction);
};

}  // namespace stridescope::ui
