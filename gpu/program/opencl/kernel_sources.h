// Finds the user's files behind the text that a program hands over to be built.
#pragma once

#include "gpu/program/opencl/state.h"

namespace stridescope::program::opencl {

// With #line directives, and with the edits that are being tried. The files become sources of the run.
std::string placed_source(Device& device, std::string text);

}  // namespace stridescope::program::opencl
