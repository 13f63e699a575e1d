#include "gpu/analysis/ordering/update_watch.h"

#include <algorithm>
#include <cstring>

namespace stridescope::analysis {
namespace {

constexpr size_t remembered_load_sites = 12;

uint32_t first_word_of(const AccessValue& value, int size_bytes) {
  uint32_t word = 0;
  std::memcpy(&word, value.data(), sizeof word);
  return size_bytes < 4 ? word & ((1U << (8 * size_bytes)) - 1) : word;
}

}  // namespace

void UpdateWatch::observe(const WarpPlace& place, const WarpAccesses& accesses) {
  const int first_lane = std::countr_zero(place.lanes);
  const Access& first = accesses[static_cast<size_t>(first_lane)];
  const Site& site = kernel_.sites[static_cast<size_t>(first.site)];
  RecentLoads& loads = recent_[place.block][static_cast<size_t>(place.warp)];
  if (site.op == AccessOp::store) {
    // Two lanes are evidence enough.
    const int last_lane = warp_lanes - 1 - std::countl_zero(place.lanes);
    note_store(loads, first_lane, first);
    note_store(loads, last_lane, accesses[static_cast<size_t>(last_lane)]);
  }
  if (site.op != AccessOp::load) return;
  auto load = std::ranges::find(loads, first.site, &Load::site);
  if (load == loads.end()) {
    if (loads.size() == remembered_load_sites) loads.erase(loads.begin());
    load = loads.insert(loads.end(), {.site = first.site});
  }
  load->target = first.target;
  load->lanes = place.lanes;
  for_each_lane(place.lanes, [&](int lane) {
    const auto index = static_cast<size_t>(lane);
    load->offset_bytes[index] = accesses[index].offset_bytes;
    load->first_word[index] = first_word_of(accesses[index].before, site.size_bytes);
  });
}

void UpdateWatch::note_store(const RecentLoads& loads, int lane, const Access& store) {
  const auto index = static_cast<size_t>(lane);
  const uint32_t stored =
      first_word_of(store.after, kernel_.sites[static_cast<size_t>(store.site)].size_bytes);
  const Load* of_element = nullptr;
  for (const Load& load : loads) {
    if (load.target != store.target || ((load.lanes >> lane) & 1) == 0) continue;
    if (load.offset_bytes[index] == store.offset_bytes) {
      of_element = &load;
    } else if (load.first_word[index] == stored) {
      return;  // It moves a value within the array, as a swap does, and no atomic would do that.
    }
  }
  if (of_element == nullptr) return;
  updates_[static_cast<size_t>(store.site)] = true;
  updates_[static_cast<size_t>(of_element->site)] = true;
}

}  // namespace stridescope::analysis
