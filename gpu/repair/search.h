// Finds the edit that mends one finding, by running each that is proposed.
#pragma once

#include <functional>
#include <vector>

#include "gpu/debugger/debugger.h"
#include "gpu/repair/verdicts.h"

namespace stridescope::repair {

struct Candidate {
  std::string summary;
  Attempt attempt;
  int64_t other_sizes = 0;  // At which a scenario was clean too.
  bool fails_at_some_size = false;
};

struct Choice {
  std::vector<Candidate> candidates;  // Several give different results, and nothing tells which was meant.

  [[nodiscard]] bool is_sure() const { return candidates.size() == 1; }
};

class Search {
 public:
  using OnTrial = std::function<void(const std::string& summary)>;

  Search(std::vector<Debugger*> debuggers, Input input, RunOptions options, RunControl& control,
         OnTrial on_trial);

  // `owner` marks the edits in the draft.
  Choice mend(const Attempt& before, size_t finding, size_t owner) { return mend(before, finding, owner, 0); }
  // An edit that lowers a bank conflict's count and leaves the results as they are.
  Choice speed_up(const Attempt& before, size_t finding, size_t owner);
  [[nodiscard]] bool is_spent() const;

 private:
  Choice mend(const Attempt& before, size_t finding, size_t owner, int depth);
  // One list for each rank.
  [[nodiscard]] static std::vector<Proposals> proposals_for(const Attempt& before, size_t finding);
  std::vector<Candidate> run_all(const Attempt& before, const Proposals& proposals, size_t owner);
  // Mends what the edit has brought to light. False if something is left.
  bool follow_up(const Attempt& before, const Finding& finding, Candidate& candidate, size_t owner,
                 int depth);
  // False if the same mistake shows at another size.
  bool holds_at_other_sizes(const Attempt& before, const Finding& finding, Candidate& candidate);

  std::vector<Debugger*> debuggers_;
  Input input_;
  RunOptions options_;
  RunControl& control_;
  OnTrial on_trial_;
  int trials_ = 0;
};

}  // namespace stridescope::repair
