// Joins the units of a program into one module.
#pragma once

#include <vector>

#include "gpu/ptx/syntax.h"

namespace stridescope::ptx {

// The first definition of a visible name wins. A unit's private name is changed only where it clashes.
Module link(std::vector<Module> units);

}  // namespace stridescope::ptx
