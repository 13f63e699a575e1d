// Finds the lines behind code that a program has read from a file, or pieced together from strings.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "gpu/base/source.h"

namespace stridescope {

struct PlacedCode {
  std::string text;          // With #line directives.
  std::set<size_t> origins;  // The files that they name, as places among the candidates.
};

// Nothing if most of the code is in none of the candidates.
std::optional<PlacedCode> place_code(std::string_view code, std::span<const SourceFile> candidates);

}  // namespace stridescope
