// How the user's sources are compiled.
#pragma once

#include <string>
#include <vector>

#include "gpu/model/launch_shape.h"

namespace stridescope {

inline constexpr int oldest_architecture = 75;

struct CompilerSettings {
  std::vector<std::string> defines;  // "NAME" or "NAME=VALUE"
  std::vector<std::string> include_dirs;
  std::vector<std::string> library_dirs;
  std::vector<std::string> libraries;
  std::vector<std::string> nvcc_flags;
  std::string standard;     // "c++17"; empty is the default.
  bool as_written = false;  // Unoptimised, as with -G.
  bool sandbox =
      false;  // Only nvcc compiles, and it and a program's host code are confined, or nothing runs.

  // These come from `nvcc_flags`, or from what the code turns out to need.
  int architecture = device_limits::architecture;  // 80 for compute_80. It starts as the device's.
  std::string architecture_suffix;                 // The a of sm_90a.
  bool names_architecture = false;                 // Then the device has the limits of such a GPU.
  bool relocatable = false;

  friend bool operator==(const CompilerSettings&, const CompilerSettings&) = default;
};

}  // namespace stridescope
