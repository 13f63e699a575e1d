// Reading, writing, copying and filling buffers and images.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "gpu/program/cudart/transfer.h"
#include "gpu/program/opencl/loans.h"
#include "gpu/program/opencl/parts.h"
#include "gpu/program/opencl/queues.h"

namespace stridescope::program::opencl {
namespace {

constexpr bool is_read(cl_command_type type) {
  return type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT ||
         type == CL_COMMAND_READ_IMAGE;
}

void copy_with_host(Device& device, const Command& command, const Part& part, const StatedSide& host) {
  const bool reads = is_read(command.type);
  check_host_access(device, *part.memory, !reads);
  expect(device, !device.opencl->objects.contains(host.address), CL_INVALID_VALUE,
         "is given a handle where the host's memory is due", "between two buffers, use clEnqueueCopyBuffer");
  enqueue(device, command, [=](Device& running, StreamId stream) {
    const protocol::Area area = area_of(host, part.extent);
    bring_to_device(running, *part.memory);
    if (reads) end_loans_within(running, area);
    move_bytes(running, stream, reads ? host : part.side, reads ? part.side : host, part.extent);
    if (reads) part.memory->whole().unfetched_write.clear();
    if (!command.blocks) lend(running, area, reads, stream, part.memory->buffer);
  });
}

bool overlap(const Part& a, const Part& b) {
  const uint64_t rows = a.extent.rows * a.extent.slices;
  if (a.memory->buffer != b.memory->buffer || rows > a.memory->size_bytes) return false;
  const auto start = [](const Part& part, uint64_t row) {
    return part.side.address + (row / part.extent.rows * part.side.rows_per_slice + row % part.extent.rows) *
                                   part.side.pitch_bytes;
  };
  for (uint64_t in_a = 0, in_b = 0; in_a < rows && in_b < rows;) {
    const auto [lower, higher] = std::minmax({start(a, in_a), start(b, in_b)});
    if (higher - lower < a.extent.row_bytes) return true;
    ++(lower == start(a, in_a) ? in_a : in_b);
  }
  return false;
}

void copy_on_device(Device& device, const Command& command, const Part& to, const Part& from) {
  expect(device, !overlap(to, from), CL_MEM_COPY_OVERLAP, "is given a source and a destination that overlap",
         "copy through a second buffer");
  enqueue(device, command, [=](Device& running, StreamId stream) {
    for (const Part* part : {&to, &from}) bring_to_device(running, *part->memory);
    move_bytes(running, stream, to.side, from.side, to.extent);
    to.memory->whole().has_results |= from.memory->whole().has_results;
  });
}

template <cl_command_type Type>
void move_flat(Device& device, Handle queue, Handle buffer, cl_bool blocks, uint64_t offset_bytes,
               uint64_t size_bytes, HostAddress host, cl_uint count, HostAddress list, HostAddress event) {
  copy_with_host(device, {Type, queue, count, list, event, blocks != CL_FALSE},
                 flat_part(device, require_buffer(device, queue, buffer), offset_bytes, size_bytes),
                 {host, size_bytes, 1});
}

void copy_buffer(Device& device, Handle queue, Handle from, Handle to, uint64_t from_offset_bytes,
                 uint64_t to_offset_bytes, uint64_t size_bytes, cl_uint count, HostAddress list,
                 HostAddress event) {
  const Part source = flat_part(device, require_buffer(device, queue, from), from_offset_bytes, size_bytes);
  copy_on_device(device, {CL_COMMAND_COPY_BUFFER, queue, count, list, event},
                 flat_part(device, require_buffer(device, queue, to), to_offset_bytes, size_bytes), source);
}

Part rectangle_of(Device& device, Memory& buffer, HostAddress origin, HostAddress region,
                  uint64_t pitch_bytes, uint64_t slice_pitch_bytes) {
  const auto [row_bytes, rows, slices] = take_region(device, region);
  const StatedExtent extent{slices > 1 ? CopyForm::slices : CopyForm::rows, row_bytes, rows, slices};
  const Part part{&buffer,
                  side_from(device, buffer.address, device.context.take<Triple>(origin, "the origin"), extent,
                            pitch_bytes, slice_pitch_bytes),
                  extent};
  check_within_sub_buffer(device, part);
  return part;
}

template <cl_command_type Type>
void move_rectangle(Device& device, Handle queue, Handle buffer, cl_bool blocks, HostAddress origin,
                    HostAddress host_origin, HostAddress region, uint64_t pitch_bytes,
                    uint64_t slice_pitch_bytes, uint64_t host_pitch_bytes, uint64_t host_slice_pitch_bytes,
                    HostAddress host, cl_uint count, HostAddress list, HostAddress event) {
  const Part part = rectangle_of(device, require_buffer(device, queue, buffer), origin, region, pitch_bytes,
                                 slice_pitch_bytes);
  copy_with_host(device, {Type, queue, count, list, event, blocks != CL_FALSE}, part,
                 side_from(device, host, device.context.take<Triple>(host_origin, "the host's origin"),
                           part.extent, host_pitch_bytes, host_slice_pitch_bytes));
}

void copy_rectangle(Device& device, Handle queue, Handle from, Handle to, HostAddress from_origin,
                    HostAddress to_origin, HostAddress region, uint64_t from_pitch_bytes,
                    uint64_t from_slice_pitch_bytes, uint64_t to_pitch_bytes, uint64_t to_slice_pitch_bytes,
                    cl_uint count, HostAddress list, HostAddress event) {
  const Part source = rectangle_of(device, require_buffer(device, queue, from), from_origin, region,
                                   from_pitch_bytes, from_slice_pitch_bytes);
  expect(device,
         from != to || from_pitch_bytes == to_pitch_bytes || from_slice_pitch_bytes == to_slice_pitch_bytes,
         CL_INVALID_VALUE,
         "copies within one buffer, and is given other row and slice pitches for each side");
  copy_on_device(device, {CL_COMMAND_COPY_BUFFER_RECT, queue, count, list, event},
                 rectangle_of(device, require_buffer(device, queue, to), to_origin, region, to_pitch_bytes,
                              to_slice_pitch_bytes),
                 source);
}

template <cl_command_type Type>
void move_image(Device& device, Handle queue, Handle image, cl_bool blocks, HostAddress origin,
                HostAddress region, uint64_t pitch_bytes, uint64_t slice_pitch_bytes, HostAddress host,
                cl_uint count, HostAddress list, HostAddress event) {
  const Part part = image_part(device, queue, image, origin, region);
  copy_with_host(device, {Type, queue, count, list, event, blocks != CL_FALSE}, part,
                 side_from(device, host, {}, part.extent, pitch_bytes, slice_pitch_bytes));
}

void copy_image(Device& device, Handle queue, Handle from, Handle to, HostAddress from_origin,
                HostAddress to_origin, HostAddress region, cl_uint count, HostAddress list,
                HostAddress event) {
  const Part source = image_part(device, queue, from, from_origin, region);
  const Part target = image_part(device, queue, to, to_origin, region);
  const auto format_of = [](const Part& part) {
    return std::bit_cast<uint64_t>(part.memory->image.value_or(Image()).format);
  };
  expect(device, format_of(source) == format_of(target), CL_IMAGE_FORMAT_MISMATCH,
         "is given images of different formats");
  copy_on_device(device, {CL_COMMAND_COPY_IMAGE, queue, count, list, event}, target, source);
}

Part packed_like(Device& device, Memory& buffer, uint64_t offset_bytes, const StatedExtent& extent) {
  const Part part{&buffer, side_from(device, buffer.address, {offset_bytes, 0, 0}, extent, 0, 0), extent};
  check_within_sub_buffer(device, part);
  return part;
}

void copy_image_to_buffer(Device& device, Handle queue, Handle image, Handle buffer, HostAddress origin,
                          HostAddress region, uint64_t offset_bytes, cl_uint count, HostAddress list,
                          HostAddress event) {
  const Part source = image_part(device, queue, image, origin, region);
  copy_on_device(device, {CL_COMMAND_COPY_IMAGE_TO_BUFFER, queue, count, list, event},
                 packed_like(device, require_buffer(device, queue, buffer), offset_bytes, source.extent),
                 source);
}

void copy_buffer_to_image(Device& device, Handle queue, Handle buffer, Handle image, uint64_t offset_bytes,
                          HostAddress origin, HostAddress region, cl_uint count, HostAddress list,
                          HostAddress event) {
  const Part target = image_part(device, queue, image, origin, region);
  copy_on_device(device, {CL_COMMAND_COPY_BUFFER_TO_IMAGE, queue, count, list, event}, target,
                 packed_like(device, require_buffer(device, queue, buffer), offset_bytes, target.extent));
}

// A step fills with one byte only, so any other pattern is uploaded.
void lay_pattern(Device& device, StreamId stream, const Part& part, const Bytes& pattern,
                 HostAddress pattern_address) {
  const uint64_t size_bytes = part.extent.row_bytes;
  const bool fits = size_bytes <= part.memory->size_bytes - (part.side.address - part.memory->address);
  if (!fits || std::ranges::count(pattern, pattern.front()) == std::ssize(pattern)) {
    device.submission = {stream, true};
    set_bytes(device, part.side, part.extent, std::to_integer<int>(pattern.front()));
    return;
  }
  Bytes laid;
  while (laid.size() < size_bytes) laid.insert(laid.end(), pattern.begin(), pattern.end());
  const auto size = static_cast<int64_t>(size_bytes);
  device.context.apply(Copy{CopyForm::flat,
                            {pattern_address, size, size},
                            {part.side.address, size, size},
                            {size, 1, 1},
                            std::make_shared<const Bytes>(std::move(laid))},
                       stream);
}

void fill_buffer(Device& device, Handle queue, Handle buffer, HostAddress pattern_address,
                 uint64_t pattern_bytes, uint64_t offset_bytes, uint64_t size_bytes, cl_uint count,
                 HostAddress list, HostAddress event) {
  constexpr uint64_t longest_pattern_bytes = 128;
  const Part part = flat_part(device, require_buffer(device, queue, buffer), offset_bytes, size_bytes);
  expect(device, std::has_single_bit(pattern_bytes) && pattern_bytes <= longest_pattern_bytes,
         CL_INVALID_VALUE,
         fmt::format("is given a pattern of {} bytes, which must be a power of two up to {}", pattern_bytes,
                     longest_pattern_bytes));
  expect(device, (offset_bytes | size_bytes) % pattern_bytes == 0, CL_INVALID_VALUE,
         fmt::format(
             "is given an offset of {} and a size of {} bytes, which must be multiples of the pattern's {}",
             offset_bytes, size_bytes, pattern_bytes),
         "give both in bytes");
  Bytes pattern(pattern_bytes);
  if (!device.context.process().read({pattern_address, pattern_bytes}, pattern))
    device.context.refuse_wild_pointer(pattern_address, "the pattern");
  enqueue(device, {CL_COMMAND_FILL_BUFFER, queue, count, list, event}, [=](Device& running, StreamId stream) {
    bring_to_device(running, *part.memory);
    lay_pattern(running, stream, part, pattern, pattern_address);
  });
}

}  // namespace

std::vector<CallEntry> copy_calls() {
  return {opencl_entry<move_flat<CL_COMMAND_READ_BUFFER>>("clEnqueueReadBuffer"),
          opencl_entry<move_flat<CL_COMMAND_WRITE_BUFFER>>("clEnqueueWriteBuffer"),
          opencl_entry<copy_buffer>("clEnqueueCopyBuffer"),
          opencl_entry<move_rectangle<CL_COMMAND_READ_BUFFER_RECT>>("clEnqueueReadBufferRect"),
          opencl_entry<move_rectangle<CL_COMMAND_WRITE_BUFFER_RECT>>("clEnqueueWriteBufferRect"),
          opencl_entry<copy_rectangle>("clEnqueueCopyBufferRect"),
          opencl_entry<move_image<CL_COMMAND_READ_IMAGE>>("clEnqueueReadImage"),
          opencl_entry<move_image<CL_COMMAND_WRITE_IMAGE>>("clEnqueueWriteImage"),
          opencl_entry<copy_image>("clEnqueueCopyImage"),
          opencl_entry<copy_image_to_buffer>("clEnqueueCopyImageToBuffer"),
          opencl_entry<copy_buffer_to_image>("clEnqueueCopyBufferToImage"),
          opencl_entry<fill_buffer>("clEnqueueFillBuffer")};
}

}  // namespace stridescope::program::opencl
