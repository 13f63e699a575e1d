// Recognises what a program may use that we cannot run: libraries of kernels, and some calls.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/model/finding.h"

namespace stridescope {

// For a call of the runtime or of a library that has no answer here.
Finding unsupported_call(std::string_view name);

// A library that is left out when linking, so that a call of it is refused when it is made.
bool is_device_library(std::string_view name);
// By its name alone. What the program defines itself counts only if it is named after a library in full.
bool is_library_function(std::string_view name, bool is_defined = false);
// Those that the linker's errors say are missing.
std::set<std::string> missing_library_functions(std::string_view errors);
// Where compile errors come from something unsupported, the first of each kind, as `unsupported`. Otherwise
// the errors as they are.
std::vector<Finding> blame_unsupported(const std::vector<Finding>& errors);

}  // namespace stridescope
