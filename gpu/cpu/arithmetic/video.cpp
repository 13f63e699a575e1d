// The scalar and SIMD video instructions, on whole registers: operands take no .b0 or .h1 selectors. Where
// an intermediate result overflows and then saturates or is compared, GPUs depart from the manual: such forms
// are left out.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "gpu/cpu/arithmetic/lanewise.h"

namespace stridescope::cpu {
namespace video {
namespace {

using Operation = int64_t (*)(Mode, int64_t, int64_t);

int64_t add(Mode /*unused*/, int64_t a, int64_t b) { return a + b; }
int64_t sub(Mode /*unused*/, int64_t a, int64_t b) { return a - b; }
int64_t absdiff(Mode /*unused*/, int64_t a, int64_t b) { return std::abs(a - b); }
int64_t min(Mode /*unused*/, int64_t a, int64_t b) { return std::min(a, b); }
int64_t max(Mode /*unused*/, int64_t a, int64_t b) { return std::max(a, b); }
int64_t avrg(Mode /*unused*/, int64_t a, int64_t b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }

int64_t shift_count(Mode mode, int64_t b) {
  return mode.has(Flag::clamp) ? std::min<int64_t>(b, 32) : b & 31;
}
int64_t shr(Mode mode, int64_t a, int64_t b) { return a >> shift_count(mode, b); }
// Intermediate results have 34 bits.
int64_t shl(Mode mode, int64_t a, int64_t b) { return a << shift_count(mode, b) << 30 >> 30; }

int64_t compare(Mode mode, int64_t a, int64_t b) {
  const uint32_t unequal = a < b ? relation::less : relation::greater;
  return (mode.choice() & (a == b ? relation::equal : unequal)) != 0 ? 1 : 0;
}

int64_t extend(uint32_t bits, int width, ptx::Type type) {
  const int64_t value = bits & ((int64_t{1} << width) - 1);
  return ptx::is_signed(type) ? value - (value >> (width - 1) << width) : value;
}

// One field of each operand. vset has no type for its result, so its operands' types come first.
template <Operation Function, int Width>
int64_t on_field(Mode mode, uint32_t a, uint32_t b) {
  constexpr int a_type = Function == compare ? 0 : 1;
  const int64_t value =
      Function(mode, extend(a, Width, mode.type(a_type)), extend(b, Width, mode.type(a_type + 1)));
  if (!mode.has(Flag::sat)) return value;
  const int64_t lowest = ptx::is_signed(mode.type()) ? -(int64_t{1} << (Width - 1)) : 0;
  return std::clamp(value, lowest, lowest + (int64_t{1} << Width) - 1);
}

template <Operation Function>
uint32_t scalar(Mode mode, uint32_t a, uint32_t b) {
  return static_cast<uint32_t>(on_field<Function, 32>(mode, a, b));
}

template <Operation Function>
uint32_t scalar_then(Mode mode, uint32_t a, uint32_t b, uint32_t c) {
  const int64_t first = on_field<Function, 32>(mode, a, b);
  const int64_t other = extend(c, 32, mode.type());
  const std::array results{first, first + other, std::min(first, other), std::max(first, other)};
  return static_cast<uint32_t>(results[mode.secondary()]);
}

// With .add the fields are summed onto c, and else packed.
template <Operation Function, int Width>
uint32_t simd(Mode mode, uint32_t a, uint32_t b, uint32_t c) {
  uint32_t packed = 0;
  for (int shift = 0; shift < 32; shift += Width) {
    const auto field = static_cast<uint32_t>(on_field<Function, Width>(mode, a >> shift, b >> shift));
    packed |= (field & ((1U << Width) - 1)) << shift;
    c += field;
  }
  return mode.secondary() != 0 ? c : packed;
}

template <int PlusOne>
uint32_t vmad(Mode mode, uint32_t a, uint32_t b, uint32_t c) {
  __extension__ using Int128 = __int128;
  const bool is_signed = ptx::is_signed(mode.type(1)) || ptx::is_signed(mode.type(2));
  const Int128 sum = Int128{extend(a, 32, mode.type(1))} * extend(b, 32, mode.type(2)) +
                     extend(c, 32, is_signed ? ptx::Type::s32 : ptx::Type::u32) + PlusOne;
  const Int128 scaled = sum >> std::array{0, 7, 15}[mode.choice()];
  const Int128 lowest = is_signed ? INT32_MIN : 0;
  return static_cast<uint32_t>(mode.has(Flag::sat) ? std::clamp(scaled, lowest, lowest + UINT32_MAX)
                                                   : scaled);
}

constexpr std::string_view two = "b32 = b32, b32";
constexpr std::string_view three = "b32 = b32, b32, b32";

constexpr auto forms = std::to_array<Form>({
    {"vadd.T.T.T", two, rare<scalar<add>>},
    {"vadd.s32.T.T.sat", two, rare<scalar<add>>},
    {"vsub.T.T.T{.sat}", two, rare<scalar<sub>>},
    {"vabsdiff.T.T.T{.sat}", two, rare<scalar<absdiff>>},
    {"vmin.T.T.T{.sat}", two, rare<scalar<min>>},
    {"vmax.T.T.T{.sat}", two, rare<scalar<max>>},
    {"vshl.T.T.u32.clamp|wrap", two, rare<scalar<shl>>},
    {"vshr.T.T.u32{.sat}.clamp|wrap", two, rare<scalar<shr>>},
    {"vset.T.T.cmp", two, rare<scalar<compare>>},
    {"vadd.T.T.T.sum", three, rare<scalar_then<add>>},
    {"vsub.T.T.T.sum", three, rare<scalar_then<sub>>},
    {"vabsdiff.T.T.T{.sat}.op2", three, rare<scalar_then<absdiff>>},
    {"vmin.T.T.T{.sat}.op2", three, rare<scalar_then<min>>},
    {"vmax.T.T.T{.sat}.op2", three, rare<scalar_then<max>>},
    {"vshl.T.T.u32.clamp|wrap.sum", three, rare<scalar_then<shl>>},
    {"vshr.T.T.u32{.sat}.clamp|wrap.op2", three, rare<scalar_then<shr>>},
    {"vset.T.T.cmp.op2", three, rare<scalar_then<compare>>},
    {"vmad.T.T.T", three, rare<vmad<0>>},
    {"vmad.T.T.T.po", three, rare<vmad<1>>},
    {"vmad.s32.s32.s32{.sat}{.scale}", three, rare<vmad<0>>},
    {"vadd2.T.T.T{.sat|sum}", three, rare<simd<add, 16>>},
    {"vsub2.T.T.T{.sat|sum}", three, rare<simd<sub, 16>>},
    {"vavrg2.T.T.T{.sat|sum}", three, rare<simd<avrg, 16>>},
    {"vabsdiff2.T.T.T{.sat|sum}", three, rare<simd<absdiff, 16>>},
    {"vmin2.T.T.T{.sat|sum}", three, rare<simd<min, 16>>},
    {"vmax2.T.T.T{.sat|sum}", three, rare<simd<max, 16>>},
    {"vset2.T.T.cmp{.sum}", three, rare<simd<compare, 16>>},
    {"vadd4.T.T.T{.sat|sum}", three, rare<simd<add, 8>>},
    {"vsub4.T.T.T{.sat|sum}", three, rare<simd<sub, 8>>},
    {"vavrg4.T.T.T{.sat|sum}", three, rare<simd<avrg, 8>>},
    {"vabsdiff4.T.T.T{.sat|sum}", three, rare<simd<absdiff, 8>>},
    {"vmin4.T.T.T{.sat|sum}", three, rare<simd<min, 8>>},
    {"vmax4.T.T.T{.sat|sum}", three, rare<simd<max, 8>>},
    {"vset4.T.T.cmp{.sum}", three, rare<simd<compare, 8>>},
});

constexpr auto families = std::to_array<Family>({{"i32", forms}});

}  // namespace
}  // namespace video

std::span<const Family> video_families() { return video::families; }

}  // namespace stridescope::cpu
