#include "ui/window/window_content.h"

#include <utility>

#include "gpu/base/transformed.h"
#include "ui/page/page.h"
#include "ui/picture/picture_job.h"

namespace stridescope::ui {
namespace {

// The layout needs about this much room at a scale of 1.
constexpr Vec2 least_room{960, 560};
// Presenting scales the type up until the screen is no larger than this.
constexpr Vec2 slide_room{1020, 570};

// In eighths, so that resizing the window seldom builds the fonts anew.
float scale_filling(Vec2 size, Vec2 room) {
  return std::max(0.5F, std::floor(std::min(size.x / room.x, size.y / room.y) * 8) / 8);
}

void export_page(WindowState& state, const std::string& path) {
  const Moment moment = state.inspection().moment();
  RunOnPage how;
  for (const Finding& finding : moment.run->findings)
    how.fixes.push_back(
        transformed(state.fixes.fixes_for(finding), [](const TriedFix* tried) { return tried->fix; }));
  state.save_from_run(path, [=, title = state.runner.document()->title()](Debugger& debugger,
                                                                          RunControl& control) {
    write_atomically(
        path, html_of({.title = title, .runs = {pack_run(debugger, moment.run, how, control, moment.step)}}));
  });
}

}  // namespace

WindowContent::WindowContent(const WindowOptions& options, StateStore store, std::function<void()> wake)
    : state_(options, std::move(store), std::move(wake)) {}

WindowContent::~WindowContent() = default;

std::optional<double> WindowContent::frame(Vec2 size, float monitor_scale, std::deque<InputEvent>& events) {
  const int64_t misses = state_.inspection().asker().misses();
  const std::optional<double> due = state_.update(steady_seconds());
  advance_export();
  if (const std::optional<std::string> path = std::exchange(state_.page_to_export, std::nullopt))
    export_page(state_, *path);

  float scale = std::min(monitor_scale * state_.settings.zoom, scale_filling(size, least_room));
  if (state_.presenting) scale = std::max(scale, scale_filling(size, slide_room));
  gui_.begin_frame(size, state_.settings.light ? light_theme() : dark_theme(), scale, events);
  layout_.draw(size);
  const bool changed = state_.apply_changes();
  gui_.end_frame();

  if (due) gui_.redraw_in(*due);
  if (changed || !events.empty() || state_.inspection().pointing_changed()) gui_.settle();
  if (!exports_.empty() || state_.picture_to_export || state_.page_to_export) gui_.redraw_in(0.01);
  complete_ = state_.inspection().asker().misses() == misses && !state_.runner.running() &&
              !state_.runner.awaits_run() && exports_.empty() && !(state_.sweep && state_.sweep->running()) &&
              gui_.next_frame_in_seconds() != 0.0;
  return gui_.next_frame_in_seconds();
}

// A picture that is asked for while another is being drawn waits its turn.
void WindowContent::advance_export() {
  try {
    if (const std::optional<std::string> path = std::exchange(state_.picture_to_export, std::nullopt)) {
      const PictureScene scene{&state_.inspection(),
                               state_.pinned && !state_.pinned_is_edit ? &*state_.pinned : nullptr,
                               layout_.maps().board().viewpoint()};
      exports_.push_back(std::make_unique<PictureJob>(scene, *path, Vec2(1600, 900), state_.settings.light));
      state_.tell("Drawing " + *path + "…");
    }
    if (exports_.empty()) return;
    std::unique_ptr<PictureJob> job = std::move(exports_.front());
    exports_.pop_front();
    job->advance() ? state_.tell("Saved " + job->path()) : exports_.push_front(std::move(job));
  } catch (const UserError& error) {
    state_.tell(error);
  }
}

}  // namespace stridescope::ui
