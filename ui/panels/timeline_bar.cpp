#include "ui/panels/timeline_bar.h"

#include <fmt/core.h>

#include <array>
#include <map>
#include <utility>

#include "gpu/model/wording.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

constexpr float chip_gap = 18;
constexpr float widest_chip = 300;

constexpr float lone_lane_height = 24;
constexpr float lane_height = 20;
constexpr float lane_names_width = 96;
constexpr int most_lanes = 7;

// OpenCL has no default stream.
int first_stream(const Run& run) { return run.dialect == Dialect::opencl ? 1 : 0; }

int wanted_lanes(const Run& run) { return static_cast<int>(run.stream_names.size()) + 2 - first_stream(run); }

// The host has the first. Streams that find no room share the last.
int lane_count(const Run& run) {
  return run.stream_names.empty() ? 1 : std::min(wanted_lanes(run), most_lanes);
}

std::string lane_name(const Run& run, int lane) {
  if (lane == 0) return "host";
  const int stream = lane - 1 + first_stream(run);
  if (stream == 0) return "default";
  if (lane == most_lanes - 1 && wanted_lanes(run) > most_lanes) return "other streams";
  const auto named = run.stream_names.find(stream);
  return named == run.stream_names.end() || named->second.empty() ? fmt::format("stream {}", stream)
                                                                  : named->second;
}

Font chip_font(const StepSummary& step) {
  return step.kind == StepKind::launch ? Font::mono_small : Font::small;
}

}  // namespace

float TimelineBar::height() const {
  const int lanes = lane_count(*state_.inspection().run());
  return gui_.px(lanes == 1 ? lone_lane_height : static_cast<float>(lanes) * lane_height);
}

void TimelineBar::draw(const Rect& rect) {
  Inspection& inspection = state_.inspection();
  const Run& run = *inspection.run();
  if (run.steps.empty()) return;
  Rect area = rect;
  const bool long_run = run.steps.size() > 40;
  if (run.steps.size() > 12) {
    place_at(area.cut_right(tab_width(gui_, "Find")).min);
    if (tab(gui_, "Find##timeline", false, "Searches the steps (/)")) state_.dialog = Dialog::find_step;
  }
  const Rect scrubber = area.cut_right(long_run ? gui_.px(130) : 0).cut_top(gui_.px(lone_lane_height));
  if (lane_count(run) > 1) draw_lanes(run, area.cut_left(gui_.px(lane_names_width)), area);
  const Rect later = area.cut_right(gui_.px(22));
  const auto loops = loops_query_.current(inspection.asker(), {inspection.moment().run, 0}, true,
                                          [kept = inspection.moment().run](Debugger&, RunControl& control) {
                                            return step_loops(*kept, control);
                                          });
  const bool refolded = std::exchange(loops_, loops) != loops;
  if (std::exchange(followed_, inspection.moment()) != inspection.moment() || refolded)
    keep_in_view(run, inspection.moment().step, area.width() - gui_.px(22));

  const auto worth_showing = [](const StepSummary& step) { return step.kind != StepKind::other; };
  const StepList& steps = run.steps;
  const auto from = [&](size_t index) { return steps.begin() + static_cast<ptrdiff_t>(index); };
  if (std::any_of(steps.begin(), from(first_), worth_showing)) {
    place_at(area.cut_left(gui_.px(22)).min);
    if (tab(gui_, "‹##timeline", false, "The step before ([)")) inspection.move_step(-1);
  }
  if (std::any_of(from(draw_chips(run, area)), steps.end(), worth_showing)) {
    place_at(later.min);
    if (tab(gui_, "›##timeline", false, "The next step (])")) inspection.move_step(1);
  }
  if (!long_run) return;
  const auto step = static_cast<int64_t>(inspection.moment().step);
  const auto wanted = slider(gui_, "Timeline", scrubber, step, 0, std::ssize(steps) - 1,
                             fmt::format("Step {} of {}", grouped(step + 1), grouped(std::ssize(steps))));
  if (wanted && *wanted != step && worth_showing(steps[static_cast<size_t>(*wanted)]))
    inspection.go_to_step(static_cast<size_t>(*wanted));
}

void TimelineBar::draw_lanes(const Run& run, const Rect& names, const Rect& area) {
  for (int lane = 0; lane < lane_count(run); ++lane) {
    const float top = names.min.y + static_cast<float>(lane) * gui_.px(lane_height);
    if (lane % 2 == 0)
      gui_.canvas().fill({{names.min.x, top}, {area.max.x, top + gui_.px(lane_height)}}, gui_.theme().field,
                         gui_.px(4));
    gui_.canvas().text({names.min.x + gui_.px(6), top + gui_.px(lane_height / 2)}, anchor::left, Font::small,
                       gui_.theme().dim,
                       gui_.style().fitted(Font::small, lane_name(run, lane), names.width() - gui_.px(10)));
  }
}

Rect TimelineBar::lane_of(const StepSummary& step, const Rect& area) const {
  const Run& run = *state_.inspection().run();
  const int lanes = lane_count(run);
  const float each = area.height() / static_cast<float>(lanes);
  const float top =
      area.min.y + each * static_cast<float>(std::clamp(step.stream + 1 - first_stream(run), 0, lanes - 1));
  return {{area.min.x, top}, {area.max.x, top + each}};
}

// Along the awaited step's lane, and then across to the wait.
void TimelineBar::draw_wait(const Rect& awaited, const Rect& waiting) {
  const Vec2 end{waiting.min.x, waiting.centre().y};
  const float turn = end.x - gui_.px(chip_gap / 2);
  const float along = awaited.max.y - gui_.px(1);
  const Colour colour = gui_.theme().accent;
  gui_.canvas().line({{std::min(awaited.centre().x, turn), along}, {turn, along}, {turn, end.y}, end},
                     colour);
  const std::array head{end, end + gui_.style().px(-5, -3), end + gui_.style().px(-5, 3)};
  gui_.canvas().fill_shape(head, colour);
}

float TimelineBar::chip_width(const StepSummary& step) const {
  return std::min(gui_.style().width_of(chip_font(step), step.label), gui_.px(widest_chip)) + gui_.px(14);
}

const StepLoop* TimelineBar::loop_around(size_t step) const {
  if (!loops_) return nullptr;
  const auto loop = std::ranges::upper_bound(*loops_, step, {}, &StepLoop::end);
  return loop != loops_->end() && loop->holds(step) ? &*loop : nullptr;
}

size_t TimelineBar::shown_round(const StepLoop& loop) const {
  const size_t current = state_.inspection().moment().step;
  return loop.holds(current) ? (current - loop.first) / loop.period : 0;
}

size_t TimelineBar::beside(size_t step, int direction) const {
  const size_t next = step + static_cast<size_t>(direction);
  const StepLoop* loop = loop_around(next);
  if (loop == nullptr) return next;
  const size_t start = loop->first + shown_round(*loop) * loop->period;
  if (next < start) return direction > 0 ? start : beside(loop->first, -1);
  if (next < start + loop->period) return next;
  return direction > 0 ? beside(loop->end() - 1, 1) : start + loop->period - 1;
}

std::string TimelineBar::rounds_label(size_t step) const {
  const StepLoop* loop = loop_around(step);
  if (loop == nullptr || (step + 1 - loop->first) % loop->period != 0) return "";
  const std::string rounds = grouped(static_cast<int64_t>(loop->rounds));
  return loop->holds(state_.inspection().moment().step)
             ? fmt::format("{} of {}", grouped(static_cast<int64_t>(shown_round(*loop) + 1)), rounds)
             : "× " + rounds;
}

float TimelineBar::room_for(size_t step) const {
  const StepSummary summary = state_.inspection().run()->steps[step];
  const std::string rounds = rounds_label(step);
  return (summary.kind == StepKind::other ? 0 : chip_width(summary) + gui_.px(chip_gap)) +
         (rounds.empty() ? 0 : tab_width(gui_, rounds));
}

// With some of its neighbours on either side.
void TimelineBar::keep_in_view(const Run& run, size_t step, float width) {
  size_t end = beside(step, 1);
  width -= room_for(step);
  first_ = step;
  for (bool backwards = true;; backwards = !backwards) {
    const size_t earlier = beside(first_, -1);
    backwards = earlier < run.steps.size() && (backwards || end >= run.steps.size());
    if (!backwards && end >= run.steps.size()) return;
    width -= room_for(backwards ? earlier : end);
    if (width < 0) return;
    backwards ? first_ = earlier : end = beside(end, 1);
  }
}

// A click goes to the same step of the next round.
void TimelineBar::draw_rounds(size_t step, const Rect& rect) {
  const StepLoop loop = *loop_around(step);
  const Press press = pressable(gui_, fmt::format("Rounds from {}", loop.first), rect,
                                "These steps repeat. Click for the next round");
  gui_.canvas().fill(rect.inset(gui_.px(2)), press.hovered ? gui_.theme().chosen : gui_.theme().raised,
                     gui_.px(9));
  gui_.canvas().text(rect.centre(), anchor::centre, Font::small, gui_.theme().accent, rounds_label(step));
  if (!press.clicked) return;
  const size_t current = state_.inspection().moment().step;
  const size_t into = loop.holds(current) ? current - loop.first + loop.period : 0;
  state_.later([this, wanted = loop.first + into % (loop.end() - loop.first)] {
    state_.inspection().go_to_step(wanted);
  });
}

void TimelineBar::paint_chip(const StepSummary& step, const Rect& chip, bool current, bool faulty,
                             bool hovered) {
  const Theme& theme = gui_.theme();
  if (current || hovered)
    gui_.canvas().fill(chip, current ? (faulty ? theme.fault.faded(0.2F) : theme.chosen) : theme.raised,
                       gui_.px(5));
  gui_.canvas().text(chip.centre(), anchor::centre, chip_font(step),
                     current ? theme.text : (faulty ? theme.fault : theme.dim),
                     gui_.style().fitted(chip_font(step), step.label, chip.width() - gui_.px(13)));
}

void TimelineBar::draw_chip(const StepSummary& step, size_t index, const Rect& chip) {
  const std::string place = short_location_text(step.where);
  const Press press =
      pressable(gui_, fmt::format("Step {}", index), chip,
                step.label + (place.empty() ? "" : ", at " + place) + (step.refused ? ", refused" : ""));
  const bool current = index == state_.inspection().moment().step;
  const bool faulty = step.faulty && !state_.hides_findings();
  paint_chip(step, chip, current, faulty, press.hovered);
  if (press.clicked) {
    state_.later([this, index] {
      state_.inspection().go_to_step(index);
      // To leave a loop changes which of its rounds shows.
      if (loop_around(first_) == nullptr) followed_ = state_.inspection().moment();
    });
    state_.line_to_show = step.where;
  }
}

size_t TimelineBar::draw_chips(const Run& run, const Rect& area) {
  const Theme& theme = gui_.theme();
  float x = area.min.x;
  std::map<size_t, Rect> chips;
  for (size_t index = first_; index < run.steps.size(); index = beside(index, 1)) {
    const StepSummary step = run.steps[index];
    const float next_x = x + room_for(index);
    if (x > area.min.x && next_x - gui_.px(chip_gap) > area.max.x + 1) return index;
    if (const std::string rounds = rounds_label(index); !rounds.empty()) {
      const float right = std::min(next_x - gui_.px(chip_gap), area.max.x);
      draw_rounds(index, {{right - tab_width(gui_, rounds), area.min.y}, {right, lane_of({}, area).max.y}});
    }
    if (step.kind == StepKind::other) {
      x = next_x;
      continue;
    }
    const Rect lane = lane_of(step, area);
    const Rect chip = Rect::sized({x, lane.min.y}, {std::min(chip_width(step), area.width()), lane.height()});
    chips[index] = chip;
    if (step.awaits) {
      const auto awaited = chips.find(*step.awaits);
      draw_wait(awaited != chips.end() ? awaited->second : lane_of(run.steps[*step.awaits], area).cut_left(0),
                chip);
    }
    if (x > area.min.x && lane_count(run) == 1)
      gui_.canvas().text({x - gui_.px(chip_gap / 2), chip.centre().y}, anchor::centre, Font::small,
                         theme.faint, "›");
    draw_chip(step, index, chip);
    x = next_x;
  }
  return run.steps.size();
}

}  // namespace stridescope::ui
