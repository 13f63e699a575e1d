// Arithmetic on half and bfloat16 values and on pairs of them. It is done in double precision and rounded
// once.
#include <array>

#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/arithmetic/lanewise.h"

namespace stridescope::cpu {
namespace half {
namespace {

double add(Mode /*unused*/, double a, double b) { return sum_for_narrowing(a, b); }
double sub(Mode /*unused*/, double a, double b) { return sum_for_narrowing(a, -b); }
double mul(Mode /*unused*/, double a, double b) { return a * b; }
double fma(Mode /*unused*/, double a, double b, double c) { return sum_for_narrowing(a * b, c); }
double neg(Mode /*unused*/, double a) { return -a; }
double abs(Mode /*unused*/, double a) { return std::fabs(a); }
double tanh(Mode /*unused*/, double a) { return std::tanh(a); }
double ex2(Mode /*unused*/, double a) { return std::exp2(a); }

template <auto Function, class... Words>
uint32_t on_each(Mode mode, Words... words) {
  const ptx::Type type = mode.type();
  const auto result = [&](int shift) {
    const double value = Function(mode, decode_half(mode, type, static_cast<uint16_t>(words >> shift))...);
    return uint32_t{encode_half(mode, type, value)} << shift;
  };
  return type == ptx::Type::f16x2 || type == ptx::Type::bf16x2 ? result(0) | result(16) : result(0);
}

template <auto Function>
constexpr auto unary = rare<on_each<Function, uint32_t>>;
template <auto Function>
constexpr auto binary = rare<on_each<Function, uint32_t, uint32_t>>;
template <auto Function>
constexpr auto ternary = rare<on_each<Function, uint32_t, uint32_t, uint32_t>>;

constexpr auto forms = std::to_array<Form>({
    {"add{.rn}{.ftz}{.sat}.T", "T = T, T", binary<add>},
    {"sub{.rn}{.ftz}{.sat}.T", "T = T, T", binary<sub>},
    {"mul{.rn}{.ftz}{.sat}.T", "T = T, T", binary<mul>},
    {"fma.rn{.ftz}{.sat|relu}.T", "T = T, T, T", ternary<fma>},
    {"neg{.ftz}.T", "T = T", unary<neg>},
    {"abs{.ftz}.T", "T = T", unary<abs>},
    {"min{.ftz}{.NaN}{.xorsign}{.abs}.T", "T = T, T", binary<modified_extreme<false, double>>},
    {"max{.ftz}{.NaN}{.xorsign}{.abs}.T", "T = T, T", binary<modified_extreme<true, double>>},
    {"tanh.approx.T", "T = T", unary<tanh>},
    {"ex2.approx{.ftz}.T", "T = T", unary<ex2>},
});

constexpr auto families = std::to_array<Family>({{"f16|f16x2|bf16|bf16x2", forms}});

}  // namespace
}  // namespace half

std::span<const Family> half_families() { return half::families; }

}  // namespace stridescope::cpu
