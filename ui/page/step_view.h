// All that a page shows of one step: its maps, its threads with what each touched, and the host's pointers.
#pragma once

#include "ui/page/packing.h"
#include "ui/state/inspection.h"

namespace stridescope::ui {

// Of the inspection's step. It takes at most half of what the budget has left.
Json step_view_json(Debugger& debugger, const Inspection& inspection, PlayUnit unit, PageBudget& budget,
                    RunControl& control);

}  // namespace stridescope::ui
