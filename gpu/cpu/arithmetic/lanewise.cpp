#include "gpu/cpu/arithmetic/lanewise.h"

#include <array>
#include <cfenv>

namespace stridescope::cpu {

// Never inlined: the compiler must not see the arithmetic, or it could move it past the change of mode.
[[gnu::noinline]] void compute_rounded(Compute compute, std::byte* registers, const Operands& operands,
                                       LaneMask active) {
  constexpr std::array directions{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(directions[static_cast<size_t>(Mode{operands.mode}.rounding())]);
  compute(registers, operands, active);
  std::fesetround(FE_TONEAREST);
}

}  // namespace stridescope::cpu
