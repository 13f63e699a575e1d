// Floating-point values as a GPU treats them, and the 16-bit formats.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "gpu/cpu/arithmetic/mode.h"

namespace stridescope::cpu {

template <class F>
using BitsOf = std::conditional_t<sizeof(F) == sizeof(uint64_t), uint64_t, uint32_t>;

// Single precision has one NaN for all results. Double precision keeps payloads, as the host does.
inline float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fffffffU) : value; }
inline double canonical(double value) { return value; }

template <class F>
F flushed(F value, F smallest = std::numeric_limits<F>::min()) {
  return std::fabs(value) < smallest ? std::copysign(F{0}, value) : value;
}

// Applies .ftz, which leaves double precision alone.
inline float flushed(Mode mode, float value) {
  // The smallest normal number or zero, found without a branch so that loops vectorise.
  return flushed(value, std::bit_cast<float>(static_cast<uint32_t>(mode.has(Flag::ftz)) << 23));
}
inline double flushed(Mode /*unused*/, double value) { return value; }

template <class F>
F saturated(F value) {
  const F positive = value > 0 ? value : 0;  // NaN goes to zero too.
  return positive < 1 ? positive : 1;
}

// Applies .ftz and .sat to a result.
template <class F>
F finished(Mode mode, F value) {
  value = flushed(mode, value);
  const BitsOf<F> saturating = BitsOf<F>{0} - static_cast<BitsOf<F>>(mode.has(Flag::sat));
  return std::bit_cast<F>((std::bit_cast<BitsOf<F>>(saturated(value)) & saturating) |
                          (std::bit_cast<BitsOf<F>>(canonical(value)) & ~saturating));
}

// Of a NaN and a number, the number. Minus zero is less than zero.
template <bool Greater, class F>
F extreme(F a, F b) {
  const auto a_bits = std::bit_cast<BitsOf<F>>(a);
  const auto b_bits = std::bit_cast<BitsOf<F>>(b);
  const F of_equals = std::bit_cast<F>(Greater ? a_bits & b_bits : a_bits | b_bits);
  const F of_others = (Greater ? a > b : a < b) ? a : b;
  const F of_numbers = a == b ? of_equals : of_others;
  return std::isnan(b) ? a : of_numbers;
}

// The same with .NaN and .xorsign.abs.
template <bool Greater, class F>
F modified_extreme(Mode mode, F a, F b) {
  if (mode.has(Flag::nan) && std::isunordered(a, b)) return std::numeric_limits<F>::quiet_NaN();
  if (!mode.has(Flag::xorsign)) return extreme<Greater>(a, b);
  const F magnitude = extreme<Greater>(std::fabs(a), std::fabs(b));
  return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
}

// `type` is f16, bf16 or a pair of them. Both read .ftz; encoding also reads the rounding, .sat, .relu and
// .satfinite.
double decode_half(Mode mode, ptx::Type type, uint16_t bits);
uint16_t encode_half(Mode mode, ptx::Type type, double value);

inline float f16_to_f32(uint16_t a) {
  const uint32_t shifted = (a & 0x7fffU) << 13;
  const float finite = std::bit_cast<float>(shifted) * 0x1p112F;  // The difference of the biases.
  const uint32_t magnitude = finite < 0x1p16F ? std::bit_cast<uint32_t>(finite) : shifted | 0x7f800000U;
  return canonical(std::bit_cast<float>(magnitude | (a & 0x8000U) << 16));
}

// Eight bits: e4m3, which has no infinity, or else e5m2. Encoding rounds to nearest, and saturates.
float decode_fp8(bool is_e4m3, uint8_t bits);
uint8_t encode_fp8(bool is_e4m3, float value);

// The sum rounded to odd, so that rounding it again to a narrower format gives what rounding once would.
double sum_for_narrowing(double a, double b);

}  // namespace stridescope::cpu
