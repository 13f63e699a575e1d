// Moves a faultless request's values between memory and the rows.
#include "gpu/cpu/access/request.h"
#include "gpu/cpu/access/short_cuts.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

template <AccessOp Op, class Stored, class Held>
void move_value(Held& held, Stored& stored) {
  if constexpr (Op == AccessOp::load) {
    held = static_cast<Held>(stored);
  } else {
    stored = static_cast<Stored>(held);
  }
}

// The second loop stays a loop, which the compiler turns into masked vectors.
template <AccessOp Op, class Stored, class Held>
void move_adjacent(Held* __restrict row, Stored* __restrict memory, const int32_t* __restrict active) {
  if (active == nullptr) {
    for (size_t lane = 0; lane < half_warp; ++lane) move_value<Op>(row[lane], memory[lane]);
    return;
  }
#pragma GCC unroll 1
  for (size_t lane = 0; lane < half_warp; ++lane) {
    if (active[lane] != 0) move_value<Op>(row[lane], memory[lane]);
  }
}

template <AccessOp Op, class Stored, class Held>
LaneMask move_scattered(std::byte* registers, const Operation& operation, const Spread& spread,
                        std::byte* first) {
  const LaneMask lanes = spread.kind.lanes;
  const auto at = [&](int32_t distance_bytes) { return reinterpret_cast<Stored*>(first + distance_bytes); };
  for (size_t n = 0; n < operation.variant; ++n) {
    Row<Held>& row = row_at<Held>(registers, operation.operands.rows[1 + n]);
    const auto move_lane = [&](size_t lane) {
      move_value<Op>(row[lane], at(spread.distances_bytes[lane])[n]);
    };
    if (lanes != all_lanes) {
      for_lanes(lanes, move_lane);
    } else {
      for (size_t lane = 0; lane < warp_lanes; ++lane) move_lane(lane);
    }
  }
  return 0;
}

template <AccessOp Op, class Stored, class Held>
const MoveValues best_move_scattered = Vectorized<move_scattered<Op, Stored, Held>>::best();

template <AccessOp Op, class Stored, class Held>
LaneMask move_values(std::byte* registers, const Operation& operation, const Spread& spread,
                     std::byte* first) {
  const bool is_whole = spread.kind.lanes == all_lanes;
  auto* front = reinterpret_cast<Stored*>(first + spread.half_starts_bytes[0]);
  auto* back = reinterpret_cast<Stored*>(first + spread.half_starts_bytes[1]);
  if (spread.halves == Spread::Halves::adjacent && operation.variant == 1) {
    Held* row = row_at<Held>(registers, operation.operands.rows[1]).data();
    move_adjacent<Op>(row, front, is_whole ? nullptr : spread.active.data());
    move_adjacent<Op>(row + half_warp, back, is_whole ? nullptr : &spread.active[half_warp]);
    return 0;
  }
  if (Op == AccessOp::store || spread.halves != Spread::Halves::at_one_address || !is_whole)
    return best_move_scattered<Op, Stored, Held>(registers, operation, spread, first);
#pragma GCC unroll 1
  for (size_t n = 0, count = operation.variant; n < count; ++n) {
    Held* row = row_at<Held>(registers, operation.operands.rows[1 + n]).data();
    const auto back_value = static_cast<Held>(back[n]);
    std::fill_n(row, half_warp, static_cast<Held>(front[n]));
    std::fill_n(row + half_warp, half_warp, back_value);
  }
  return 0;
}

}  // namespace

MoveValues find_move(AccessOp op, ptx::Type type) {
  MoveValues found = nullptr;
  with_scalar_type(type, ptx::size_bytes(type), [&]<class Stored, class Held>(Stored, Held) {
    found = op == AccessOp::load
                ? Vectorized<move_values<AccessOp::load, Stored, Held>>::best()
                : Vectorized<move_values<AccessOp::store, std::make_unsigned_t<Stored>, Held>>::best();
  });
  return found;
}

}  // namespace stridescope::cpu
