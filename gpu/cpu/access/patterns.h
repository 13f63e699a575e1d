// How the lanes of a request lie, and what follows from that. A kernel mostly repeats a few patterns from
// warp to warp and from turn to turn, so each is studied once.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "gpu/cpu/arithmetic/arithmetic.h"
#include "gpu/cpu/vectors.h"
#include "gpu/model/request_cost.h"

namespace stridescope::cpu {

inline constexpr size_t half_warp = warp_lanes / 2;

// What two requests must agree in, beside their distances, to have one pattern.
struct PatternKind {
  LaneMask lanes = 0;
  uint16_t size_bytes = 0;
  int16_t shared_cell_shift = -1;  // Unless it is of a buffer.

  friend bool operator==(PatternKind a, PatternKind b) {
    return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
  }
};

// What is known of any request at little cost. Distances are from the first active lane's address.
struct Spread {
  enum class Halves : uint8_t { scattered, adjacent, at_one_address };

  alignas(64) Row<int32_t> distances_bytes{};  // Zero for an idle lane.
  alignas(64) Row<int32_t> active{};           // All ones, or zero.
  PatternKind kind;
  int64_t lowest_bytes = 0;
  int64_t end_bytes = 0;
  bool is_sound = false;  // The distances fit, and are multiples of the size.
  Halves halves = Halves::scattered;
  std::array<int32_t, 2> half_starts_bytes{};  // Where their first lanes lie, or would.
};

struct Pattern : Spread {
  // Sixty-four bytes of a buffer, and a bit for each that is touched.
  struct Stretch {
    int64_t distance_bytes = 0;
    uint64_t bytes = 0;
  };
  // Eight neighbouring cells of shared memory.
  struct alignas(sizeof(Octet)) CellGroup {
    Octet reached{};
    Octet lanes{};          // The lowest that does.
    Octet sharing_marks{};  // PhaseState::many_threads where more do.
    int64_t distance_cells = 0;
  };

  alignas(64) Row<int64_t> wide_distances_bytes{};
  bool has_same_address = false;
  std::vector<Stretch> stretches;
  std::vector<CellGroup> cell_groups;
  std::array<RequestCost, sector_bytes> costs{};  // Zeros until they are needed.

  template <class Address>
  [[nodiscard]] bool matches(const Row<Address>& addresses, Address first, PatternKind other) const {
    if (kind != other) return false;
    const auto differences = [&](size_t lane) {
      const int64_t distance =
          sizeof first == sizeof(int64_t) ? wide_distances_bytes[lane] : distances_bytes[lane];
      return (addresses[lane] - first) ^ static_cast<Address>(distance);
    };
    Address changed = 0;
    if (other.lanes == all_lanes) {
      for (size_t lane = 0; lane < warp_lanes; ++lane) changed |= differences(lane);
    } else {
      for (size_t lane = 0; lane < warp_lanes; ++lane)
        changed |= differences(lane) & static_cast<Address>(int64_t{active[lane]});
    }
    return changed == 0;
  }
  [[nodiscard]] RequestCost known_cost(uint64_t first_address) const {
    return costs[first_address % sector_bytes];
  }
  RequestCost cost(uint64_t first_address) {
    RequestCost& known = costs[first_address % sector_bytes];
    if (known.ideal == 0) known = find_cost(first_address);
    return known;
  }

 private:
  [[nodiscard]] RequestCost find_cost(uint64_t first_address) const;
};

// One worker's.
class PatternBook {
 public:
  // Null the first time that it is met, since one that depends on data is never worth studying. The request
  // is then in latest(). A pattern may turn into another at any later call.
  Pattern* look_up(const Row<uint64_t>& addresses, PatternKind kind);
  Pattern* look_up(const Row<uint32_t>& addresses, PatternKind kind);
  [[nodiscard]] const Spread& latest() const { return latest_; }

 private:
  static constexpr int slot_bits = 9;
  struct Slot {
    uint32_t hash = 0;
    uint32_t met_hash = 0;
    std::unique_ptr<Pattern> pattern;
  };

  Pattern* find_latest(uint32_t hash);

  Spread latest_;
  std::array<Slot, 1 << slot_bits> slots_;
};

// As request_cost counts them, for a request to a buffer that has no Pattern.
RequestCost count_sectors(const Spread& spread, uint64_t first_address);

}  // namespace stridescope::cpu
