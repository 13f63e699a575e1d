// The C++ names behind PTX's mangled ones.
#pragma once

#include <string>

namespace stridescope::ptx {

// Without return type or parameters: "transpose<int>". A function's static variable gives its own name alone.
std::string display_name(const std::string& mangled);

}  // namespace stridescope::ptx
