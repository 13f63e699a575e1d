// What the debugger can tell of one step, thread, warp or element.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "gpu/model/observer.h"
#include "gpu/model/step.h"
#include "gpu/model/tile.h"

namespace stridescope {

// A question was cancelled or ran out of time before memory got to the step that it is about.
class Interrupted : public UserError {
 public:
  using UserError::UserError;
};

// An element, or an element-sized piece of padding.
struct Piece {
  Target target;
  ByteRange bytes;

  friend bool operator==(const Piece&, const Piece&) = default;
};

// Buffers are told apart by their id alone, whichever space they were reached in.
constexpr Target buffer_target(BufferId buffer) { return {Space::global, buffer}; }
constexpr Target plain_target(Target target) {
  return target.is_buffer() ? buffer_target(target.index) : target;
}

struct TracedAccess {
  Access access;
  ThreadPlace place;
  AccessOp op = AccessOp::load;
  int size_bytes = 0;
  CallPath path;
  std::string target_name;  // Empty for a wild access.
  Location location;
  ElementType type;       // That of its buffer where that fits, or else the instruction's.
  bool is_moved = false;  // Of a texel that stands in for coordinates outside the texture.
};

// What was read or written: "11.0", or "3 -> 4" for an atomic. Empty for an access that was dropped.
std::string value_text(const TracedAccess& traced);

struct Trace {
  std::vector<TracedAccess> accesses;
  bool cut_short = false;  // There were more than asked for, or time ran out.
};

struct ElementDetail {
  Cell cell;                   // What the step did to it.
  std::optional<Bytes> value;  // After the step; nothing if no byte of it was ever written.
};

// The first element of each sample of a tile, padding included, x fastest.
struct TileValues {
  Bytes elements;
  std::vector<bool> written;
};

struct HistoryEntry {
  size_t step = 0;
  std::optional<TracedAccess> access;  // Of a launch; it holds the values of the bytes that it accessed.
  // Of a copy, a fill or a host write. The values are the whole piece's, and nothing while it is unwritten.
  AccessOp op = AccessOp::load;
  std::optional<Bytes> before;
  std::optional<Bytes> after;
};

struct History {
  std::vector<HistoryEntry> entries;
  bool cut_short = false;
};

enum class ThreadState : uint8_t { idle, busy, faulty };

struct LaneAccess {
  int lane = 0;
  Access access;
  // Global memory: its first 32-byte sector, counted from the buffer's start. Shared memory: its first bank.
  int64_t unit = 0;
};

// One execution of one instruction by one warp.
struct WarpRequest {
  WarpPlace place;
  Space space = Space::global;
  AccessOp op = AccessOp::load;
  int size_bytes = 0;             // For each lane.
  std::vector<LaneAccess> lanes;  // The active ones, lowest first.
  int64_t transactions = 0;       // Sectors; in shared memory, wavefronts.
  int64_t ideal_transactions = 0;
};

// One of a block's shared arrays, so that it can be drawn like a buffer.
struct SharedLayout {
  Buffer array;  // It has no id and no address. Its rows are as declared, or else as it is used.
  Swizzle swizzle;
  int64_t offset_bytes = 0;  // In the block's shared memory, which decides the banks.
  uint32_t phase_count = 1;  // The block's barriers, plus one.
};

}  // namespace stridescope
