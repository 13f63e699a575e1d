// The words of each language that kernels are written in. Findings are made in CUDA's.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stridescope {

enum class Dialect : uint8_t { cuda, opencl, numba };

// What stands in backticks is the user's and stays, as does a word that is `own_name`.
std::string in_words_of(Dialect dialect, std::string_view sentence, std::string_view own_name = "");
// Only the names of built-in functions and variables change.
std::string in_code_of(Dialect dialect, std::string_view code);

}  // namespace stridescope
