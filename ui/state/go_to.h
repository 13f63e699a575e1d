// Reads what the user types to go somewhere.
#pragma once

#include <string_view>

#include "ui/state/inspection.h"

namespace stridescope::ui {

// "3,1" is an element of the chosen buffer, "+348" or "0x15c" a byte offset, and "thread 7,4" a thread by its
// coordinates in the grid. Throws UserError.
Pick pick_from_text(std::string_view text, const Inspection& inspection);

}  // namespace stridescope::ui
