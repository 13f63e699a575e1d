// Our device code as PTX, cut down to what a kernel calls, since ptxas is slow to read the rest.
#pragma once

#include <set>
#include <string>

namespace stridescope::cuda {

// The start of a module: these helpers and all that they call, under a header that is at least that recent.
std::string helper_code(const std::set<std::string>& helpers, int least_version, int least_target);

}  // namespace stridescope::cuda
