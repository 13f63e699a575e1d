// Finds the accesses to an asynchronous copy's bytes that come before it is sure to be done.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "gpu/analysis/ordering/happens_before.h"
#include "gpu/analysis/ordering/race.h"
#include "gpu/model/launch_record.h"

namespace stridescope::analysis {

// How far the copy had got, by what its own thread had done.
enum class CopyState : uint8_t { uncommitted, committed, tied_to_barrier, awaited_by_issuer };

// All the times that one site came too early for one copy's.
struct EarlyUse {
  Target target;
  RaceSide copy;
  RaceSide use;
  CopyState state = CopyState::uncommitted;
  int64_t offset_bytes = 0;
  int64_t count = 0;
};

using EarlyUses = std::map<std::tuple<SiteId, SiteId, Space, int32_t>, EarlyUse>;

// Calls concern the block that `order` has entered. The race detector judges a copy as if it were done at
// once.
class CopyWatch {
 public:
  CopyWatch(const LaunchRecord& record, const HappensBefore& order, EarlyUses& found);

  void observe(int64_t block, const Access& access);
  void take(const WarpPlace& place, CopyEvent event, std::span<const uint64_t, warp_lanes> values);
  void end_block(int64_t block) { blocks_.erase(block); }

 private:
  // The first three are waited for by groups.
  enum Queue : uint8_t { thread_copies, bulk_sources, bulk_targets, bulk_loads, queue_count };

  struct Mbarrier {
    struct Wait {
      uint32_t phases = 0;
      Stamp stamp;
    };
    uint32_t phases = 0;                // That have ended.
    std::vector<uint32_t> phases_seen;  // By thread.
    std::vector<Wait> waits;            // Those that saw something new.
  };
  // Copies of one thread that are done together.
  struct Batch {
    ThreadId issuer = 0;
    bool is_committed = false;
    Time awaited = 0;
    const Mbarrier* barrier = nullptr;
    uint32_t phase = 0;
  };
  struct PendingWord {
    const Batch* batch = nullptr;
    SiteId site = 0;
    Time issued = 0;
  };
  struct Groups {
    Batch* filling = nullptr;
    std::vector<Batch*> uncommitted;
    std::deque<std::vector<Batch*>> committed;
  };
  struct Block {
    std::deque<Batch> batches;
    std::vector<std::array<Groups, queue_count>> groups;  // By thread.
    std::map<uint64_t, Mbarrier> barriers;
    std::vector<std::vector<PendingWord>> shared;  // By array.
    std::map<BufferId, std::unordered_map<int64_t, PendingWord>> global;
  };

  Block& block_at(int64_t number);
  static PendingWord* word_of(Block& block, Target target, int64_t word, bool adds);
  Batch* batch_for(Block& block, const Access& access);
  [[nodiscard]] bool is_done_for(const Batch& batch, ThreadId thread) const;
  bool comes_early(const PendingWord& pending, const Access& access);
  void wait(Groups& groups, uint64_t groups_left) const;
  static void commit(Groups& groups);
  static void tie(Groups& groups, const Mbarrier& barrier);

  const KernelInfo& kernel_;
  int64_t block_threads_;
  std::set<BufferId> read_and_written_;
  const HappensBefore& order_;
  EarlyUses& found_;
  std::unordered_map<int64_t, Block> blocks_;
};

}  // namespace stridescope::analysis
