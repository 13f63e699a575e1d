// Comparison and selection.
#include <array>

#include "gpu/cpu/arithmetic/floats.h"
#include "gpu/cpu/arithmetic/lanewise.h"

namespace stridescope::cpu {
namespace comparison {
namespace {

template <class T>
bool eq(T a, T b) {
  return a == b;
}
template <class T>
bool ne(T a, T b) {
  return a != b;
}
template <class T>
bool lt(T a, T b) {
  return a < b;
}
template <class T>
bool le(T a, T b) {
  return a <= b;
}
template <class T>
bool gt(T a, T b) {
  return a > b;
}
template <class T>
bool ge(T a, T b) {
  return a >= b;
}

// Any comparison at all, without a branch.
template <class T>
bool compare(Mode mode, T a, T b) {
  uint32_t found = a == b ? relation::equal : relation::unordered;
  found = a < b ? relation::less : found;
  found = a > b ? relation::greater : found;
  return (found & mode.choice()) != 0;
}

template <class T>
bool compare_flushed(Mode mode, T a, T b) {
  if constexpr (std::is_same_v<T, float>) return compare(mode, flushed(mode, a), flushed(mode, b));
  return compare(mode, a, b);
}

// `Position` is that of the operands' type among the instruction's.
template <int Position>
bool compare_halves(Mode mode, uint16_t a, uint16_t b) {
  const ptx::Type type = mode.type(Position);
  return compare(mode, decode_half(mode, type, a), decode_half(mode, type, b));
}

bool combine(Mode mode, bool holds, bool c) {
  const std::array results{holds, holds && c, holds || c, holds != c};
  return results[mode.secondary()];
}

// What `set` writes for true.
uint32_t truth(ptx::Type type) {
  switch (type) {
    case ptx::Type::f32: return 0x3f800000;
    case ptx::Type::f16: return 0x3c00;
    case ptx::Type::f16x2: return 0x3c003c00;
    case ptx::Type::bf16: return 0x3f80;
    case ptx::Type::bf16x2: return 0x3f803f80;
    case ptx::Type::u16: return 0xffff;
    default: return ~0U;
  }
}

// The general forms. `Extra` is bool where a predicate is combined with the comparison, and else nothing.
template <class T, auto Compare, class... Extra>
bool setp(Mode mode, T a, T b, Extra... c) {
  return combine(mode, Compare(mode, a, b), (c || ...));
}

template <class T, auto Compare, class... Extra>
bool setp_both(Mode mode, uint32_t& opposite, T a, T b, Extra... c) {
  const bool holds = Compare(mode, a, b);
  opposite = to_stored(combine(mode, !holds, (c || ...)));
  return combine(mode, holds, (c || ...));
}

template <class T, auto Compare, class... Extra>
uint32_t set(Mode mode, T a, T b, Extra... c) {
  return setp<T, Compare>(mode, a, b, c...) ? truth(mode.type()) : 0;
}

template <int Position, class... Extra>
bool setp_pair(Mode mode, uint32_t& upper, uint32_t a, uint32_t b, Extra... c) {
  const auto holds = [&](int shift) {
    return setp<uint16_t, compare_halves<Position>>(mode, static_cast<uint16_t>(a >> shift),
                                                    static_cast<uint16_t>(b >> shift), c...);
  };
  upper = to_stored(holds(16));
  return holds(0);
}

template <class... Extra>
uint32_t set_pair(Mode mode, uint32_t a, uint32_t b, Extra... c) {
  uint32_t upper = 0;
  const uint32_t lower = to_stored(setp_pair<1>(mode, upper, a, b, c...));
  return truth(mode.type()) & ((upper << 16) | (lower >> 16));
}

template <class T>
T selp(T a, T b, bool c) {
  return c ? a : b;
}
template <class T>
T slct_s32(T a, T b, int32_t c) {
  return c >= 0 ? a : b;
}
template <class T>
T slct_f32(Mode mode, T a, T b, float c) {
  return flushed(mode, c) >= 0 ? a : b;
}

// Loop conditions and guards, the most frequent of all.
template <class T>
constexpr auto words = std::to_array<Form>({
    {"setp.eq.T", "pred = T, T", hot<eq<Wrapping<T>>>},
    {"setp.ne.T", "pred = T, T", hot<ne<Wrapping<T>>>},
    {"setp.lt.T", "pred = T, T", hot<lt<T>>},
    {"setp.le.T", "pred = T, T", hot<le<T>>},
    {"setp.gt.T", "pred = T, T", hot<gt<T>>},
    {"setp.ge.T", "pred = T, T", hot<ge<T>>},
});

template <class T>
constexpr auto general = std::to_array<Form>({
    {"setp.fcmp|ucmp.T", "pred = T, T", hot<compare<T>>},
    {"setp.fcmp|ucmp.bool{.ftz}.T", "pred = T, T, pred", rare<setp<T, compare_flushed<T>, bool>>},
    {"setp.fcmp|ucmp{.ftz}.T", "pred|pred = T, T", rare<setp_both<T, compare_flushed<T>>>},
    {"setp.fcmp|ucmp.bool{.ftz}.T", "pred|pred = T, T, pred", rare<setp_both<T, compare_flushed<T>, bool>>},
    {"set.fcmp|ucmp{.ftz}.i32|f32|half.T", "T = S, S", rare<set<T, compare_flushed<T>>>},
    {"set.fcmp|ucmp.bool{.ftz}.i32|f32|half.T", "T = S, S, pred", rare<set<T, compare_flushed<T>, bool>>},
});

template <class T>
constexpr auto selection = std::to_array<Form>({
    {"selp.T", "T = T, T, pred", hot<selp<T>>},
    {"slct.T.s32", "T = T, T, S", rare<slct_s32<T>>},
    {"slct{.ftz}.T.f32", "T = T, T, S", rare<slct_f32<T>>},
});

constexpr auto particular = std::to_array<Form>({
    {"setp.fcmp.ftz.f32", "pred = T, T", hot<compare_flushed<float>>},
    {"setp.fcmp{.ftz}.half", "pred = T, T", rare<setp<uint16_t, compare_halves<0>>>},
    {"setp.fcmp.bool{.ftz}.half", "pred = T, T, pred", rare<setp<uint16_t, compare_halves<0>, bool>>},
    {"set.fcmp{.ftz}.u16|s16|i32|half.half", "T = S, S", rare<set<uint16_t, compare_halves<1>>>},
    {"set.fcmp.bool{.ftz}.u16|s16|i32|half.half", "T = S, S, pred",
     rare<set<uint16_t, compare_halves<1>, bool>>},
});

constexpr auto pairs = std::to_array<Form>({
    {"setp.fcmp{.ftz}.T", "pred|pred = T, T", rare<setp_pair<0>>},
    {"setp.fcmp.bool{.ftz}.T", "pred|pred = T, T, pred", rare<setp_pair<0, bool>>},
    {"set.fcmp{.ftz}.i32|f16x2|bf16x2.T", "T = S, S", rare<set_pair<>>},
    {"set.fcmp.bool{.ftz}.i32|f16x2|bf16x2.T", "T = S, S, pred", rare<set_pair<bool>>},
});

constexpr auto families = std::to_array<Family>({
    {"s32", words<int32_t>},
    {"b32|u32", words<uint32_t>},
    {"s32", general<int32_t>},
    {"b32|u32", general<uint32_t>},
    {"s64", general<int64_t>},
    {"b64|u64", general<uint64_t>},
    {"s16", general<int16_t>},
    {"b16|u16", general<uint16_t>},
    {"f32", general<float>},
    {"f64", general<double>},
    {"b32|i32|f32", selection<uint32_t>},
    {"b64|i64|f64", selection<uint64_t>},
    {"b16|u16", selection<uint16_t>},
    {"s16", selection<int16_t>},
    {"f16x2|bf16x2", pairs},
    {"", particular},
});

}  // namespace
}  // namespace comparison

std::span<const Family> comparison_families() { return comparison::families; }

}  // namespace stridescope::cpu
