// One run of the command line's input, which check, trace and render all begin with.
#pragma once

#include <memory>

#include "app/options.h"
#include "gpu/repair/repair.h"

namespace stridescope::app {

struct CommandRun {
  // Throws UserError.
  explicit CommandRun(const Options& options);

  // Throws UserError, with the reason, unless a kernel ran at that launch.
  [[nodiscard]] LaunchSummary launch(size_t number) const;

  Debugger debugger;
  RunControl control;
  std::shared_ptr<const Run> run;
  Repair repair;  // Only where edits were to be tried.
};

}  // namespace stridescope::app
