// An engine, and the knowledge of which moment of which run its memory holds.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/debugger/recording/recording.h"
#include "gpu/debugger/recording/step_checker.h"

namespace stridescope {

// A scenario's run up to its last launch. A run that begins with the same steps can go on from here.
struct Checkpoint {
  Checkpoint(const StepChecker& so_far, std::vector<StepResult> results_so_far)
      : checker(so_far, idle), results(std::move(results_so_far)) {}

  RunControl idle;
  StepChecker checker;
  std::vector<StepResult> results;
  bool launched = false;  // The engine is one undo_launch() past it.
};

class SeekableEngine {
 public:
  // `prefers_room`: a GPU that runs short of memory gives way to the CPU.
  SeekableEngine(std::unique_ptr<Engine> engine, const Limits& limits, bool prefers_room);

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] CheckerLimits checker_limits(RunKind kind) const;
  // Why the CPU engine took over, if it has.
  [[nodiscard]] const std::optional<std::string>& fallback_remark() const { return fallback_remark_; }

  // Empties the engine.
  void reset();
  // Goes on with an empty CPU engine.
  void fall_back(const EngineLost& error);

  // While a run is being made, memory is at no moment of any finished one.
  void leave_run();
  void arrive_at_end(const Run& run);
  // Takes memory and the maps to just after the step, and starts the clock for a question about it. Throws
  // Interrupted.
  void seek(const Run& run, size_t step, MapDetail detail, RunControl& control);
  // Kept until memory moves on.
  const PlaneBits& written_bits(BufferId buffer);

  // Null unless the engine can still get back to it.
  [[nodiscard]] Checkpoint* checkpoint() const { return checkpoint_.get(); }
  void keep_checkpoint(std::unique_ptr<Checkpoint> checkpoint) { checkpoint_ = std::move(checkpoint); }

 private:
  struct Position {
    std::weak_ptr<const Recording> recording;
    size_t steps_done = 0;
    size_t last_change = 0;  // Memory is the same after this step and after each later one that is done.
    bool marked = false;     // The maps have the faults that the analyses found.
    BufferId plane_of = no_buffer;
    PlaneBits plane;
  };

  void replay(const Run& run, size_t index, MapDetail detail, RunControl& control);
  void mark_findings(const Run& run, size_t step);

  Limits limits_;
  bool prefers_room_;
  bool has_shown_threads_ = false;
  // A scenario or a program in mid-run may still be looking things up in it.
  std::unique_ptr<Engine> lost_engine_;
  std::unique_ptr<Engine> engine_;
  std::optional<std::string> fallback_remark_;
  std::unique_ptr<Checkpoint> checkpoint_;
  Position position_;
};

}  // namespace stridescope
