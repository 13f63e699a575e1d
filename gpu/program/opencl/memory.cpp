// Making buffers, sub-buffers, images and samplers, and asking about them.
#include <fmt/core.h>

#include <bit>

#include "gpu/program/opencl/images.h"
#include "gpu/program/opencl/parts.h"

namespace stridescope::program::opencl {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags placement = from_host | CL_MEM_ALLOC_HOST_PTR;

void check_flags(Device& device, cl_mem_flags flags, HostAddress host) {
  const bool agree = std::popcount(flags & kernel_access) <= 1 && std::popcount(flags & host_access) <= 1 &&
                     ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & placement) == CL_MEM_USE_HOST_PTR);
  expect(device, agree && (flags & ~(kernel_access | host_access | placement)) == 0, CL_INVALID_VALUE,
         fmt::format("is given the flags {:#x}, which are unknown or exclude each other", flags),
         "for a buffer that kernels both read and write, give CL_MEM_READ_WRITE alone");
  expect(device, host != 0 || (flags & from_host) == 0, CL_INVALID_HOST_PTR,
         "is told to take the host's data, and is given a null pointer");
  expect(device, host == 0 || (flags & from_host) != 0, CL_INVALID_HOST_PTR,
         "is given the host's pointer, and no flag that says what to do with it", "add CL_MEM_COPY_HOST_PTR");
}

Memory& create_memory(Device& device, Context& context, cl_mem_flags flags, Allocate request,
                      HostAddress host) {
  const std::string name = device.receivers.result_name(device.context.stack(), device.context.call_name());
  const Buffer& buffer = add_buffer(device, std::move(request), name.empty() ? "buffer" : name);
  auto& memory = create<Memory>(device, &context);
  memory.name = buffer.name;
  memory.flags = flags;
  memory.address = buffer.address;
  memory.size_bytes = static_cast<uint64_t>(buffer.size_bytes);
  memory.buffer = buffer.id;
  memory.on_host = host;
  memory.awaits_first_use = host != 0;
  return memory;
}

Handle with_first_bytes(Device& device, Memory& memory) {
  if ((memory.flags & CL_MEM_COPY_HOST_PTR) != 0) {
    bring_to_device(device, memory);
    memory.on_host = 0;
  }
  return memory.handle;
}

Handle create_buffer(Device& device, Handle context, cl_mem_flags flags, uint64_t size_bytes,
                     HostAddress host) {
  auto& owner = require<Context>(device, context);
  check_flags(device, flags, host);
  expect(device, size_bytes > 0 && size_bytes < uint64_t{1} << 38, CL_INVALID_BUFFER_SIZE,
         fmt::format("is asked for {} bytes", static_cast<int64_t>(size_bytes)));
  return with_first_bytes(
      device, create_memory(device, owner, flags,
                            {.layout = Layout::dense(1, {static_cast<int64_t>(size_bytes), 1, 1})}, host));
}

Handle create_sub_buffer(Device& device, Handle handle, cl_mem_flags flags, cl_buffer_create_type type,
                         HostAddress place) {
  auto& parent = require<Memory>(device, handle);
  expect(device, !parent.image && parent.parent == nullptr, CL_INVALID_MEM_OBJECT,
         "is given an image or a sub-buffer, which cannot be divided");
  check_flags(device, flags, 0);
  const bool widens = (parent.flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0 &&
                      (flags & kernel_access & ~parent.flags) != 0;
  expect(device, !widens && (flags & placement) == 0, CL_INVALID_VALUE,
         "is given flags that its buffer does not allow");
  expect(device, type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE,
         "is given another type than CL_BUFFER_CREATE_TYPE_REGION");
  const auto region = device.context.take<cl_buffer_region>(place, "the region");
  expect(device, region.size > 0, CL_INVALID_BUFFER_SIZE, "is given a size of zero");
  expect(device, region.origin <= parent.size_bytes && region.size <= parent.size_bytes - region.origin,
         CL_INVALID_VALUE,
         fmt::format("is given {} bytes from byte {} of `{}`, which has {}", region.size, region.origin,
                     parent.name, parent.size_bytes));
  expect(device, region.origin % base_alignment_bytes == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
         fmt::format("is given an origin of {} bytes, which is no multiple of {}", region.origin,
                     base_alignment_bytes),
         "give the origin in bytes, rounded to CL_DEVICE_MEM_BASE_ADDR_ALIGN, which is in bits");
  auto& part = create<Memory>(device, &parent);
  part.flags = flags | (parent.flags & placement);
  for (const cl_mem_flags group : {kernel_access, host_access}) {
    if ((flags & group) == 0) part.flags |= parent.flags & group;
  }
  part.address = parent.address + region.origin;
  part.size_bytes = region.size;
  part.buffer = parent.buffer;
  part.parent = &parent;
  return part.handle;
}

Texture texture_for(Device& device, cl_image_format format, const cl_image_desc& shape) {
  const bool is_volume = shape.image_type == CL_MEM_OBJECT_IMAGE3D;
  expect(device,
         shape.image_type >= CL_MEM_OBJECT_IMAGE2D && shape.image_type <= CL_MEM_OBJECT_IMAGE1D_BUFFER,
         CL_INVALID_IMAGE_DESCRIPTOR, "is given no type of image",
         "clear the description first, and set its image_type");
  if ((!is_volume && shape.image_type != CL_MEM_OBJECT_IMAGE2D) || shape.buffer != nullptr)
    device.context.give_up_on(
        "images of one dimension, arrays of images and images over buffers are not supported");
  std::optional<Texture> texture = texture_in_format(format);
  if (!texture) {
    const bool is_packed = format.image_channel_data_type >= CL_UNORM_SHORT_565 &&
                           format.image_channel_data_type <= CL_UNORM_INT_101010;
    if (is_packed) device.context.give_up_on("images with packed channels are not supported");
    device.context.refuse_argument(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                                   "is given an order and a type of channels that no image has",
                                   "use one, two or four channels: CL_RGBA in place of CL_RGB");
  }
  const Triple sizes{shape.image_width, shape.image_height, is_volume ? shape.image_depth : 1};
  const auto widest = static_cast<uint64_t>(is_volume ? widest_volume : widest_plane);
  for (const uint64_t size : sizes)
    expect(device, size > 0 && size <= widest, CL_INVALID_IMAGE_SIZE,
           fmt::format("is given a side of {} texels, which must be from 1 to {}", size, widest));
  texture->extent = {static_cast<int64_t>(sizes[0]), static_cast<int64_t>(sizes[1]),
                     static_cast<int64_t>(sizes[2])};
  texture->pitch_bytes = texture->row_bytes();
  return *texture;
}

Handle make_image(Device& device, Handle context, cl_mem_flags flags, HostAddress format_address,
                  const cl_image_desc& shape, HostAddress host) {
  auto& owner = require<Context>(device, context);
  check_flags(device, flags, host);
  const auto format = device.context.take<cl_image_format>(format_address, "the format");
  Texture texture = texture_for(device, format, shape);
  const auto texel_bytes = static_cast<uint64_t>(texture.texel.size_bytes());
  expect(device, host != 0 || (shape.image_row_pitch == 0 && shape.image_slice_pitch == 0),
         CL_INVALID_IMAGE_DESCRIPTOR, "is given a pitch, and no data of the host's", "give pitches of 0");
  const StatedExtent extent{CopyForm::slices, static_cast<uint64_t>(texture.row_bytes()), shape.image_height,
                            static_cast<uint64_t>(texture.extent.z)};
  const StatedSide on_host =
      side_from(device, host, {}, extent, shape.image_row_pitch, shape.image_slice_pitch);
  Memory& memory = create_memory(device, owner, flags,
                                 {.kind = BufferKind::pitched,
                                  .layout = Layout::dense(texture.texel.size_bytes(), texture.extent),
                                  .type = texture.texel,
                                  .type_known = true},
                                 host);
  texture.address = memory.address;
  memory.image = {format,
                  shape.image_type,
                  texture.extent,
                  texel_bytes,
                  device.context.apply(texture_allocation(memory.name, texture)).address,
                  on_host};
  return with_first_bytes(device, memory);
}

Handle create_image(Device& device, Handle context, cl_mem_flags flags, HostAddress format, HostAddress shape,
                    HostAddress host) {
  return make_image(device, context, flags, format,
                    device.context.take<cl_image_desc>(shape, "the description"), host);
}

Handle create_plane(Device& device, Handle context, cl_mem_flags flags, HostAddress format, size_t width,
                    size_t height, size_t pitch_bytes, HostAddress host) {
  return make_image(device, context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, pitch_bytes},
                    host);
}

Handle create_volume(Device& device, Handle context, cl_mem_flags flags, HostAddress format, size_t width,
                     size_t height, size_t depth, size_t pitch_bytes, size_t slice_pitch_bytes,
                     HostAddress host) {
  return make_image(device, context, flags, format,
                    {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, pitch_bytes, slice_pitch_bytes}, host);
}

void image_formats(Device& device, Handle context, cl_mem_flags /*flags*/, cl_mem_object_type /*type*/,
                   cl_uint room, HostAddress list, HostAddress count) {
  require<Context>(device, context);
  give_list(device, Info::of_all(supported_formats()).bytes.value_or(""), sizeof(cl_image_format), room, list,
            count);
}

Info memory_info(Device& device, Handle handle, cl_uint name) {
  auto& memory = require<Memory>(device, handle);
  const uint64_t offset_bytes = memory.address - memory.whole().address;
  switch (name) {
    case CL_MEM_TYPE: return Info::of(memory.image ? memory.image->kind : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS: return Info::of(memory.flags);
    case CL_MEM_SIZE: return Info::of(memory.size_bytes);
    case CL_MEM_HOST_PTR:
      return Info::of((memory.flags & CL_MEM_USE_HOST_PTR) != 0 ? memory.whole().on_host + offset_bytes : 0);
    case CL_MEM_MAP_COUNT: return Info::of(static_cast<cl_uint>(memory.mappings.size()));
    case CL_MEM_REFERENCE_COUNT: return Info::of(memory.references);
    case CL_MEM_CONTEXT: return Info::of(memory.context().handle);
    case CL_MEM_ASSOCIATED_MEMOBJECT: return Info::of(memory.parent != nullptr ? memory.parent->handle : 0);
    case CL_MEM_OFFSET: return Info::of(offset_bytes);
    default: return {};
  }
}

Info image_info(Device& device, Handle handle, cl_uint name) {
  const auto& memory = require<Memory>(device, handle);
  if (!memory.image)
    device.context.refuse_argument(CL_INVALID_MEM_OBJECT, "is given a buffer where an image is due");
  const Image& image = *memory.image;
  const bool is_volume = image.kind == CL_MEM_OBJECT_IMAGE3D;
  switch (name) {
    case CL_IMAGE_FORMAT: return Info::of(image.format);
    case CL_IMAGE_ELEMENT_SIZE: return Info::of(image.texel_bytes);
    case CL_IMAGE_ROW_PITCH: return Info::of(image.on_host.pitch_bytes);
    case CL_IMAGE_SLICE_PITCH:
      return Info::of(is_volume ? image.on_host.pitch_bytes * image.on_host.rows_per_slice : 0);
    case CL_IMAGE_WIDTH: return Info::of(image.extent.x);
    case CL_IMAGE_HEIGHT: return Info::of(image.extent.y);
    case CL_IMAGE_DEPTH: return Info::of(is_volume ? image.extent.z : 0);
    case CL_IMAGE_ARRAY_SIZE:
    case CL_IMAGE_BUFFER: return Info::of(uint64_t{0});
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return Info::of(cl_uint{0});
    default: return {};
  }
}

Handle create_sampler(Device& device, Handle context, cl_bool is_normalised, cl_addressing_mode addressing,
                      cl_filter_mode filter) {
  auto& owner = require<Context>(device, context);
  expect(device,
         addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
             (filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR),
         CL_INVALID_VALUE, "is given an unknown addressing mode or filter");
  expect(device, is_normalised != CL_FALSE || addressing < CL_ADDRESS_REPEAT, CL_INVALID_VALUE,
         "is told to repeat coordinates that are not normalised");
  auto& sampler = create<Sampler>(device, &owner);
  sampler.is_normalised = is_normalised;
  sampler.addressing = addressing;
  sampler.filter = filter;
  return sampler.handle;
}

Info sampler_info(Device& device, Handle handle, cl_uint name) {
  const auto& sampler = require<Sampler>(device, handle);
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return Info::of(sampler.references);
    case CL_SAMPLER_CONTEXT: return Info::of(sampler.context().handle);
    case CL_SAMPLER_NORMALIZED_COORDS: return Info::of(sampler.is_normalised);
    case CL_SAMPLER_ADDRESSING_MODE: return Info::of(sampler.addressing);
    case CL_SAMPLER_FILTER_MODE: return Info::of(sampler.filter);
    default: return {};
  }
}

}  // namespace

void free_storage(Device& device, Memory& memory) {
  if (memory.parent != nullptr) return;
  if (memory.image) device.context.apply(Free{memory.image->descriptor});
  remove_buffer(device, memory.address);
  if (memory.on_host != 0 && (memory.flags & from_host) != CL_MEM_USE_HOST_PTR)
    device.context.process().release({memory.on_host, memory.size_bytes});
}

std::vector<CallEntry> memory_calls() {
  return {opencl_entry<create_buffer>("clCreateBuffer"),
          opencl_entry<create_sub_buffer>("clCreateSubBuffer"),
          opencl_entry<create_image>("clCreateImage"),
          opencl_entry<create_plane>("clCreateImage2D"),
          opencl_entry<create_volume>("clCreateImage3D"),
          opencl_entry<retain<Memory>>("clRetainMemObject"),
          opencl_entry<release<Memory>>("clReleaseMemObject"),
          opencl_entry<image_formats>("clGetSupportedImageFormats"),
          info_entry<memory_info>("clGetMemObjectInfo"),
          info_entry<image_info>("clGetImageInfo"),
          opencl_entry<create_sampler>("clCreateSampler"),
          opencl_entry<retain<Sampler>>("clRetainSampler"),
          opencl_entry<release<Sampler>>("clReleaseSampler"),
          info_entry<sampler_info>("clGetSamplerInfo")};
}

}  // namespace stridescope::program::opencl
