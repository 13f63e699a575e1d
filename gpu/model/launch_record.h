// What an engine measured in one launch. Its size depends on the kernel's code, not on how long it ran.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "gpu/model/buffer.h"
#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"

namespace stridescope {

struct SiteCounts {
  SiteId site = 0;
  Space space =
      Space::global;         // Global, shared or constant; a generic site has an entry for each it reached.
  int64_t accesses = 0;      // By threads.
  int64_t requests = 0;      // By warps.
  int64_t transactions = 0;  // 32-byte sectors; in shared memory, wavefronts.
  int64_t ideal_transactions = 0;

  friend bool operator==(const SiteCounts&, const SiteCounts&) = default;
};

// All faults of one kind at one site in one target.
struct FaultRecord {
  SiteId site = 0;
  Target target;
  Fault fault = Fault::none;
  int64_t count = 0;
  ThreadId first_thread = 0;
  int64_t first_offset_bytes = 0;  // Of that thread's first such access.
  int64_t lowest_offset_bytes = 0;
  int64_t highest_offset_bytes = 0;

  friend bool operator==(const FaultRecord&, const FaultRecord&) = default;
};

// The threads that one assert or trap ended.
struct StopRecord {
  int32_t stop = 0;        // Into KernelInfo::stops.
  bool is_assert = false;  // Else a trap.
  std::string condition;   // An assert's text.
  int64_t count = 0;
  ThreadId first_thread = 0;

  friend bool operator==(const StopRecord&, const StopRecord&) = default;
};

// The threads that passed one of KernelInfo::marks.
struct MarkRecord {
  int32_t mark = 0;
  int64_t count = 0;
  ThreadId first_thread = 0;
  ThreadId last_thread = 0;
  uint64_t highest_value = 0;

  friend bool operator==(const MarkRecord&, const MarkRecord&) = default;
};

struct BufferUse {
  BufferId buffer = no_buffer;
  bool read = false;
  bool written = false;
  bool conflict = false;   // Some cell of it has a conflict.
  int64_t cell_bytes = 4;  // The bytes that one cell stands for.
  bool loaded = false;     // Read otherwise than by an atomic.

  friend bool operator==(const BufferUse&, const BufferUse&) = default;
};

// Distinct real elements; padding is not counted. An atomic counts as both.
struct ElementCounts {
  int64_t read = 0;
  int64_t written = 0;

  friend bool operator==(const ElementCounts&, const ElementCounts&) = default;
};

enum class LaunchEnd : uint8_t {
  finished,
  stopped,         // By the time limit or by cancelling. The maps hold what happened until then.
  deadlock,        // The threads of a block wait for each other for good.
  stack_overflow,  // Calls nest too deeply.
  heap_full,       // Kernels have allocated more in all than our heap holds; it never reuses what they free.
};

struct LaunchRecord {
  std::shared_ptr<const KernelInfo> kernel;
  LaunchShape shape;
  LaunchEnd end = LaunchEnd::finished;
  std::vector<SiteCounts> sites;    // By site, then space.
  std::vector<FaultRecord> faults;  // By site, target, then fault.
  std::vector<StopRecord> stops;
  std::vector<MarkRecord> marks;
  std::vector<BufferUse> buffers;  // Those with a touched cell, by id.
  int64_t busy_threads = 0;        // Threads that accessed global memory.
  std::string printed;             // By printf, in the order of blocks.
  double stalled_seconds = 0;  // Of a launch that was stopped: how long some block had been running by then.
  double compile_milliseconds = 0;  // The part of the call that went into preparing the kernel's code.
  // Suspicions that are cheap to raise, for an Observer to judge in a rerun.
  bool shared_conflict = false;
  bool uneven_barrier =
      false;  // Threads waited at different ones, or one ended after an access while others waited.
  bool left_at_start = false;  // A thread ended before a barrier that others came to, having passed none,
  bool left_later = false;     // or having passed some.
};

// With one entry for all the accesses that a line's wider instructions of one kind were lowered to.
std::vector<SiteCounts> counts_by_instruction(const LaunchRecord& record);

inline int64_t access_count(const LaunchRecord& record) {
  int64_t count = 0;
  for (const SiteCounts& site : record.sites) count += site.accesses;
  return count;
}

}  // namespace stridescope
