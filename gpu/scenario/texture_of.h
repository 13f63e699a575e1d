// The texture that a buffer becomes where a kernel takes one.
#pragma once

#include "gpu/model/texture.h"
#include "gpu/scenario/resolver.h"

namespace stridescope {

// Throws UserError for one that CUDA could not be asked for.
Texture texture_of(const Scenario& scenario, const BufferSpec& buffer, DeviceAddress address,
                   Resolver& resolver);

}  // namespace stridescope
