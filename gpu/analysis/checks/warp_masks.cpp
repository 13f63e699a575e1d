// invalid-warp-mask: a caller outside its mask, a named lane that never comes, or a value from an absent
// lane.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/ordering/lane_watch.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

constexpr std::string_view ballot_first =
    "name just the lanes that call: take the mask from __ballot_sync before the branch";

// One line's calls are mostly wrong in several of these ways at once, and the first says it best.
// `misleads`: threads go elsewhere for it, so other findings may follow.
void raise_once(LaunchContext& launch, std::set<SourceLine>& blamed, Finding finding, bool misleads = true) {
  if (!blamed.insert(finding.where).second) return;
  const FindingId id = launch.step.raise(std::move(finding));
  if (misleads) launch.note_mistake_in_all(id);
}

void blame_partial_warp(Finding& finding, int missing_lanes) {
  finding.message = fmt::format("this takes a whole warp, and {} never {} here",
                                counted(missing_lanes, "lane"), agreeing(missing_lanes, "comes", "come"));
  finding.explanation =
      "all 32 lanes share the work of a matrix instruction, and a warp comes to a named barrier as one";
  finding.hint =
      "let the branches round it depend on the warp alone, and make the block a multiple of 32 threads";
}

Finding left_out_finding(const LaunchContext& launch, const MarkRecord& passed) {
  Finding finding = launch.mark_finding(Code::invalid_warp_mask, passed);
  finding.message =
      fmt::format("{} {} a mask that leaves the caller out", counted(passed.count, "warp-level call"),
                  agreeing(passed.count, "passes", "pass"));
  finding.first += fmt::format(", which is lane {}",
                               passed.first_thread % launch.record.shape.block_threads() % warp_lanes);
  finding.explanation = fmt::format("every lane that calls must have its own bit set, and one passes {:#x}",
                                    passed.highest_value);
  finding.hint = ballot_first;
  return finding;
}

Finding absence_finding(const LaunchContext& launch, const Absence& absence) {
  Finding finding =
      launch.mark_finding(Code::invalid_warp_mask, {absence.mark, absence.warps, absence.first_caller});
  const int count = std::popcount(absence.lanes);
  finding.message = fmt::format("the mask names {} that never {} here", counted(count, "lane"),
                                agreeing(count, "comes", "come"));
  finding.first += fmt::format(" waits for lanes {:#010x}, which ", absence.lanes);
  if (absence.reached) {
    const CallPath& elsewhere = launch.site(*absence.reached).path;
    relate(finding, elsewhere, "reached without the call");
    finding.first += "go on to " + line_text(elsewhere);
  } else {
    finding.first += "wait elsewhere, so the kernel never ends";
  }
  finding.explanation =
      "every lane in the mask that has not returned must make the same call, with the same mask";
  finding.hint =
      fmt::format("move the call out of the branch or loop that parts the lanes, or {}", ballot_first);
  if (launch.mark(absence.mark).is_implied) blame_partial_warp(finding, count);
  return finding;
}

std::vector<Absence> find_absences(const LaunchContext& launch, OrderingCheck& ordering) {
  const LaunchRecord& record = launch.record;
  int64_t first_block = record.shape.block_count();
  int64_t last_block = -1;
  for (const MarkRecord& passed : launch.marks_of(MarkKind::lanes_missing)) {
    const Mark& call = launch.mark(passed.mark);
    if (std::ranges::count(call.sites_after, true) == 0 ||
        ordering.exits_of(record.kernel).may_share_tail(call.path))
      continue;
    first_block = std::min(first_block, passed.first_thread / record.shape.block_threads());
    last_block = std::max(last_block, passed.last_thread / record.shape.block_threads());
  }
  BlockSelection blocks;
  if (record.end != LaunchEnd::deadlock) {
    if (last_block < first_block) return {};
    std::vector<int64_t>& range = blocks.emplace(static_cast<size_t>(last_block - first_block + 1));
    std::iota(range.begin(), range.end(), first_block);
  }
  LaneWatch watch(record, ordering.exits_of(record.kernel));
  launch.step.engine.rerun(blocks, watch, launch.control);
  return watch.absences();
}

std::optional<Finding> absent_value_finding(const LaunchContext& launch, const MarkRecord& used) {
  const Mark& use = launch.mark(used.mark);
  const std::vector<MarkRecord>& marks = launch.record.marks;
  const auto shuffle = std::ranges::find_first_of(marks, use.origins, {}, &MarkRecord::mark);
  if (shuffle == marks.end()) return std::nullopt;
  Finding finding =
      launch.mark_finding(Code::invalid_warp_mask, {shuffle->mark, used.count, used.first_thread});
  relate(finding, use.path, "the value is used here");
  finding.message =
      fmt::format("a shuffle reads a lane that takes no part, and the value reaches {}", use_text(use.use));
  finding.first += " uses it at " + line_text(use.path);
  finding.explanation =
      "a lane that is not in the mask, has returned or was never launched gives an undefined value, often "
      "zero";
  finding.hint =
      "use the value only where its source lane takes part, or have all 32 lanes call, the idle ones with a "
      "neutral value";
  return finding;
}

}  // namespace

void check_whole_warps(LaunchContext& launch) {
  const std::vector<MarkRecord> marks = launch.marks_of(MarkKind::partial_warp);
  if (marks.empty()) return;
  // The lanes that one lacks, the next lacks too.
  Finding finding = launch.mark_finding(Code::invalid_warp_mask, marks.front());
  blame_partial_warp(finding, warp_lanes - std::popcount(marks.front().highest_value));
  launch.note_mistake_in_all(launch.step.raise(std::move(finding)));
}

void check_warp_masks(LaunchContext& launch, OrderingCheck& ordering, bool reruns) {
  std::set<SourceLine> blamed;
  for (const MarkRecord& passed : launch.marks_of(MarkKind::caller_not_in_mask))
    raise_once(launch, blamed, left_out_finding(launch, passed));
  if (reruns || launch.record.end == LaunchEnd::deadlock) {
    for (const Absence& absence : find_absences(launch, ordering))
      if (!launch.mark(absence.mark).is_implied || launch.marks_of(MarkKind::partial_warp).empty())
        raise_once(launch, blamed, absence_finding(launch, absence));
  }
  for (const MarkRecord& used : launch.marks_of(MarkKind::uses_absent_lane)) {
    if (auto finding = absent_value_finding(launch, used))
      raise_once(launch, blamed, std::move(*finding), launch.mark(used.mark).use != ValueUse::store);
  }
}

}  // namespace stridescope::analysis
