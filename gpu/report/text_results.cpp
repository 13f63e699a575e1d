#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "gpu/report/reports.h"
#include "gpu/report/table.h"

namespace stridescope {
namespace {

constexpr Ink ink_of(Verdict verdict) {
  if (verdict == Verdict::none) return Ink::note;
  return verdict == Verdict::clean ? Ink::good : Ink::fault;
}

void write_failure(Output& output, const TestResult& result) {
  output.write(fmt::format("{} {}\n",
                           output.palette()(ink_of(result.verdict), outcome_word(result.verdict) + ":"),
                           printable_line(result.name)));
  if (result.problem) output.write(problem_text(*result.problem));
  for (const std::string& failure : result.unmet) output.write("  " + printable_line(failure) + "\n");
  output.write(result.details + "\n");
}

void write_submission_rows(Output& output, const std::vector<TestResult>& results) {
  Table table({"source", "passed", "first failure"});
  for (const std::vector<TestResult>& group : by_submission(results)) {
    const SubmissionMark mark = mark_of(group);
    table.add({{group.front().submission}, {mark.passed, ink_of(mark.verdict)}, {mark.first_failure}});
  }
  table.write(output);
}

std::string values_in_brief(const std::vector<std::string>& values) {
  constexpr size_t most_values = 16;
  if (values.size() <= most_values) return join(values, ", ");
  return fmt::format("{}, {}, ..., {} ({} values)", values[0], values[1], values.back(), values.size());
}

}  // namespace

std::string outcomes_text(const OutcomeCounts& counts) {
  const std::string text = fmt::format("{} passed, {} failed", counts.passed, counts.failed);
  return counts.undecided > 0 ? fmt::format("{}, {} with no verdict", text, counts.undecided) : text;
}

std::string notes_text(const std::vector<TestResult>& results) {
  std::set<std::string> seen;
  std::string text;
  for (const TestResult& result : results) {
    for (const std::string& note : notes_on(result)) {
      if (seen.insert(note).second) text += "note: " + printable_line(note) + "\n";
    }
  }
  return text;
}

void write_text_results(Output& output, const std::vector<TestResult>& results) {
  if (!results.front().submission.empty()) {
    write_submission_rows(output, results);
  } else {
    for (const TestResult& result : results) {
      if (result.verdict != Verdict::clean) write_failure(output, result);
    }
  }
  output.write(notes_text(results) + output.palette()(Ink::strong, outcomes_text(count_outcomes(results))) +
               "\n");
}

void write_text_sweep(Output& output, const SweepResult& result, const std::string& open_command,
                      const TraceCommand& trace_command, double seconds) {
  const Palette palette = output.palette();
  Table axes;
  for (const SweepAxis& axis : result.axes) axes.add({{axis.name, Ink::dim}, {values_in_brief(axis.values)}});
  axes.write(output);
  const OutcomeCounts counts{result.tried - result.failed - result.undecided, result.failed,
                             result.undecided};
  output.write(fmt::format("Tried {} in {:.1f} s: {}\n", counted(result.tried, "combination"), seconds,
                           palette(ink_of(result.verdict), outcomes_text(counts))));
  if (const int64_t left = std::ssize(result.verdicts) - result.tried; left > 0) {
    output.write(fmt::format(
        "Another {} were left out{}.\n", left,
        result.undecided > 0 ? " after a run with no verdict" : ", which the scenario does not allow"));
  }
  if (!result.shown) return;

  const SweepCase& shown = *result.shown;
  std::vector<std::string> settings;
  settings.reserve(result.axes.size());
  for (size_t axis = 0; axis < result.axes.size(); ++axis)
    settings.push_back(result.axes[axis].name + "=" + shown.values[axis]);
  output.write(fmt::format("\n{}: {}\n\n",
                           result.failed > 0 ? "The smallest that fails" : "The first with no verdict",
                           palette(Ink::strong, join(settings, " "))));
  if (shown.problem) output.write(problem_text(*shown.problem) + "\n");
  if (shown.run) write_findings(output, *shown.run, trace_command);
  output.write(fmt::format("To open it: {}\n", palette(Ink::code, open_command)));
}

}  // namespace stridescope
