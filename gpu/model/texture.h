// A texture or surface object: where its texels lie, and how they are sampled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/model/buffer.h"
#include "gpu/model/descriptors.h"

namespace stridescope {

enum class TextureMemory : uint8_t { linear, pitched, array };

inline constexpr int64_t texture_alignment_bytes = 512;
inline constexpr int64_t texture_pitch_alignment_bytes = 32;

struct Texture {
  TextureMemory memory = TextureMemory::array;
  DeviceAddress address = 0;
  ElementType texel;
  Index3 extent{0, 1, 1};  // Texels, rows, and slices or layers.
  int64_t pitch_bytes = 0;
  std::vector<AddressMode> address_modes;  // By axis. Those left out clamp.
  bool filters = false;
  bool normalised = false;     // Coordinates run from 0 to 1.
  bool reads_floats = false;   // So do the values of narrow integers.
  std::vector<double> border;  // By channel. Those left out are zero.
  bool is_surface = false;
  int64_t channel_order = 0;  // Of an OpenCL image, from CL_R.

  [[nodiscard]] int64_t row_bytes() const { return extent.x * texel.size_bytes(); }
  [[nodiscard]] int64_t span_bytes() const { return (extent.y * extent.z - 1) * pitch_bytes + row_bytes(); }
  [[nodiscard]] const char* noun() const { return is_surface ? "surface" : "texture"; }
};

// One, two or four channels of 8, 16 or 32 bits, of which the first cannot be floats.
bool is_texel_type(const ElementType& type);
// Whether its numbers are within what a TextureRecord, and any GPU, can hold.
bool is_within_limits(const Texture& texture);

struct SamplingProblem {
  bool is_of_filter = false;  // Else of the read mode.
  std::string text;
};
std::optional<SamplingProblem> sampling_problem(const Texture& texture);

TextureRecord record_of(const Texture& texture, BufferId own_buffer);

}  // namespace stridescope
