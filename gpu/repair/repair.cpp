#include "gpu/repair/repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/debugger/batch/debugger_pool.h"
#include "gpu/model/wording.h"
#include "gpu/repair/edited_input.h"
#include "gpu/repair/search.h"

namespace stridescope {
namespace repair {
namespace {

constexpr size_t trials_side_by_side = 4;

std::vector<EditedFile> files_of(const Draft& draft) {
  std::vector<EditedFile> files;
  for (const SourceFile& original : draft.originals()) {
    if (std::string text = draft.text_of(original); text != original.text)
      files.push_back({original.name, original.text, std::move(text)});
  }
  return files;
}

std::string outcome_text(const Candidate& candidate) {
  constexpr size_t longest_quote = 80;
  const Run& run = *candidate.attempt.run;
  if (mistake_count(run) > 0)
    return fmt::format("this finding is then gone, and {} {} left", counted(mistake_count(run), "error"),
                       agreeing(mistake_count(run), "is", "are"));
  if (run.verdict != Verdict::clean)
    return fmt::format("no error is then found, but the program ends with status {}",
                       run.program ? run.program->exit_status : 0);
  if (const std::string complaint = complaint_in(run); !complaint.empty())
    return fmt::format("no error is then found, but the program prints `{}`",
                       shortened(complaint, longest_quote));
  if (candidate.fails_at_some_size)
    return "the run is then clean, but not at every other size; a sweep shows which";
  return "the run is then clean" +
         (candidate.other_sizes > 0 ? fmt::format(", at {} too", counted(candidate.other_sizes, "other size"))
                                    : "");
}

// Takes the findings in turn, each on top of the edits that were kept before.
class Session {
 public:
  Session(Search& search, const Attempt& start) : search_(search), start_(start), now_(start) {}

  void mend_mistakes() {
    // An edit may have failed only for another mistake's sake, so those get a second turn.
    for (int turn = 0; turn < 2 && (turn == 0 || kept_since_failure_); ++turn) {
      tried_.clear();
      has_failed_ = kept_since_failure_ = false;
      while (const std::optional<size_t> finding = next_root(true)) mend(*finding);
    }
  }

  // What is only suspected, or only slow, is the user's to decide on.
  void offer_for_notes() {
    if (now_.run->verdict != Verdict::clean) return;
    while (const std::optional<size_t> index = next_root(false)) {
      const Finding& note = now_.run->findings[*index];
      const std::optional<size_t> owner = original_of(note);
      const bool is_cost = note.code == Code::bank_conflict;
      if (!owner || !may_have_fix(note)) continue;
      for (const Candidate& candidate :
           (is_cost ? search_.speed_up(now_, *index, *owner) : search_.mend(now_, *index, *owner))
               .candidates) {
        const std::string cost =
            fmt::format("the results are the same, and take {} wavefronts in place of {}",
                        wavefronts_of(*candidate.attempt.run), wavefronts_of(*now_.run));
        offers_.push_back(tried_fix(
            *owner, candidate, is_cost ? cost : "this note is gone, and " + outcome_text(candidate), false));
      }
    }
  }

  [[nodiscard]] Repair result() const {
    const Run& last = *now_.run;
    // With no error left to explain it, a program that fails has been silenced and not mended.
    const bool is_applied =
        !kept_.empty() &&
        (mistake_count(last) > 0 || (last.verdict == Verdict::clean && complaint_in(last).empty()));
    Repair repair{.was_cut_short = search_.is_spent()};
    for (const auto& [owner, summary] : kept_) {
      Candidate all = last_;
      all.summary = summary;
      repair.fixes.push_back(tried_fix(
          owner, all, (kept_.size() > 1 ? "with the other edits, " : "") + outcome_text(all), is_applied));
    }
    for (const TriedFix& offer : offers_) {
      if (!kept_.contains(offer.finding)) repair.fixes.push_back(offer);
    }
    auto before = std::make_shared<Run>(*start_.run);
    for (const TriedFix& tried : repair.fixes) before->findings[tried.finding].fixes.push_back(tried.fix);
    repair.before = repair.after = before;
    if (!is_applied) return repair;
    repair.after = now_.run;
    repair.files = files_of(now_.draft);
    repair.diff = now_.draft.unified_diff();
    return repair;
  }

 private:
  std::optional<size_t> next_root(bool is_wanted_mistake) {
    const std::vector<Finding>& findings = now_.run->findings;
    for (size_t index = 0; index < findings.size() && !search_.is_spent(); ++index) {
      const Finding& finding = findings[index];
      if (!finding.follows && is_mistake(finding) == is_wanted_mistake &&
          tried_.emplace(key_of(now_, finding), finding.cause).second)
        return index;
    }
    return std::nullopt;
  }

  // The root that it was, or followed from, before any edit.
  [[nodiscard]] std::optional<size_t> original_of(const Finding& finding) const {
    const std::vector<Finding>& findings = start_.run->findings;
    const auto found = std::ranges::find(findings, key_of(now_, finding),
                                         [&](const Finding& each) { return key_of(start_, each); });
    if (found == findings.end()) return std::nullopt;
    return found->follows.value_or(static_cast<size_t>(found - findings.begin()));
  }

  static TriedFix tried_fix(size_t owner, const Candidate& candidate, std::string tried, bool is_applied) {
    const Draft own = candidate.attempt.draft.only(owner);
    return {owner,
            {candidate.summary, std::move(tried), own.edits(), own.short_diff(), is_applied},
            files_of(own),
            candidate.attempt.run};
  }

  void mend(size_t finding) {
    // One that an edit has brought to light goes with that edit.
    const size_t owner = original_of(now_.run->findings[finding]).value_or(last_owner_);
    Choice choice = search_.mend(now_, finding, owner);
    std::erase_if(
        offers_, [&](const TriedFix& offer) { return offer.finding == owner && !choice.candidates.empty(); });
    if (!choice.is_sure()) {
      has_failed_ = true;
      for (const Candidate& candidate : choice.candidates)
        offers_.push_back(
            tried_fix(owner, candidate,
                      outcome_text(candidate) + "; another edit does as well with other results", false));
      return;
    }
    last_ = std::move(choice.candidates.front());
    std::string& summary = kept_[owner];
    if (!contains(summary, last_.summary)) summary += (summary.empty() ? "" : ", and ") + last_.summary;
    now_ = last_.attempt;
    last_owner_ = owner;
    kept_since_failure_ = has_failed_;
  }

  Search& search_;
  Attempt start_;
  Attempt now_;
  Candidate last_{"", now_};
  size_t last_owner_ = 0;
  std::set<std::pair<FindingKey, std::optional<Cause>>> tried_;
  std::map<size_t, std::string> kept_;  // The summaries, by the finding that they mend.
  std::vector<TriedFix> offers_;
  bool has_failed_ = false;
  bool kept_since_failure_ = false;
};

}  // namespace
}  // namespace repair

Repair repair_input(const RepairRequest& request, RunControl& control) {
  if (const auto* capture = std::get_if<CaptureFile>(&request.input))
    throw UserError({capture->path, 0},
                    "a capture cannot be compiled again, so no edit can be tried; give its sources");
  const auto* program = std::get_if<Program>(&request.input);
  if (const auto executable = program == nullptr ? std::nullopt : executable_of(*program))
    throw UserError({*executable, 0},
                    "an executable cannot be compiled again, so no edit can be tried; give its sources");
  const DebuggerPool pool(request.engine, request.limits, repair::trials_side_by_side);
  RunOptions options = request.options;
  options.digests_results = true;
  const std::shared_ptr<const Run> run = pool.debuggers().front()->run(request.input, options, control);
  if (!run) return {};
  options.inherit_input = options.lists_removed_accesses = false;
  repair::Search search(pool.debuggers(), request.input, options, control, request.on_trial);
  repair::Session session(search,
                          {repair::Draft(repair::editable_files(request.input, *run)), request.input, run});
  session.mend_mistakes();
  session.offer_for_notes();
  return control.cancelled() ? Repair() : session.result();
}

void write_edited_files(const std::vector<EditedFile>& files) {
  std::deque<AtomicFile> drafts;
  for (const EditedFile& file : files) {
    if (!is_regular_file(file.name) || read_text(file.name) != file.old_text)
      throw UserError({file.name, 0},
                      "this is not the text that the edits were tried on, so nothing was written");
    drafts.emplace_back(file.name).write(edited_file_bytes(file.name, file.text));
  }
  for (AtomicFile& draft : drafts) draft.commit();
}

}  // namespace stridescope
