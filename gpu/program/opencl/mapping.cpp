// Mapping is a copy to the host, and unmapping a copy back, as on a GPU with memory of its own.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/opencl/loans.h"
#include "gpu/program/opencl/parts.h"
#include "gpu/program/opencl/queues.h"

namespace stridescope::program::opencl {
namespace {

StatedSide place_on_host(Device& device, const Part& part) {
  Memory& whole = part.memory->whole();
  if (whole.on_host == 0) whole.on_host = device.context.process().allocate(whole.size_bytes);
  if (whole.on_host == 0) throw CallFailed(CL_MAP_FAILURE);
  const uint64_t offset_bytes = part.side.address - whole.address;
  if (!whole.image || (whole.flags & CL_MEM_USE_HOST_PTR) == 0)
    return {whole.on_host + offset_bytes, part.side.pitch_bytes,
            whole.image ? static_cast<uint64_t>(whole.image->extent.y) : 1};
  const StatedSide& own = whole.image->on_host;
  const uint64_t row = offset_bytes / part.side.pitch_bytes;
  const auto rows = static_cast<uint64_t>(whole.image->extent.y);
  return {own.address + (row / rows * own.rows_per_slice + row % rows) * own.pitch_bytes +
              offset_bytes % part.side.pitch_bytes,
          own.pitch_bytes, own.rows_per_slice};
}

// Memory that is mapped only to be filled may be unwritten, so no step shows that it is read.
void show_unseen(Device& device, const Part& part, const StatedSide& host) {
  const Buffer& buffer = device.context.engine().memory()[part.memory->buffer];
  const protocol::Area from = area_of(part.side, part.extent);
  const auto whole = [](uint64_t number) { return static_cast<int64_t>(number); };
  const Layout where{whole(from.address - buffer.address),
                     1,
                     {whole(from.row_bytes), whole(from.rows), whole(from.slices)},
                     {1, whole(from.pitch_bytes), whole(from.slice_pitch_bytes)}};
  Bytes bytes(from.packed_bytes());
  device.context.engine().read(buffer.id, where, bytes);
  if (!device.context.process().write(area_of(host, part.extent), bytes)) throw CallFailed(CL_MAP_FAILURE);
}

StatedSide map(Device& device, const Command& command, const Part& part, cl_map_flags flags) {
  constexpr cl_map_flags writing = CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION;
  expect(device, flags <= CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
         fmt::format("is given the flags {:#x}, which are unknown or exclude each other", flags));
  if ((flags & CL_MAP_READ) != 0) check_host_access(device, *part.memory, false);
  if ((flags & writing) != 0) check_host_access(device, *part.memory, true);
  const StatedSide host = place_on_host(device, part);
  enqueue(device, command, [=](Device& running, StreamId stream) {
    Memory& whole = part.memory->whole();
    bring_to_device(running, whole);
    end_loans_within(running, area_of(host, part.extent));
    if ((flags & CL_MAP_READ) != 0 && whole.has_results) {
      move_bytes(running, stream, host, part.side, part.extent);
    } else if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
      show_unseen(running, part, host);
    }
    whole.unfetched_write.clear();
    if (!command.blocks && (flags & CL_MAP_READ) != 0)
      lend(running, area_of(host, part.extent), true, stream, whole.buffer);
  });
  part.memory->mappings.push_back(
      {host, part.side, part.extent, flags != CL_MAP_READ, innermost(device.context.path())});
  return host;
}

HostAddress map_buffer(Device& device, Handle queue, Handle handle, cl_bool blocks, cl_map_flags flags,
                       uint64_t offset_bytes, uint64_t size_bytes, cl_uint count, HostAddress list,
                       HostAddress event) {
  Memory& buffer = require_buffer(device, queue, handle);
  expect(device, offset_bytes <= buffer.size_bytes && size_bytes <= buffer.size_bytes - offset_bytes,
         CL_INVALID_VALUE,
         fmt::format("is given {} bytes from byte {} of {}, which has {}", size_bytes, offset_bytes,
                     object_text(buffer, "the buffer"), buffer.size_bytes));
  return map(device, {CL_COMMAND_MAP_BUFFER, queue, count, list, event, blocks != CL_FALSE},
             flat_part(device, buffer, offset_bytes, size_bytes), flags)
      .address;
}

HostAddress map_image(Device& device, Handle queue, Handle image, cl_bool blocks, cl_map_flags flags,
                      HostAddress origin, HostAddress region, HostAddress pitch_result,
                      HostAddress slice_pitch_result, cl_uint count, HostAddress list, HostAddress event) {
  const Part part = image_part(device, queue, image, origin, region);
  device.context.check_host_pointer(pitch_result, "the row pitch");
  const StatedSide host =
      map(device, {CL_COMMAND_MAP_IMAGE, queue, count, list, event, blocks != CL_FALSE}, part, flags);
  device.context.give(pitch_result, host.pitch_bytes, "the row pitch");
  const bool is_volume = part.memory->image.value_or(Image()).kind == CL_MEM_OBJECT_IMAGE3D;
  if (slice_pitch_result != 0 || is_volume)
    device.context.give(slice_pitch_result, is_volume ? host.pitch_bytes * host.rows_per_slice : 0,
                        "the slice pitch");
  return host.address;
}

void unmap(Device& device, Handle queue, Handle handle, HostAddress pointer, cl_uint count, HostAddress list,
           HostAddress event) {
  auto& memory = require<Memory>(device, handle);
  const auto found = std::ranges::find_if(
      memory.mappings, [&](const Memory::Mapping& each) { return each.on_host.address == pointer; });
  expect(device, found != memory.mappings.end(), CL_INVALID_VALUE,
         fmt::format("is given a pointer that no mapping of {} has now", object_text(memory, "that object")),
         "pass the very pointer that mapping gave, once");
  enqueue(device, {CL_COMMAND_UNMAP_MEM_OBJECT, queue, count, list, event},
          [mapping = *found](Device& running, StreamId stream) {
            if (mapping.is_written)
              move_bytes(running, stream, mapping.on_device, mapping.on_host, mapping.extent);
          });
  memory.mappings.erase(found);
}

}  // namespace

std::vector<CallEntry> mapping_calls() {
  return {opencl_entry<map_buffer>("clEnqueueMapBuffer"), opencl_entry<map_image>("clEnqueueMapImage"),
          opencl_entry<unmap>("clEnqueueUnmapMemObject")};
}

}  // namespace stridescope::program::opencl
