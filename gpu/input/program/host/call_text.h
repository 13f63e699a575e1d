// Reads names off the source line of a call, for what debug information cannot tell.
#pragma once

#include <string>
#include <string_view>

namespace stridescope::program {

// The first argument of the first call in `text` whose name starts with `callee`, without casts, outer
// parentheses or spaces: "&a[i]" for `cudaMalloc((void**)&a[i], n)`. Empty if there is no such call.
std::string first_argument(std::string_view text, std::string_view callee);

// What the text assigns a call's result to: "s.a" for `s.a = (float*)make<float>(n);` and "make".
std::string assigned_name(std::string_view text, std::string_view callee);

}  // namespace stridescope::program
