#include "gpu/report/test_result.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/report/reports.h"

namespace stridescope {

TestResult result_of(const std::string& name, const Run& run, const Expectations& expected,
                     const std::vector<std::string>& unmet) {
  TestResult result{
      .name = name, .unchecked = run.unchecked, .launched_nothing = run.program && run.launches.empty()};
  for (const SourceFile& source : run.sources) {
    if (source.needs_mending) result.mended.push_back(source.name);
  }
  bool undecided = false;
  for (const Finding& finding : run.findings) {
    if (is_expected(run, finding, expected)) continue;
    result.findings.push_back(finding);
    if (finding.severity != Severity::error) continue;
    result.details += finding_text(run, finding, {});
    undecided = undecided || prevents_verdict(finding.code);
    if (finding.follows) continue;
    result.failures.push_back(
        fmt::format("{} [{}]", located(finding.where, finding.message.substr(0, finding.message.find('\n'))),
                    name_of(finding.code)));
  }
  // A run that was cut short says nothing of the other expectations.
  if (!undecided) result.unmet = unmet;
  const bool explained = std::ranges::any_of(run.findings, prevents_verdict, &Finding::code) ||
                         (run.program && expected.exit_status && !run.changed_by_limit);
  if (run.verdict == Verdict::none && !explained) {
    undecided = true;
    result.unmet.insert(result.unmet.begin(), no_verdict_reason(run));
  }
  result.failures.insert(result.failures.end(), result.unmet.begin(), result.unmet.end());
  if (!undecided) result.verdict = result.failures.empty() ? Verdict::clean : Verdict::faulty;
  return result;
}

std::string outcome_word(Verdict verdict) {
  if (verdict == Verdict::none) return "no verdict";
  return verdict == Verdict::clean ? "passed" : "failed";
}

std::vector<std::string> notes_on(const TestResult& result) {
  std::vector<std::string> notes;
  notes.reserve(result.mended.size() + result.unchecked.size());
  for (const std::string& file : result.mended)
    notes.push_back(fmt::format("nvcc would refuse {} as it is, so a mended copy was tested", file));
  if (result.launched_nothing) notes.emplace_back("the program launched no kernel");
  for (const Unchecked& part : result.unchecked)
    notes.push_back(fmt::format("unchecked: {}: {}", located(part.where, part.what), part.why));
  return notes;
}

std::string headline(const TestResult& result) {
  if (result.problem) return located(result.problem->where(), result.problem->what());
  return result.failures.empty() ? "" : result.failures.front();
}

OutcomeCounts count_outcomes(const std::vector<TestResult>& results) {
  const auto count = [&](Verdict verdict) {
    return std::ranges::count(results, verdict, &TestResult::verdict);
  };
  return {count(Verdict::clean), count(Verdict::faulty), count(Verdict::none)};
}

SubmissionMark mark_of(const std::vector<TestResult>& group) {
  SubmissionMark mark{.passed = fmt::format("{}/{}", count_outcomes(group).passed, group.size())};
  const auto failure =
      std::ranges::find_if(group, [](const TestResult& result) { return result.verdict != Verdict::clean; });
  if (failure == group.end()) return mark;
  return {failure->verdict, mark.passed, (group.size() > 1 ? failure->name + ": " : "") + headline(*failure)};
}

std::vector<std::vector<TestResult>> by_submission(const std::vector<TestResult>& results) {
  std::vector<std::vector<TestResult>> groups;
  for (const TestResult& result : results) {
    if (groups.empty() || groups.back().front().submission != result.submission) groups.emplace_back();
    groups.back().push_back(result);
  }
  return groups;
}

}  // namespace stridescope
