// Turns what a compiler printed into findings, with hints in plain words for the common mistakes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/model/finding.h"

namespace stridescope {

// For the output of a failed nvcc, NVRTC, host compiler, ptxas or linker: one compile-error for each error,
// and at least one. A file is known by its `compiled_as` or its `name`; an error inside a library's header is
// put on the user's line that led to it.
std::vector<Finding> compile_errors(std::string_view output, std::span<const SourceFile> sources);

// Where the output says that the code needs a later GPU than compute_`tried`: the next to try, such as 80.
// Otherwise 0.
int later_architecture(std::string_view output, int tried);
// The first that could not be opened; empty if all could.
std::string missing_header(std::string_view output);
// Whether the code defines a function that is there already, as CUDA's own are on later GPUs.
bool clashes_with_toolkit(std::string_view output);

}  // namespace stridescope
