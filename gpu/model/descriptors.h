// Textures and tensor maps as they lie in device memory, where lowered kernels read them.
#pragma once

#include <cstdint>

#include "gpu/model/portable.h"

namespace stridescope {

// Numbered as cudaTextureAddressMode.
enum class AddressMode : uint8_t { wrap, clamp, mirror, border };

enum class TexelKind : uint8_t { signed_integer, unsigned_integer, floating };

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot index a std::array.
// gpu/toolchain/opencl/built_ins.cl reads it too.
struct alignas(16) TextureRecord {
  static constexpr uint8_t filters = 1;
  static constexpr uint8_t normalised = 2;
  static constexpr uint8_t reads_floats = 4;

  uint64_t address = 0;
  uint32_t pitch_bytes = 0;
  uint32_t own_buffer = 0;  // The BufferId of this record.
  uint32_t width = 0;
  uint32_t height = 0;
  uint16_t depth = 0;  // Or layers, with six for each cube.
  uint8_t channel_bytes = 0;
  uint8_t channels = 0;
  TexelKind kind = TexelKind::floating;
  uint8_t address_modes = 0;  // Two bits an axis.
  uint8_t options = 0;
  uint8_t channel_order = 0;
  uint32_t border[4] = {};  // As a texel.
};

// The type of a tensor's elements, numbered as CUtensorMapDataType.
enum class TensorType : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16 };

// It fills a CUtensorMap. Axes that the tensor lacks have a size and a box of 1.
struct TensorRecord {
  static constexpr int most_axes = 5;

  uint64_t address = 0;
  uint64_t stride_bytes[most_axes - 1] = {};  // From the second axis on.
  uint32_t size[most_axes] = {};
  uint32_t box[most_axes] = {};
  uint32_t step[most_axes] = {};
  uint32_t element_bytes = 0;
  uint32_t type = 0;
  uint32_t swizzle_bytes = 0;
  uint32_t fill = 0;  // What stands for each word outside the tensor.
};
// NOLINTEND(*-avoid-c-arrays)

// A coordinate outside a texture or a surface, as the value of a mark.
struct StrayCoordinate {
  uint32_t texture = 0;  // TextureRecord::own_buffer
  uint32_t axis = 0;     // From 1.
  int32_t at = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint64_t packed() const {
    return uint64_t{texture} << 34 | uint64_t{axis} << 32 | static_cast<uint32_t>(at);
  }
  static constexpr StrayCoordinate unpack(uint64_t bits) {
    return {static_cast<uint32_t>(bits >> 34), static_cast<uint32_t>(bits >> 32 & 3),
            static_cast<int32_t>(bits)};
  }
};

}  // namespace stridescope
