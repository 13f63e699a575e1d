#include "gpu/model/texture.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace stridescope {
namespace {

// Toward zero, and with no subnormal results.
uint32_t half_bits(float value) {
  const auto bits = std::bit_cast<uint32_t>(std::min(std::fabs(value), 65504.0F) * 0x1p-112F);
  return (std::signbit(value) ? 0x8000U : 0U) | bits >> 13;
}

// For a texture that gives integers, hardware takes the colour's bits as they are.
uint32_t border_bits(const Texture& texture, float colour) {
  const ElementType& texel = texture.texel;
  if (texel.kind == ScalarKind::floating && texel.scalar_bytes == 2) return half_bits(colour);
  if (!texture.reads_floats) return std::bit_cast<uint32_t>(colour);
  const bool is_signed = texel.kind == ScalarKind::signed_integer;
  const auto most = static_cast<float>((1 << (8 * texel.scalar_bytes - (is_signed ? 1 : 0))) - 1);
  return static_cast<uint32_t>(std::lrint(std::clamp(colour, is_signed ? -1.0F : 0.0F, 1.0F) * most));
}

}  // namespace

bool is_texel_type(const ElementType& type) {
  const auto is_1_2_or_4 = [](int64_t number) { return number == 1 || number == 2 || number == 4; };
  return type.kind != ScalarKind::opaque && type.kind != ScalarKind::bfloat && is_1_2_or_4(type.channels) &&
         is_1_2_or_4(type.scalar_bytes) && (type.kind != ScalarKind::floating || type.scalar_bytes > 1);
}

bool is_within_limits(const Texture& texture) {
  const auto is_up_to = [](int64_t value, int64_t most) { return value >= 0 && value <= most; };
  const bool is_linear = texture.memory == TextureMemory::linear;
  return is_up_to(texture.extent.x, is_linear ? 1 << 28 : 1 << 17) && is_up_to(texture.extent.y, 1 << 16) &&
         is_up_to(texture.extent.z, 1 << 14) && is_up_to(texture.pitch_bytes, is_linear ? 0 : 1 << 21);
}

std::optional<SamplingProblem> sampling_problem(const Texture& texture) {
  const ElementType& texel = texture.texel;
  if (texture.reads_floats && texel.scalar_bytes == 4)
    return SamplingProblem{false, "only integers of 8 or 16 bits can be read as normalised floats"};
  if (texture.filters && !texture.reads_floats && texel.kind != ScalarKind::floating)
    return SamplingProblem{true,
                           "linear filtering needs texels that are floats, or are read as normalised floats"};
  return std::nullopt;
}

TextureRecord record_of(const Texture& texture, BufferId own_buffer) {
  const ElementType& texel = texture.texel;
  TextureRecord record{.address = texture.address,
                       .pitch_bytes = static_cast<uint32_t>(texture.pitch_bytes),
                       .own_buffer = static_cast<uint32_t>(own_buffer),
                       .width = static_cast<uint32_t>(texture.extent.x),
                       .height = static_cast<uint32_t>(texture.extent.y),
                       .depth = static_cast<uint16_t>(texture.extent.z),
                       .channel_bytes = static_cast<uint8_t>(texel.scalar_bytes),
                       .channels = static_cast<uint8_t>(texel.channels),
                       .channel_order = static_cast<uint8_t>(texture.channel_order)};
  if (texel.kind != ScalarKind::floating)
    record.kind =
        texel.kind == ScalarKind::signed_integer ? TexelKind::signed_integer : TexelKind::unsigned_integer;
  for (size_t axis = 0; axis < 3; ++axis) {
    AddressMode mode = axis < texture.address_modes.size() ? texture.address_modes[axis] : AddressMode::clamp;
    // Only normalised coordinates repeat.
    if (!texture.normalised && mode != AddressMode::border) mode = AddressMode::clamp;
    record.address_modes |= static_cast<uint8_t>(static_cast<unsigned>(mode) << (2 * axis));
  }
  if (texture.filters) record.options |= TextureRecord::filters;
  if (texture.normalised) record.options |= TextureRecord::normalised;
  if (texture.reads_floats && record.kind != TexelKind::floating)
    record.options |= TextureRecord::reads_floats;
  auto* border = reinterpret_cast<std::byte*>(&record.border);
  for (size_t channel = 0; channel < std::min<size_t>(record.channels, texture.border.size()); ++channel) {
    const uint32_t bits = border_bits(texture, static_cast<float>(texture.border[channel]));
    std::memcpy(border + channel * record.channel_bytes, &bits, record.channel_bytes);
  }
  return record;
}

}  // namespace stridescope
