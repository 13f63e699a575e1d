// Sets two runs side by side, under the figures by which they differ.
#pragma once

#include "ui/state/inspection.h"
#include "ui/toolkit/canvas.h"

namespace stridescope::ui {

struct ComparisonPlaces {
  Rect pinned;
  Rect current;
  Rect control;  // A little room for the caller, at the end of the pinned run's title.
};

// Draws all but the maps, and says where those go.
ComparisonPlaces draw_comparison_frame(Canvas& canvas, Rect area, const Inspection& pinned,
                                       const Inspection& current,
                                       const std::array<std::string, 2>& titles = {"Pinned", "Now"});

}  // namespace stridescope::ui
