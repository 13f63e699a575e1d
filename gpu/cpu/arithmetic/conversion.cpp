// cvt: quick forms for the frequent pairs of types, and general ones that read the types from the mode.
#include <algorithm>
#include <array>

#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/arithmetic/lanewise.h"

namespace stridescope::cpu {
namespace conversion {
namespace {

// Holds every 64-bit integer and every double.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

// The values of an integer type.
struct Range {
  uint64_t mask;
  uint64_t sign_bit;  // Zero if it is unsigned.

  explicit constexpr Range(ptx::Type type)
      // Types of one kind are listed by width.
      : mask(~uint64_t{0} >> (64 - (8 << ((static_cast<int>(type) - static_cast<int>(ptx::Type::u8)) & 3)))),
        sign_bit((mask / 2 + 1) * static_cast<uint64_t>(ptx::is_signed(type))) {}

  template <class Word>
  [[nodiscard]] Word extend(Word bits) const {
    return ((bits & static_cast<Word>(mask)) ^ static_cast<Word>(sign_bit)) - static_cast<Word>(sign_bit);
  }
  [[nodiscard]] Exact value_of(uint64_t bits) const {
    return static_cast<Exact>((bits & mask) ^ sign_bit) - static_cast<Exact>(sign_bit);
  }
  // Of a whole number.
  [[nodiscard]] uint64_t saturate(Exact value) const {
    return static_cast<uint64_t>(std::clamp<Exact>(value + sign_bit, 0, mask)) - sign_bit;
  }
};

template <class To, class From>
To resize(Mode mode, From a) {
  using Word = std::common_type_t<To, From>;
  return Range(mode.type(0)).extend(static_cast<To>(Range(mode.type(1)).extend(Word{a})));
}

template <class To, class From>
To resize_saturating(Mode mode, From a) {
  return static_cast<To>(Range(mode.type(0)).saturate(Range(mode.type(1)).value_of(a)));
}

template <Rounding Direction, class F>
F round_toward(F a) {
  if constexpr (Direction == Rounding::toward_zero) return canonical(std::trunc(a));
  if constexpr (Direction == Rounding::down) return canonical(std::floor(a));
  if constexpr (Direction == Rounding::up) return canonical(std::ceil(a));
  return canonical(std::nearbyint(a));
}

double round_whole(Mode mode, double a) {
  if (std::isnan(a)) return a + a;  // Turns it quiet.
  switch (mode.rounding()) {
    case Rounding::toward_zero: return std::trunc(a);
    case Rounding::down: return std::floor(a);
    case Rounding::up: return std::ceil(a);
    default: return std::nearbyint(a);
  }
}

template <Rounding Direction>
int32_t f32_to_s32(float a) {
  const float whole = Direction == Rounding::toward_zero ? a : round_toward<Direction>(a);
  const auto inside = static_cast<int32_t>(std::fabs(a) < 0x1p31F ? whole : 0.0F);
  const int32_t below = a <= -0x1p31F ? INT32_MIN : inside;
  return a >= 0x1p31F ? INT32_MAX : below;
}

uint32_t f32_to_u32(float a) {
  const float positive = a > 0 ? a : 0;
  const auto inside = static_cast<uint32_t>(positive < 0x1p32F ? positive : 0.0F);
  return a >= 0x1p32F ? UINT32_MAX : inside;
}

// In cvt, .ftz concerns single precision alone.
Mode without_ftz(Mode mode) { return {mode.bits & ~(1U << static_cast<int>(Flag::ftz))}; }

// A uint16_t stands for a half or a bfloat16.
template <class From>
double source_value(Mode mode, From a) {
  if constexpr (std::is_floating_point_v<From>) {
    return flushed(mode, a);
  } else {
    return decode_half(without_ftz(mode), mode.type(1), a);
  }
}

template <class To>
To result_value(Mode mode, double value) {
  if constexpr (std::is_floating_point_v<To>) {
    return finished(mode, static_cast<To>(value));
  } else {
    return encode_half(without_ftz(mode), mode.type(0), value);
  }
}

// To and from double precision, a NaN keeps its sign and the top of its payload, and turns quiet.
template <class To, class From>
To converted_nan(Mode mode, From a) {
  const int shift = mode.type(std::is_integral_v<To> ? 0 : 1) == ptx::Type::f16 ? 42 : 45;
  constexpr uint64_t quiet_nan = uint64_t{0x7ff8} << 48;
  if constexpr (std::is_integral_v<From>) {
    return std::bit_cast<double>(uint64_t{a} >> 15 << 63 | quiet_nan | uint64_t{a} << shift);
  } else if constexpr (std::is_integral_v<To>) {
    const uint64_t bits = std::bit_cast<uint64_t>(a) | quiet_nan;
    return static_cast<To>(bits >> 63 << 15 | ((bits >> shift) & 0x7fff));
  } else {
    return static_cast<To>(mode.has(Flag::ftz) ? canonical(a) : a);
  }
}

template <class To, class From>
To reformat(Mode mode, From a) {
  const double value = source_value(std::is_integral_v<To> ? without_ftz(mode) : mode, a);
  if constexpr (std::is_same_v<To, double> || std::is_same_v<From, double>) {
    if (std::isnan(value) && !mode.has(Flag::sat)) return converted_nan<To>(mode, a);
  }
  return result_value<To>(mode, value);
}

template <class F>
F to_whole(Mode mode, F a) {
  return result_value<F>(mode, round_whole(mode, source_value(mode, a)));
}

template <class To, class From>
To to_integer(Mode mode, From a) {
  const Range range(mode.type(0));
  const double value = source_value(mode, a);
  if (!std::isnan(value)) return static_cast<To>(range.saturate(round_whole(mode, value)));
  return sizeof(To) == 8 || sizeof(From) == 8 ? static_cast<To>(range.extend(range.mask / 2 + 1)) : 0;
}

template <class To, class From>
To from_integer(Mode mode, From a) {
  const Exact value = Range(mode.type(1)).value_of(a);
  if (value == 0) return 0;  // Rounding down would have made it minus zero.
  if constexpr (std::is_floating_point_v<To>) {
    return finished(mode, static_cast<To>(value));
  } else {
    const auto nearest = static_cast<double>(value);
    return result_value<To>(mode, sum_for_narrowing(nearest, static_cast<double>(value - nearest)));
  }
}

float saturate_f32(Mode mode, float a) { return saturated(flushed(mode, a)); }

uint32_t bf16_to_f32(uint32_t a) { return a << 16; }

uint32_t to_pair(Mode mode, float upper, float lower) {
  return uint32_t{reformat<uint16_t>(mode, upper)} << 16 | reformat<uint16_t>(mode, lower);
}

// Ten bits of fraction, with ties away from zero.
uint32_t to_tf32(uint32_t a) {
  constexpr uint32_t dropped = 0x1fff;
  return (std::isfinite(std::bit_cast<float>(a)) ? a + dropped / 2 + 1 : a) & ~dropped;
}

float rectified(Mode mode, float a) { return mode.has(Flag::relu) && a <= 0 ? 0 : a; }

// Ten bits of fraction, with ties to even.
uint32_t to_tf32_evenly(Mode mode, float a) {
  constexpr uint32_t dropped = 0x1fff;
  const auto bits = std::bit_cast<uint32_t>(canonical(rectified(mode, a)));
  const bool rounds = std::isfinite(a) && mode.rounding() == Rounding::nearest;
  return (rounds ? bits + dropped / 2 + (bits >> 13 & 1) : bits) & ~dropped;
}

template <bool IsE4m3>
uint32_t to_fp8_pair(Mode mode, float upper, float lower) {
  return uint32_t{encode_fp8(IsE4m3, rectified(mode, upper))} << 8 |
         encode_fp8(IsE4m3, rectified(mode, lower));
}

template <bool IsE4m3>
uint32_t halves_to_fp8_pair(Mode mode, uint32_t a) {
  return to_fp8_pair<IsE4m3>(mode, f16_to_f32(static_cast<uint16_t>(a >> 16)),
                             f16_to_f32(static_cast<uint16_t>(a)));
}

template <bool IsE4m3>
uint32_t fp8_pair_to_halves(Mode mode, uint32_t a) {
  return to_pair(mode, decode_fp8(IsE4m3, static_cast<uint8_t>(a >> 8)),
                 decode_fp8(IsE4m3, static_cast<uint8_t>(a)));
}

template <class... Rest>
uint32_t pack_saturating(Mode mode, int32_t upper, int32_t lower, Rest... rest) {
  const Range range(mode.type(0));
  const int width = std::popcount(range.mask);
  const auto field = [&](int32_t value) { return range.saturate(value) & range.mask; };
  return static_cast<uint32_t>(((uint64_t{0} | ... | rest) << width | field(upper)) << width | field(lower));
}

constexpr auto frequent = std::to_array<Form>({
    {"cvt.i64.s32", "T = S", hot<cast<int64_t, int32_t>>},
    {"cvt.i64.u32", "T = S", hot<cast<uint64_t, uint32_t>>},
    {"cvt.i32.i64", "T = S", hot<cast<uint32_t, uint64_t>>},
    {"cvt.rn.f32.s32", "T = S", hot<cast<float, int32_t>>},
    {"cvt.rn.f32.u32", "T = S", hot<cast<float, uint32_t>>},
    {"cvt.rn.f32.s16", "T = S", hot<cast<float, int16_t>>},
    {"cvt.rn.f32.u16", "T = S", hot<cast<float, uint16_t>>},
    {"cvt.rn.f64.s32", "T = S", hot<cast<double, int32_t>>},
    {"cvt.rn.f64.u32", "T = S", hot<cast<double, uint32_t>>},
    {"cvt.rzi{.ftz}.s32.f32", "T = S", hot<f32_to_s32<Rounding::toward_zero>>},
    {"cvt.rni{.ftz}.s32.f32", "T = S", hot<f32_to_s32<Rounding::nearest>>},
    {"cvt.rzi{.ftz}.u32.f32", "T = S", hot<f32_to_u32>},
    {"cvt.rni.f32.f32", "T = S", hot<round_toward<Rounding::nearest, float>>},
    {"cvt.rzi.f32.f32", "T = S", hot<round_toward<Rounding::toward_zero, float>>},
    {"cvt.rmi.f32.f32", "T = S", hot<round_toward<Rounding::down, float>>},
    {"cvt.rpi.f32.f32", "T = S", hot<round_toward<Rounding::up, float>>},
    {"cvt{.ftz}.sat.f32.f32", "T = S", hot<saturate_f32>},
    {"cvt.f32.f32", "T = S", rare<cast<uint32_t, uint32_t>>},
    {"cvt.f64.f32", "T = S", hot<cast<double, float>>},
    {"cvt.rnd.f32.f64", "T = S", rounded<hot<cast<float, double>>>},
    {"cvt.f32.f16", "T = S", hot<f16_to_f32>},
    {"cvt.f32.bf16", "T = S", hot<bf16_to_f32>},
});

template <class Word>
constexpr auto to_integers = std::to_array<Form>({
    {"cvt.T.upto32", "T = S", hot<resize<Word, uint32_t>>},
    {"cvt.T.i64", "T = S", hot<resize<Word, uint64_t>>},
    {"cvt.sat.T.upto32", "T = S", rare<resize_saturating<Word, uint32_t>>},
    {"cvt.sat.T.i64", "T = S", rare<resize_saturating<Word, uint64_t>>},
    {"cvt.irnd{.ftz}{.sat}.T.f32", "T = S", rare<to_integer<Word, float>>},
    {"cvt.irnd{.sat}.T.f64", "T = S", rare<to_integer<Word, double>>},
    {"cvt.irnd{.sat}.T.half", "T = S", rare<to_integer<Word, uint16_t>>},
});

template <class F>
constexpr auto to_floats = std::to_array<Form>({
    {"cvt.rnd{.ftz}{.sat}.T.upto32", "T = S", rounded<rare<from_integer<F, uint32_t>>>},
    {"cvt.rnd{.ftz}{.sat}.T.i64", "T = S", rounded<rare<from_integer<F, uint64_t>>>},
    {"cvt{.rnd}{.ftz}{.sat}.T.f64", "T = S", rounded<rare<reformat<F, double>>>},
    {"cvt{.ftz}{.sat}.T.f32", "T = S", rare<reformat<F, float>>},
    {"cvt{.ftz}{.sat}.T.half", "T = S", rare<reformat<F, uint16_t>>},
    {"cvt.irnd{.ftz}{.sat}.T.T", "T = S", rare<to_whole<F>>},
});

constexpr auto particular = std::to_array<Form>({
    {"cvt.rnd{.sat}.half.upto32", "T = S", rare<from_integer<uint16_t, uint32_t>>},
    {"cvt.rnd{.sat}.half.i64", "T = S", rare<from_integer<uint16_t, uint64_t>>},
    {"cvt.rnd{.sat}.half.f64", "T = S", rare<reformat<uint16_t, double>>},
    {"cvt.rnd{.ftz}{.sat}{.relu}{.satfinite}.half.f32", "T = S", rare<reformat<uint16_t, float>>},
    {"cvt{.rnd}{.sat}.half.half", "T = S", rare<reformat<uint16_t, uint16_t>>},
    {"cvt.irnd{.sat}.half.half", "T = S", rare<to_whole<uint16_t>>},
    {"cvt.rnd{.relu}{.satfinite}.f16x2|bf16x2.f32", "T = S, S", rare<to_pair>},
    {"cvt.rna.tf32.f32", "b32 = f32", rare<to_tf32>},
    {"cvt.rnd{.relu}.tf32.f32", "b32 = f32", rare<to_tf32_evenly>},
    {"cvt.rn.satfinite{.relu}.e4m3x2.f32", "b16 = f32, f32", rare<to_fp8_pair<true>>},
    {"cvt.rn.satfinite{.relu}.e5m2x2.f32", "b16 = f32, f32", rare<to_fp8_pair<false>>},
    {"cvt.rn.satfinite{.relu}.e4m3x2.f16x2", "b16 = b32", rare<halves_to_fp8_pair<true>>},
    {"cvt.rn.satfinite{.relu}.e5m2x2.f16x2", "b16 = b32", rare<halves_to_fp8_pair<false>>},
    {"cvt.rn{.relu}.f16x2.e4m3x2", "b32 = b16", rare<fp8_pair_to_halves<true>>},
    {"cvt.rn{.relu}.f16x2.e5m2x2", "b32 = b16", rare<fp8_pair_to_halves<false>>},
    {"cvt.pack.sat.u16|s16.s32", "b32 = S, S", rare<pack_saturating<>>},
    {"cvt.pack.sat.u8|s8.s32.b32", "b32 = S, S, b32", rare<pack_saturating<uint32_t>>},
});

constexpr auto families = std::to_array<Family>({
    {"", frequent},
    {"upto32", to_integers<uint32_t>},
    {"i64", to_integers<uint64_t>},
    {"f32", to_floats<float>},
    {"f64", to_floats<double>},
    {"", particular},
});

}  // namespace
}  // namespace conversion

std::span<const Family> conversion_families() { return conversion::families; }

}  // namespace stridescope::cpu
