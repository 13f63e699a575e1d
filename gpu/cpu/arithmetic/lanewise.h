// Turns a function of one lane's values into a Compute for the warp.
//
// The function's result goes to the first row, and its parameters take the following rows in order. It may
// take the Mode first. A bool is a predicate, and a reference is a further result.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "gpu/cpu/arithmetic/form.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {

// What a row holds for values of type T.
template <class T>
using Stored = std::conditional_t<(sizeof(T) < sizeof(uint32_t)), uint32_t, T>;

// Signed and unsigned words wrap alike and can share code. Narrower values are extended differently.
template <class T>
using Wrapping = std::conditional_t<(sizeof(T) < sizeof(uint32_t)), T, std::make_unsigned_t<T>>;

template <class T>
constexpr uint32_t bits_in = sizeof(T) * 8;

template <class T>
constexpr Stored<T> to_stored(T value) {
  if constexpr (std::is_same_v<T, bool>) return value ? ~0U : 0U;
  return static_cast<Stored<T>>(value);
}

// Runs `compute` with the processor rounding as the mode says.
void compute_rounded(Compute compute, std::byte* registers, const Operands& operands, LaneMask active);

template <auto Function>
struct Lanewise;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct Lanewise<Function> {
  using Word = std::conditional_t<sizeof(Result) == sizeof(uint64_t), uint64_t, uint32_t>;

  // Computes every lane, so that the loop vectorises.
  static void whole_warp(std::byte* registers, const Operands& operands, LaneMask /*active*/) {
    static_assert(!(std::is_reference_v<Parameters> || ...), "further results would ignore the mask");
    const Operands copy = operands;  // Stores to the rows cannot change this one.
    auto* result = reinterpret_cast<Word*>(registers + copy.rows[0]);
#ifndef __clang__
#pragma GCC ivdep  // Rows are the same or apart, so no lane depends on another.
#endif
    for (size_t lane = 0; lane < warp_lanes; ++lane) {
      result[lane] =
          std::bit_cast<Word>(call(registers, copy, lane, std::index_sequence_for<Parameters...>()));
    }
  }

  static void active_lanes(std::byte* registers, const Operands& operands, LaneMask active) {
    const Operands copy = operands;
    auto* result = reinterpret_cast<Stored<Result>*>(registers + copy.rows[0]);
    for (; active != 0; active &= active - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(active));
      result[lane] = call(registers, copy, lane, std::index_sequence_for<Parameters...>());
    }
  }

 private:
  static constexpr size_t first_row = (std::is_same_v<Parameters, Mode> || ...) ? 0 : 1;

  template <class T, size_t Index>
  static T argument(std::byte* registers, const Operands& operands, size_t lane) {
    if constexpr (std::is_same_v<T, Mode>) {
      return Mode{operands.mode};
    } else {
      auto* row = reinterpret_cast<Stored<std::remove_reference_t<T>>*>(registers + operands.rows[Index]);
      return static_cast<T>(row[lane]);
    }
  }

  template <size_t... Index>
  static Stored<Result> call(std::byte* registers, const Operands& operands, size_t lane,
                             std::index_sequence<Index...> /*unused*/) {
    return to_stored(Function(argument<Parameters, first_row + Index>(registers, operands, lane)...));
  }
};

// For frequent instructions: built for each vector level.
template <auto Function>
Computation hot(Mode /*unused*/) {
  using enum Computation::Writes;
  return {Vectorized<Lanewise<Function>::whole_warp>::best(),
          sizeof(typename Lanewise<Function>::Word) == sizeof(uint64_t) ? wide_row : narrow_row};
}

// For the others: one plain loop.
template <auto Function>
Computation rare(Mode /*unused*/) {
  return {Lanewise<Function>::active_lanes};
}

// Either of those, in the instruction's rounding mode. It must be the processor that does the rounding.
template <Computation (*Select)(Mode)>
Computation rounded(Mode mode) {
  if (mode.rounding() == Rounding::nearest) return Select(mode);
  return {[](std::byte* registers, const Operands& operands, LaneMask active) {
            compute_rounded(Select(Mode{operands.mode}).function, registers, operands, active);
          },
          Select(mode).writes};
}

}  // namespace stridescope::cpu
