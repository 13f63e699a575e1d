#include "gpu/analysis/ordering/ordering_observer.h"

#include <algorithm>

namespace stridescope::analysis {

OrderingObserver::OrderingObserver(const LaunchRecord& record, Suspects& suspects,
                                   const OrderingEffort& effort, RaceEvidence& evidence,
                                   BarrierWatch* barriers)
    : suspects_(suspects),
      suspects_shared_(suspects.shared),
      evidence_(evidence),
      quiet_limit_(effort.quiet_accesses),
      barriers_(barriers) {
  if (!suspects.empty()) races_.emplace(record, suspects, effort.footprints, evidence);
  for (const SiteCounts& counts : record.sites) sites_to_come_.insert(counts.site);
}

void OrderingObserver::on_access(const WarpPlace& place, const WarpAccesses& accesses) {
  if (satisfied_ || place.lanes == 0) return;
  const Access& first = accesses[static_cast<size_t>(std::countr_zero(place.lanes))];
  if (races_) races_->observe(place, accesses);
  if (barriers_) barriers_->observe(place, first);
  const bool is_news = sites_to_come_.erase(first.site) > 0 || evidence_.races.size() > known_races_;
  known_races_ = evidence_.races.size();
  quiet_accesses_ = is_news ? 0 : quiet_accesses_ + std::popcount(place.lanes);
  if (quiet_accesses_ > quiet_limit_) review();
}

void OrderingObserver::review() {
  quiet_accesses_ = 0;
  satisfied_ = sites_to_come_.empty() && (barriers_ == nullptr || !barriers_->divergences().empty()) &&
               (!suspects_shared_ || evidence_.has_shared_error()) &&
               std::ranges::all_of(suspects_.pages,
                                   [&](const auto& entry) { return evidence_.has_error_in(entry.first); });
}

void OrderingObserver::on_barrier_arrival(const WarpPlace& place, int barrier) {
  if (barriers_ != nullptr && !satisfied_) barriers_->arrive(place, barrier);
}

void OrderingObserver::on_barrier_release(int64_t block, const std::vector<LaneMask>& /*lanes*/) {
  if (races_) races_->order_in(block).barrier();
  if (barriers_ != nullptr && !satisfied_) barriers_->release(block);
}

void OrderingObserver::on_warp_sync(const WarpPlace& place) {
  if (races_) races_->order_in(place.block).warp_sync(place.warp, place.lanes);
}

void OrderingObserver::on_fence(const WarpPlace& place, Scope scope) {
  if (races_) races_->order_in(place.block).fence(place.warp, place.lanes, scope);
}

void OrderingObserver::on_exit(const WarpPlace& place) {
  if (barriers_) barriers_->exit(place);
}

void OrderingObserver::on_block_end(int64_t block) {
  if (races_) races_->end_block(block);
  if (barriers_ != nullptr && !satisfied_) barriers_->end_block(block);
}

}  // namespace stridescope::analysis
