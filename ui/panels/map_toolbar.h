// Over the maps: the view, the colouring, and the slice or barrier phase.
#pragma once

#include "ui/platform/gui.h"
#include "ui/state/workbench.h"

namespace stridescope::ui {

class MapToolbar {
 public:
  MapToolbar(Gui& gui, Workbench& bench) : gui_(gui), bench_(bench) {}
  // Takes its lines off the top of the area.
  void draw(Rect& area, int64_t& first_slice);

 private:
  void draw_slice_control(Rect& area, int64_t& first_slice);
  void draw_phase_control(Rect& area);

  Gui& gui_;
  Workbench& bench_;
};

}  // namespace stridescope::ui
