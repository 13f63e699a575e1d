// The findings of the last run, each root one with its consequences under it.
#pragma once

#include "ui/state/window_state.h"
#include "ui/toolkit/gui.h"

namespace stridescope::ui {

class FindingsPanel {
 public:
  FindingsPanel(Gui& gui, WindowState& state) : gui_(gui), state_(state) {}
  void draw(const Rect& rect);

 private:
  void draw_unchecked(const Run& run);
  void draw_without_findings();
  void draw_problem(const UserError& problem);
  void draw_finding(const Run& run, size_t index, bool open);
  void draw_details(const Finding& finding, size_t index);
  void draw_advice(const Finding& finding);
  void draw_fix(const TriedFix& tried, size_t number);
  void draw_links(const Finding& finding, size_t index);

  Gui& gui_;
  WindowState& state_;
  const Run* listed_ = nullptr;  // Only compared.
  size_t open_ = 0;
  bool scroll_to_open_ = false;
};

}  // namespace stridescope::ui
