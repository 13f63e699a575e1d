// A place in a launch's accesses, which moves by blocks, warps or single accesses.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ui/state/access_log.h"
#include "ui/state/view_settings.h"

namespace stridescope::ui {

enum class PlayUnit : uint8_t { block, warp, access };

inline constexpr std::array<Choice, 3> play_unit_choices{
    {{"block", "Block", "A step is one block"},
     {"warp", "Warp", "A step is one warp's turn, which lasts until it ends or waits"},
     {"access", "Access", "A step is one thread's load or store"}}};

class Playback {
 public:
  // Recording the accesses takes a rerun, so that waits until somebody moves the place.
  [[nodiscard]] bool wants_log() const { return wanted_; }
  void want_log() { wanted_ = true; }
  // Moves made before there was a log take effect now.
  void use_log(std::shared_ptr<const AccessLog> log);
  [[nodiscard]] const std::shared_ptr<const AccessLog>& log() const { return log_; }
  // Back to the finished launch, with no log.
  void stop();

  [[nodiscard]] PlayUnit unit() const { return unit_; }
  void set_unit(PlayUnit unit);
  [[nodiscard]] size_t step_count() const { return step_ends_.size(); }
  [[nodiscard]] size_t steps_done() const;
  // Nothing while the finished launch is shown.
  [[nodiscard]] std::optional<size_t> accesses_done() const { return done_; }
  // Those of the step that was done last.
  [[nodiscard]] std::span<const Access> current_accesses() const;

  void seek(size_t steps_done);
  void step(int by);
  [[nodiscard]] bool playing() const { return playing_; }
  void toggle_playing();
  // Returns how long until it moves again.
  std::optional<double> advance(double now_seconds);

 private:
  void find_step_ends();

  std::shared_ptr<const AccessLog> log_;
  std::vector<size_t> step_ends_;
  std::optional<size_t> done_;
  std::optional<size_t> early_seek_;
  int early_steps_ = 0;
  PlayUnit unit_ = PlayUnit::warp;
  bool wanted_ = false;
  bool playing_ = false;
  std::optional<double> moved_at_seconds_;
};

}  // namespace stridescope::ui
