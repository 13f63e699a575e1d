// What is kept between the calls of cuBLAS and cuRAND.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpu/program/cudart/graph.h"

namespace stridescope::program {

struct BlasHandle {
  Handle stream = 0;
  bool scalars_are_on_device = false;
};

struct Generator {
  Handle stream = 0;
  uint64_t seed = 0;
  uint64_t offset = 0;
};

struct Libraries {
  std::optional<ModuleId> module;
  std::map<std::string, std::vector<std::string>> views;  // Those last declared for each kernel.
  std::map<Handle, BlasHandle> blas_handles;
  std::map<Handle, Generator> generators;
};

}  // namespace stridescope::program
