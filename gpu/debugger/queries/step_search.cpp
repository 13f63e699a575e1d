#include "gpu/debugger/queries/step_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"

namespace stridescope {
namespace {

constexpr size_t longest_period = 32;
constexpr size_t fewest_rounds = 3;
constexpr size_t fewest_steps = 6;
constexpr size_t unshown = 0;

// Allocations, copies and frees count as the same whatever their buffer, and wherever they stand.
size_t likeness_of(const StepSummary& step) {
  if (step.kind == StepKind::other) return unshown;
  const bool is_launch = step.kind == StepKind::launch;
  return std::hash<std::string>()(fmt::format(
      "{} {} {} {}", static_cast<int>(step.kind), step.stream, step.faulty,
      is_launch ? step.label.substr(0, std::min(step.label.find("<<<"), step.label.find(" over "))) : ""));
}

}  // namespace

std::vector<StepLoop> step_loops(const Run& run, const RunControl& control) {
  std::vector<size_t> likeness;
  for (size_t step = 0; step < run.steps.size() && !control.should_stop(); ++step)
    likeness.push_back(likeness_of(run.steps[step]));
  std::vector<StepLoop> loops;
  for (size_t first = 0; first < likeness.size();) {
    StepLoop best{first};
    for (size_t period = 1; period <= longest_period && first + period < likeness.size(); ++period) {
      size_t end = first + period;
      while (end < likeness.size() && likeness[end] == likeness[end - period]) ++end;
      const StepLoop loop{first, period, (end - first) / period};
      if (loop.rounds < fewest_rounds || loop.end() <= best.end()) continue;
      const auto hidden =
          static_cast<size_t>(std::ranges::count(std::span(likeness).subspan(first, period), unshown));
      if ((period - hidden) * loop.rounds >= fewest_steps) best = loop;
    }
    if (best.rounds > 1) loops.push_back(best);
    first = best.end();
  }
  return loops;
}

FoundSteps find_steps(const Run& run, std::string_view words, size_t most, const RunControl& control) {
  const std::string sought = lower_case(words);
  const std::vector<std::string_view> each = split(sought, ' ');
  FoundSteps found;
  for (size_t index = 0; index < run.steps.size() && !control.should_stop(); ++index) {
    const StepSummary step = run.steps[index];
    const std::string text = lower_case(
        fmt::format("{} {} {}", step.label, short_location_text(step.where), step.faulty ? "fault" : ""));
    if (step.kind == StepKind::other ||
        !std::ranges::all_of(each, [&](std::string_view word) { return contains(text, word); }))
      continue;
    if (std::cmp_less(found.count++, most)) found.first_few.push_back(index);
  }
  return found;
}

}  // namespace stridescope
