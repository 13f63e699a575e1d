#include "ui/state/playback.h"

#include <algorithm>
#include <utility>

namespace stridescope::ui {

void Playback::use_log(std::shared_ptr<const AccessLog> log) {
  if (log == log_) return;
  log_ = std::move(log);
  find_step_ends();
  if (!log_) return;
  if (const auto steps = std::exchange(early_seek_, std::nullopt)) seek(*steps);
  if (early_steps_ != 0) step(std::exchange(early_steps_, 0));
}

void Playback::stop() {
  const PlayUnit unit = unit_;
  *this = {};
  unit_ = unit;
}

void Playback::set_unit(PlayUnit unit) {
  unit_ = unit;
  find_step_ends();
}

void Playback::find_step_ends() {
  step_ends_.clear();
  if (!log_) return;
  const std::vector<Access>& accesses = log_->accesses;
  const int64_t block_threads = log_->shape.block_threads();
  const auto same_step = [&](const Access& left, const Access& right) {
    if (unit_ == PlayUnit::access || left.thread / block_threads != right.thread / block_threads)
      return false;
    const bool same_warp =
        left.thread % block_threads / warp_lanes == right.thread % block_threads / warp_lanes;
    return unit_ == PlayUnit::block || (same_warp && left.phase == right.phase);
  };
  for (size_t end = 1; end <= accesses.size(); ++end) {
    if (end == accesses.size() || !same_step(accesses[end - 1], accesses[end])) step_ends_.push_back(end);
  }
}

size_t Playback::steps_done() const {
  if (!done_) return step_count();
  return static_cast<size_t>(std::ranges::upper_bound(step_ends_, *done_) - step_ends_.begin());
}

std::span<const Access> Playback::current_accesses() const {
  if (!log_ || !done_ || *done_ == 0) return {};
  const auto step_end = std::ranges::lower_bound(step_ends_, *done_);
  const size_t start = step_end == step_ends_.begin() ? 0 : *std::prev(step_end);
  return std::span(log_->accesses).subspan(start, *done_ - start);
}

void Playback::seek(size_t steps_done) {
  wanted_ = true;
  if (!log_) {
    early_seek_ = steps_done;
  } else if (steps_done >= step_count()) {
    done_.reset();
    playing_ = false;
  } else {
    done_ = steps_done == 0 ? 0 : step_ends_[steps_done - 1];
  }
}

void Playback::step(int by) {
  wanted_ = true;
  playing_ = false;
  if (!log_) {
    early_steps_ += by;
    return;
  }
  seek(static_cast<size_t>(std::max<int64_t>(0, static_cast<int64_t>(steps_done()) + by)));
}

void Playback::toggle_playing() {
  playing_ = !playing_;
  moved_at_seconds_.reset();
  if (playing_ && !done_) seek(0);
}

std::optional<double> Playback::advance(double now_seconds) {
  if (!playing_ || !log_) return std::nullopt;
  // Slow enough to follow, yet over in about ten seconds.
  const double seconds_a_step = std::min(0.4, 10.0 / static_cast<double>(std::max<size_t>(step_count(), 1)));
  const double waited = now_seconds - moved_at_seconds_.value_or(now_seconds);
  if (!moved_at_seconds_) moved_at_seconds_ = now_seconds;
  if (waited < seconds_a_step) return seconds_a_step - waited;
  seek(steps_done() + static_cast<size_t>(waited / seconds_a_step));
  moved_at_seconds_ = now_seconds;
  return seconds_a_step;
}

}  // namespace stridescope::ui
