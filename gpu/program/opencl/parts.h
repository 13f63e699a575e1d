// The parts of memory objects that commands name, and the way of bytes to and from them.
#pragma once

#include "gpu/program/opencl/answers.h"

namespace stridescope::program::opencl {

using Triple = std::array<uint64_t, 3>;

// Some bytes of a memory object.
struct Part {
  Memory* memory = nullptr;
  StatedSide side;
  StatedExtent extent;
};

// These refuse the call. The object must be of the queue's context.
Memory& require_buffer(Device& device, Handle queue, Handle handle);
Part flat_part(Device& device, Memory& buffer, uint64_t offset_bytes, uint64_t size_bytes);
Part image_part(Device& device, Handle queue, Handle handle, HostAddress origin, HostAddress region);
Triple take_region(Device& device, HostAddress region);
// Rows and slices from `start`. A pitch of zero stands for a dense one.
StatedSide side_from(Device& device, uint64_t start, const Triple& origin, const StatedExtent& extent,
                     uint64_t pitch_bytes, uint64_t slice_pitch_bytes);
// The checks of copies know only whole buffers.
void check_within_sub_buffer(Device& device, const Part& part);
void check_host_access(Device& device, const Memory& memory, bool writes);

// Before a command uses it.
void bring_to_device(Device& device, Memory& memory);
// In the stream, with no wait.
void move_bytes(Device& device, StreamId stream, const StatedSide& to, const StatedSide& from,
                const StatedExtent& extent);
protocol::Area area_of(const StatedSide& side, const StatedExtent& extent);

}  // namespace stridescope::program::opencl
