#include "ui/state/playback.h"

#include <algorithm>
#include <utility>

namespace stridescope::ui {

void Playback::use_outline(std::shared_ptr<const LaunchOutline> outline) {
  if (outline_ || !outline) return;
  outline_ = std::move(outline);
  if (goal_) seek(*goal_ < 0 ? step_count() + *goal_ : *goal_);
}

std::optional<size_t> Playback::wanted_stretch() const {
  if (!outline_ || !goal_) return std::nullopt;
  const std::span ends = std::span(outline_->waypoints).subspan(1);
  return std::ranges::lower_bound(ends, *goal_, {}, [&](const Waypoint& end) { return end.steps(unit_); }) -
         ends.begin();
}

void Playback::use_log(std::shared_ptr<const AccessLog> log) {
  if (!log || log->stretch != wanted_stretch()) return;
  log_ = std::move(log);
  find_step_ends();
  approach_goal();
}

void Playback::stop() {
  const PlayUnit unit = unit_;
  *this = {};
  unit_ = unit;
}

void Playback::set_unit(PlayUnit unit) {
  if (outline_) goal_.reset();
  unit_ = unit;
  find_step_ends();
}

void Playback::find_step_ends() {
  step_ends_.clear();
  if (!log_) return;
  const std::vector<Access>& accesses = log_->accesses;
  const int64_t first = log_->start().accesses();
  for (size_t end = 1; end < accesses.size(); ++end) {
    if (!in_same_step(outline_->shape, unit_, accesses[end - 1], accesses[end]))
      step_ends_.push_back(first + static_cast<int64_t>(end));
  }
  // Only the outline knows whether the last step goes on in the next stretch.
  const int64_t ending = outline_->waypoints.at(log_->stretch + 1).steps(unit_) - log_->start().steps(unit_);
  step_ends_.resize(static_cast<size_t>(ending), first + std::ssize(accesses));
}

void Playback::approach_goal() {
  if (!log_ || log_->stretch != wanted_stretch()) return;
  done_ = *goal_ == 0 ? 0 : step_ends_.at(static_cast<size_t>(*goal_ - log_->start().steps(unit_) - 1));
  goal_.reset();
}

int64_t Playback::steps_done() const {
  if (goal_) return *goal_;
  if (!done_) return step_count();
  return log_->start().steps(unit_) + (std::ranges::upper_bound(step_ends_, *done_) - step_ends_.begin());
}

std::span<const Access> Playback::current_accesses() const {
  if (done_.value_or(0) == 0) return {};
  const int64_t first = log_->start().accesses();
  const auto step_end = std::ranges::lower_bound(step_ends_, *done_);
  const int64_t start = step_end == step_ends_.begin() ? first : *std::prev(step_end);
  return std::span(log_->accesses)
      .subspan(static_cast<size_t>(start - first), static_cast<size_t>(*done_ - start));
}

void Playback::seek(int64_t steps_done) {
  wanted_ = true;
  goal_ = std::max<int64_t>(steps_done, 0);
  if (outline_ && *goal_ >= step_count()) {
    goal_.reset();
    done_.reset();
    playing_ = false;
  }
  approach_goal();
}

void Playback::step(int by) {
  playing_ = false;
  if (outline_ || (goal_ >= 0 && goal_ != INT64_MAX)) {
    seek(steps_done() + by);
    return;
  }
  const int64_t from_end = std::min<int64_t>(steps_done(), 0) + by;
  wanted_ = true;
  goal_ = from_end < 0 ? from_end : INT64_MAX;
}

void Playback::toggle_playing() {
  playing_ = !playing_;
  moved_at_seconds_.reset();
  if (playing_ && !done_) seek(0);
}

std::optional<double> Playback::advance(double now_seconds) {
  if (!playing_ || goal_) return std::nullopt;
  // Slow enough to follow, yet over in about ten seconds.
  const double seconds_a_step = std::min(0.4, 10.0 / static_cast<double>(std::max<int64_t>(step_count(), 1)));
  const double waited = now_seconds - moved_at_seconds_.value_or(now_seconds);
  if (!moved_at_seconds_) moved_at_seconds_ = now_seconds;
  if (waited < seconds_a_step) return seconds_a_step - waited;
  // Where the picture cannot keep up, it takes longer rather than leap.
  seek(steps_done() + static_cast<int64_t>(std::min(waited, 0.4) / seconds_a_step));
  moved_at_seconds_ = now_seconds;
  return seconds_a_step;
}

}  // namespace stridescope::ui
