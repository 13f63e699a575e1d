// Takes each step through the analyzer and the engine, and writes down what came of it.
#pragma once

#include "gpu/analysis/analyzer.h"
#include "gpu/capture/timeline.h"
#include "gpu/debugger/launch_filter.h"
#include "gpu/debugger/run.h"

namespace stridescope {

struct CheckerLimits {
  int64_t kept_upload_bytes = 0;
  // What the CPU engine could hold, where it may take over from a GPU that runs short; else 0.
  int64_t fallback_memory_bytes = 0;
  MapDetail map_detail = MapDetail::touches;
};

class StepChecker {
 public:
  // The engine must be fresh or reset.
  StepChecker(Engine& engine, RunKind kind, CheckerLimits limits, LaunchFilter filter, RunControl& control);
  // Goes on from where `other` is. The engine must be as it was then.
  StepChecker(const StepChecker& other, RunControl& control);

  StepResult apply(const Step& step, bool deliver_download);

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] const StepList& steps() const { return run_.steps; }
  [[nodiscard]] bool was_abandoned() const { return abandoned_; }
  [[nodiscard]] const LaunchFilter& filter() const { return filter_; }
  // Checked or not.
  [[nodiscard]] int64_t matching_launches() const { return matching_launches_; }
  // The run with all its findings, but no verdict, origin or recording yet. Call it once.
  Run finish();

 private:
  // Throws EngineLost if the CPU engine would do better.
  void leave_full_gpu(const OutOfMemory& error, const Step& step) const;
  StepResult take(const Step& step, bool deliver_download, StepSummary& summary);
  StepResult launch(const Step& step, const Launch& launch, StepSummary& summary);

  Engine& engine_;
  RunKind kind_;
  CheckerLimits limits_;
  LaunchFilter filter_;
  int64_t matching_launches_ = 0;
  RunControl& control_;
  Analyzer analyzer_;
  Timeline timeline_;
  Run run_;
  bool abandoned_ = false;
};

}  // namespace stridescope
