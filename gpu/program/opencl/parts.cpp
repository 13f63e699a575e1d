#include "gpu/program/opencl/parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/program/cudart/transfer.h"

namespace stridescope::program::opencl {
namespace {

[[noreturn]] void refuse_outside(Device& device, const Memory& memory, std::string message,
                                 std::string hint) {
  device.context.refuse(
      CL_INVALID_VALUE,
      finding_about_memory(device, &memory,
                           {.code = Code::copy_out_of_bounds,
                            .message = fmt::format("{} {}", device.context.call_name(), message),
                            .hint = std::move(hint)}));
}

Memory& require_memory(Device& device, Handle queue, Handle handle, bool is_image) {
  const auto& user = require<Queue>(device, queue);
  auto& memory = require<Memory>(device, handle);
  require_same_context(device, user, memory);
  expect(device, memory.image.has_value() == is_image, CL_INVALID_MEM_OBJECT,
         is_image ? "is given a buffer where an image is due" : "is given an image where a buffer is due");
  return memory;
}

}  // namespace

Memory& require_buffer(Device& device, Handle queue, Handle handle) {
  return require_memory(device, queue, handle, false);
}

void check_within_sub_buffer(Device& device, const Part& part) {
  const Memory& memory = *part.memory;
  const auto real = [](uint64_t number) { return static_cast<double>(number); };
  const uint64_t start_bytes = part.side.address - memory.address;
  const double end_bytes =
      real(start_bytes) + real(part.extent.row_bytes) +
      (real(part.extent.slices - 1) * real(part.side.rows_per_slice) + real(part.extent.rows - 1)) *
          real(part.side.pitch_bytes);
  // One that starts outside might be taken for another buffer's.
  if (start_bytes <= memory.size_bytes && (memory.parent == nullptr || end_bytes <= real(memory.size_bytes)))
    return;
  refuse_outside(device, memory,
                 fmt::format("reaches byte {:.0f} of {}, which has {}", end_bytes,
                             object_text(memory, "the buffer"), memory.size_bytes),
                 "count the offset and the size in bytes, from its own start");
}

Part flat_part(Device& device, Memory& buffer, uint64_t offset_bytes, uint64_t size_bytes) {
  expect(device, size_bytes > 0, CL_INVALID_VALUE, "is given a size of zero",
         "the offset comes first, and the size second");
  const Part part{&buffer, {buffer.address + offset_bytes, size_bytes, 1}, {CopyForm::flat, size_bytes}};
  check_within_sub_buffer(device, part);
  return part;
}

Triple take_region(Device& device, HostAddress region) {
  const auto sizes = device.context.take<Triple>(region, "the region");
  expect(device, std::ranges::count(sizes, 0U) == 0, CL_INVALID_VALUE,
         fmt::format("is given a region of {}", fmt::join(sizes, " x ")),
         "give 1 along an axis that it does not use");
  return sizes;
}

StatedSide side_from(Device& device, uint64_t start, const Triple& origin, const StatedExtent& extent,
                     uint64_t pitch_bytes, uint64_t slice_pitch_bytes) {
  if (pitch_bytes == 0) pitch_bytes = extent.row_bytes;
  if (slice_pitch_bytes == 0) slice_pitch_bytes = pitch_bytes * extent.rows;
  expect(device, extent.slices == 1 || slice_pitch_bytes % pitch_bytes == 0, CL_INVALID_VALUE,
         fmt::format("is given a slice pitch of {} bytes, which is no multiple of the row pitch of {}",
                     slice_pitch_bytes, pitch_bytes),
         "give the row pitch times the rows of a slice");
  return {start == 0 ? 0 : start + origin[2] * slice_pitch_bytes + origin[1] * pitch_bytes + origin[0],
          pitch_bytes, extent.slices > 1 ? slice_pitch_bytes / pitch_bytes : extent.rows};
}

Part image_part(Device& device, Handle queue, Handle handle, HostAddress origin, HostAddress region) {
  Memory& memory = require_memory(device, queue, handle, true);
  const Image image = memory.image.value_or(Image());
  auto start = device.context.take<Triple>(origin, "the origin");
  const Triple sizes = take_region(device, region);
  const Triple room{static_cast<uint64_t>(image.extent.x), static_cast<uint64_t>(image.extent.y),
                    static_cast<uint64_t>(image.extent.z)};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (start[axis] <= room[axis] && sizes[axis] <= room[axis] - start[axis]) continue;
    refuse_outside(
        device, memory,
        fmt::format("takes {} texels from ({}) of {}, which is {}", fmt::join(sizes, " x "),
                    fmt::join(start, ","), object_text(memory, "the image"), fmt::join(room, " x ")),
        "an image's origin and region are in texels, not bytes, and x comes first");
  }
  start[0] *= image.texel_bytes;
  const StatedExtent extent{sizes[2] > 1 ? CopyForm::slices : CopyForm::rows, sizes[0] * image.texel_bytes,
                            sizes[1], sizes[2]};
  const uint64_t pitch_bytes = room[0] * image.texel_bytes;
  return {&memory, side_from(device, memory.address, start, extent, pitch_bytes, pitch_bytes * room[1]),
          extent};
}

void check_host_access(Device& device, const Memory& memory, bool writes) {
  const cl_mem_flags forbidding =
      CL_MEM_HOST_NO_ACCESS | (writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
  expect(device, (memory.flags & forbidding) == 0, CL_INVALID_OPERATION,
         fmt::format("{} {}, whose flags forbid that to the host", writes ? "writes" : "reads",
                     object_text(memory, "a memory object")));
}

void move_bytes(Device& device, StreamId stream, const StatedSide& to, const StatedSide& from,
                const StatedExtent& extent) {
  device.submission = {stream, true, true};
  transfer(device, to, from, extent, cudaMemcpyDefault);
}

protocol::Area area_of(const StatedSide& side, const StatedExtent& extent) {
  return {side.address,  extent.row_bytes, extent.rows,
          extent.slices, side.pitch_bytes, side.pitch_bytes * side.rows_per_slice};
}

void bring_to_device(Device& device, Memory& memory) {
  Memory& whole = memory.whole();
  if (!std::exchange(whole.awaits_first_use, false)) return;
  const uint64_t size_bytes = whole.size_bytes;
  if (!whole.image) {
    move_bytes(device, no_stream, {whole.address, size_bytes, 1}, {whole.on_host, size_bytes, 1},
               {CopyForm::flat, size_bytes});
    return;
  }
  const auto rows = static_cast<uint64_t>(whole.image->extent.y);
  const auto slices = static_cast<uint64_t>(whole.image->extent.z);
  const uint64_t row_bytes = size_bytes / rows / slices;
  move_bytes(device, no_stream, {whole.address, row_bytes, rows}, whole.image->on_host,
             {slices > 1 ? CopyForm::slices : CopyForm::rows, row_bytes, rows, slices});
}

}  // namespace stridescope::program::opencl
