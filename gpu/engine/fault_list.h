// Adds up a launch's faults, one record for each site, target and kind. The order of adding does not show.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "gpu/model/launch_record.h"

namespace stridescope {

class FaultList {
 public:
  void add(const FaultRecord& fault) {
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

  [[nodiscard]] std::vector<FaultRecord> records() const {
    std::vector<FaultRecord> all;
    all.reserve(faults_.size());
    for (const auto& [key, fault] : faults_) all.push_back(fault);
    return all;
  }

 private:
  std::map<std::tuple<SiteId, Space, int32_t, Fault>, FaultRecord> faults_;
};

}  // namespace stridescope
