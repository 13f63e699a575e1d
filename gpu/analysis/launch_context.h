// What a check of one launch is handed.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/analysis/run_state.h"
#include "gpu/analysis/views/declared_views.h"
#include "gpu/analysis/walks/surveyor.h"

namespace stridescope::analysis {

struct LaunchContext {
  const StepContext& step;
  const Launch& launch;
  const LaunchRecord& record;
  Surveyor& surveyor;
  RunControl& control;
  Arguments arguments;
  std::vector<DeclaredView> views;
  // What this launch has been found to do wrong so far, which later checks trace their findings back to.
  struct Mistake {
    FindingId id = 0;
    std::optional<Target> target;  // Nothing for one that can show anywhere.
    SourceLine where;
    bool writes = true;
  };
  std::vector<Mistake> mistakes;

  [[nodiscard]] const Site& site(SiteId id) const { return record.kernel->site(id); }
  [[nodiscard]] const CallPath& path_of(const Walk& walk) const { return site(walk.sites.front()).path; }
  [[nodiscard]] std::optional<FindingId> mistake_in(Target target) const;
  // Those of the record's marks that are of this kind, the first thread's first.
  [[nodiscard]] std::vector<MarkRecord> marks_of(MarkKind kind) const;
  [[nodiscard]] const Mark& mark(int32_t number) const {
    return record.kernel->marks[static_cast<size_t>(number)];
  }
  // Says where, who and how often, but not yet what or why.
  [[nodiscard]] Finding mark_finding(Code code, const MarkRecord& passed) const;
  // A shared array or a stack frame is described as a buffer with no id.
  [[nodiscard]] Buffer array_of(Target target, const Site& seen_by) const;
  // Notes a mistake that keeps the launch from writing what it should, in any of its buffers.
  void note_mistake_in_all(FindingId mistake);
  // A finding inside the kernel, related to the launch. In a library's kernel, it stands on the launch.
  [[nodiscard]] Finding kernel_finding(Code code, const CallPath& path) const;
  // The argument that the site reaches the target through. Null where that cannot be told.
  [[nodiscard]] const Argument* pointer_behind(SiteId id, Target target) const;
  [[nodiscard]] const Argument* pointer_behind(const Walk& walk) const;
  // The declared view that the site reaches the target through, if any.
  [[nodiscard]] const DeclaredView* view_behind(SiteId id, Target target) const {
    return view_of(pointer_behind(id, target));
  }
  [[nodiscard]] const DeclaredView* view_behind(const Walk& walk) const {
    return view_of(pointer_behind(walk));
  }
  [[nodiscard]] const DeclaredView* view_of(const Argument* pointer) const;
  // As with cuBLAS: the user has the say over the views, and none over the code that keeps to them.
  [[nodiscard]] bool is_library_call() const { return record.kernel->defined_at.line == 0 && !views.empty(); }
  [[nodiscard]] bool has_view_in(BufferId buffer) const;
  // Whether some pointer argument leads into the middle of the buffer.
  [[nodiscard]] bool is_cut_up(const Buffer& buffer) const;
  // For a line that no sampled block came to.
  void leave_strides_unchecked(const SourceLine& line) const;
  // Raises a finding about the walk, and notes it among the mistakes if it is an error. A tally words it from
  // the count of its accesses.
  void raise_about(const Walk& walk, Finding finding, std::optional<AccessTally> tally = std::nullopt);
};

// Marks the buffers that a launch's arguments point into.
void note_mistake_in_arguments(const StepContext& step, const Launch& launch, FindingId mistake);

// A launch's arguments as the 64-bit words that pointers would be.
std::vector<uint64_t> argument_words(const Launch& launch);

}  // namespace stridescope::analysis
