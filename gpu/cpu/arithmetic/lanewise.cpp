#include "gpu/cpu/arithmetic/lanewise.h"

#include <array>
#include <cfenv>

namespace stridescope::cpu {
namespace {

template <class Word>
constexpr Row<Word> bit_of_lane = [] {
  Row<Word> bits{};
  for (size_t lane = 0; lane < bits.size(); ++lane) bits[lane] = Word{1} << lane;
  return bits;
}();

template <class Word>
void blend_row(Word* __restrict to, const Word* __restrict from, LaneMask active) {
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    const Word keep = (bit_of_lane<Word>[lane] & active) == 0 ? ~Word{0} : 0;
    to[lane] = (to[lane] & keep) | (from[lane] & ~keep);
  }
}

}  // namespace

void copy_active_lanes(uint32_t* to, const uint32_t* from, LaneMask active) {
  static const auto blend = Vectorized<blend_row<uint32_t>>::best();
  blend(to, from, active);
}

void copy_active_lanes(uint64_t* to, const uint64_t* from, LaneMask active) {
  static const auto blend = Vectorized<blend_row<uint64_t>>::best();
  blend(to, from, active);
}

// Never inlined: the compiler must not see the arithmetic, or it could move it past the change of mode.
[[gnu::noinline]] void compute_rounded(Compute compute, std::byte* registers, const Operands& operands,
                                       LaneMask active) {
  constexpr std::array directions{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(directions[static_cast<size_t>(Mode{operands.mode}.rounding())]);
  compute(registers, operands, active);
  std::fesetround(FE_TONEAREST);
}

}  // namespace stridescope::cpu
