// The sink of a run that is being made. It skips what the last run already did, and outlives a lost GPU.
#pragma once

#include <optional>
#include <vector>

#include "gpu/capture/step_sink.h"
#include "gpu/debugger/recording/seekable_engine.h"
#include "gpu/scenario/play_scenario.h"

namespace stridescope {

enum class StepSource : uint8_t {
  scenario,
  program,
  recorded_scenario,
  recorded_program,
};

// What the user changes in the steps as they go by.
struct Amendments {
  std::optional<ShapeOverride> shape;
  std::vector<std::string> views;  // They come before a kernel's own.
  bool digests_results = false;
  LaunchFilter launches;
};

class RunBuilder : public StepSink {
 public:
  RunBuilder(SeekableEngine& seekable, StepSource source, Amendments amendments, RunControl& control);
  RunBuilder(const RunBuilder&) = delete;
  RunBuilder& operator=(const RunBuilder&) = delete;
  ~RunBuilder() override;

  StepResult apply(const Step& step) override;
  [[nodiscard]] Engine& engine() override { return seekable_.engine(); }

  // Null if the run was cancelled.
  std::shared_ptr<Run> finish(RunOrigin origin, const Muting& muting, CompileAsWritten as_written = {});

 private:
  StepResult apply_with_views(Step step);
  StepResult apply_as_given(const Step& step);
  StepResult record(const Step& step);
  void digest(std::span<const std::byte> bytes);
  void digest(const Buffer& buffer);
  void begin_recording();
  void start_over(const Timeline& timeline, size_t step_count);
  // Calls work() again, after starting over on the CPU engine, if the GPU fails in it.
  template <class Work>
  auto surviving_loss(const Work& work);

  SeekableEngine& seekable_;
  StepSource source_;
  std::optional<ShapeOverride> reshape_;
  std::vector<ViewDeclaration> views_;
  bool has_seen_description_ = false;
  bool digests_results_;
  LaunchFilter filter_;
  std::optional<size_t> digest_;
  RunControl& control_;
  size_t launches_seen_ = 0;
  size_t steps_skipped_ = 0;
  std::optional<StepChecker> checker_;  // Nothing while the steps are those of the checkpoint.
  std::vector<StepResult> results_;     // Of a scenario's steps, for its checkpoint.
  bool engine_busy_ = false;            // Still set after an exception, when the engine may be in any state.
};

}  // namespace stridescope
