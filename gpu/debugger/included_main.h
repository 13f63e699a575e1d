// Tells a file of kernels from a program whose main stands in a header.
#pragma once

#include <string>
#include <vector>

namespace stridescope {

// Whether a header that `text` includes, directly or not, defines main. `path` is the text's own.
bool includes_a_main(const std::string& text, const std::string& path,
                     const std::vector<std::string>& include_dirs = {});

}  // namespace stridescope
