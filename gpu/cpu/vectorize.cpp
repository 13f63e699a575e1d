#include "gpu/cpu/vectorize.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace stridescope::cpu {
namespace {

VectorLevel processor_level() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return VectorLevel::portable;
  }
  const bool wide = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512dq");
  return wide ? VectorLevel::avx512 : VectorLevel::avx2;
#else
  return VectorLevel::portable;
#endif
}

VectorLevel allowed_level() {
  const char* setting = std::getenv("STRIDESCOPE_VECTORS");
  const std::string_view name = setting != nullptr ? setting : "";
  if (name == "portable") return VectorLevel::portable;
  return name == "avx2" ? VectorLevel::avx2 : VectorLevel::avx512;
}

}  // namespace

VectorLevel vector_level() {
  static const VectorLevel level = std::min(processor_level(), allowed_level());
  return level;
}

}  // namespace stridescope::cpu
