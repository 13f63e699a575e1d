// An instruction's types and modifiers, packed into the word that its implementation receives.
#pragma once

#include <cstdint>

#include "gpu/ptx/syntax.h"

namespace stridescope::cpu {

enum class Flag : uint8_t { ftz, sat, relu, nan, xorsign, hi, cc, clamp, satfinite };
enum class Rounding : uint8_t { nearest, toward_zero, down, up };

// A comparison is the set of these for which it holds.
namespace relation {
constexpr uint32_t less = 1;
constexpr uint32_t equal = 2;
constexpr uint32_t greater = 4;
constexpr uint32_t unordered = 8;
}  // namespace relation

struct Mode {
  static constexpr int rounding_shift = 9;
  static constexpr int choice_shift = 11;
  static constexpr int secondary_shift = 15;
  static constexpr int types_shift = 17;
  static constexpr int type_bits = 5;

  uint32_t bits = 0;

  [[nodiscard]] constexpr bool has(Flag flag) const { return field(static_cast<int>(flag), 1) != 0; }
  [[nodiscard]] constexpr Rounding rounding() const {
    return static_cast<Rounding>(field(rounding_shift, 2));
  }
  // Which comparison, permutation or test, and which operation follows it: a place in a group of form.cpp.
  [[nodiscard]] constexpr uint32_t choice() const { return field(choice_shift, 4); }
  [[nodiscard]] constexpr uint32_t secondary() const { return field(secondary_shift, 2); }
  [[nodiscard]] constexpr ptx::Type type(int position = 0) const {
    return static_cast<ptx::Type>(field(types_shift + position * type_bits, type_bits));
  }

 private:
  [[nodiscard]] constexpr uint32_t field(int shift, int width) const {
    return (bits >> shift) & ((1U << width) - 1);
  }
};

}  // namespace stridescope::cpu
