#include "gpu/cpu/arithmetic/floats.h"

#include <algorithm>

namespace stridescope::cpu {
namespace {

constexpr uint32_t half_sign = 0x8000;
constexpr uint16_t half_nan = 0x7fff;
constexpr int double_fraction_bits = 52;
constexpr int double_bias = 1023;

struct HalfFormat {
  int fraction_bits;
  int bias;

  [[nodiscard]] uint32_t smallest_normal() const { return 1U << fraction_bits; }
  [[nodiscard]] uint32_t infinity() const { return half_sign - smallest_normal(); }
};

HalfFormat half_format(ptx::Type type) {
  return type == ptx::Type::f16 || type == ptx::Type::f16x2 ? HalfFormat{10, 15} : HalfFormat{7, 127};
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + double_bias) << double_fraction_bits);
}

// Counts the format's steps up to a finite magnitude. A carry out of the fraction rightly raises the
// exponent.
uint32_t encode_magnitude(HalfFormat format, double magnitude, Rounding rounding, bool negative) {
  const int own_exponent = static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> double_fraction_bits);
  const int exponent = std::max(own_exponent - double_bias, 1 - format.bias);
  const double steps = magnitude * power_of_two(format.fraction_bits - exponent);
  const auto whole = static_cast<uint32_t>(steps);
  const double rest = steps - whole;
  const bool nearest = rounding == Rounding::nearest;
  const bool outward = rounding == (negative ? Rounding::down : Rounding::up);
  const bool step_up = nearest ? rest > 0.5 || (rest == 0.5 && whole % 2 != 0) : outward && rest > 0;
  const uint32_t bits =
      (static_cast<uint32_t>(exponent + format.bias - 1) << format.fraction_bits) + whole + (step_up ? 1 : 0);
  return std::min(bits, format.infinity() - (nearest || outward ? 0 : 1));
}

}  // namespace

double decode_half(Mode mode, ptx::Type type, uint16_t bits) {
  const HalfFormat format = half_format(type);
  const uint32_t unsigned_bits = bits & ~half_sign;
  const uint32_t fraction = unsigned_bits % format.smallest_normal();
  const auto exponent = static_cast<int>(unsigned_bits >> format.fraction_bits);
  double magnitude = 0;
  if (unsigned_bits >= format.infinity()) {
    magnitude = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  } else if (exponent > 0) {
    magnitude =
        (format.smallest_normal() + fraction) * power_of_two(exponent - format.bias - format.fraction_bits);
  } else if (!mode.has(Flag::ftz)) {
    magnitude = fraction * power_of_two(1 - format.bias - format.fraction_bits);
  }
  return (bits & half_sign) != 0 ? -magnitude : magnitude;
}

uint16_t encode_half(Mode mode, ptx::Type type, double value) {
  if (mode.has(Flag::sat)) value = saturated(value);
  if (std::isnan(value)) return half_nan;
  const bool negative = std::signbit(value);
  if (negative && mode.has(Flag::relu)) return 0;
  const HalfFormat format = half_format(type);
  uint32_t bits = std::isinf(value) ? format.infinity()
                                    : encode_magnitude(format, std::fabs(value), mode.rounding(), negative);
  if (mode.has(Flag::satfinite)) bits = std::min(bits, format.infinity() - 1);
  // What only rounds up to the smallest normal number is flushed too. Twice it, with a bit more, tells.
  if (mode.has(Flag::ftz) && bits <= format.smallest_normal() &&
      encode_magnitude(format, 2 * std::fabs(value), mode.rounding(), negative) <
          2 * format.smallest_normal()) {
    bits = 0;
  }
  return static_cast<uint16_t>(negative ? bits | half_sign : bits);
}

float decode_fp8(bool is_e4m3, uint8_t bits) {
  if (!is_e4m3) return f16_to_f32(static_cast<uint16_t>(bits << 8));
  if ((bits & 0x7f) == 0x7f) return canonical(NAN);
  return f16_to_f32(static_cast<uint16_t>((bits & 0x80) << 8 | (bits & 0x7f) << 7)) *
         256;  // The difference of the biases.
}

uint8_t encode_fp8(bool is_e4m3, float value) {
  if (std::isnan(value)) return 0x7f;
  const int fraction_bits = is_e4m3 ? 3 : 2;
  const int lowest_exponent = is_e4m3 ? -6 : -14;
  const float magnitude = std::min(std::fabs(value), is_e4m3 ? 448.0F : 57344.0F);
  const int exponent = std::max(std::ilogb(magnitude), lowest_exponent);
  const auto units = static_cast<int>(std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent)));
  return static_cast<uint8_t>((std::signbit(value) ? 0x80 : 0) +
                              ((exponent - lowest_exponent) << fraction_bits) + units);
}

double sum_for_narrowing(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double error = (a - (sum - b_part)) + (b - b_part);  // Knuth's TwoSum.
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<uint64_t>(sum) % 2 != 0) return sum;
  return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

}  // namespace stridescope::cpu
