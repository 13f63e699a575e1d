// A lesson as its file states it, and when its task is done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/debugger/debugger.h"
#include "gpu/debugger/queries/access_log.h"
#include "ui/view_settings.h"

namespace stridescope::ui {

// A panel that a step talks about, and that presenting therefore keeps.
enum class Aside : uint8_t { threads, selected };
inline constexpr std::array<Choice, 2> aside_choices{{{"threads"}, {"selected"}}};

// What a task must be done without changing.
enum class Fixture : uint8_t { buffers, block, grid };
inline constexpr std::array<Choice, 3> fixture_choices{
    {{"buffers", "the buffers' sizes"}, {"block", "the block"}, {"grid", "the grid"}}};

// What a step shows. Whatever it leaves out stays as it is, but for the selection.
struct LessonScene {
  std::optional<View> view;
  std::optional<Colouring> colouring;
  std::optional<CellText> cell_text;
  std::optional<bool> true_scale;
  std::optional<bool> shows_host;
  std::string step;              // The first of the timeline whose label has this in it.
  std::optional<Index3> thread;  // blockIdx * blockDim + threadIdx
  std::string buffer;
  std::optional<Index3> element;  // Of that buffer.
  std::optional<PlayUnit> play;
};

struct LessonStep {
  std::string text;
  LessonScene scene;
  ScenarioOptions trial;  // Parameters and a shape for this step alone.
  std::optional<Aside> aside;
  // With answers it is a question, and the maps stay hidden until one is chosen.
  std::vector<std::string> answers;
  size_t correct = 0;
  std::string reveal;
};

struct Replacement {
  std::string find;
  std::string put;
};

// Sizes that the learner is not shown. A program gets the parameters as macros.
struct HiddenSize {
  ScenarioOptions trial;
  std::optional<int64_t> align_bytes;
};

// It is done when the run is clean and meets these too, and does so at the hidden sizes as well.
struct LessonTask {
  std::string text;
  std::vector<Code> without;  // Notes that must be gone.
  std::vector<Fixture> keep;
  std::string output_contains;
  std::vector<Replacement> solution;
  std::string praise;
  std::vector<std::string> hints;
  std::vector<HiddenSize> hidden;
};

struct Lesson {
  std::string name;  // Of its file, without the folder and the extension.
  std::string file;
  std::string title;
  std::string summary;
  std::string subject;  // The file that it opens: a path, or the name of an asset.
  bool is_built_in = false;
  std::vector<std::string> explains;  // Names of codes and causes.
  std::vector<LessonStep> steps;
  LessonTask task;
};

// These throw UserError with the line and the cause.
Lesson read_lesson(const std::string& path);
std::vector<Lesson> built_in_lessons();
// The lesson files directly in a folder, in the order of their names.
std::vector<std::string> lesson_files_in(const std::string& folder);

// That of its cause, or else of its code. Null if there is none.
const Lesson* lesson_about(const std::vector<Lesson>& lessons, const Finding& finding);
bool is_done(const LessonTask& task, const Run& run);
// Why it is not done, in a sentence with no number in it; empty if it is.
std::string why_not_done(const LessonTask& task, const Run& run);

struct HiddenFailure {
  std::string sizes;  // For the teacher: "width=7 align=128".
  std::string reason;
};

// The first hidden size at which the task is not done. Throws UserError for one that the input refuses.
std::optional<HiddenFailure> try_hidden_sizes(Debugger& debugger, const Input& input,
                                              const RunOptions& options, const LessonTask& task,
                                              RunControl& control);
RunOptions with_trial(RunOptions options, const ScenarioOptions& trial, const Input& input);
// The first thing that the task says to keep and that differs between the runs.
std::optional<Fixture> changed_fixture(const LessonTask& task, const Run& shipped, const Run& run);

}  // namespace stridescope::ui
