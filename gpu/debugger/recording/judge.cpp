#include "gpu/debugger/recording/judge.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "gpu/base/text.h"

namespace stridescope {
namespace {

// As in `out[i] = 0;  // stridescope: allow padding-access, uncovered`.
bool comment_allows(const Run& run, const SourceLine& where, Code code) {
  constexpr std::string_view marker = "stridescope:";
  constexpr std::string_view verb = "allow ";
  const std::string line = source_text(run, where).value_or("");
  const size_t start = line.find(marker);
  if (start == std::string::npos) return false;
  const std::string_view request = trimmed(std::string_view(line).substr(start + marker.size()));
  if (!request.starts_with(verb)) return false;
  return std::ranges::any_of(split(request.substr(verb.size()), ','), [&](std::string_view item) {
    const std::string_view words = trimmed(item);
    return words.substr(0, words.find_first_of(" \t*")) == name_of(code);
  });
}

bool is_allowed(const Run& run, const Finding& finding, const Muting& muting) {
  if (prevents_verdict(finding.code)) return false;
  if (std::ranges::count(muting.allowed, finding.code) > 0) return true;
  if (!muting.obey_comments) return false;
  return comment_allows(run, finding.where, finding.code) ||
         std::ranges::any_of(finding.related, [&](const RelatedLine& related) {
           return comment_allows(run, related.where, finding.code);
         });
}

// What followed from an allowed finding is not itself allowed, so it becomes a root.
std::vector<Finding> without_allowed(const Run& run, const Muting& muting) {
  const std::vector<Finding>& all = run.findings;
  std::vector<bool> allowed;
  allowed.reserve(all.size());
  for (const Finding& finding : all) allowed.push_back(is_allowed(run, finding, muting));

  std::vector<Finding> kept;
  std::vector<size_t> new_index(all.size());
  for (const bool want_roots : {true, false}) {
    for (size_t index = 0; index < all.size(); ++index) {
      const std::optional<size_t> cause = all[index].follows;
      const bool is_root = !cause || allowed[*cause];
      if (allowed[index] || is_root != want_roots) continue;
      new_index[index] = kept.size();
      kept.push_back(all[index]);
      if (is_root) kept.back().follows.reset();
    }
  }
  for (Finding& finding : kept) {
    if (finding.follows) finding.follows = new_index[*finding.follows];
  }
  return kept;
}

Verdict verdict_of(const Run& run, bool incomplete) {
  if (std::ranges::any_of(run.findings, prevents_verdict, &Finding::code)) return Verdict::none;
  if (run.changed_by_limit) return Verdict::none;
  if (std::ranges::count(run.findings, Severity::error, &Finding::severity) > 0) return Verdict::faulty;
  return incomplete || (run.program && run.program->exit_status != 0) ? Verdict::none : Verdict::clean;
}

// A compiler's text is its own.
void put_in_dialect(Run& run) {
  for (Finding& finding : run.findings) {
    if (finding.code == Code::compile_error) continue;
    for (std::string* sentence : {&finding.message, &finding.first, &finding.explanation, &finding.hint})
      *sentence = in_words_of(run.dialect, *sentence, finding.buffer);
    for (RelatedLine& related : finding.related) related.role = in_words_of(run.dialect, related.role);
  }
  for (Unchecked& part : run.unchecked)
    part = {part.where, in_words_of(run.dialect, part.what), in_words_of(run.dialect, part.why)};
}

}  // namespace

void judge(Run& run, const Muting& muting, bool incomplete) {
  run.findings = without_allowed(run, muting);
  put_in_dialect(run);
  for (Finding& finding : run.findings) {
    if (std::ranges::count(muting.denied, finding.code) > 0) finding.severity = Severity::error;
    const std::optional<size_t> step = step_showing(run, finding);
    if (finding.severity != Severity::error || !step || *step >= run.steps.size()) continue;
    StepSummary summary = run.steps[*step];
    if (!std::exchange(summary.faulty, true)) run.steps.replace(*step, std::move(summary));
  }
  run.verdict = verdict_of(run, incomplete);
}

}  // namespace stridescope
