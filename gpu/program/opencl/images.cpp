#include "gpu/program/opencl/images.h"

#include <algorithm>
#include <array>

namespace stridescope::program::opencl {
namespace {

struct ChannelOrder {
  cl_channel_order order;
  int64_t channels;
};

struct ChannelType {
  cl_channel_type type;
  std::string_view scalar;
  bool is_normalised = false;
};

constexpr auto channel_orders = std::to_array<ChannelOrder>({{CL_R, 1},
                                                             {CL_A, 1},
                                                             {CL_INTENSITY, 1},
                                                             {CL_LUMINANCE, 1},
                                                             {CL_RG, 2},
                                                             {CL_RA, 2},
                                                             {CL_RGBA, 4},
                                                             {CL_BGRA, 4},
                                                             {CL_ARGB, 4}});

constexpr auto channel_types = std::to_array<ChannelType>({{CL_SNORM_INT8, "char", true},
                                                           {CL_SNORM_INT16, "short", true},
                                                           {CL_UNORM_INT8, "uchar", true},
                                                           {CL_UNORM_INT16, "ushort", true},
                                                           {CL_SIGNED_INT8, "char"},
                                                           {CL_SIGNED_INT16, "short"},
                                                           {CL_SIGNED_INT32, "int"},
                                                           {CL_UNSIGNED_INT8, "uchar"},
                                                           {CL_UNSIGNED_INT16, "ushort"},
                                                           {CL_UNSIGNED_INT32, "uint"},
                                                           {CL_HALF_FLOAT, "half"},
                                                           {CL_FLOAT, "float"}});

}  // namespace

std::optional<Texture> texture_in_format(cl_image_format format) {
  const auto* order = std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::order);
  const auto* type = std::ranges::find(channel_types, format.image_channel_data_type, &ChannelType::type);
  if (order == channel_orders.end() || type == channel_types.end()) return std::nullopt;
  const std::string name =
      std::string(type->scalar) + (order->channels > 1 ? std::to_string(order->channels) : "");
  return Texture{.texel = find_element_type(name).value_or(ElementType()),
                 .reads_floats = type->is_normalised,
                 .is_surface = true,
                 .channel_order = order->order - CL_R};
}

std::vector<cl_image_format> supported_formats() {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : channel_orders) {
    for (const ChannelType& type : channel_types) formats.push_back({order.order, type.type});
  }
  return formats;
}

}  // namespace stridescope::program::opencl
