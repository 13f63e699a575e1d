// What the calls for CUDA arrays, for their copies and for textures share.
#pragma once

#include <array>

#include "gpu/program/cudart/calls.h"

namespace stridescope::program {

// A cudaChannelFormatDesc, whose kind may be no value of its enumeration.
struct ChannelFormat {
  std::array<int, 4> bits{};
  int kind = 0;
};

// These refuse the call.
ElementType texel_type(CallContext& context, const ChannelFormat& format);
const CudaArray& require_array(Device& device, Handle array);

// cudaMemcpy3D, with an array on one side or both.
void copy_box_of_array(Device& device, const cudaMemcpy3DParms& copy);

}  // namespace stridescope::program
