// The texture unit, with the fixed-point arithmetic that an H100 was measured to have.
#pragma once

#include <cstring>

#include "gpu/model/descriptors.h"

namespace stridescope::ptx {

constexpr int coordinate_bits = 22;  // After the point.
constexpr int widest_with_a_bit_less = 8192;
constexpr int weight_bits = 8;
constexpr int whole_weight = 1 << weight_bits;

__device__ __forceinline__ uint4 read_descriptor_part(uint64_t address) {
  uint4 part;
  asm volatile("ld.global.site::own.v4.b32 {%0, %1, %2, %3}, [%4];"
               : "=r"(part.x), "=r"(part.y), "=r"(part.z), "=r"(part.w)
               : "l"(address));
  return part;
}

// Without the border. A handle that leads nowhere gives texels of no bytes, so nothing more is read.
__device__ __forceinline__ TextureRecord read_texture(uint64_t handle) {
  const uint4 parts[]{read_descriptor_part(handle), read_descriptor_part(handle + sizeof(uint4)), {}};
  TextureRecord texture;
  memcpy(&texture, parts, sizeof texture);
  return texture;
}

#define STRIDESCOPE_READ_TEXEL(site)                                                                         \
  if (size_bytes == 4) {                                                                                     \
    asm volatile("ld.global." site ".b32 %0, [%1];" : "=r"(texel.x) : "l"(address));                         \
  } else if (size_bytes == 16) {                                                                             \
    asm volatile("ld.global." site ".v4.b32 {%0, %1, %2, %3}, [%4];"                                         \
                 : "=r"(texel.x), "=r"(texel.y), "=r"(texel.z), "=r"(texel.w)                                \
                 : "l"(address));                                                                            \
  } else if (size_bytes == 8) {                                                                              \
    asm volatile("ld.global." site ".v2.b32 {%0, %1}, [%2];" : "=r"(texel.x), "=r"(texel.y) : "l"(address)); \
  } else if (size_bytes == 2) {                                                                              \
    asm volatile("ld.global." site ".b16 %0, [%1];" : "=r"(texel.x) : "l"(address));                         \
  } else if (size_bytes == 1) {                                                                              \
    asm volatile("ld.global." site ".b8 %0, [%1];" : "=r"(texel.x) : "l"(address));                          \
  }

__device__ __forceinline__ uint64_t row_address(const TextureRecord& texture, uint32_t y, uint32_t z) {
  return texture.address + (uint64_t{z} * texture.height + y) * texture.pitch_bytes;
}

__device__ __forceinline__ uint4 read_texel(const TextureRecord& texture, uint32_t x, uint32_t y, uint32_t z,
                                            bool is_moved) {
  const uint32_t size_bytes = texture.channel_bytes * texture.channels;
  const uint64_t address = row_address(texture, y, z) + uint64_t{x} * size_bytes;
  uint4 texel{};
  if (is_moved) {
    STRIDESCOPE_READ_TEXEL("site::texel.site::moved")
  } else {
    STRIDESCOPE_READ_TEXEL("site::texel")
  }
  return texel;
}

__device__ __forceinline__ float from_half(uint32_t bits) {
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<uint16_t>(bits)));
  return value;
}

__device__ __forceinline__ float rounded_to_half(float value) {
  uint16_t bits = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return from_half(bits);
}

// Calls change(word) on each of the four.
template <class Change>
__device__ __forceinline__ uint4 each_channel(uint4 texel, Change change) {
  return {change(texel.x), change(texel.y), change(texel.z), change(texel.w)};
}

// Each channel in a word of its own: an integer extended by its sign, or a float.
__device__ __forceinline__ uint4 spread_channels(const TextureRecord& texture, uint4 texel) {
  if (texture.channel_bytes == 4) return texel;
  const bool is_byte = texture.channel_bytes == 1;
  const int spare_bits = is_byte ? 24 : 16;
  const uint4 on_top = is_byte ? make_uint4(texel.x << 24, texel.x << 16, texel.x << 8, texel.x)
                               : make_uint4(texel.x << 16, texel.x, texel.y << 16, texel.y);
  if (texture.kind == TexelKind::floating)
    return each_channel(on_top, [](uint32_t bits) { return __float_as_uint(from_half(bits >> 16)); });
  if (texture.kind == TexelKind::unsigned_integer)
    return each_channel(on_top, [=](uint32_t bits) { return bits >> spare_bits; });
  return each_channel(
      on_top, [=](uint32_t bits) { return static_cast<uint32_t>(static_cast<int>(bits) >> spare_bits); });
}

// What stands for 1.0 in a channel that is read as a float.
__device__ __forceinline__ float full_scale(TexelKind kind, int channel_bytes) {
  return static_cast<float>((1 << (8 * channel_bytes - (kind == TexelKind::signed_integer ? 1 : 0))) - 1);
}

__device__ __forceinline__ uint4 as_read(const TextureRecord& texture, uint4 channels) {
  if ((texture.options & TextureRecord::reads_floats) == 0) return channels;
  const float scale = full_scale(texture.kind, texture.channel_bytes);
  return each_channel(
      channels, [=](uint32_t value) { return __float_as_uint(fmaxf(static_cast<int>(value) / scale, -1)); });
}

// The texels that a coordinate lies between on one axis.
struct Span {
  int first = 0;
  int weight = 0;  // Of the second.
  int size = 1;
  AddressMode mode = AddressMode::clamp;
  bool was_folded = false;

  __device__ Span() {}
  __device__ Span(const TextureRecord& texture, int axis, float coordinate, uint32_t texels, bool takes_two)
      : size(static_cast<int>(texels)),
        mode(static_cast<AddressMode>(texture.address_modes >> (2 * axis) & 3)) {
    const float bounded = coordinate == coordinate ? fminf(fmaxf(coordinate, -0x1p23F), 0x1p23F) : 0;
    int64_t place = __float2ll_rd(bounded * (1 << coordinate_bits));
    if (size <= widest_with_a_bit_less) place &= ~int64_t{1};
    if (mode == AddressMode::wrap || mode == AddressMode::mirror) {
      const int64_t folded = place & ((int64_t{mode == AddressMode::wrap ? 1 : 2} << coordinate_bits) - 1);
      was_folded = folded != place;
      place = folded;
    }
    if ((texture.options & TextureRecord::normalised) != 0) place *= size;
    constexpr int dropped_bits = coordinate_bits - weight_bits;
    if (takes_two) place += (1 << (dropped_bits - 1)) - (1 << (coordinate_bits - 1));
    first = static_cast<int>(max(min(place >> coordinate_bits, int64_t{2} * size), int64_t{-2}));
    weight = takes_two ? static_cast<int>(place >> dropped_bits) & (whole_weight - 1) : 0;
  }

  // The first or the second texel. It is negative in the border.
  __device__ int texel(int which, bool& is_moved) const {
    const int at = first + which;
    const bool is_inside = at >= 0 && at < size;
    is_moved |= was_folded || !is_inside;
    if (is_inside) return at;
    if (mode == AddressMode::border) return -1;
    if (mode == AddressMode::wrap) return at < 0 ? size - 1 : 0;
    return mode == AddressMode::mirror ? (at < 0 ? 0 : max(2 * size - 1 - at, 0)) : (at < 0 ? 0 : size - 1);
  }

  // Hardware shares a weight out axis by axis, and rounds each time.
  __device__ int share(int whole, int which, bool first_wins_ties = false) const {
    const int second = (whole * weight + whole_weight / 2 - (first_wins_ties ? 1 : 0)) >> weight_bits;
    return which == 0 ? whole - second : second;
  }
};

// Narrow integers are filtered as numbers of 16 bits.
__device__ __forceinline__ uint32_t filtered(const TextureRecord& texture, double weighted_sum) {
  const double value = weighted_sum / whole_weight;
  if (texture.kind == TexelKind::floating)
    return __float_as_uint(texture.channel_bytes == 2 ? rounded_to_half(static_cast<float>(value))
                                                      : static_cast<float>(value));
  const float scale = full_scale(texture.kind, 2);
  const double widened = value * scale / full_scale(texture.kind, texture.channel_bytes);
  return __float_as_uint(fmaxf(static_cast<float>(floor(widened + 0.5)) / scale, -1));
}

// With a channel to gather, the result is that channel of the four texels round the place.
template <int Axes, bool Gathers = false>
__device__ __forceinline__ uint4 sample(uint64_t handle, const TextureRecord& texture, float3 at,
                                        uint32_t layer, int channel = 0) {
  const bool takes_two = Gathers || (texture.options & TextureRecord::filters) != 0;
  const Span across(texture, 0, at.x, texture.width, takes_two);
  const Span down = Axes > 1 ? Span(texture, 1, at.y, texture.height, takes_two) : Span();
  const Span deep = Axes > 2 ? Span(texture, 2, at.z, texture.depth, takes_two) : Span();
  layer = min(layer, texture.depth - 1U);
  uint4 result{};
  double sums[4]{};
#pragma unroll 1
  for (int corner = 0; corner < (takes_two ? 1 << Axes : 1); ++corner) {
    const int weight = down.share(across.share(deep.share(whole_weight, corner >> 2), corner & 1),
                                  corner >> 1 & 1, (corner & 1) == 0);
    if (weight == 0 && !Gathers) continue;
    bool is_moved = false;
    const int x = across.texel(corner & 1, is_moved);
    const int y = Axes > 1 ? down.texel(corner >> 1 & 1, is_moved) : 0;
    const int z = Axes > 2 ? deep.texel(corner >> 2, is_moved) : static_cast<int>(layer);
    result =
        [&](uint4 texel) {
          if constexpr (Gathers) {
            const uint32_t value =
                channel < 2 ? (channel == 0 ? texel.x : texel.y) : (channel == 2 ? texel.z : texel.w);
            return make_uint4(corner == 2 ? value : result.x, corner == 3 ? value : result.y,
                              corner == 1 ? value : result.z, corner == 0 ? value : result.w);
          }
          return texel;
        }(spread_channels(texture, (x | y | z) < 0
                                       ? read_descriptor_part(handle + offsetof(TextureRecord, border))
                                       : read_texel(texture, x, y, z, is_moved)));
    if (Gathers || !takes_two) continue;
    const uint32_t channels[]{result.x, result.y, result.z, result.w};
#pragma unroll
    for (int n = 0; n < 4; ++n)
      sums[n] +=
          weight * (texture.kind == TexelKind::floating ? double{__uint_as_float(channels[n])}
                                                        : static_cast<double>(static_cast<int>(channels[n])));
  }
  if (Gathers || !takes_two) return as_read(texture, result);
  return {filtered(texture, sums[0]), filtered(texture, sums[1]), filtered(texture, sums[2]),
          filtered(texture, sums[3])};
}

// `stray` is a packed StrayCoordinate, or zero.
struct FetchedTexel {
  uint64_t low;
  uint64_t high;
  uint64_t stray;
};

struct LocatedTexel {
  uint64_t address;  // Of the nearest texel, if it strays.
  uint64_t stray;
};

extern "C" {

#define STRIDESCOPE_SAMPLE(name, axes)                                                                     \
  __device__ uint4 stridescope_sample_##name(uint64_t handle, float x, float y, float z, uint32_t layer) { \
    return sample<axes>(handle, read_texture(handle), {x, y, z}, layer);                                   \
  }

STRIDESCOPE_SAMPLE(line, 1)
STRIDESCOPE_SAMPLE(plane, 2)
STRIDESCOPE_SAMPLE(volume, 3)

// The faces and their coordinates are those of the programming guide's table.
__device__ uint4 stridescope_sample_cube(uint64_t handle, float x, float y, float z, uint32_t layer) {
  TextureRecord texture = read_texture(handle);
  texture.options |= TextureRecord::normalised;
  const int axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : (fabsf(y) >= fabsf(x) ? 1 : 0);
  const float major = axis == 2 ? z : (axis == 1 ? y : x);
  const float sign = major < 0 ? -1 : 1;
  const float s = axis == 2 ? sign * x : (axis == 1 ? x : -sign * z);
  const float t = axis == 1 ? sign * z : -y;
  const uint32_t face = 6 * min(layer, texture.depth / 6U - 1) + 2 * axis + (major < 0 ? 1 : 0);
  return sample<2>(handle, texture, {(s / fabsf(major) + 1) / 2, (t / fabsf(major) + 1) / 2, 0}, face);
}

__device__ uint4 stridescope_gather(uint64_t handle, float x, float y, uint32_t layer, int channel) {
  return sample<2, true>(handle, read_texture(handle), {x, y, 0}, layer, channel);
}

// Outside the texture it gives zero, whatever the address mode.
__device__ FetchedTexel stridescope_fetch_texel(uint64_t handle, int index) {
  const TextureRecord texture = read_texture(handle);
  if (static_cast<uint32_t>(index) >= texture.width)
    return {0, 0, texture.channels == 0 ? 0 : StrayCoordinate{texture.own_buffer, 1, index}.packed()};
  const uint4 texel = as_read(texture, spread_channels(texture, read_texel(texture, index, 0, 0, false)));
  return {uint64_t{texel.y} << 32 | texel.x, uint64_t{texel.w} << 32 | texel.z, 0};
}

// A surface takes x in bytes.
__device__ LocatedTexel stridescope_locate_texel(uint64_t handle, int x, int y, int z, int size_bytes) {
  const TextureRecord texture = read_texture(handle);
  if (texture.channels == 0) return {};
  const int row_bytes = static_cast<int>(texture.width * texture.channel_bytes * texture.channels);
  // Not by min and max: ptxas 13.0 gets a comparison of their result with an operand wrong for sm_90.
  const auto is_within = [](int at, int size) {
    return static_cast<uint32_t>(at) < static_cast<uint32_t>(size);
  };
  const auto nearest = [&](int at, int size, int last) {
    return is_within(at, size) ? at : (at < 0 ? 0 : last);
  };
  const int height = static_cast<int>(texture.height);
  const int column = nearest(x, row_bytes, max(row_bytes - size_bytes, 0));
  const int row = nearest(y, height, height - 1);
  const int slice = nearest(z, texture.depth, texture.depth - 1);
  const uint32_t axis =
      !is_within(x, row_bytes) ? 1 : (!is_within(y, height) ? 2 : (is_within(z, texture.depth) ? 0 : 3));
  return {row_address(texture, row, slice) + column,
          axis == 0
              ? 0
              : StrayCoordinate{texture.own_buffer, axis, axis == 1 ? x : (axis == 2 ? y : z)}.packed()};
}

}  // extern "C"

}  // namespace stridescope::ptx
