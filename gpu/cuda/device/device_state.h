// The structures that the host and our device code share.
#pragma once

#include <cstdint>

#include "gpu/engine/access_rules.h"
#include "gpu/model/layout.h"

namespace stridescope::cuda {

// A buffer's bytes, and its two planes of one bit a byte.
struct DeviceContents {
  uint8_t* data = nullptr;
  uint32_t* written = nullptr;
  uint32_t* stored = nullptr;
};

// An entry of the table of all buffers, by id.
struct DeviceBuffer {
  BufferRule rule;
  DeviceContents contents;
  uint64_t* cells = nullptr;
  uint32_t cell_shift = 2;
  uint32_t launch = 0;  // Only in this launch is the buffer mapped and saved.
  uint32_t job = 0;
};

// One buffer that is made ready before a launch and summed up after it.
struct MapJob {
  DeviceBuffer buffer;
  DeviceContents before;
  int32_t id = 0;
};

struct JobResult {
  uint64_t flags;         // Of all its cells.
  uint32_t narrow_bytes;  // The sizes of the accesses that were narrower than a cell, or-ed together.
};

// Why the kernel is asked to end early, or ended itself.
namespace halt {
inline constexpr uint32_t by_host = 1;
inline constexpr uint32_t unmapped_buffer = 2;
inline constexpr uint32_t fault_table_full = 4;
inline constexpr uint32_t stack_full = 8;
}  // namespace halt

struct alignas(16) WidestAccess {
  uint64_t low;
  uint64_t high;
};

// The results all start as zeros, so minima are kept as maxima of the complement.
struct LaunchResults {
  uint32_t halt;
  uint32_t has_faults;
  uint32_t shared_conflict;
  uint32_t uneven_barrier;
  uint64_t started_block;
  uint64_t printed_bytes;
  uint64_t print_calls;
  WidestAccess zeros;  // What dropped loads read.
  WidestAccess sink;   // Where dropped stores go.
};

// Counters come in several copies, so that blocks do not all queue at one address. A copy starts with the
// number of busy threads, padded like a site's counters; those follow, by site and then space.
inline constexpr int counters_per_space = 4;  // Accesses, requests, transactions, ideal transactions.
inline constexpr int counted_spaces = 3;

STRIDESCOPE_PORTABLE constexpr uint64_t counter_index(uint64_t site, Space space) {
  return counters_per_space * (1 + site * counted_spaces + static_cast<uint64_t>(space));
}

struct StopSlot {
  uint64_t count;
  uint64_t not_first_thread;
  uint64_t text;
};

struct FaultSlot {
  uint64_t key;  // 0 while the slot is free.
  uint64_t count;
  uint64_t not_first_thread;
  int64_t first_offset_bytes;
  uint64_t not_lowest;  // Both as ordered_bits.
  uint64_t highest;
  uint32_t lock;
};

struct FaultKey {
  uint32_t site = 0;
  Target target;
  Fault fault = Fault::none;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint64_t packed() const {
    return uint64_t{site} << 38 | static_cast<uint64_t>(target.space) << 35 |
           static_cast<uint64_t>(fault) << 32 | static_cast<uint32_t>(target.index);
  }
  static constexpr FaultKey unpack(uint64_t bits) {
    return {static_cast<uint32_t>(bits >> 38),
            {static_cast<Space>(bits >> 35 & 7), static_cast<int32_t>(bits)},
            static_cast<Fault>(bits >> 32 & 7)};
  }
};

// Maps signed numbers to unsigned ones of the same order, and back.
STRIDESCOPE_PORTABLE constexpr uint64_t ordered_bits(uint64_t bits) {
  return bits ^ uint64_t { 1 } << 63;
}

// A print record follows, padded to 8 bytes. The members stand in the order that the output is sorted by.
struct PrintHeader {
  uint64_t block;
  uint32_t phase;
  uint32_t warp;
  uint64_t call;
  uint32_t lane;
  uint32_t size_bytes;
};

// What a block keeps at the start of the real shared memory. One word for each thread follows, and then, if
// they fit, the kernel's own shared memory and its cells.
struct BlockHeader {
  uint32_t last_arrival;   // A phase and a barrier.
  uint32_t leaving_phase;  // The first in which a thread ended after an access.
  uint64_t kernel_stack;
};

// In constant memory.
struct LaunchContext {
  Index3 grid;
  Index3 first_block;  // Of the part of the grid that is running.
  uint32_t dynamic_shared_bytes = 0;
  uint32_t launch = 0;

  const SiteRule* sites = nullptr;
  const address_map::FrameKind* frame_kinds = nullptr;
  uint8_t* arguments = nullptr;  // Only where the address of one is taken.
  const ByteRange* shared_arrays = nullptr;
  uint32_t frame_kind_count = 0;
  uint32_t shared_array_count = 0;

  const DeviceBuffer* buffers = nullptr;
  const int32_t* slot_owners = nullptr;
  const int32_t* packed = nullptr;
  uint32_t packed_count = 0;

  uint32_t shared_cell_shift = 2;
  uint32_t shared_bytes = 0;
  uint32_t arena_bytes = 0;         // Of one block: its shared memory and the cells.
  uint32_t arena_offset_bytes = 0;  // In the real shared memory,
  uint8_t* arenas = nullptr;        // unless they lie here.
  uint32_t has_barriers = 0;
  uint32_t stack_limit_bytes = 0;

  LaunchResults* results = nullptr;
  JobResult* job_results = nullptr;
  StopSlot* stops = nullptr;
  uint64_t* counters = nullptr;
  uint32_t counters_per_copy = 0;
  uint32_t copy_mask = 0;
  FaultSlot* faults = nullptr;
  uint32_t fault_slot_mask = 0;
  uint8_t* printed = nullptr;
};

}  // namespace stridescope::cuda
