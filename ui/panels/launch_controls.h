// The launch's kernel, arguments, block and grid, and the scenario's other parameters.
#pragma once

#include "gpu/scenario/guess/wiring.h"
#include "ui/state/window_state.h"
#include "ui/toolkit/gui.h"

namespace stridescope::ui {

// The block of a launch of the open scenario, as a line of the current panel.
void draw_block_field(Gui& gui, WindowState& state, size_t launch);

class LaunchControls {
 public:
  LaunchControls(Gui& gui, WindowState& state) : gui_(gui), state_(state) {}
  // Into the current panel.
  void draw();
  // Only the block and the grid. The run must have a launch.
  void draw_shape();

 private:
  void draw_scenario_launch(const Scenario& scenario, size_t index, const LaunchSummary* ran);
  void draw_heading(const Scenario* scenario, size_t index, size_t count);
  void draw_kernel(const LaunchSpec& launch, size_t index);
  void draw_grid(const Scenario& scenario, size_t index, Index3 made);
  void draw_arguments(const Scenario& scenario, size_t index, const LaunchSummary* ran);
  void draw_views(const LaunchSummary& ran);
  void draw_argument(size_t launch, const std::string& label, const ArgumentSpec& argument,
                     const ParameterClue* clue, const std::vector<size_t>& path);
  void draw_recorded_launch(size_t index, const LaunchSummary& ran);
  void draw_recorded_field(size_t index, const LaunchSummary& ran, bool is_grid);
  void set_grid(size_t index, Index3 grid, Index3 wanted);
  void draw_parameters(const Scenario& scenario);
  void draw_thread_count(const LaunchSummary& ran);
  void draw_tools();

  Gui& gui_;
  WindowState& state_;
  std::optional<size_t> added_;  // A launch to go to, once a run has it.
  bool arguments_unfolded_ = false;
  bool views_unfolded_ = false;
  std::string read_code_;  // What the signatures are of.
  std::vector<KernelSignature> signatures_;
};

}  // namespace stridescope::ui
