// What is known of a kernel before it runs: its parameters, access sites, barriers and shared arrays.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/model/access_kind.h"
#include "gpu/model/element_type.h"
#include "gpu/model/launch_shape.h"
#include "gpu/model/layout.h"

namespace stridescope {

enum class Scope : uint8_t { block, device };

// How an access takes part in the memory model. A plain atomicAdd is relaxed.
enum class Ordering : uint8_t { weak, is_volatile, relaxed, acquire, release, acquire_release };

using SiteId = int32_t;

// What an access is part of. Lowering turns each wider instruction into plain accesses of its kind.
enum class SiteKind : uint8_t {
  plain,
  heap,  // Of malloc or free.
  own,   // It reads a descriptor or keeps a named barrier, which on hardware is no access. It is never shown.
  texel,
  surface,
  fragment,  // Of ldmatrix, stmatrix or wmma.
  async_copy,
  bulk_copy,
  mbarrier,
};

// How much of what it measures an access adds to its instruction's cost.
enum class CostShare : uint8_t { whole, transactions, nothing };

// One memory instruction, reached by one call path.
struct Site {
  CallPath path;
  Space space = Space::generic;  // As the instruction names it; counts and faults give the space it reached.
  AccessOp op = AccessOp::load;
  int size_bytes = 0;
  ScalarKind scalar = ScalarKind::opaque;
  int scalar_bytes = 0;  // Less than size_bytes in a vector access.
  Ordering ordering = Ordering::weak;
  Scope scope = Scope::device;
  bool result_used = false;  // Of an atomic: something depends on the value it returns.
  bool polls = false;        // Of a volatile load: its value decides whether a loop round it goes on.
  bool settles = false;      // Of an atomic: it may leave the value as it is, so testing first can save it.
  bool only_tests = false;   // Of a load: its value is only compared, and such an atomic follows.
  SiteKind kind = SiteKind::plain;
  CostShare share = CostShare::whole;
  bool is_moved = false;  // Of a texel: its coordinates lay outside, and were clamped, wrapped or mirrored.
  // Bit n: the address may be worked out from the eight bytes at 8n of the launch's arguments.
  uint64_t argument_words = 0;
  // Of a load, bit n: the kernel computes with byte n. The other bytes are dropped or only stored again.
  uint16_t computed_bytes = 0;
  // The struct that a load copies along with its neighbours, from the load's address. Empty if nothing uses
  // it.
  ByteRange record;

  [[nodiscard]] bool is_asynchronous() const {
    return kind == SiteKind::async_copy || kind == SiteKind::bulk_copy;
  }
  // If not, its addresses come from a descriptor, and say nothing of the kernel's indexing.
  [[nodiscard]] bool is_indexed() const {
    return kind != SiteKind::texel && kind != SiteKind::bulk_copy && kind != SiteKind::mbarrier;
  }
  // As the instruction names it, which for a float is often only bits.
  [[nodiscard]] ElementType type() const {
    return scalar == ScalarKind::opaque || scalar_bytes == 0
               ? ElementType::opaque(size_bytes)
               : ElementType{"", scalar, scalar_bytes, 1}.resized(size_bytes);
  }
};

struct Barrier {
  CallPath path;
  std::vector<bool> sites_after;  // By SiteId: reached from this barrier without going round a loop.
  int64_t number = 0;             // Which of the block's sixteen barriers it uses.
};

// What lowering has a kernel report of itself as it runs.
enum class MarkKind : uint8_t {
  caller_not_in_mask,
  lanes_missing,      // Lanes that a warp-level call names had ended.
  reads_absent_lane,  // A shuffle does, which is harmless until the value is used.
  uses_absent_lane,
  uses_unset,
  heap_exhausted,  // malloc gives null.
  bad_free,
  deep_stack,          // Its value is the least that a GPU's stack would hold by then.
  leaves_local_array,  // Its value is the offset from the array's start.
  watch,               // Only in code that is stepped through.
  copy_event,          // Its tag is a CopyEvent. Like a watch, it is only for an observer.
  misaligned,          // Its tag is an AlignmentRule, and its value the address or the number at fault.
  partial_warp,        // An instruction that takes a whole warp has only the lanes of its value.
  waits_for_good,      // At a named barrier or an mbarrier, which nothing in the block moves any more.
  leaves_texture,      // Its value is a StrayCoordinate. The tag is 1 where hardware traps.
};

// How asynchronous copies come to be waited for. The last four have an mbarrier's address as their value.
enum class CopyEvent : uint8_t {
  commit,
  wait,  // For all but as many groups as its value.
  bulk_commit,
  bulk_wait_for_reads,
  bulk_wait,
  tie,       // The thread's cp.async copies count towards the mbarrier's phase.
  bulk_tie,  // So does the bulk copy that it has just made.
  phase_ends,
  phase_seen,
};

// What must be a multiple of more than the size of any one access.
enum class AlignmentRule : uint8_t {
  matrix_row,
  fragment_start,
  fragment_step,
  wide_access,
  bulk_size,
  box_start
};

constexpr int alignment_bytes(AlignmentRule rule) {
  if (rule == AlignmentRule::box_start) return 128;
  return rule == AlignmentRule::wide_access ? 32 : 16;
}

enum class ValueUse : uint8_t { store, branch, address };

struct Mark {
  MarkKind kind = MarkKind::lanes_missing;
  CallPath path;
  ValueUse use = ValueUse::store;
  std::vector<int32_t> origins;   // Of uses_absent_lane: the marks of the shuffles that can feed it.
  std::vector<bool> sites_after;  // Of lanes_missing, as of a barrier.
  int64_t tag = 0;                // Of a watch: its maker's number for it. Of a local array: its bytes.
  std::string array;              // That array's name.
  bool is_implied = false;        // Of lanes_missing: the instruction has no mask, and takes the whole warp.
};

struct SharedArray {
  std::string name;
  int64_t offset_bytes = 0;  // In the block's shared memory, which decides the bank.
  int64_t size_bytes = 0;    // 0 for the dynamic array, which the launch sizes.
  bool dynamic = false;
  bool is_own = false;  // It stands for what hardware keeps elsewhere, and takes none of the block's share.
  std::optional<size_t> argument;  // Of a dynamic array: its place in LaunchShape::shared_argument_bytes.

  [[nodiscard]] int64_t bytes_in(const LaunchShape& shape) const {
    if (!argument) return dynamic ? shape.shared_bytes : size_bytes;
    return *argument < shape.shared_argument_bytes.size() ? shape.shared_argument_bytes[*argument] : 0;
  }
};

struct KernelParameter {
  int64_t offset_bytes = 0;  // In Launch::arguments.
  int64_t size_bytes = 0;
  bool is_shared = false;  // The kernel gets a dynamic array, and the argument is its size in bytes.
};

struct UnsupportedFeature {
  std::string what;  // An instruction or a function, as PTX names it.
  CallPath path;
};

struct KernelInfo {
  std::string name;          // As in the PTX.
  std::string display_name;  // "transpose<int>"
  SourceLine defined_at;
  bool is_opencl = false;
  std::vector<KernelParameter> parameters;
  std::vector<Site> sites;
  std::vector<Barrier> barriers;
  std::vector<Mark> marks;
  std::vector<SharedArray> shared_arrays;
  std::vector<CallPath> stops;  // Each assert and trap.
  int64_t static_shared_bytes = 0;
  std::optional<int64_t> max_block_threads;  // From __launch_bounds__.
  // It fences, polls, uses a global atomic's result or adds floats atomically, so the order of blocks can
  // show.
  bool order_sensitive = false;
  bool steered_by_memory = true;  // If not, it makes the same accesses whatever its loads return.
  bool orders_finely = false;     // Fences, or a __syncwarp of some lanes, can order any set of its threads.
  bool fences_device = false;
  bool waits_for_grid = false;               // It reads the address of a cooperative launch's workspace.
  std::array<bool, 3> reads_thread_index{};  // By axis. A lane's or a warp's number counts as all.
  std::array<bool, 3> reads_block_index{};
  bool reaches_system = false;                  // It has a fence or an atomic whose scope takes in the host.
  std::vector<UnsupportedFeature> unsupported;  // If there is any, the kernel is never run.

  [[nodiscard]] const Site& site(SiteId id) const { return sites.at(static_cast<size_t>(id)); }
};

}  // namespace stridescope
