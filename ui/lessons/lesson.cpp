#include "ui/lessons/lesson.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"

namespace stridescope::ui {

const Lesson* lesson_about(const std::vector<Lesson>& lessons, const Finding& finding) {
  for (const std::string_view name : {finding.cause ? name_of(*finding.cause) : "", name_of(finding.code)}) {
    for (const Lesson& lesson : lessons) {
      if (std::ranges::find(lesson.explains, name) != lesson.explains.end()) return &lesson;
    }
  }
  const auto named = std::ranges::find_if(
      lessons, [&](const Lesson& lesson) { return contains(finding.hint, '"' + lesson.title + '"'); });
  return named != lessons.end() ? &*named : nullptr;
}

std::string why_not_done(const LessonTask& task, const Run& run) {
  for (const Finding& finding : run.findings) {
    if (finding.severity == Severity::error || std::ranges::count(task.without, finding.code) > 0)
      return std::string(summary_of(finding.code));
  }
  if (run.verdict != Verdict::clean) return "The run has no verdict.";
  const bool prints =
      contains(run.program ? run.program->standard_output : run.printed, task.output_contains);
  return prints ? "" : fmt::format("It does not print \"{}\".", task.output_contains);
}

bool is_done(const LessonTask& task, const Run& run) { return why_not_done(task, run).empty(); }

RunOptions with_trial(RunOptions options, const ScenarioOptions& trial, const Input& input) {
  if (trial.shape) options.scenario.shape = trial.shape;
  for (const NamedFormula& param : trial.params) {
    if (std::holds_alternative<Program>(input)) {
      options.scenario.compiler.defines.push_back(param.name + "=" + param.value.text);
    } else {
      options.scenario.params.push_back(param);
    }
  }
  return options;
}

std::optional<HiddenFailure> try_hidden_sizes(Debugger& debugger, const Input& input,
                                              const RunOptions& options, const LessonTask& task,
                                              RunControl& control) {
  for (const HiddenSize& hidden : task.hidden) {
    RunOptions tried = with_trial(options, hidden.trial, input);
    tried.align_bytes = hidden.align_bytes;
    const std::shared_ptr<const Run> run = debugger.run(input, tried, control);
    const std::string reason = run ? why_not_done(task, *run) : "The check was cancelled.";
    if (reason.empty()) continue;
    std::vector<std::string> sizes = transformed(
        hidden.trial.params, [](const NamedFormula& param) { return param.name + "=" + param.value.text; });
    const ShapeOverride shape = hidden.trial.shape.value_or(ShapeOverride());
    if (shape.block) sizes.push_back("block=" + extent_text(*shape.block));
    if (shape.grid) sizes.push_back("grid=" + extent_text(*shape.grid));
    if (hidden.align_bytes) sizes.push_back(fmt::format("align={}", *hidden.align_bytes));
    return HiddenFailure{join(sizes, " "), reason};
  }
  return std::nullopt;
}

std::optional<Fixture> changed_fixture(const LessonTask& task, const Run& shipped, const Run& run) {
  const auto same_in_launches = [&](Index3 LaunchShape::* size) {
    const auto size_of = [size](const LaunchSummary& launch) { return launch.record.shape.*size; };
    return std::ranges::equal(shipped.launches, run.launches, {}, size_of, size_of);
  };
  const std::array kept{
      std::ranges::equal(shipped.buffers, run.buffers, {}, &Buffer::layout, &Buffer::layout),
      same_in_launches(&LaunchShape::block), same_in_launches(&LaunchShape::grid)};
  for (const Fixture fixture : task.keep) {
    if (!kept.at(static_cast<size_t>(fixture))) return fixture;
  }
  return std::nullopt;
}

}  // namespace stridescope::ui
