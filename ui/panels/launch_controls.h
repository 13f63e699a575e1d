// The launch's kernel, arguments, block and grid, and the scenario's other parameters.
#pragma once

#include "ui/platform/gui.h"
#include "ui/state/workbench.h"

namespace stridescope::ui {

class LaunchControls {
 public:
  LaunchControls(Gui& gui, Workbench& bench) : gui_(gui), bench_(bench) {}
  // Into the current panel.
  void draw();

 private:
  void draw_scenario_launch(const Scenario& scenario, size_t index, const LaunchSummary* ran);
  void draw_recorded_launch(size_t index, const LaunchSummary& ran);
  void draw_parameters(const Scenario& scenario);
  void draw_thread_count(const LaunchSummary& ran);

  Gui& gui_;
  Workbench& bench_;
};

}  // namespace stridescope::ui
