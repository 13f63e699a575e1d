// Asks Linux which pages have been written, as it can tell from version 6.7 on. Unlike closing them, this
// goes unnoticed by the program and its system calls.
#pragma once

#include <functional>

#include "gpu/runtime/protocol.h"

namespace stridescope::runtime {

// False where that cannot be done. The memory must be private to the process, and start a page.
bool follow_writes(protocol::Span memory);

// Visits parts of followed memory that hold all that has been written since they were last visited.
void for_each_written(protocol::Span within, const std::function<void(protocol::Span)>& visit);

}  // namespace stridescope::runtime
