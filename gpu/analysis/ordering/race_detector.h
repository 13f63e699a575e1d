// Compares each access to suspected memory with the earlier ones to the same bytes.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "gpu/analysis/ordering/copy_watch.h"
#include "gpu/analysis/ordering/happens_before.h"
#include "gpu/analysis/ordering/race.h"
#include "gpu/analysis/ordering/shadow.h"
#include "gpu/analysis/ordering/signal_watch.h"
#include "gpu/analysis/ordering/update_watch.h"

namespace stridescope::analysis {

// What the reruns of one launch have shown so far.
struct RaceEvidence {
  using Key = std::tuple<SiteId, SiteId, Space, int32_t, Harm>;

  std::map<Key, Race> races;
  EarlyUses early_uses;
  std::vector<bool> updating_sites;
  std::vector<bool> watched_sites;    // Some access of it reached a suspected buffer or array.
  std::vector<bool> judged_sites;     // Some access of it was compared with others.
  std::vector<bool> postponed_sites;  // Some access of it was left for another rerun.
  std::set<SiteId> forgotten_sites;   // Some access of it that mattered could not be kept or compared.
  bool met_finer_order = false;       // A fence, a release or a __syncwarp, of which cells know nothing.

  explicit RaceEvidence(size_t site_count)
      : updating_sites(site_count),
        watched_sites(site_count),
        judged_sites(site_count),
        postponed_sites(site_count) {}
  [[nodiscard]] bool has_error_in(BufferId buffer) const;
  [[nodiscard]] bool has_shared_error() const;
};

class RaceDetector {
 public:
  // Takes out of `suspects` what it judges.
  RaceDetector(const LaunchRecord& record, Suspects& suspects, const OrderingEffort& effort,
               RaceEvidence& evidence);

  // The order among threads, with the block entered.
  HappensBefore& order_in(int64_t block);
  void observe(const WarpPlace& place, const WarpAccesses& accesses);
  void take(const WarpPlace& place, CopyEvent event, std::span<const uint64_t, warp_lanes> values);
  void end_block(int64_t block);

 private:
  [[nodiscard]] const Site& site_of(SiteId site) const { return kernel_.sites[static_cast<size_t>(site)]; }
  void check(int64_t block, const Access& access, Footprint footprint);
  void check_word(Footprint** list, const Access& access, const Footprint& footprint, int64_t word);
  void check_crowd(const Footprint& marker, const Access& access, const Footprint& footprint, int64_t word);
  // For two that conflict. Records what is wrong between them, and says whether they are ordered.
  bool meet(const Footprint& earlier, const Footprint& later, const Access& access, int64_t word);
  [[nodiscard]] Harm harm_of(const Footprint& earlier, const Footprint& later) const;
  [[nodiscard]] bool conflict(const Footprint& earlier, const Footprint& later) const;
  [[nodiscard]] bool ordered(const Footprint& earlier, const Access& access) const;
  [[nodiscard]] int distance(ThreadId other, ThreadId thread) const;
  void record(const Footprint& earlier, const Footprint& later, Target target, int64_t word, Harm harm);

  const KernelInfo& kernel_;
  int64_t block_threads_;
  bool acquires_;  // Some site may; else nothing need be released.
  int64_t crowd_visits_left_;
  RaceEvidence& evidence_;
  HappensBefore order_;
  std::optional<CopyWatch> copies_;
  Shadow shadow_;
  UpdateWatch updates_;
  SignalWatch signals_;
  std::vector<const Race*> counted_;  // The races that the access in hand has been counted in.
};

}  // namespace stridescope::analysis
