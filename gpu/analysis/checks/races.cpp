// Takes in the races and barrier divergence of a launch, and traces them to its other mistakes.

#include <algorithm>
#include <utility>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/causes/diagnose.h"
#include "gpu/analysis/checks/checks.h"

namespace stridescope::analysis {
namespace {

std::optional<Target> target_of(const LaunchContext& launch, const Finding& finding) {
  if (finding.buffer_id != no_buffer) return Target{Space::global, finding.buffer_id};
  const std::vector<SharedArray>& arrays = launch.record.kernel->shared_arrays;
  const auto array = std::ranges::find(arrays, finding.buffer, &SharedArray::name);
  if (array == arrays.end()) return std::nullopt;
  return Target{Space::shared, static_cast<int32_t>(array - arrays.begin())};
}

bool spills_into_next_row(const Walk& walk) {
  if (walk.dimensions.size() < 2 || walk.lowest_bytes >= walk.size_bytes) return false;
  const Dimension& columns = walk.dimensions[0];
  return !columns.has_window && !columns.blocks_overlap && !walk.dimensions[1].is_loop() &&
         columns.reach_bytes() > walk.dimensions[1].stride_bytes;
}

// A stray write can land on another thread's element. A stray read elsewhere leaves the race as it is.
std::optional<FindingId> mistake_behind(const LaunchContext& launch, Target target, const Finding& race) {
  const auto found = std::ranges::find_if(launch.mistakes, [&](const LaunchContext::Mistake& mistake) {
    if (!mistake.target) return true;
    const bool is_other_side = std::ranges::count(race.related, mistake.where, &RelatedLine::where) > 0;
    return mistake.target == target && (mistake.where == race.where || (mistake.writes && is_other_side));
  });
  return found == launch.mistakes.end() ? std::nullopt : std::optional(found->id);
}

// Threads that were meant for different elements collide for a reason that no atomic or barrier mends.
void blame_indexing(LaunchContext& launch, Target target, Finding& race) {
  const std::vector<Walk>& walks = launch.surveyor.survey();
  for (const Walk& walk : walks) {
    if (walk.target != target || walk.op != AccessOp::store) continue;
    const AccessEvidence access{launch, walks, walk, launch.step.engine.memory()[target.index]};
    Diagnosis diagnosis = diagnose_gap(access);
    if (!diagnosis.cause && spills_into_next_row(walk)) diagnosis = missing_guard(access).value_or(diagnosis);
    if (!diagnosis.cause || diagnosis.cause == Cause::grid_too_small) continue;
    apply(diagnosis, race);
    return;
  }
}

// How a library orders its own threads is not the user's to mend.
bool is_left_to_library(LaunchContext& launch, const Finding& finding) {
  if (finding.where.line != 0 || !finding.related.empty()) return false;
  if (finding.severity == Severity::error) {
    launch.step.leave_unchecked({innermost(launch.step.path),
                                 "the order among the threads of a library's kernel",
                                 "it is not plain to a rerun, and none of the lines is the program's own"});
  }
  return true;
}

void trace_back(LaunchContext& launch, Target target, Finding& finding) {
  finding.follows = mistake_behind(launch, target, finding);
  if (target.is_buffer() && !finding.follows && finding.cause != Cause::missing_fence)
    blame_indexing(launch, target, finding);
}

}  // namespace

void take_ordering_findings(LaunchContext& launch, Judgement judgement) {
  for (Unchecked& part : judgement.unchecked) launch.step.leave_unchecked(std::move(part));
  std::vector<LaunchContext::Mistake> found;
  for (Finding& finding : judgement.findings) {
    if (is_left_to_library(launch, finding)) continue;
    relate(finding, launch.step.path, "launched here");
    const std::optional<Target> target = target_of(launch, finding);
    const bool is_error = finding.severity == Severity::error;
    if (finding.code == Code::barrier_divergence) {
      launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
      continue;
    }
    if (target && target->is_buffer()) concern(finding, launch.step.engine.memory()[target->index]);
    if (finding.code == Code::async_race) {
      const SourceLine where = finding.where;
      if (target) finding.follows = mistake_behind(launch, *target, finding);
      launch.mistakes.push_back({launch.step.raise(std::move(finding)), target, where});
      continue;
    }
    if (target && launch.step.run_state.log.is_new(finding)) trace_back(launch, *target, finding);
    const FindingId id = launch.step.raise(std::move(finding));
    if (!is_error || !target) continue;
    found.push_back({id, target});
    if (target->is_buffer()) launch.step.run_state.note_mistake_in(target->index, id);
  }
  launch.mistakes.insert(launch.mistakes.end(), found.begin(), found.end());
}

}  // namespace stridescope::analysis
