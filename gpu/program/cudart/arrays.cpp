#include "gpu/program/cudart/arrays.h"

#include <fmt/format.h>

#include <algorithm>

namespace stridescope::program {
namespace {

constexpr uint64_t cube_faces = 6;

ScalarKind scalar_kind_of(int format_kind) {
  if (format_kind == cudaChannelFormatKindFloat) return ScalarKind::floating;
  if (format_kind == cudaChannelFormatKindSigned) return ScalarKind::signed_integer;
  return format_kind == cudaChannelFormatKindUnsigned ? ScalarKind::unsigned_integer : ScalarKind::opaque;
}

ChannelFormat format_of(const ElementType& texel) {
  ChannelFormat format;
  std::fill_n(format.bits.begin(), texel.channels, static_cast<int>(8 * texel.scalar_bytes));
  while (scalar_kind_of(format.kind) != texel.kind) ++format.kind;
  return format;
}

// Empty if CUDA has such an array.
std::string_view shape_problem(const cudaExtent& extent, unsigned flags) {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  const bool is_cube = (flags & cudaArrayCubemap) != 0;
  if (extent.width == 0) return "it has no width";
  if (is_layered && extent.depth == 0) return "it is layered, and has no layers";
  if (!is_layered && extent.height == 0 && extent.depth != 0) return "it has a depth, and no height";
  if ((flags & cudaArrayTextureGather) != 0 && (extent.height == 0 || extent.depth != 0))
    return "only a 2D array can be gathered from";
  if (is_cube && (extent.width != extent.height || extent.depth % cube_faces != 0 ||
                  (!is_layered && extent.depth != cube_faces)))
    return "a cubemap has six square faces";
  const bool has_faces = is_layered || is_cube;
  const uint64_t most_side = has_faces ? 32768 : (extent.depth != 0 ? 16384 : 131072);
  const uint64_t most_depth = is_layered ? 2048 * (is_cube ? cube_faces : 1) : 16384;
  return extent.width > most_side || extent.height > std::min<uint64_t>(most_side, 65536) ||
                 extent.depth > most_depth
             ? "it is past the device's limits"
             : "";
}

void malloc_3d_array(Device& device, HostAddress result, HostAddress format, uint64_t width, uint64_t height,
                     uint64_t depth, unsigned flags) {
  CallContext& context = device.context;
  context.give(result, Handle{0}, "the new array");
  const ElementType texel = texel_type(context, context.take<ChannelFormat>(format, "the format"));
  const cudaExtent asked{width, height, depth};
  if (const std::string_view problem = shape_problem(asked, flags); !problem.empty())
    context.refuse_argument(cudaErrorInvalidValue, fmt::format("is refused an array of {} x {} x {}: {}",
                                                               width, height, depth, problem));
  if ((flags & ~unsigned{cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayCubemap |
                         cudaArrayTextureGather}) != 0)
    context.give_up_on("arrays that are sparse, mapped later or attached to graphics are not supported");
  const auto count = [](uint64_t size) { return std::max<int64_t>(static_cast<int64_t>(size), 1); };
  const std::string name = device.receivers.find(context.stack(), result, "cudaMalloc").name;
  const Buffer& buffer =
      add_buffer(device,
                 {.kind = BufferKind::pitched,
                  .layout = Layout::dense(texel.size_bytes(), {count(width), count(height), count(depth)}),
                  .type = texel,
                  .type_known = true},
                 name.empty() ? "array" : name);
  device.arrays[new_handle(device, result, "the new array")] = {buffer.id, texel, asked, flags};
}

void malloc_array(Device& device, HostAddress result, HostAddress format, uint64_t width, uint64_t height,
                  unsigned flags) {
  malloc_3d_array(device, result, format, width, height, 0, flags);
}

void free_array(Device& device, Handle handle) {
  if (handle == 0) return;
  const BufferId buffer = require_array(device, handle).buffer;
  imply_wait(device, no_stream);
  device.context.synchronize();
  device.arrays.erase(handle);
  remove_buffer(device, device.context.engine().memory()[buffer].address);
}

void array_info(Device& device, HostAddress format, HostAddress extent, HostAddress flags, Handle handle) {
  const CudaArray& array = require_array(device, handle);
  if (format != 0) device.context.give(format, format_of(array.texel), "the format");
  if (extent != 0) device.context.give(extent, array.extent, "the extent");
  if (flags != 0) device.context.give(flags, array.flags, "the flags");
}

void array_format(Device& device, HostAddress format, Handle handle) {
  device.context.give(format, format_of(require_array(device, handle).texel), "the format");
}

}  // namespace

ElementType texel_type(CallContext& context, const ChannelFormat& format) {
  if (format.kind > cudaChannelFormatKindNone && format.kind < 256)
    context.give_up_on("normalised, compressed and planar channel formats are not supported");
  const auto& bits = format.bits;
  const int64_t channels = std::ranges::find(bits, 0) - bits.begin();
  const ElementType texel{"", scalar_kind_of(format.kind), bits[0] / 8, channels};
  if (!is_texel_type(texel) || bits[0] % 8 != 0 || std::ranges::count(bits, bits[0]) != channels ||
      std::ranges::count(bits, 0) != 4 - channels) {
    context.refuse_argument(
        cudaErrorInvalidChannelDescriptor,
        fmt::format("is given channels of {} bits, which no texel has", fmt::join(bits, ", ")),
        "use one, two or four equal channels of up to 32 bits: uchar4 for RGB, and int2 for a double");
  }
  const ElementType scalar{"", texel.kind, texel.scalar_bytes, 1};
  return scalar.resized(texel.size_bytes());
}

const CudaArray& require_array(Device& device, Handle array) {
  const auto found = device.arrays.find(array);
  if (found == device.arrays.end()) refuse_handle(device, array, "a CUDA array", "cudaMallocArray");
  return found->second;
}

std::vector<CallEntry> array_calls() {
  return {entry<malloc_array>("cudaMallocArray"), entry<malloc_3d_array>("cudaMalloc3DArray"),
          entry<free_array>("cudaFreeArray"), entry<array_info>("cudaArrayGetInfo"),
          entry<array_format>("cudaGetChannelDesc")};
}

}  // namespace stridescope::program
