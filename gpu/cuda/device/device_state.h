// The structures that the host and our device code share.
#pragma once

#include <cstdint>

#include "gpu/engine/access_rules.h"
#include "gpu/engine/same_address.h"
#include "gpu/engine/ticks.h"
#include "gpu/model/layout.h"

namespace stridescope::cuda {

// What each access needs to know of its site, as one constant in the kernel's code.
struct PackedSite {
  uint64_t bits = 0;

  // A generic access that reaches a buffer counts as a global one.
  static constexpr PackedSite of(uint32_t number, const SiteRule& rule, uint32_t size_shift) {
    const uint32_t flags = size_shift | (rule.space == Space::constant ? 8U : 0U) | (rule.reads ? 16U : 0U) |
                           (rule.trusts_atomics ? 32U : 0U);
    return {uint64_t{flags} << 32 | number};
  }
  // The same site, where it is known to move so much outside constant memory. The compiler then knows too.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr PackedSite sized(uint32_t size_shift) const {
    return {uint64_t{(flags() & ~15U) | size_shift} << 32 | number()};
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint32_t number() const { return static_cast<uint32_t>(bits); }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint32_t flags() const {
    return static_cast<uint32_t>(bits >> 32);
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint32_t size_shift() const { return flags() & 7; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint8_t size_bytes() const {
    return static_cast<uint8_t>(1U << size_shift());
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr Space space() const {
    return (flags() & 8) != 0 ? Space::constant : Space::global;
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool reads() const { return (flags() & 16) != 0; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool trusts_atomics() const { return (flags() & 32) != 0; }
};

// A cell that many blocks share has no use for its scratch bits. While a kernel runs, they take reads that
// are still to be added to its count.
inline constexpr int late_reads_shift = Cell::state_shift;

STRIDESCOPE_PORTABLE constexpr Cell with_late_reads(Cell cell) {
  if (!cell.many_blocks()) return cell;
  const Cell reported{cell.bits & ((uint64_t{1} << late_reads_shift) - 1)};
  return cell.written() ? reported : counted_more(reported, cell.bits >> late_reads_shift);
}

// A buffer's bytes, and its two planes of one bit a byte.
struct DeviceContents {
  uint8_t* data = nullptr;
  uint32_t* written = nullptr;
  uint32_t* stored = nullptr;
};

// The map of a large buffer has only the pages that are touched, in the order that threads come to them. So
// has the copy of what they held before.
struct MapPages {
  static constexpr int64_t page_bytes = 4096;
  static constexpr uint32_t being_saved = ~0U;
  static constexpr uint32_t without_room = ~0U - 1;

  uint32_t* places = nullptr;  // By page: 0, or one more than its place. Null where the map is whole.
  uint32_t* pages = nullptr;   // By place.
  uint32_t* count = nullptr;   // Of the pages that wanted a place.
  uint32_t room = 0;

  STRIDESCOPE_PORTABLE static constexpr bool is_place(uint32_t entry) {
    return entry != 0 && entry < without_room;
  }
};

// An entry of the table of all buffers, by id.
struct DeviceBuffer {
  BufferRule rule;
  DeviceContents contents;
  uint64_t* cells = nullptr;
  uint32_t cell_shift = 2;
  uint32_t launch = 0;  // Only in this launch is the buffer mapped and saved.
  uint32_t job = 0;
  DeviceContents before;
  MapPages paging;
  uint32_t* tick_plane = nullptr;
  Ticks ticks = Ticks::none;  // With any, it has no cells.
  uint8_t tick_element_shift = 2;
};

// A mapped buffer that lies alone in its slot and is small enough for 32 bits, as the short cut for faultless
// requests needs it. The low half of an address is then the offset.
struct NearBuffer {
  uint32_t high_address = ~0U;
  uint32_t size_bytes = 0;
  uint32_t cell_shift = 2;
  int32_t id = 0;
  // An offset times the first wraps round to its place in its row, as a fraction of 2^64. The second is where
  // padding begins on that scale.
  uint64_t per_byte = 0;
  uint64_t padding_start = 1;
  uint8_t* data = nullptr;
  const uint32_t* written = nullptr;
  uint64_t* cells = nullptr;
  uint32_t writable_bytes = 0;
  uint32_t ticks = static_cast<uint32_t>(Ticks::none);
  uint32_t* tick_plane = nullptr;

  static constexpr uint32_t count = 32;

  STRIDESCOPE_PORTABLE static constexpr uint32_t place_of(uint64_t address) {
    return static_cast<uint32_t>(address >> address_map::slot_shift) % count;
  }

  // Rows must not be shorter than an access can be.
  static constexpr bool suits(const BufferRule& rule) {
    constexpr int64_t widest_access_bytes = 16;
    return static_cast<uint32_t>(rule.address) == 0 && rule.size_bytes <= INT32_MAX &&
           (rule.pitch_bytes == 0 || rule.row_bytes >= widest_access_bytes);
  }

  // The buffer must suit, and have all of its map.
  static constexpr NearBuffer of(const DeviceBuffer& buffer, int32_t id) {
    constexpr uint32_t coarser_than_any_access = 8;
    const BufferRule& rule = buffer.rule;
    const bool padded = rule.pitch_bytes != 0;
    const uint64_t per_byte = padded ? UINT64_MAX / static_cast<uint64_t>(rule.pitch_bytes) + 1 : 0;
    const auto size_bytes = static_cast<uint32_t>(rule.size_bytes);
    return {static_cast<uint32_t>(rule.address >> 32),
            size_bytes,
            buffer.ticks == Ticks::none ? buffer.cell_shift : coarser_than_any_access,
            id,
            per_byte,
            padded ? per_byte * static_cast<uint64_t>(rule.row_bytes) : 1,
            buffer.contents.data,
            buffer.contents.written,
            buffer.cells,
            rule.read_only ? 0 : size_bytes,
            static_cast<uint32_t>(buffer.ticks),
            buffer.tick_plane};
  }

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool holds(uint64_t address, uint32_t access_bytes,
                                                          AccessOp op) const {
    const auto offset = static_cast<uint32_t>(address);
    const uint32_t last = access_bytes - 1;
    const bool is_inside = (offset | last) < (op == AccessOp::load ? size_bytes : writable_bytes);
    return ((static_cast<uint32_t>(address >> 32) ^ high_address) | (offset & last)) == 0 && is_inside;
  }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool is_in_row(uint32_t offset, uint32_t access_bytes) const {
    return offset * per_byte < padding_start - (access_bytes - 1) * per_byte;
  }
  // Whether buffer_fault would find nothing.
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr bool admits(uint64_t address, uint32_t access_bytes,
                                                           AccessOp op) const {
    return holds(address, access_bytes, op) && is_in_row(static_cast<uint32_t>(address), access_bytes);
  }
};

// One buffer that is made ready before a launch and summed up after it.
struct MapJob {
  DeviceBuffer buffer;
  int32_t id = 0;
};

struct JobResult {
  CellTotals totals;
  uint32_t narrow_bytes;  // The sizes of the accesses that were narrower than a cell, or-ed together.
};

// Why the kernel is asked to end early, or ended itself.
namespace halt {
inline constexpr uint32_t by_host = 1;
inline constexpr uint32_t unmapped_buffer = 2;
inline constexpr uint32_t fault_table_full = 4;
inline constexpr uint32_t stack_full = 8;
inline constexpr uint32_t deadlock = 16;
inline constexpr uint32_t map_full = 32;
// An access did not fit a buffer with these ticks.
STRIDESCOPE_PORTABLE constexpr uint32_t unfit(Ticks ticks) { return 64U << static_cast<int>(ticks); }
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
  uint32_t left_at_start;
  uint32_t left_later;
  uint64_t started_block;
  uint64_t printed_bytes;
  uint64_t print_calls;
};

// Counters come in several copies, so that blocks do not all queue at one address. A copy starts with the
// number of busy threads, padded like a site's counters; those follow, by site and then space.
inline constexpr int counters_per_space = 4;  // Accesses, requests, transactions, ideal transactions.
inline constexpr int counted_spaces = 3;

STRIDESCOPE_PORTABLE constexpr uint32_t counter_index(uint32_t site, Space space) {
  return counters_per_space * (1 + site * counted_spaces + static_cast<uint32_t>(space));
}

struct StopSlot {
  uint64_t count;
  uint64_t not_first_thread;
  uint64_t text;
};

struct MarkSlot {
  uint64_t count;
  uint64_t not_first_thread;
  uint64_t last_thread;
  uint64_t highest_value;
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

// What each thread keeps in the real shared memory.
struct ThreadWord {
  static constexpr uint32_t busy = 1;
  static constexpr uint32_t accessed_in_phase = 2;
  static constexpr uint32_t at_barrier = 4;
  static constexpr uint32_t at_exchange = 8;
  static constexpr uint32_t ended = 16;
  static constexpr int phase_shift = 5;
};

// The flags that an access sets in it.
STRIDESCOPE_PORTABLE constexpr uint32_t flags_after_access(Space reached) {
  return (reached == Space::local ? 0 : ThreadWord::accessed_in_phase) |
         (reached == Space::global ? ThreadWord::busy : 0);
}

// A thread's phase above its number in the block. The kernel keeps it in a register, for the short cuts.
struct Standing {
  static constexpr uint32_t one_phase = PhaseState::thread_mask + 1;

  uint32_t bits = 0;

  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint32_t thread_in_block() const { return bits % one_phase; }
  [[nodiscard]] STRIDESCOPE_PORTABLE constexpr uint32_t phase() const { return bits / one_phase; }
};

// What a block keeps at the start of the real shared memory. One word for each thread follows, and then, if
// they fit, the kernel's own shared memory and its cells.
struct BlockHeader {
  uint64_t first_thread = 0;
  uint64_t* counters = nullptr;
  uint32_t copy = 0;          // Of those.
  uint32_t last_arrival = 0;  // A phase and a barrier.
  // The first phase in which a thread ended: at all, after an access, and after a barrier.
  uint32_t leaving_phase = 0;
  uint32_t busy_leaving_phase = 0;
  uint32_t later_leaving_phase = 0;
  uint64_t kernel_stack = 0;
  uint64_t idle_since = 0;  // When a thread first paused after a barrier last moved, in nanoseconds.
  WidestAccess zeros{};     // What dropped loads read.
  WidestAccess sink{};      // Where dropped stores go.
};

// In constant memory.
struct LaunchContext {
  Index3 grid;
  Index3 first_block;  // Of the part of the grid that is running.
  Index3 global_offset;
  int64_t dimensions = 0;
  uint64_t grid_workspace = 0;
  uint32_t block_threads = 0;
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
  NearBuffer
      near_buffers[NearBuffer::count];  // NOLINT(*-avoid-c-arrays): device code cannot index a std::array.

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
  MarkSlot* marks = nullptr;
  uint64_t* counters = nullptr;
  uint32_t counters_per_copy = 0;
  uint32_t copy_mask = 0;
  FaultSlot* faults = nullptr;  // A table for each of several copies.
  uint32_t fault_copy_mask = 0;
  uint32_t fault_slot_mask = 0;
  uint8_t* printed = nullptr;
};

}  // namespace stridescope::cuda
