#include "ui/state/lesson_check.h"

#include <fmt/core.h>

#include "gpu/base/text.h"
#include "ui/state/lesson_progress.h"

namespace stridescope::ui {
namespace {

void check_explained_names(const Lesson& lesson, std::vector<std::string>& problems) {
  std::vector<std::string> names = code_names();
  std::ranges::copy(cause_names(), std::back_inserter(names));
  for (const std::string& name : lesson.explains) {
    if (std::ranges::count(names, name) == 0)
      problems.push_back(fmt::format("`explains` names `{}`, which is no code or cause{}", name,
                                     suggest(name, names, "names")));
  }
}

}  // namespace

std::vector<std::string> go_through(Debugger& debugger, const Lesson& lesson, const RunOptions& options,
                                    const SceneVisitor& visit) {
  std::vector<std::string> problems;
  check_explained_names(lesson, problems);
  Document document(subject_of(lesson), options);
  RunControl control;
  Asker asker(debugger);
  Inspection inspection(asker);
  inspection.view() = lesson_view;
  const auto show = [&](const ScenarioOptions& trial, const LessonScene& scene) {
    const Input& input = document.input();
    inspection.show(debugger.run(input, with_trial(options, trial, input), control));
    if (!set_scene(scene, inspection)) return false;
    inspection.update();
    if (visit) visit(inspection, scene);
    return true;
  };
  for (size_t n = 0; n < lesson.steps.size(); ++n) {
    if (!show(lesson.steps[n].trial, lesson.steps[n].scene))
      problems.push_back(fmt::format(
          "step {} names a step of the timeline, a buffer or a thread that the run does not have", n + 1));
  }
  show({}, {});
  const std::shared_ptr<const Run> shipped = inspection.moment().run;
  const LessonTask& task = lesson.task;
  if (is_done(task, *shipped)) problems.emplace_back("the task is done as it is shipped");
  if (task.solution.empty()) return problems;
  if (!apply_solution(task, document)) {
    problems.emplace_back("the solution's `find` is in none of the texts");
    return problems;
  }
  show({}, {});
  if (const std::string reason = why_not_done(task, *inspection.run()); !reason.empty()) {
    problems.push_back("the solution does not do the task: " + reason);
  } else if (const std::optional<Fixture> changed = changed_fixture(task, *shipped, *inspection.run())) {
    problems.push_back(fmt::format("the solution changes {}, which the task says to keep",
                                   fixture_choices.at(static_cast<size_t>(*changed)).label));
  } else if (const auto failure = try_hidden_sizes(debugger, document.input(), options, task, control)) {
    problems.push_back(fmt::format("the solution fails at {}: {}", failure->sizes, failure->reason));
  }
  return problems;
}

}  // namespace stridescope::ui
