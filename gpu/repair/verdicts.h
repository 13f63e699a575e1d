// What a rerun says of an edit. Making a finding go is not enough, since hiding it does that too.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/debugger/input.h"
#include "gpu/debugger/run.h"
#include "gpu/repair/draft.h"

namespace stridescope::repair {

struct Attempt {
  Draft draft;
  Input input;
  std::shared_ptr<const Run> run;  // Null if it could not be made.
};

// What stays the same of a finding while lines are added above it.
struct FindingKey {
  Code code = Code::unsupported;
  SourceLine where;
  std::string buffer;

  friend auto operator<=>(const FindingKey&, const FindingKey&) = default;
};

FindingKey key_of(const Attempt& attempt, const Finding& finding);
// An error; or a note that results are lost on their way back, which is as bad.
bool is_mistake(const Finding& finding);
int64_t mistake_count(const Run& run);

// Whether the finding still shows, if only as a note. With another named cause it is another mistake.
bool still_shows(const Attempt& before, const Finding& finding, const Attempt& after);
// The indices of the later run's mistakes that the earlier did not have.
std::vector<size_t> new_mistakes(const Attempt& before, const Attempt& after);
// Whether the run ends no worse, and reads, writes and brings back all that it rightly did.
bool loses_nothing(const Run& before, const Finding& finding, const Run& after);
// Whether it left work undone, so that further mistakes may have had no chance to show.
bool was_held_back(const Run& run);

// A line in which the program says that its own check failed; empty if there is none.
std::string complaint_in(const Run& run);
// The buffers that kernels write and nothing then reads.
int64_t unused_results(const Run& run);
bool have_same_results(const Run& a, const Run& b);
int64_t wavefronts_of(const Run& run);

}  // namespace stridescope::repair
