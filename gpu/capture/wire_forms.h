// How the small values that many records hold are written.
#pragma once

#include "gpu/base/source.h"
#include "gpu/base/wire.h"
#include "gpu/model/launch_shape.h"
#include "gpu/model/layout.h"

namespace stridescope {

template <>
inline constexpr std::tuple wire_form<Index3>{&Index3::x, &Index3::y, &Index3::z};
template <>
inline constexpr std::tuple wire_form<ByteRange>{&ByteRange::offset_bytes, &ByteRange::size_bytes};
template <>
inline constexpr std::tuple wire_form<SourceLine>{&SourceLine::file, &SourceLine::line};
template <>
inline constexpr std::tuple wire_form<LaunchShape>{
    &LaunchShape::grid, &LaunchShape::block, &LaunchShape::shared_bytes, &LaunchShape::shared_argument_bytes};

}  // namespace stridescope
