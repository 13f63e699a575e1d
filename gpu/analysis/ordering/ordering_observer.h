// Hands the events of a rerun to the race detector and the barrier watch, and says when they have seen
// enough.
#pragma once

#include <set>

#include "gpu/analysis/ordering/barrier_watch.h"
#include "gpu/analysis/ordering/ordering_effort.h"
#include "gpu/analysis/ordering/race_detector.h"

namespace stridescope::analysis {

class OrderingObserver : public Observer {
 public:
  // `barriers` is null where they are not in doubt.
  OrderingObserver(const LaunchRecord& record, Suspects& suspects, const OrderingEffort& effort,
                   RaceEvidence& evidence, BarrierWatch* barriers);

  void on_access(const WarpPlace& place, const WarpAccesses& accesses) override;
  void on_barrier_arrival(const WarpPlace& place, int barrier) override;
  void on_barrier_release(int64_t block, const std::vector<LaneMask>& lanes) override;
  void on_copy_event(const WarpPlace& place, CopyEvent event,
                     std::span<const uint64_t, warp_lanes> values) override;
  void on_warp_sync(const WarpPlace& place) override;
  void on_fence(const WarpPlace& place, Scope scope) override;
  void on_exit(const WarpPlace& place) override;
  void on_block_end(int64_t block) override;
  [[nodiscard]] bool satisfied() const override { return satisfied_; }
  [[nodiscard]] bool wants_own_accesses() const override { return true; }

 private:
  [[nodiscard]] bool has_proved_all() const;
  [[nodiscard]] bool has_only_counts_left() const;

  const KernelInfo& kernel_;
  const Suspects& suspects_;
  bool suspects_shared_;
  std::set<BufferId> risky_across_blocks_;
  RaceEvidence& evidence_;
  OrderingEffort effort_;
  int64_t accesses_to_halfway_ = 0;  // In a large launch. Past there, it may as well be counted to the end.
  std::optional<RaceDetector> races_;
  BarrierWatch* barriers_;
  std::set<SiteId> sites_to_come_;
  size_t known_races_ = 0;
  int64_t quiet_accesses_ = 0;
  int64_t next_review_ = 0;  // After so many of them.
  bool satisfied_ = false;
};

}  // namespace stridescope::analysis
