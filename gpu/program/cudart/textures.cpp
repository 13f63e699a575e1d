// Texture and surface objects. A handle is the address of the descriptor, in a buffer of its own.
#include <fmt/core.h>
#include <texture_types.h>

#include <algorithm>

#include "gpu/program/cudart/arrays.h"

namespace stridescope::program {
namespace {

// These two start as cudaResourceDesc and cudaTextureDesc do in every toolkit. Their numbers may be anything.
struct StatedResource {
  int type = 0;
  uint64_t memory = 0;
  ChannelFormat format;
  uint64_t width = 0;  // Of linear memory, its bytes.
  uint64_t height = 0;
  uint64_t pitch_bytes = 0;
};
static_assert(offsetof(StatedResource, pitch_bytes) == offsetof(cudaResourceDesc, res.pitch2D.pitchInBytes));

struct StatedSampling {
  std::array<unsigned, 3> address_modes{};
  unsigned filter_mode = 0;
  unsigned read_mode = 0;
  int is_srgb = 0;
  std::array<float, 4> border{};
  int normalised = 0;
};
static_assert(offsetof(StatedSampling, normalised) == offsetof(cudaTextureDesc, normalizedCoords));

[[noreturn]] void refuse_unset(CallContext& context, std::string_view what) {
  context.refuse_argument(cudaErrorInvalidValue,
                          fmt::format("is given {} that is no value of its enumeration", what),
                          "clear the description first, with = {}");
}

Texture texture_over(Device& device, const StatedResource& resource) {
  CallContext& context = device.context;
  if (resource.type == cudaResourceTypeArray) {
    const CudaArray& array = require_array(device, resource.memory);
    const Buffer& buffer = context.engine().memory()[array.buffer];
    const auto width = static_cast<int64_t>(array.extent.width);
    return {TextureMemory::array,
            buffer.address,
            array.texel,
            {width, buffer.layout.extent.y, buffer.layout.extent.z},
            buffer.layout.pitch_bytes()};
  }
  if (resource.type == cudaResourceTypeMipmappedArray)
    context.give_up_on("mipmapped arrays are not supported");
  if (resource.type != cudaResourceTypeLinear && resource.type != cudaResourceTypePitch2D)
    refuse_unset(context, "a resType");
  const auto bounded = [](uint64_t size) {
    return static_cast<int64_t>(std::min<uint64_t>(size, uint64_t{1} << 40));
  };
  Texture texture{TextureMemory::pitched,
                  device.mirrors.on_device(resource.memory),
                  texel_type(context, resource.format),
                  {bounded(resource.width), bounded(resource.height), 1},
                  bounded(resource.pitch_bytes)};
  if (resource.type == cudaResourceTypeLinear) {
    texture.memory = TextureMemory::linear;
    texture.extent = {texture.extent.x / texture.texel.size_bytes(), 1, 1};
    texture.pitch_bytes = 0;
  }
  if (!is_within_limits(texture) ||
      (texture.memory == TextureMemory::pitched && texture.extent.x * texture.extent.y == 0))
    context.refuse_argument(cudaErrorInvalidValue, "is given a size or a pitch that no texture can have",
                            "set every member of the resource");
  return texture;
}

void create_object(Device& device, HostAddress result, Texture texture, TextureObject made_from) {
  CallContext& context = device.context;
  const std::string name = device.receivers.find(context.stack(), result, "cudaCreate").name;
  const std::string fallback = texture.noun();
  // A kernel can reach managed memory through it.
  device.mirrors.notice_addresses_in(bytes_of(texture.address));
  const Buffer& descriptor =
      add_buffer(device, texture_allocation("", std::move(texture)), name.empty() ? fallback : name);
  device.textures[descriptor.address] = std::move(made_from);
  context.give(result, descriptor.address, "the new object");
}

void create_texture(Device& device, HostAddress result, HostAddress resource_address,
                    HostAddress sampling_address, HostAddress view) {
  CallContext& context = device.context;
  context.check_host_pointer(result, "the new object");
  const auto resource = context.take<StatedResource>(resource_address, "the resource");
  const auto sampling = context.take<StatedSampling>(sampling_address, "the sampling");
  if (view != 0) context.give_up_on("textures with a resource view are not supported");
  Texture texture = texture_over(device, resource);
  if (sampling.filter_mode > cudaFilterModeLinear) refuse_unset(context, "a filterMode");
  if (sampling.read_mode > cudaReadModeNormalizedFloat) refuse_unset(context, "a readMode");
  if (sampling.is_srgb != 0) context.give_up_on("textures in sRGB are not supported");
  for (const unsigned mode : sampling.address_modes)
    texture.address_modes.push_back(static_cast<AddressMode>(mode % 4));
  texture.filters = sampling.filter_mode == cudaFilterModeLinear;
  texture.reads_floats = sampling.read_mode == cudaReadModeNormalizedFloat;
  texture.normalised = sampling.normalised != 0;
  texture.border.assign(sampling.border.begin(), sampling.border.end());
  if (const std::optional<SamplingProblem> problem = sampling_problem(texture))
    context.refuse_argument(
        problem->is_of_filter ? cudaErrorInvalidFilterSetting : cudaErrorInvalidNormSetting,
        "is refused: " + problem->text);
  create_object(device, result, std::move(texture), {bytes_of(resource), bytes_of(sampling)});
}

void create_surface(Device& device, HostAddress result, HostAddress resource_address) {
  device.context.check_host_pointer(result, "the new object");
  const auto resource = device.context.take<StatedResource>(resource_address, "the resource");
  if (resource.type != cudaResourceTypeArray)
    device.context.refuse_argument(
        cudaErrorInvalidValue, "is given memory that is no CUDA array",
        "allocate with cudaMallocArray, or write to the memory through its pointer");
  Texture texture = texture_over(device, resource);
  texture.is_surface = true;
  create_object(device, result, std::move(texture), {bytes_of(resource), {}});
}

const TextureObject& require_object(Device& device, DeviceAddress handle) {
  const auto found = device.textures.find(handle);
  if (found == device.textures.end())
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   "is given an object that was never created, or has been destroyed");
  return found->second;
}

void destroy_object(Device& device, DeviceAddress handle) {
  if (handle == 0) return;
  require_object(device, handle);
  device.textures.erase(handle);
  remove_buffer(device, handle);
}

template <Bytes TextureObject::* Part>
void describe_object(Device& device, HostAddress result, DeviceAddress handle) {
  const Bytes& bytes = require_object(device, handle).*Part;
  device.context.check_host_pointer(result, "the description");
  if (!device.context.process().write({result, bytes.size()}, bytes))
    device.context.refuse_wild_pointer(result, "the description");
}

}  // namespace

std::vector<CallEntry> texture_calls() {
  return {entry<create_texture>("cudaCreateTextureObject"),
          entry<create_surface>("cudaCreateSurfaceObject"),
          entry<destroy_object>("cudaDestroyTextureObject"),
          entry<destroy_object>("cudaDestroySurfaceObject"),
          entry<describe_object<&TextureObject::resource>>("cudaGetTextureObjectResourceDesc"),
          entry<describe_object<&TextureObject::resource>>("cudaGetSurfaceObjectResourceDesc"),
          entry<describe_object<&TextureObject::sampling>>("cudaGetTextureObjectTextureDesc")};
}

}  // namespace stridescope::program
