#include "ui/panels/status_bar.h"

#include <fmt/core.h>

#include "gpu/input/text.h"
#include "ui/look/widgets.h"
#include "ui/state/wording.h"

namespace stridescope::ui {
namespace {

// Work that ends sooner than this would only make the line flicker.
constexpr double patience_seconds = 0.25;

std::string verdict_text(const Run& run) {
  int64_t errors = 0;
  int64_t consequences = 0;
  int64_t notes = 0;
  for (const Finding& finding : run.findings)
    ++(finding.follows ? consequences : (finding.severity == Severity::error ? errors : notes));
  std::vector<std::string> parts{errors > 0 ? counted(errors, "error")
                                            : (run.verdict == Verdict::clean ? "Clean" : "No verdict")};
  if (consequences > 0) parts.push_back(counted(consequences, "consequence"));
  if (notes > 0) parts.push_back(counted(notes, "note"));
  return join(parts, ", ");
}

}  // namespace

void StatusBar::draw(Rect line) {
  const Theme& theme = gui_.theme();
  const Session& session = bench_.session;
  const std::optional<Activity> activity = session.activity();
  if (activity && activity->seconds > patience_seconds) {
    draw_progress(line, *activity);
  } else if (session.problem()) {
    draw_text(line, theme.fault, "No result");
  } else if (session.report() != nullptr && !bench_.hides_results()) {
    draw_text(line, session.report()->verdict == Verdict::clean ? theme.good : theme.fault,
              verdict_text(*session.report()));
  }
  if (bench_.notice) {
    draw_text(line, bench_.notice->is_error ? theme.fault : theme.text, bench_.notice->text);
    return;
  }
  const bool turns = bench_.inspection().view().view == View::volume;
  const std::string keys =
      fmt::format("Drag to {}  ·  Wheel to zoom  ·  F to fit  ·  ? for keys", turns ? "turn" : "pan");
  gui_.canvas().text({line.max.x, line.centre().y}, anchor::right, Font::small, theme.dim, keys);
}

void StatusBar::draw_progress(Rect& line, const Activity& activity) {
  const Rect track = Rect::around(line.cut_left(gui_.px(120)).centre(), gui_.style().px(120, 4));
  // While nothing can say how far it is, a piece of the bar wanders.
  const float start = activity.progress > 0 ? 0 : to_float(std::fmod(activity.seconds / 2, 0.8));
  const float end = activity.progress > 0 ? to_float(std::min(activity.progress, 1.0)) : start + 0.2F;
  gui_.canvas().fill(track, gui_.theme().border, gui_.px(2));
  gui_.canvas().fill(
      {{track.min.x + track.width() * start, track.min.y}, {track.min.x + track.width() * end, track.max.y}},
      gui_.theme().accent, gui_.px(2));
  line.cut_left(gui_.px(12));
  if (bench_.session.running()) {
    place_at({line.cut_left(gui_.px(58)).min.x, line.centre().y - gui_.px(10)});
    if (link(gui_, "Cancel", "Stops the run (Esc)")) bench_.session.cancel();
  }
  draw_text(line, gui_.theme().dim,
            fmt::format("{} for {:.0f} s", activity.kind == run_request ? "Running" : "Replaying",
                        activity.seconds));
}

void StatusBar::draw_text(Rect& line, Colour colour, const std::string& text) {
  const Rect taken = gui_.canvas().text({line.min.x, line.centre().y}, anchor::left, Font::small, colour,
                                        gui_.style().fitted(Font::small, text, line.width()));
  line.cut_left(taken.width() + gui_.px(24));
}

}  // namespace stridescope::ui
