#include "gpu/repair/search.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpu/base/text.h"
#include "gpu/debugger/batch/debugger_pool.h"
#include "gpu/debugger/batch/sweep.h"
#include "gpu/repair/edited_input.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/opencl_spelling.h"

namespace stridescope::repair {
namespace {

constexpr int most_trials = 60;
constexpr size_t most_in_a_rank = 6;
constexpr int deepest_follow_up = 3;
constexpr size_t other_sizes_tried = 8;

bool overlap(Splices splices) {
  std::ranges::sort(splices);
  return std::ranges::adjacent_find(splices, [](const Splice& a, const Splice& b) {
           return a.file == b.file && a.end > b.begin;
         }) != splices.end();
}

bool ends_badly(const Run& run) {
  return mistake_count(run) == 0 && (run.verdict != Verdict::clean || !complaint_in(run).empty());
}

// The lower, the better.
auto flaws_of(const Candidate& candidate) {
  const Run& run = *candidate.attempt.run;
  return std::tuple(ends_badly(run), mistake_count(run), run.program ? unused_results(run) : 0);
}

// The best, and one more for each other result that is as good.
Choice choose(std::vector<Candidate> kept) {
  std::ranges::stable_sort(kept, {}, flaws_of);
  Choice choice;
  for (Candidate& candidate : kept) {
    const auto agrees = [&](const Candidate& other) {
      return have_same_results(*other.attempt.run, *candidate.attempt.run);
    };
    if (choice.candidates.empty() || (flaws_of(candidate) == flaws_of(choice.candidates.front()) &&
                                      std::ranges::none_of(choice.candidates, agrees)))
      choice.candidates.push_back(std::move(candidate));
  }
  return choice;
}

}  // namespace

Search::Search(std::vector<Debugger*> debuggers, Input input, RunOptions options, RunControl& control,
               OnTrial on_trial)
    : debuggers_(std::move(debuggers)),
      input_(std::move(input)),
      options_(std::move(options)),
      control_(control),
      on_trial_(std::move(on_trial)) {}

bool Search::is_spent() const { return trials_ >= most_trials || control_.cancelled() || was_interrupted(); }

std::vector<Proposals> Search::proposals_for(const Attempt& before, size_t finding) {
  const syntax::SourceTree tree(code_in(before.input, before.draft));
  const Scene scene(tree, *before.run, finding, std::get_if<Scenario>(&before.input));
  Proposals all = propose_edits(scene);
  std::ranges::stable_sort(all, {}, &Proposal::rank);
  std::map<int, Proposals> by_rank;
  std::set<Splices> seen;
  for (Proposal& proposal : all) {
    if (before.run->dialect == Dialect::opencl) spell_in_opencl(proposal, scene, before.draft);
    Splices& splices = proposal.splices;
    std::set<Splice> own;
    std::erase_if(splices, [&](const Splice& splice) { return !own.insert(splice).second; });
    if (!splices.empty() && !overlap(splices) && seen.emplace(own.begin(), own.end()).second &&
        by_rank[proposal.rank].size() < most_in_a_rank)
      by_rank[proposal.rank].push_back(std::move(proposal));
  }
  std::vector<Proposals> ranks;
  ranks.reserve(by_rank.size());
  for (auto& [rank, proposals] : by_rank) ranks.push_back(std::move(proposals));
  return ranks;
}

std::vector<Candidate> Search::run_all(const Attempt& before, const Proposals& proposals, size_t owner) {
  std::vector<Candidate> candidates;
  if (is_spent()) return candidates;
  for (const Proposal& proposal : proposals)
    candidates.push_back({proposal.summary, {before.draft.with(proposal.splices, owner)}});
  trials_ += static_cast<int>(candidates.size());
  share_out(debuggers_, candidates.size(), [&](Debugger& debugger, size_t number) {
    Attempt& attempt = candidates[number].attempt;
    if (on_trial_) on_trial_(candidates[number].summary);
    try {
      attempt.input = edited_input(input_, attempt.draft);
      attempt.run = debugger.run(attempt.input, options_, control_);
    } catch (const UserError&) {
      attempt.run = nullptr;  // An edit that cannot be run is no fix.
    }
    return !control_.cancelled();
  });
  std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.attempt.run; });
  return candidates;
}

bool Search::follow_up(const Attempt& before, const Finding& finding, Candidate& candidate, size_t owner,
                       int depth) {
  for (int round = 0;; ++round) {
    const std::vector<size_t> fresh = new_mistakes(before, candidate.attempt);
    if (fresh.empty()) return !still_shows(before, finding, candidate.attempt);
    // Else one edit might cover up the harm of another.
    const Finding& next = candidate.attempt.run->findings[fresh.front()];
    const bool was_hidden = was_held_back(*before.run) || (next.cause && next.cause != finding.cause);
    if (!was_hidden || depth + round >= deepest_follow_up + 2 || depth >= deepest_follow_up) return false;
    Choice choice = mend(candidate.attempt, fresh.front(), owner, depth + 1);
    if (!choice.is_sure()) return false;
    Candidate& further = choice.candidates.front();
    if (!contains(candidate.summary, further.summary)) candidate.summary += ", and " + further.summary;
    candidate.attempt = std::move(further.attempt);
  }
}

bool Search::holds_at_other_sizes(const Attempt& before, const Finding& finding, Candidate& candidate) {
  if (!std::holds_alternative<Scenario>(input_) || candidate.attempt.run->verdict != Verdict::clean)
    return true;
  SweepPlan plan{candidate.attempt.input, options_};
  for (const AxisOffer& offer : axis_offers(plan, *candidate.attempt.run)) {
    if (offer.is_telling && offer.axis.name != "block") plan.axes.push_back(offer.axis);
  }
  for (size_t trial = 0; trial < other_sizes_tried && !plan.axes.empty() && !control_.cancelled(); ++trial) {
    // Each axis goes round at a pace of its own, so that the sizes differ from each other.
    SweepPlan one = plan;
    for (size_t n = 0; n < one.axes.size(); ++n)
      one.axes[n].values = {plan.axes[n].values[(trial * (2 * n + 1) + n) % plan.axes[n].values.size()]};
    Attempt other = candidate.attempt;
    try {
      other.run = debuggers_.front()->run(other.input, options_of_combination(one, 0), control_);
    } catch (const UserError&) {
      continue;  // The scenario itself refuses these sizes.
    }
    if (other.run && finding.cause &&
        std::ranges::count(other.run->findings, finding.cause, &Finding::cause) > 0 &&
        still_shows(before, finding, other))
      return false;
    if (other.run && other.run->verdict == Verdict::clean)
      ++candidate.other_sizes;
    else
      candidate.fails_at_some_size = true;
  }
  return true;
}

Choice Search::mend(const Attempt& before, size_t finding, size_t owner, int depth) {
  const Finding& mistake = before.run->findings[finding];
  Choice fallback;
  for (const Proposals& proposals : proposals_for(before, finding)) {
    std::vector<Candidate> kept;
    for (Candidate& candidate : run_all(before, proposals, owner)) {
      const auto is_harmless = [&] { return loses_nothing(*before.run, mistake, *candidate.attempt.run); };
      if (still_shows(before, mistake, candidate.attempt) || !is_harmless()) continue;
      // What shows once the code compiles is no fault of the edit's.
      const bool only_compiles =
          mistake.code == Code::compile_error && !has_finding(*candidate.attempt.run, Code::compile_error);
      if ((only_compiles || follow_up(before, mistake, candidate, owner, depth)) && is_harmless() &&
          holds_at_other_sizes(before, mistake, candidate))
        kept.push_back(std::move(candidate));
    }
    Choice choice = choose(std::move(kept));
    if (choice.candidates.empty()) continue;
    if (!ends_badly(*choice.candidates.front().attempt.run)) return choice;
    if (fallback.candidates.empty()) fallback = std::move(choice);
  }
  return fallback;
}

Choice Search::speed_up(const Attempt& before, size_t finding, size_t owner) {
  for (const Proposals& proposals : proposals_for(before, finding)) {
    for (Candidate& candidate : run_all(before, proposals, owner)) {
      const Run& run = *candidate.attempt.run;
      if (run.verdict == Verdict::clean && have_same_results(*before.run, run) &&
          wavefronts_of(run) < wavefronts_of(*before.run))
        return {{std::move(candidate)}};
    }
  }
  return {};
}

}  // namespace stridescope::repair
