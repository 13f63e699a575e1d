// The compiler's own vectors, for the loops that it would not vectorise well by itself.
#pragma once

#include <cstdint>
#include <cstring>

namespace stridescope::cpu {

// Comparing them gives all ones where the comparison holds. They are passed by reference, because how they
// are passed by value depends on the instruction set.
using Octet = uint32_t __attribute__((vector_size(32)));
using Quartet = uint64_t __attribute__((vector_size(32)));

// Of all its 64-bit words together.
template <class Vector>
uint64_t or_of_words(const Vector& vector) {
  using Pair = uint64_t __attribute__((vector_size(16)));
  Quartet words;
  std::memcpy(&words, &vector, sizeof words);
  const Pair pair = __builtin_shufflevector(words, words, 0, 1) | __builtin_shufflevector(words, words, 2, 3);
  return (pair | __builtin_shufflevector(pair, pair, 1, 0))[0];
}

template <class Vector>
bool any_bit(const Vector& vector) {
  return or_of_words(vector) != 0;
}

inline uint32_t all_bits(const Octet& octet) {
  const uint64_t both = or_of_words(octet);
  return static_cast<uint32_t>(both | both >> 32);
}

// As whole vectors, unlike memcpy: the next operation reads a row that way, and would wait for smaller
// pieces.
inline void copy_octets(uint32_t* to, const uint32_t* from, int count) {
  for (int n = 0; n < count; n += 8) {
    Octet words;
    std::memcpy(&words, from + n, sizeof words);
    std::memcpy(to + n, &words, sizeof words);
  }
}

}  // namespace stridescope::cpu
