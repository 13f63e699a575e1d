#include "gpu/scenario/texture_of.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"

namespace stridescope {

Texture texture_of(const Scenario& scenario, const BufferSpec& buffer, DeviceAddress address,
                   Resolver& resolver) {
  const TextureSpec spec = buffer.texture.value_or(TextureSpec{});
  const Layout& layout = resolver.layout(buffer);
  const auto refuse = [&](std::string_view problem) {
    throw UserError(scenario_line(scenario, buffer.line),
                    fmt::format("{} cannot be this texture: {}", buffer.name, problem));
  };
  Texture texture{.address = address,
                  .texel = resolver.type(buffer),
                  .extent = layout.extent,
                  .pitch_bytes = layout.pitch_bytes(),
                  .filters = spec.filters,
                  .normalised = spec.normalised,
                  .reads_floats = spec.reads_floats};
  const auto number = [&](const Formula& formula, const std::string& what, int64_t lowest) {
    return resolver.whole_number(formula, 0, fmt::format("the {} of the texture of {}", what, buffer.name),
                                 lowest, INT32_MAX);
  };
  for (size_t axis = 0; axis < spec.extent.size(); ++axis)
    texture.extent =
        with_axis(texture.extent, static_cast<int>(axis), number(spec.extent[axis], "extent", 1));
  if (spec.pitch) texture.pitch_bytes = number(*spec.pitch, "pitch", 0);
  // A volume, and rows with no pitch of their own, stand for a CUDA array.
  if (texture.extent.z == 1 && (spec.pitch || resolver.is_pitched(buffer))) {
    texture.memory = TextureMemory::pitched;
  } else if (texture.extent.y * texture.extent.z == 1) {
    texture.memory = TextureMemory::linear;
    texture.pitch_bytes = 0;
  }
  const std::vector<std::string_view> names = split(address_mode_names, ' ');
  for (size_t axis = 0; axis < 3 && !spec.address.empty(); ++axis) {
    const std::string& mode = spec.address[std::min(axis, spec.address.size() - 1)];
    texture.address_modes.push_back(static_cast<AddressMode>(std::ranges::find(names, mode) - names.begin()));
  }
  if (!is_texel_type(texture.texel))
    refuse(fmt::format("a texel has one, two or four channels of up to 32 bits, and is no {}",
                       type_text(texture.texel)));
  if (!is_within_limits(texture)) refuse("it is past the device's limits");
  if (const std::optional<SamplingProblem> problem = sampling_problem(texture)) refuse(problem->text);
  return texture;
}

}  // namespace stridescope
