// The formats and sizes of images.
#pragma once

#include "gpu/program/opencl/state.h"

namespace stridescope::program::opencl {

inline constexpr int64_t widest_plane = 16384;
inline constexpr int64_t widest_volume = 4096;

// With no place and no size yet. Nothing for a format that the device lacks.
std::optional<Texture> texture_in_format(cl_image_format format);
std::vector<cl_image_format> supported_formats();

}  // namespace stridescope::program::opencl
