// Graphs that are captured from streams, and what may not be done meanwhile.
#pragma once

#include "gpu/program/cudart/graph.h"

namespace stridescope::program {

// Adds the node to the stream's capture. False if it has none, and the work is due now.
bool capture_node(Device& device, Handle stream, const GraphNode& node);
// The same for these two calls. Outside a capture, an event stops standing for a point in one when it is
// recorded.
bool capture_record(Device& device, Handle event, Handle stream);
bool capture_wait(Device& device, Handle stream, Handle event);

// These refuse the call, which spoils the capture as it does on hardware.
void check_stream_is_running(Device& device, StreamId stream);
void check_event_is_running(Device& device, Handle event);
void check_call_suits_captures(Device& device);

}  // namespace stridescope::program
