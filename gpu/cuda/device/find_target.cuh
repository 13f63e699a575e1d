// From a virtual address to what it belongs to, and to the real memory behind it.
#pragma once

#include "gpu/cuda/device/thread_context.cuh"

namespace stridescope::cuda {

struct Found {
  Target target;
  int64_t offset_bytes = 0;
  int64_t target_bytes = 0;
  uint8_t* start = nullptr;  // Of the target.
};

// As AddressSpace::blame.
__device__ inline int32_t blame(uint64_t address) {
  const LaunchContext& launch = context();
  if (address < address_map::packed_start || address >= address_map::heap_end) {
    const uint64_t slot = address >> address_map::slot_shift;
    return slot < address_map::slot_count ? __ldg(&launch.slot_owners[slot]) : -1;
  }
  if (launch.packed_count == 0) return -1;
  const auto rule = [&](uint32_t n) -> const BufferRule& { return launch.buffers[launch.packed[n]].rule; };
  uint32_t below = 0;
  for (uint32_t above = launch.packed_count; above - below > 1;) {
    const uint32_t middle = below + (above - below) / 2;
    (rule(middle).address <= address ? below : above) = middle;
  }
  const uint64_t end = rule(below).address + rule(below).size_bytes;
  const bool next_is_nearer =
      below + 1 < launch.packed_count && address >= end && address - end >= rule(below + 1).address - address;
  return launch.packed[below + (next_is_nearer ? 1 : 0)];
}

__device__ inline Found find_buffer(uint64_t address, Space space) {
  const int32_t id = blame(address);
  if (id < 0) return {{space, -1}, static_cast<int64_t>(address)};
  const DeviceBuffer& buffer = context().buffers[id];
  return {{space, id},
          static_cast<int64_t>(address - buffer.rule.address),
          buffer.rule.freed ? 0 : buffer.rule.size_bytes,
          buffer.contents.data};
}

__device__ inline Found find_shared(uint64_t address, bool is_generic) {
  const auto low = static_cast<uint32_t>(address);
  const uint32_t number = shared_array_at(low);
  if (number >= context().shared_array_count) return {{Space::shared, -1}, low};
  const ByteRange array = context().shared_arrays[number];
  const uint32_t start = address_map::shared_array_address(number, static_cast<uint32_t>(array.offset_bytes));
  return {{Space::shared, static_cast<int32_t>(number)},
          static_cast<int64_t>((is_generic ? address - address_map::shared_window : low) - start),
          array.size_bytes,
          arena() + array.offset_bytes};
}

__device__ inline Found find_local(uint64_t address, AccessOp op) {
  const address_map::LocalAddress local = address_map::split_local(address);
  if (!address_map::is_local(address) || local.kind >= context().frame_kind_count) {
    return {{Space::local, -1}, static_cast<int64_t>(address)};
  }
  // The address holds the low 20 bits of the frame's place; the rest is that of the nearest such place.
  const uint64_t here = stack_address();
  const int32_t distance =
      static_cast<int32_t>((local.stack_position_bytes - static_cast<uint32_t>(here)) << 12) >> 12;
  const address_map::FrameKind frame = context().frame_kinds[local.kind];
  return {{Space::local, static_cast<int32_t>(frame.size_bytes)},
          local.offset_bytes,
          reachable_bytes(frame, op),
          frame.is_argument() ? context().arguments + frame.argument_offset_bytes
                              : reinterpret_cast<uint8_t*>(here + distance)};
}

// A byte at a generic address, unchecked and unmapped; 0 where there is none.
__device__ __noinline__ inline uint8_t peek_byte(uint64_t address) {
  const Space space = space_reached(Space::generic, address);
  const Found found = space == Space::local ? find_local(address, AccessOp::load)
                                            : (space == Space::shared ? find_shared(address, true)
                                                                      : find_buffer(address, space));
  return placement_fault(found.offset_bytes, found.target_bytes, 0, 1) == Fault::none
             ? found.start[found.offset_bytes]
             : 0;
}

}  // namespace stridescope::cuda
