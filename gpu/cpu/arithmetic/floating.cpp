// Single- and double-precision arithmetic. The approximate functions are at least as exact as the manual
// promises, but need not give the hardware's last bits.
#include <algorithm>
#include <array>

#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/arithmetic/lanewise.h"

namespace stridescope::cpu {
namespace floating {
namespace {

template <class F>
F add(F a, F b) {
  return canonical(a + b);
}
template <class F>
F sub(F a, F b) {
  return canonical(a - b);
}
template <class F>
F mul(F a, F b) {
  return canonical(a * b);
}
template <class F>
F fma(F a, F b, F c) {
  return canonical(std::fma(a, b, c));
}
template <class F>
F div(F a, F b) {
  return canonical(a / b);
}
template <class F>
F rcp(F a) {
  return canonical(1 / a);
}
template <class F>
F sqrt(F a) {
  return canonical(std::sqrt(a));
}
template <class F>
F rsqrt(F a) {
  return canonical(1 / std::sqrt(a));
}
template <class F>
F abs(F a) {
  return canonical(std::isnan(a) ? a + a : std::fabs(a));
}
template <class F>
F neg(F a) {
  return canonical(std::isnan(a) ? a + a : -a);
}
template <class F>
F min(F a, F b) {
  return canonical(extreme<false>(a, b));
}
template <class F>
F max(F a, F b) {
  return canonical(extreme<true>(a, b));
}
template <class F>
F copysign(F sign, F magnitude) {
  return std::copysign(magnitude, sign);
}

// The hardware multiplies by the reciprocal, which for so large a divisor is flushed to zero.
float div_approx(float a, float b) { return std::fabs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; }

float sin(float a) { return std::sin(a); }
float cos(float a) { return std::cos(a); }
float lg2(float a) { return std::log2(a); }
float tanh(float a) { return std::tanh(a); }

// Every expf comes here, so it is written to vectorise: a power of two times a Taylor series.
float ex2(float a) {
  constexpr float limit = 200;                 // Past single precision at either end.
  constexpr double rounder = 0x1.8p52 + 1023;  // Adding it leaves a biased whole exponent in the low bits.
  const double x = std::copysign(std::fabs(a) > limit ? limit : a, a);
  const double shifted = x + rounder;
  const double t = (x - (shifted - rounder)) * M_LN2;
  const double tail = 1.0 / 120 + t * (1.0 / 720 + t * (1.0 / 5040 + t * (1.0 / 40320)));
  const double series = 1 + t * (1 + t * (0.5 + t * (1.0 / 6 + t * (1.0 / 24 + t * tail))));
  return static_cast<float>(series * std::bit_cast<double>(std::bit_cast<uint64_t>(shifted) << 52));
}

// These seed Newton's method, and see and give only the upper word of a double.
template <double (*Function)(double)>
double on_upper_word(double a) {
  const auto upper_word = [](double value) {
    return flushed(std::bit_cast<double>(std::bit_cast<uint64_t>(value) >> 32 << 32));
  };
  const double result = Function(upper_word(a));
  return std::isnan(result) ? std::bit_cast<double>(uint64_t{0x7fffffff} << 32) : upper_word(result);
}

template <class F>
bool testp(Mode mode, F a) {
  const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
  // The manual counts zero as normal.
  const std::array holds{
      std::isfinite(a), std::isinf(a), !std::isnan(a), std::isnan(a), std::isfinite(a) && !subnormal,
      subnormal};
  return holds[mode.choice()];
}

// Adds .ftz and .sat to a function.
template <float (*Function)(float)>
float modified1(Mode mode, float a) {
  return canonical(flushed(mode, Function(flushed(mode, a))));
}

template <float (*Function)(float, float)>
float modified2(Mode mode, float a, float b) {
  return finished(mode, Function(flushed(mode, a), flushed(mode, b)));
}

// A product is flushed even if it would round up to the smallest normal number. Twice it, with a bit more,
// tells.
float finished_product(Mode mode, float product, float doubled) {
  const auto smallest = std::bit_cast<float>(static_cast<uint32_t>(mode.has(Flag::ftz)) << 24);
  const float larger = std::max(std::fabs(doubled), std::fabs(product));  // A NaN from overflowing must win.
  return finished(mode, larger < smallest ? std::copysign(0.0F, product) : product);
}

float modified_mul(Mode mode, float a, float b) {
  a = flushed(mode, a);
  b = flushed(mode, b);
  return finished_product(mode, a * b, (a + a) * b);
}

float modified_fma(Mode mode, float a, float b, float c) {
  a = flushed(mode, a);
  b = flushed(mode, b);
  c = flushed(mode, c);
  return finished_product(mode, std::fma(a, b, c), std::fma(a + a, b, c + c));
}

template <bool Greater>
float special_extreme(Mode mode, float a, float b) {
  return canonical(modified_extreme<Greater>(mode, flushed(mode, a), flushed(mode, b)));
}

template <class F>
constexpr auto plain = std::to_array<Form>({
    {"add{.rnd}.T", "T = T, T", rounded<hot<add<F>>>},
    {"sub{.rnd}.T", "T = T, T", rounded<hot<sub<F>>>},
    {"mul{.rnd}.T", "T = T, T", rounded<hot<mul<F>>>},
    {"fma.rnd.T", "T = T, T, T", rounded<hot<fma<F>>>},
    {"mad.rnd.T", "T = T, T, T", rounded<hot<fma<F>>>},
    {"div.rnd.T", "T = T, T", rounded<hot<div<F>>>},
    {"rcp.rnd.T", "T = T", rounded<hot<rcp<F>>>},
    {"sqrt.rnd.T", "T = T", rounded<hot<sqrt<F>>>},
    {"abs.T", "T = T", hot<abs<F>>},
    {"neg.T", "T = T", hot<neg<F>>},
    {"min.T", "T = T, T", hot<min<F>>},
    {"max.T", "T = T, T", hot<max<F>>},
    {"copysign.T", "T = T, T", rare<copysign<F>>},
    {"testp.property.T", "pred = T", rare<testp<F>>},
});

constexpr auto particular = std::to_array<Form>({
    {"add{.rnd}{.ftz}{.sat}.f32", "T = T, T", rounded<hot<modified2<add<float>>>>},
    {"sub{.rnd}{.ftz}{.sat}.f32", "T = T, T", rounded<hot<modified2<sub<float>>>>},
    {"mul{.rnd}{.ftz}{.sat}.f32", "T = T, T", rounded<hot<modified_mul>>},
    {"fma.rnd{.ftz}{.sat}.f32", "T = T, T, T", rounded<hot<modified_fma>>},
    {"mad.rnd{.ftz}{.sat}.f32", "T = T, T, T", rounded<hot<modified_fma>>},
    {"div.rnd|full{.ftz}.f32", "T = T, T", rounded<hot<modified2<div<float>>>>},
    {"div.approx{.ftz}.f32", "T = T, T", hot<modified2<div_approx>>},
    {"rcp.rnd|approx{.ftz}.f32", "T = T", rounded<hot<modified1<rcp<float>>>>},
    {"sqrt.rnd|approx{.ftz}.f32", "T = T", rounded<hot<modified1<sqrt<float>>>>},
    {"rsqrt.approx{.ftz}.f32", "T = T", hot<modified1<rsqrt<float>>>},
    {"ex2.approx{.ftz}.f32", "T = T", hot<modified1<ex2>>},
    {"lg2.approx{.ftz}.f32", "T = T", rare<modified1<lg2>>},
    {"sin.approx{.ftz}.f32", "T = T", rare<modified1<sin>>},
    {"cos.approx{.ftz}.f32", "T = T", rare<modified1<cos>>},
    {"tanh.approx.f32", "T = T", rare<modified1<tanh>>},
    {"abs.ftz.f32", "T = T", rare<modified1<abs<float>>>},
    {"neg.ftz.f32", "T = T", rare<modified1<neg<float>>>},
    {"min{.ftz}{.NaN}{.xorsign}{.abs}.f32", "T = T, T", rare<special_extreme<false>>},
    {"max{.ftz}{.NaN}{.xorsign}{.abs}.f32", "T = T, T", rare<special_extreme<true>>},
    {"rcp.approx.ftz.f64", "T = T", rare<on_upper_word<rcp<double>>>},
    {"rsqrt.approx.ftz.f64", "T = T", rare<on_upper_word<rsqrt<double>>>},
    {"rsqrt.approx.f64", "T = T", rare<rsqrt<double>>},
});

constexpr auto families =
    std::to_array<Family>({{"f32", plain<float>}, {"f64", plain<double>}, {"", particular}});

}  // namespace
}  // namespace floating

std::span<const Family> floating_families() { return floating::families; }

}  // namespace stridescope::cpu
