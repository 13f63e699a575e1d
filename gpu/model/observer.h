// The events of a rerun. All detail beyond the maps comes from here: traces, strides, races, playback.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"

namespace stridescope {

using AccessValue = std::array<std::byte, 16>;

// One thread's access.
struct Access {
  ThreadId thread = 0;
  SiteId site = 0;
  Target target;
  int64_t offset_bytes = 0;  // From the target's start.
  Fault fault = Fault::none;
  uint32_t phase = 0;  // Barriers that the block had passed.
  AccessValue before{};
  AccessValue after{};
};

struct WarpPlace {
  int64_t block = 0;
  int warp = 0;  // Within the block.
  LaneMask lanes = 0;
};

using PeekByte = std::function<std::optional<uint8_t>(int lane, uint64_t address)>;

// Events come from one thread, in one fixed order that a GPU could have taken. A block's events are mixed
// with another's only if it waits for one.
class Observer {
 public:
  virtual ~Observer() = default;

  // One request. Only the entries of place.lanes mean anything. Local memory is reported only where it
  // faults.
  virtual void on_access(const WarpPlace& /*place*/, const std::array<Access, warp_lanes>& /*accesses*/) {}
  // `barrier` is into KernelInfo::barriers.
  virtual void on_barrier_arrival(const WarpPlace& /*place*/, int /*barrier*/) {}
  // Ends a barrier for the lanes that arrived at it, given by warp.
  virtual void on_barrier_release(int64_t /*block*/, const std::vector<LaneMask>& /*lanes*/) {}
  // A warp-level call names lanes that have ended, or else that wait elsewhere for good. `mark` is the
  // call's.
  virtual void on_lanes_missing(const WarpPlace& /*place*/, int /*mark*/, LaneMask /*missing*/,
                                bool /*ended*/) {}
  // `mark` is a watch. peek(lane, address) gives a byte as that lane would read it, or nothing where it is
  // unset.
  virtual void on_watch(const WarpPlace& /*place*/, const Mark& /*mark*/,
                        std::span<const uint64_t, warp_lanes> /*values*/, const PeekByte& /*peek*/) {}
  virtual void on_copy_event(const WarpPlace& /*place*/, CopyEvent /*event*/,
                             std::span<const uint64_t, warp_lanes> /*values*/) {}
  virtual void on_warp_sync(const WarpPlace& /*place*/) {}
  virtual void on_fence(const WarpPlace& /*place*/, Scope /*scope*/) {}
  virtual void on_exit(const WarpPlace& /*place*/) {}
  virtual void on_block_end(int64_t /*block*/) {}
  // Asked now and then; true ends the rerun early.
  [[nodiscard]] virtual bool satisfied() const { return false; }
  // If so, values and reads of unwritten bytes may be left out, and the selected blocks of a launch that
  // raced may run as if they had come first.
  [[nodiscard]] virtual bool wants_only_addresses() const { return false; }
  // Whether it is told of the sites of SiteKind::own.
  [[nodiscard]] virtual bool wants_own_accesses() const { return false; }
};

// The blocks to observe, in rising order; nothing means all.
using BlockSelection = std::optional<std::vector<int64_t>>;

}  // namespace stridescope
