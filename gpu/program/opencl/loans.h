// Watches the host's memory that non-blocking copies use, until the host has waited for them.
#pragma once

#include "gpu/program/opencl/state.h"

namespace stridescope::program::opencl {

// Before any copy writes there, which is not the host's doing.
void end_loans_within(Device& device, const protocol::Area& area);
// After the copy, which is the stream's latest command.
void lend(Device& device, const protocol::Area& area, bool is_written, StreamId stream, BufferId buffer);
// Those that the host has now waited for.
void end_loans(Device& device);

}  // namespace stridescope::program::opencl
