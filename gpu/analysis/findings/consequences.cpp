#include "gpu/analysis/findings/consequences.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace stridescope::analysis {
namespace {

// A mistake in the allocation shows in every step that uses the buffer.
bool can_lie_in_allocation(std::optional<Cause> cause) {
  return cause == Cause::size_in_elements || cause == Cause::axes_swapped || cause == Cause::wrong_pitch;
}

bool share_buffer(const Finding& a, const Finding& b) {
  return !a.buffer.empty() && a.buffer == b.buffer && a.buffer_id == b.buffer_id;
}

bool share_line(const Finding& a, const Finding& b) {
  const auto names = [](const Finding& finding, const SourceLine& line) {
    return std::ranges::count(finding.related, line, &RelatedLine::where) > 0;
  };
  return a.where == b.where || names(a, b.where) || names(b, a.where);
}

bool are_races_apart(const Finding& earlier, const Finding& later) {
  return earlier.code == later.code &&
         (later.code == Code::race || later.code == Code::stream_race || later.code == Code::async_race) &&
         !share_line(earlier, later);
}

bool is_race_of_parts(const Finding& earlier, const Finding& later) {
  return earlier.cause == Cause::overlapping_parts && later.code == Code::race &&
         earlier.step == later.step && share_buffer(earlier, later);
}

bool same_mistake(const Finding& earlier, const Finding& later) {
  if (earlier.severity == Severity::note || later.severity == Severity::note) return false;
  if (prevents_verdict(earlier.code) || prevents_verdict(later.code)) return false;
  const bool one_step = earlier.step == later.step;
  const bool one_buffer = share_buffer(earlier, later);
  if (are_races_apart(earlier, later)) return false;
  if (is_race_of_parts(earlier, later)) return true;
  if (earlier.cause && later.cause) return earlier.cause == later.cause && (one_step || one_buffer);

  if (one_buffer && is_about_addresses(earlier.code) && is_about_addresses(later.code)) {
    const std::optional<Cause> cause = earlier.cause ? earlier.cause : later.cause;
    return one_step || !cause || can_lie_in_allocation(cause);
  }
  // An index that is wrong for one array of a line is mostly wrong for the others too.
  if (later.code == Code::race && is_about_addresses(earlier.code))
    return one_step && earlier.where == later.where;
  if (earlier.code != later.code) return false;
  if (later.code == Code::use_after_free) return one_buffer;
  if (later.code == Code::uninitialized_read) return one_step && one_buffer;
  return one_step &&
         (one_buffer || earlier.where == later.where || later.code == Code::host_pointer_on_device);
}

size_t root_of(const std::vector<Finding>& findings, size_t index) {
  for (auto parent = findings[index].follows; parent; parent = findings[index].follows) index = *parent;
  return index;
}

size_t step_of(const Finding& finding) { return finding.step.value_or(SIZE_MAX); }

void join_same_mistakes(std::vector<Finding>& findings) {
  for (size_t later = 0; later < findings.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (!same_mistake(findings[earlier], findings[later])) continue;
      size_t first = root_of(findings, earlier);
      size_t second = root_of(findings, later);
      if (first == second) continue;
      if (std::pair(step_of(findings[second]), second) < std::pair(step_of(findings[first]), first))
        std::swap(first, second);
      // Two mistakes stay two, though their effects look alike.
      const bool alike = findings[first].cause && findings[first].cause == findings[second].cause;
      if (alike || second == earlier || second == later) findings[second].follows = first;
    }
  }
}

// Threads that collide for want of an index may all write the same, which alone is only a note.
void attach_notes(std::vector<Finding>& findings) {
  for (Finding& note : findings) {
    if (note.severity != Severity::note || !note.cause || note.follows) continue;
    const auto error = std::ranges::find_if(findings, [&](const Finding& other) {
      return other.severity == Severity::error && other.cause == note.cause && share_buffer(other, note);
    });
    if (error != findings.end()) note.follows = error - findings.begin();
  }
}

// A later step can show the cause that the first could not, such as the size of an element.
void share_cause(Finding& root, Finding& follower) {
  if (!follower.cause || follower.cause == root.cause) return;
  const bool root_learns = !root.cause && share_buffer(root, follower) && is_about_addresses(root.code) &&
                           is_about_addresses(follower.code);
  if (root_learns) {
    root.cause = follower.cause;
    root.explanation = follower.explanation;
    root.hint = follower.hint;
    root.facts.misfit = follower.facts.misfit;
  } else {
    follower.cause.reset();
    follower.explanation.clear();
    follower.hint.clear();
    follower.used_stride_bytes.reset();
  }
}

}  // namespace

std::vector<Finding> arranged_under_roots(std::vector<Finding> findings) {
  join_same_mistakes(findings);
  attach_notes(findings);
  std::vector<size_t> roots(findings.size());
  for (size_t n = 0; n < findings.size(); ++n) {
    roots[n] = root_of(findings, n);
    if (roots[n] != n) share_cause(findings[roots[n]], findings[n]);
  }

  std::vector<size_t> order(findings.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t n) {
    const Finding& root = findings[roots[n]];
    return std::tuple(roots[n] != n, root.severity, step_of(root), roots[n], step_of(findings[n]), n);
  });
  std::vector<size_t> places(findings.size());
  for (size_t place = 0; place < order.size(); ++place) places[order[place]] = place;

  std::vector<Finding> arranged;
  arranged.reserve(findings.size());
  for (const size_t n : order) {
    Finding& finding = arranged.emplace_back(std::move(findings[n]));
    if (roots[n] != n) finding.follows = places[roots[n]];
  }
  return arranged;
}

}  // namespace stridescope::analysis
