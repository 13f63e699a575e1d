#include "ui/state/lesson_progress.h"

#include <algorithm>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/model/shape_text.h"
#include "gpu/model/wording.h"
#include "ui/state/scenario_edits.h"

namespace stridescope::ui {
namespace {

bool select_in_scene(const LessonScene& scene, Inspection& inspection) {
  Pick pick;
  if (!scene.buffer.empty()) {
    const Buffer* buffer = find_buffer(*inspection.run(), inspection.moment().step, scene.buffer);
    if (buffer == nullptr) return false;
    inspection.choose_buffer(buffer->id);
    if (scene.element) pick.piece = {buffer_target(buffer->id), buffer->layout.piece(*scene.element)};
  }
  if (scene.thread) {
    const LaunchSummary* launch = inspection.launch();
    if (launch == nullptr || !launch->ran) return false;
    try {
      pick.thread = thread_at(launch->record.shape, *scene.thread);
    } catch (const UserError&) {
      return false;
    }
  }
  inspection.select(pick);
  return true;
}

}  // namespace

Origin subject_of(const Lesson& lesson) {
  return lesson.is_built_in ? Origin{.asset = lesson.subject} : Origin{.paths = {lesson.subject}};
}

std::optional<SourceLine> apply_solution(const LessonTask& task, Document& document) {
  std::vector<std::string> texts;
  for (const SourceText& text : document.texts()) texts.push_back(text.buffer.text());
  for (const Replacement& replacement : task.solution) {
    bool found = false;
    for (std::string& text : texts) {
      found = found || contains(text, replacement.find);
      text = replace_all(text, replacement.find, replacement.put);
    }
    if (!found) return std::nullopt;
  }
  std::optional<SourceLine> first;
  for (size_t index = 0; index < texts.size(); ++index) {
    SourceText& text = document.texts()[index];
    const std::string before = text.buffer.text();
    const std::vector<std::string_view> old_lines = split(before, '\n');
    text.buffer.replace_all(texts[index]);
    text.solved_revision = text.buffer.revision();
    text.solved_lines.clear();
    for (size_t line = 0; line < text.buffer.line_count(); ++line) {
      const auto is_put = [&](const Replacement& edit) {
        return contains(edit.put, trimmed(text.buffer.line(line)));
      };
      // A line that is there already may have been added once more, as a barrier is.
      const bool is_new =
          std::ranges::count(old_lines, text.buffer.line(line)) == 0 ||
          (line < old_lines.size() && old_lines[line] != text.buffer.line(line) &&
           trimmed(text.buffer.line(line)).size() > 1 && std::ranges::any_of(task.solution, is_put));
      if (is_new) text.solved_lines.push_back(line);
    }
    if (!first && !text.solved_lines.empty())
      first = {text.name, text.first_line + static_cast<int>(text.solved_lines.front())};
  }
  return first.value_or(SourceLine());
}

bool set_scene(const LessonScene& scene, Inspection& inspection) {
  ViewSettings& view = inspection.view();
  view.view = scene.view.value_or(view.view);
  view.colouring = scene.colouring.value_or(view.colouring);
  view.cell_text = scene.cell_text.value_or(view.cell_text);
  view.true_scale = scene.true_scale.value_or(view.true_scale);
  view.shows_host = scene.shows_host.value_or(view.shows_host);
  if (!scene.step.empty()) {
    const StepList& steps = inspection.run()->steps;
    const auto step = std::ranges::find_if(steps, [&](const StepSummary& candidate) {
      return candidate.kind != StepKind::other && contains(candidate.label, scene.step);
    });
    if (step == steps.end()) return false;
    inspection.go_to_step(static_cast<size_t>(step - steps.begin()));
  }
  Playback& playback = inspection.playback();
  playback.stop();
  if (scene.play && !can_rerun(inspection.launch())) return false;
  if (scene.play) {
    playback.set_unit(*scene.play);
    playback.toggle_playing();
  }
  return select_in_scene(scene, inspection);
}

bool LessonProgress::follow(DocumentRunner& runner) {
  Inspection& inspection = runner.inspection();
  if (inspection.run() == nullptr) return false;
  if (!shipped_) shipped_ = inspection.moment().run;
  if (std::exchange(trial_page_, page_) != page_) change_trial(runner);
  if (runner.running()) return false;
  judge(runner);
  if (std::exchange(scene_page_, page_) == page_) return false;
  set_scene(step() != nullptr ? step()->scene : LessonScene(), inspection);
  if (awaits_answer()) inspection.playback().stop();
  return true;
}

// The lesson's own changes are no edits of the learner's.
void LessonProgress::change_trial(DocumentRunner& runner) {
  ScenarioOptions trial = step() != nullptr ? step()->trial : ScenarioOptions();
  const bool tries = trial.shape || !trial.params.empty();
  // A program's launch is run again as it was recorded.
  if (runner.document()->is_program() && trial.shape) {
    runner.relaunch(*trial.shape);
    is_relaunched_ = true;
  } else if (std::exchange(is_relaunched_, false)) {
    runner.run();
  }
  if (runner.document()->scenario() == nullptr || (!tries && !before_trial_)) return;
  const bool was_modified = runner.document()->modified();
  runner.edit_scenario([&](Scenario& scenario) {
    if (const std::optional<Scenario> before = std::exchange(before_trial_, std::nullopt)) {
      scenario.params = before->params;
      scenario.launches = before->launches;
    }
    if (tries) before_trial_ = scenario;
    take_overrides(scenario, trial);
  });
  if (!was_modified) runner.document()->mark_saved();
}

// Once it has been done, other sizes are worth trying.
void LessonProgress::judge(DocumentRunner& runner) {
  const Run* run = before_trial_ || is_relaunched_ ? nullptr : runner.report();
  const bool passes = run != nullptr && is_done(lesson_.task, *run);
  to_put_back_ = passes && !was_done_ ? changed_fixture(lesson_.task, *shipped_, *run) : std::nullopt;
  hidden_failure_.clear();
  done_ = passes && !to_put_back_ && (was_done_ || passes_hidden_sizes(runner));
  was_done_ = was_done_ || done_;
}

// False until the answer has come. Those runs get a debugger of their own, and so leave the maps alone.
bool LessonProgress::passes_hidden_sizes(DocumentRunner& runner) {
  if (lesson_.task.hidden.empty()) return true;
  if (!runner.up_to_date()) return false;
  const auto reason = hidden_query_.current(
      runner.inspection().asker(), {runner.shared_report()}, true,
      [input = runner.document()->input(), options = runner.options(), task = lesson_.task](
          Debugger&, RunControl& control) -> std::string {
        try {
          Debugger apart(EngineChoice::cpu, {});
          return try_hidden_sizes(apart, input, options, task, control).value_or(HiddenFailure()).reason;
        } catch (const UserError& error) {
          return as_sentence(error.what());
        }
      });
  if (reason) hidden_failure_ = *reason;
  return reason && reason->empty();
}

void LessonProgress::turn_page(int direction) {
  if (direction > 0 && awaits_answer()) {
    answer(step()->correct);
  } else if (direction > 0 ? page_ < lesson_.steps.size() : page_ > 0) {
    page_ = direction > 0 ? page_ + 1 : page_ - 1;
  }
}

void LessonProgress::answer(size_t index) {
  if (!awaits_answer() || index >= step()->answers.size()) return;
  chosen_[page_] = index;
  scene_page_.reset();
}

bool LessonProgress::is_open_question(size_t page) const {
  return page < chosen_.size() && !lesson_.steps[page].answers.empty() && !chosen_[page];
}

bool LessonProgress::has_open_question() const {
  for (size_t page = page_; page < chosen_.size(); ++page) {
    if (is_open_question(page)) return true;
  }
  return false;
}

}  // namespace stridescope::ui
