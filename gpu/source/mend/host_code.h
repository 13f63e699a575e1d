// Makes a copy of a file of kernels that does without a framework's headers, as those of a PyTorch extension.
#pragma once

#include <string>
#include <string_view>

namespace stridescope {

// Leaves out the #include of that header and of its siblings, and all at the top level that no device code
// names. Each line keeps its number.
std::string without_host_code(std::string_view text, std::string_view missing_header);

}  // namespace stridescope
