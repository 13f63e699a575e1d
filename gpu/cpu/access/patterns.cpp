#include "gpu/cpu/access/patterns.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>
#include <utility>

#include "gpu/cpu/vectorize.h"
#include "gpu/model/cell.h"

namespace stridescope::cpu {
namespace {

// Returns a hash of it.
template <class Address>
uint32_t measure(Spread& spread, const Row<Address>& addresses, PatternKind kind) {
  // Sums of such distances and a half's length still fit 32 bits.
  constexpr Address reach_bytes = Address{1} << 30;
  constexpr Row<uint32_t> weights = [] {
    Row<uint32_t> powers{};
    uint32_t power = 1;
    for (uint32_t& weight : powers) weight = power *= 0x9e3779b1;
    return powers;
  }();
  const Address first = addresses[static_cast<size_t>(std::countr_zero(kind.lanes))];
  Row<int32_t> distances;  // NOLINT(*-member-init): written before it is read.
  Row<int32_t> active;     // NOLINT(*-member-init)
  Address too_far = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    const Address is_active = (bit_of_lane<Address>[lane] & kind.lanes) != 0 ? ~Address{0} : 0;
    const Address distance = (addresses[lane] - first) & is_active;
    too_far |= (distance + reach_bytes) / (2 * reach_bytes);
    distances[lane] = static_cast<int32_t>(distance);
    active[lane] = static_cast<int32_t>(is_active);
  }
  int32_t lowest = 0;
  int32_t highest = 0;
  int32_t low_bits = 0;
  uint32_t hash =
      kind.lanes * 0x85ebca6b + kind.size_bytes + static_cast<uint32_t>(kind.shared_cell_shift << 8);
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    const int32_t distance = distances[lane];
    lowest = distance < lowest ? distance : lowest;
    highest = distance > highest ? distance : highest;
    low_bits |= distance;
    hash += static_cast<uint32_t>(distance) * weights[lane];
  }
  spread.distances_bytes = distances;
  spread.active = active;
  spread.kind = kind;
  spread.lowest_bytes = lowest;
  spread.end_bytes = int64_t{highest} + kind.size_bytes;
  spread.is_sound = too_far == 0 && (low_bits & (kind.size_bytes - 1)) == 0;
  return (hash ^ hash >> 15) * 0x9e3779b1;
}

// Where each half starts, if its active lanes are this far apart.
std::optional<std::array<int32_t, 2>> half_starts(const Spread& spread, int32_t step_bytes) {
  std::array<std::optional<int32_t>, 2> starts;
  bool holds = true;
  for_each_lane(spread.kind.lanes, [&](int lane) {
    const auto at = static_cast<size_t>(lane);
    const int32_t start = spread.distances_bytes[at] - static_cast<int32_t>(at % half_warp) * step_bytes;
    holds &= std::exchange(starts[at / half_warp], start).value_or(start) == start;
  });
  return holds ? std::optional(std::array{starts[0].value_or(0), starts[1].value_or(0)}) : std::nullopt;
}

void add_stretch(Pattern& pattern, int64_t distance_bytes) {
  const int64_t size_bytes = pattern.kind.size_bytes;
  auto& stretches = pattern.stretches;
  if (stretches.empty() || distance_bytes + size_bytes > stretches.back().distance_bytes + 64)
    stretches.push_back({distance_bytes});
  stretches.back().bytes |= ((uint64_t{1} << size_bytes) - 1)
                            << (distance_bytes - stretches.back().distance_bytes);
}

void add_cell(Pattern& pattern, int64_t distance_cells, int lane, bool is_shared) {
  auto& groups = pattern.cell_groups;
  if (groups.empty() || distance_cells >= groups.back().distance_cells + 8)
    groups.push_back({.distance_cells = distance_cells});
  Pattern::CellGroup& group = groups.back();
  const int64_t place = distance_cells - group.distance_cells;
  group.reached[place] = ~0U;
  group.lanes[place] = static_cast<uint32_t>(lane);
  group.sharing_marks[place] = is_shared ? PhaseState::many_threads : 0;
}

void study(Pattern& pattern, const Spread& spread) {
  pattern = {};
  static_cast<Spread&>(pattern) = spread;
  std::ranges::copy(spread.distances_bytes, pattern.wide_distances_bytes.begin());
  const PatternKind kind = spread.kind;
  for (const auto& [halves, step_bytes] : {std::pair{Spread::Halves::at_one_address, 0},
                                           std::pair{Spread::Halves::adjacent, int{kind.size_bytes}}}) {
    if (const auto starts = half_starts(spread, step_bytes)) {
      pattern.halves = halves;
      pattern.half_starts_bytes = *starts;
    }
  }
  std::vector<std::pair<int32_t, int>> places;
  places.reserve(warp_lanes);
  for_each_lane(kind.lanes, [&](int lane) {
    places.emplace_back(spread.distances_bytes[static_cast<size_t>(lane)], lane);
  });
  std::ranges::sort(places);
  for (size_t n = 0; n < places.size(); ++n) {
    const auto [distance_bytes, lane] = places[n];
    if (n > 0 && places[n - 1].first == distance_bytes) continue;
    const bool is_shared = n + 1 < places.size() && places[n + 1].first == distance_bytes;
    pattern.has_same_address |= is_shared;
    if (kind.shared_cell_shift < 0) {
      add_stretch(pattern, distance_bytes);
      continue;
    }
    for (int cell = 0; cell < kind.size_bytes >> kind.shared_cell_shift; ++cell)
      add_cell(pattern, (distance_bytes >> kind.shared_cell_shift) + cell, lane, is_shared);
  }
}

// Each lane looks for the nearest address among those before it. An idle one only repeats the first active
// one.
RequestCost compare_all_lanes(const Spread& spread, uint64_t first_address) {
  constexpr size_t before = 8;
  std::array<uint32_t, before + warp_lanes> places;  // NOLINT(*-member-init): written before it is read.
  std::fill_n(places.begin(), before, 1U << 31);
  for (size_t lane = 0; lane < warp_lanes; ++lane)
    places[before + lane] = static_cast<uint32_t>(spread.distances_bytes[lane]) +
                            static_cast<uint32_t>(first_address % sector_bytes);
  constexpr int half_bits = 16;
  Octet counts{};
#pragma GCC unroll 4
  for (size_t first = before; first < places.size(); first += 8) {
    Octet own;
    std::memcpy(&own, &places[first], sizeof own);
    Octet nearest = ~Octet{};
#pragma GCC unroll 32
    for (size_t other = 1; other < first; ++other) {
      Octet differences;
      std::memcpy(&differences, &places[other], sizeof differences);
      differences ^= own;
      nearest = differences < nearest ? differences : nearest;
    }
    counts += ((nearest >= sector_bytes) & 1U) + ((nearest != 0) & 1U << half_bits);
  }
  uint32_t both = 0;
  for (int n = 0; n < 8; ++n) both += counts[n];
  const auto distinct_bytes = static_cast<int>(both >> half_bits) * spread.kind.size_bytes;
  return {static_cast<int>(both & UINT16_MAX), (distinct_bytes + sector_bytes - 1) / sector_bytes};
}

}  // namespace

RequestCost Pattern::find_cost(uint64_t first_address) const {
  if (kind.shared_cell_shift < 0) return count_sectors(*this, first_address);
  Row<uint64_t> addresses{};
  for (size_t lane = 0; lane < warp_lanes; ++lane)
    addresses[lane] = first_address + static_cast<uint64_t>(int64_t{distances_bytes[lane]});
  return request_cost(Space::shared, kind.size_bytes, kind.lanes, addresses);
}

Pattern* PatternBook::look_up(const Row<uint64_t>& addresses, PatternKind kind) {
  static const auto measure_best = Vectorized<measure<uint64_t>>::best();
  return find_latest(measure_best(latest_, addresses, kind));
}

Pattern* PatternBook::look_up(const Row<uint32_t>& addresses, PatternKind kind) {
  static const auto measure_best = Vectorized<measure<uint32_t>>::best();
  return find_latest(measure_best(latest_, addresses, kind));
}

Pattern* PatternBook::find_latest(uint32_t hash) {
  if (!latest_.is_sound) return nullptr;
  Slot& slot = slots_[hash >> (32 - slot_bits)];
  if (slot.hash == hash && slot.pattern && slot.pattern->kind == latest_.kind &&
      slot.pattern->distances_bytes == latest_.distances_bytes) {
    slot.met_hash = hash;
    return slot.pattern.get();
  }
  if (std::exchange(slot.met_hash, hash) != hash) return nullptr;
  if (!slot.pattern) slot.pattern = std::make_unique<Pattern>();
  slot.hash = hash;
  study(*slot.pattern, latest_);
  return slot.pattern.get();
}

RequestCost count_sectors(const Spread& spread, uint64_t first_address) {
  static const auto compare = Vectorized<compare_all_lanes>::best();
  return compare(spread, first_address);
}

}  // namespace stridescope::cpu
