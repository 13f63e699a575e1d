// Builds a function for each vector instruction set, and picks the best one for this processor.
#pragma once

#include <cstdint>

namespace stridescope::cpu {

enum class VectorLevel : uint8_t { portable, avx2, avx512 };

// STRIDESCOPE_VECTORS=portable or avx2 in the environment lowers it, so that tests reach every variant.
VectorLevel vector_level();

template <auto Function>
struct Vectorized;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Vectorized<Function> {
  using Pointer = Result (*)(Arguments...);

#ifdef __x86_64__
  [[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt,f16c"), gnu::flatten]] static Result avx2(
      Arguments... arguments) {
    return Function(arguments...);
  }
  [[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,avx2,fma,bmi,bmi2,lzcnt,popcnt,f16c"),
    gnu::flatten]] static Result
  avx512(Arguments... arguments) {
    return Function(arguments...);
  }
#endif

  static Pointer best() {
#ifdef __x86_64__
    if (vector_level() == VectorLevel::avx512) return avx512;
    if (vector_level() == VectorLevel::avx2) return avx2;
#endif
    return Function;
  }
};

}  // namespace stridescope::cpu
