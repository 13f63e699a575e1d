#include "gpu/cpu/tally.h"

#include <algorithm>

#include "gpu/engine/print_record.h"

namespace stridescope::cpu {

void Tally::add_fault(const FaultRecord& fault) {
  const auto [entry, is_new] =
      faults_.try_emplace({fault.site, fault.target.space, fault.target.index, fault.fault}, fault);
  if (is_new) return;
  FaultRecord& kept = entry->second;
  kept.count += fault.count;
  kept.lowest_offset_bytes = std::min(kept.lowest_offset_bytes, fault.lowest_offset_bytes);
  kept.highest_offset_bytes = std::max(kept.highest_offset_bytes, fault.highest_offset_bytes);
  if (fault.first_thread < kept.first_thread) {
    kept.first_thread = fault.first_thread;
    kept.first_offset_bytes = fault.first_offset_bytes;
  }
}

void Tally::add_stop(const StopRecord& stop) {
  const auto [entry, is_new] = stops_.try_emplace(stop.stop, stop);
  if (is_new) return;
  const int64_t count = entry->second.count + stop.count;
  if (stop.first_thread < entry->second.first_thread) entry->second = stop;
  entry->second.count = count;
}

void Tally::add_print(int64_t block, const std::string& text) {
  if (printed_bytes_ >= max_printed_bytes) return;
  printed_bytes_ += std::ssize(text);
  printed_[block] += text;
}

void Tally::add(const Tally& other) {
  for (size_t site = 0; site < sites_.size(); ++site) {
    for (size_t space = 0; space < counted_spaces; ++space) {
      SiteCounts& counts = sites_[site][space];
      const SiteCounts& more = other.sites_[site][space];
      counts.accesses += more.accesses;
      counts.requests += more.requests;
      counts.transactions += more.transactions;
      counts.ideal_transactions += more.ideal_transactions;
    }
  }
  for (const auto& [key, fault] : other.faults_) add_fault(fault);
  for (const auto& [key, stop] : other.stops_) add_stop(stop);
  printed_.insert(other.printed_.begin(), other.printed_.end());
  busy_threads_ += other.busy_threads_;
  shared_conflict_ |= other.shared_conflict_;
  uneven_barrier_ |= other.uneven_barrier_;
}

LaunchRecord Tally::record() const {
  LaunchRecord record{
      .busy_threads = busy_threads_, .shared_conflict = shared_conflict_, .uneven_barrier = uneven_barrier_};
  for (size_t site = 0; site < sites_.size(); ++site) {
    for (size_t space = 0; space < counted_spaces; ++space) {
      if (sites_[site][space].requests == 0) continue;
      SiteCounts& counts = record.sites.emplace_back(sites_[site][space]);
      counts.site = static_cast<SiteId>(site);
      counts.space = static_cast<Space>(space);
    }
  }
  for (const auto& [key, fault] : faults_) record.faults.push_back(fault);
  for (const auto& [key, stop] : stops_) record.stops.push_back(stop);
  for (const auto& [block, text] : printed_) record.printed += text;
  return record;
}

}  // namespace stridescope::cpu
