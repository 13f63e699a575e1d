// The engine that needs no GPU, and the reference for the one that does.
#pragma once

#include <memory>

#include "gpu/engine/engine.h"

namespace stridescope {

std::unique_ptr<Engine> make_cpu_engine(const Limits& limits);

}  // namespace stridescope
