// Runs a few lines of CUDA and says what the ordering check makes of them.
#pragma once

#include <string>
#include <vector>

#include "gpu/analysis/ordering/ordering_check.h"
#include "tests/support/engines.h"

namespace stridescope::testing {

// A body sees `int* a` and `int* b`, of trial_elements zeros each; `__shared__ int s[1024]`; its number `t`
// in the block and `i` in the grid; and `n`, which is 40. Its first line is line 1.
struct KernelTrial {
  std::string body;
  int64_t blocks = 1;
  int64_t threads = 64;
  bool as_written = false;
};

inline constexpr int64_t trial_elements = 1 << 14;

// Ready to launch.
struct LoadedTrial {
  std::unique_ptr<Engine> engine;
  LoadModule module;
  Launch launch;
};

class OrderingTest : public OnBothEngines {
 protected:
  static LoadedTrial load(const KernelTrial& trial);
  static std::vector<Finding> findings(const KernelTrial& trial, const OrderingEffort& effort = {});
  // Such as "race s 2 missing-barrier; note a 4", "barrier-divergence 3" or "".
  static std::string outcome(const KernelTrial& trial, const OrderingEffort& effort = {});
  // The same, where it must not depend on optimisation.
  static std::string outcome_either_way(KernelTrial trial);
};

}  // namespace stridescope::testing
