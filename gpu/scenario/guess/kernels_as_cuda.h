// Lets those who read CUDA's text guess at kernels in other languages.
#pragma once

#include <string>

namespace stridescope {

// Of PTX, only each kernel's parameters and the indices that it uses, on the kernel's line. Throws UserError.
std::string kernels_as_cuda(const std::string& path, const std::string& text);

}  // namespace stridescope
