#include "gpu/analysis/ordering/ordering_observer.h"

#include <algorithm>

namespace stridescope::analysis {

OrderingObserver::OrderingObserver(const LaunchRecord& record, Suspects& suspects,
                                   const OrderingEffort& effort, RaceEvidence& evidence,
                                   BarrierWatch* barriers)
    : kernel_(*record.kernel),
      suspects_(suspects),
      suspects_shared_(suspects.shared),
      evidence_(evidence),
      effort_(effort),
      barriers_(barriers) {
  for (const auto& [buffer, pages] : suspects.pages) {
    if (std::ranges::find(pages, PageRisk::across_blocks) != pages.end()) risky_across_blocks_.insert(buffer);
  }
  if (!suspects.empty()) races_.emplace(record, suspects, effort, evidence);
  for (const SiteCounts& counts : record.sites) sites_to_come_.insert(counts.site);
  const int64_t accesses = access_count(record);
  if (accesses > effort.counted_accesses) accesses_to_halfway_ = accesses / 2;
}

void OrderingObserver::on_access(const WarpPlace& place, const WarpAccesses& accesses) {
  if (satisfied_ || place.lanes == 0) return;
  const Access& first = accesses[static_cast<size_t>(std::countr_zero(place.lanes))];
  if (races_) races_->observe(place, accesses);
  if (barriers_) barriers_->observe(place, first);
  const bool is_news = sites_to_come_.erase(first.site) > 0 || evidence_.races.size() > known_races_;
  known_races_ = evidence_.races.size();
  quiet_accesses_ = is_news ? 0 : quiet_accesses_ + std::popcount(place.lanes);
  accesses_to_halfway_ -= std::popcount(place.lanes);
  const int64_t between_reviews = std::min(effort_.brief_accesses, effort_.quiet_accesses);
  if (is_news) next_review_ = between_reviews;
  if (quiet_accesses_ <= next_review_) return;
  next_review_ += between_reviews;
  satisfied_ = has_proved_all() && (quiet_accesses_ > effort_.quiet_accesses ||
                                    (accesses_to_halfway_ > 0 && has_only_counts_left()));
}

bool OrderingObserver::has_proved_all() const {
  return sites_to_come_.empty() && (barriers_ == nullptr || !barriers_->divergences().empty()) &&
         (!suspects_shared_ || evidence_.has_shared_error()) &&
         std::ranges::all_of(suspects_.pages,
                             [&](const auto& entry) { return evidence_.has_error_in(entry.first); });
}

// Each line that could be blamed has its error, and across blocks wherever that could change the cause.
bool OrderingObserver::has_only_counts_left() const {
  std::set<SourceLine> blamed_lines;
  for (const auto& [key, race] : evidence_.races) {
    const bool may_widen =
        !race.across_blocks && race.target.is_buffer() && risky_across_blocks_.contains(race.target.index);
    const RaceSide& blamed = race.blames_earlier(kernel_) ? race.earlier : race.later;
    if (race.harm == Harm::real && !may_widen)
      blamed_lines.insert(innermost(kernel_.sites[static_cast<size_t>(blamed.site)].path));
  }
  std::vector<const Site*> watched;
  for (size_t site = 0; site < kernel_.sites.size(); ++site) {
    if (evidence_.watched_sites[site]) watched.push_back(&kernel_.sites[site]);
  }
  const bool has_atomics = std::ranges::count(watched, AccessOp::atomic, &Site::op) > 0;
  return barriers_ == nullptr && std::ranges::all_of(watched, [&](const Site* site) {
           const bool blameless = site->op == AccessOp::load
                                      ? !has_atomics
                                      : site->op == AccessOp::atomic && site->scope == Scope::device;
           return blameless || blamed_lines.contains(innermost(site->path));
         });
}

void OrderingObserver::on_barrier_arrival(const WarpPlace& place, int barrier) {
  if (barriers_ != nullptr && !satisfied_) barriers_->arrive(place, barrier);
}

void OrderingObserver::on_barrier_release(int64_t block, const std::vector<LaneMask>& /*lanes*/) {
  if (races_) races_->order_in(block).barrier();
  if (barriers_ != nullptr && !satisfied_) barriers_->release(block);
}

void OrderingObserver::on_copy_event(const WarpPlace& place, CopyEvent event,
                                     std::span<const uint64_t, warp_lanes> values) {
  if (races_ && !satisfied_) races_->take(place, event, values);
}

void OrderingObserver::on_warp_sync(const WarpPlace& place) {
  evidence_.met_finer_order = true;
  if (races_) races_->order_in(place.block).warp_sync(place.warp, place.lanes);
}

void OrderingObserver::on_fence(const WarpPlace& place, Scope scope) {
  evidence_.met_finer_order = true;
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
