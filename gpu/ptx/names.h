// The C++ names behind PTX's mangled ones.
#pragma once

#include <set>
#include <string>

#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// Without return type or parameters: "transpose<int>". A function's static variable gives its own name alone.
std::string display_name(const std::string& mangled);

// By instructions, and by the initial values of variables.
std::set<std::string> names_used(const Module& module);

struct FoundKernel {
  size_t module = 0;
  const Function* function = nullptr;
};

// The kernel of that name, or else the one that C++ calls the same: names with internal linkage can differ
// between two compilations.
std::optional<FoundKernel> find_kernel(const std::vector<Module>& modules, const std::string& name);

}  // namespace stridescope::ptx
