#include "gpu/repair/verdicts.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpu/base/text.h"
#include "gpu/debugger/recording/recording.h"
#include "gpu/source/tokens.h"

namespace stridescope::repair {
namespace {

// Bytes by kernel, buffer, and whether they were written.
using Work = std::map<std::tuple<std::string, std::string, bool>, int64_t>;

Work work_of(const Run& run) {
  Work work;
  for (const LaunchSummary& launch : run.launches) {
    const std::string& name = launch.record.kernel->display_name;
    for (const TouchedBuffer& touched : launch.touched) {
      const Buffer& buffer = run.buffer(touched.buffer);
      work[{name, buffer.name, false}] += touched.elements.read * buffer.layout.element_bytes;
      work[{name, buffer.name, true}] += touched.elements.written * buffer.layout.element_bytes;
    }
  }
  return work;
}

// What the buffer's wrong accesses may have touched of its real elements.
int64_t wrongly_touched_bytes(const Run& run, const std::string& buffer) {
  constexpr int64_t widest_access_bytes = 16;
  int64_t bytes = 0;
  for (const Finding& finding : run.findings) {
    const bool strays_inside = finding.code == Code::wrong_stride || finding.code == Code::view_overrun;
    if (finding.buffer != buffer || finding.buffer_id == no_buffer) continue;
    if (finding.code == Code::use_after_free) return INT64_MAX;
    if (strays_inside)
      bytes += finding.count * std::max(run.buffer(finding.buffer_id).layout.element_bytes,
                                        finding.code == Code::wrong_stride ? widest_access_bytes : 1);
  }
  return bytes;
}

int64_t downloaded_bytes(const Run& run) {
  int64_t bytes = 0;
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const StepSummary summary = run.steps[index];
    if (summary.kind == StepKind::download && !summary.refused)
      bytes += std::get<Copy>(run.recording->timeline.outline(index).action).extent.product();
  }
  return bytes;
}

int exit_status_of(const Run& run) { return run.program ? run.program->exit_status : 0; }

bool has_like(const Attempt& attempt, const FindingKey& key, const Finding& like, bool counts_notes) {
  return std::ranges::any_of(attempt.run->findings, [&](const Finding& other) {
    const bool has_other_cause = like.cause && other.cause && like.cause != other.cause;
    const bool has_other_text = like.code == Code::compile_error && like.message != other.message;
    return key_of(attempt, other) == key && !has_other_cause && !has_other_text &&
           (counts_notes || is_mistake(other));
  });
}

}  // namespace

FindingKey key_of(const Attempt& attempt, const Finding& finding) {
  // A scenario's tables move as its values are edited.
  const auto* scenario = std::get_if<Scenario>(&attempt.input);
  const bool is_in_table = scenario != nullptr && finding.code == Code::copy_pitch_mismatch;
  return {finding.code, is_in_table ? SourceLine() : attempt.draft.original_line(finding.where),
          finding.buffer};
}

bool is_mistake(const Finding& finding) {
  return finding.severity == Severity::error ||
         (finding.code == Code::uncovered && finding.cause == Cause::size_in_elements);
}

int64_t mistake_count(const Run& run) {
  return std::ranges::count_if(
      run.findings, [](const Finding& finding) { return is_mistake(finding) && !finding.follows; });
}

bool still_shows(const Attempt& before, const Finding& finding, const Attempt& after) {
  // A race is a note only where it is known to do no harm, or where a fence is still missing.
  const bool counts_notes = finding.code != Code::race || finding.cause == Cause::missing_fence;
  return has_like(after, key_of(before, finding), finding, counts_notes);
}

std::vector<size_t> new_mistakes(const Attempt& before, const Attempt& after) {
  std::vector<size_t> found;
  for (size_t index = 0; index < after.run->findings.size(); ++index) {
    const Finding& finding = after.run->findings[index];
    const bool is_doubtful = is_about_addresses(finding.code) || finding.code == Code::uncovered;
    if (!is_mistake(finding) && !is_doubtful) continue;
    // What follows from a mistake that was there before may change its looks.
    const Finding& root = finding.follows ? after.run->findings[*finding.follows] : finding;
    if (!has_like(before, key_of(after, root), root, !is_mistake(root)) && !finding.follows)
      found.push_back(index);
  }
  return found;
}

bool loses_nothing(const Run& before, const Finding& finding, const Run& after) {
  if (has_finding(after, Code::timeout) || has_finding(after, Code::unsupported) || after.changed_by_limit)
    return false;
  if (has_finding(before, Code::compile_error)) return true;
  const bool fails_anew = exit_status_of(before) == 0 && exit_status_of(after) != 0;
  if (has_finding(after, Code::compile_error) ||
      (fails_anew && mistake_count(after) > 0 && !was_held_back(before)))
    return false;
  const bool was_too_long =
      finding.code == Code::copy_out_of_bounds || finding.code == Code::copy_pitch_mismatch;
  if (!was_too_long && downloaded_bytes(after) < downloaded_bytes(before)) return false;
  Work now = work_of(after);
  return std::ranges::all_of(work_of(before), [&](const auto& entry) {
    return entry.second - now[entry.first] <= wrongly_touched_bytes(before, std::get<1>(entry.first));
  });
}

bool was_held_back(const Run& run) {
  const bool has_report = std::ranges::any_of(run.findings, [](const Finding& finding) {
    return finding.code == Code::invalid_argument || finding.code == Code::copy_direction ||
           finding.code == Code::host_pointer_on_device || finding.code == Code::misaligned_access ||
           prevents_verdict(finding.code);
  });
  return has_report || exit_status_of(run) != 0 ||
         std::any_of(run.steps.begin(), run.steps.end(),
                     [](const StepSummary& step) { return step.refused; });
}

std::string complaint_in(const Run& run) {
  const std::string output =
      run.program ? run.program->standard_output + "\n" + run.program->standard_error : run.printed;
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<Token> words = tokenize(line);
    const auto has = [&](std::string_view list) {
      return std::ranges::any_of(words,
                                 [&](const Token& word) { return is_one_of(lower_case(word.text), list); });
    };
    if (has("fail fails failed failure failures wrong incorrect mismatch mismatches") && !has("0 no none"))
      return std::string(trimmed(line));
  }
  return "";
}

int64_t unused_results(const Run& run) {
  std::set<BufferId> unread;
  for (size_t index = 0; index < run.steps.size(); ++index) {
    const StepSummary step = run.steps[index];
    if (step.kind == StepKind::download && !step.refused) unread.erase(step.buffer);
    unread.erase(step.source);
    const auto launch = launch_at(run, index);
    for (const BufferUse& use : launch != nullptr ? launch->record.buffers : std::vector<BufferUse>()) {
      if (use.read) unread.erase(use.buffer);
      if (use.written && !is_shared_with_host(run.buffer(use.buffer).kind)) unread.insert(use.buffer);
    }
  }
  return std::ssize(unread);
}

// What a program prints may hold a time, so that counts only where nothing came back from the device.
bool have_same_results(const Run& a, const Run& b) {
  if (a.results_digest || b.results_digest || !a.program || !b.program)
    return a.results_digest == b.results_digest;
  return a.program->standard_output == b.program->standard_output;
}

int64_t wavefronts_of(const Run& run) {
  int64_t count = 0;
  for (const LaunchSummary& launch : run.launches) {
    for (const SiteCounts& site : launch.record.sites)
      count += site.space == Space::shared ? site.transactions : 0;
  }
  return count;
}

}  // namespace stridescope::repair
