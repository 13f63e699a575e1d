// Runs a test once for each engine. Without a GPU, the CUDA half is reported as skipped.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "gpu/cuda/cuda_engine.h"
#include "gpu/engine/engine.h"

namespace stridescope::testing {

class OnBothEngines : public ::testing::TestWithParam<EngineKind> {
 protected:
  void SetUp() override {
    if (GetParam() != EngineKind::cuda) return;
    const CudaStatus status = cuda_status();
    if (!status.usable) GTEST_SKIP() << status.problem;
  }
};

// As --engine takes it.
inline std::string engine_name(EngineKind kind) { return kind == EngineKind::cpu ? "cpu" : "cuda"; }

}  // namespace stridescope::testing

// For a fixture derived from OnBothEngines.
#define RUN_ON_BOTH_ENGINES(Fixture)                                                                        \
  INSTANTIATE_TEST_SUITE_P(                                                                                 \
      Engines, Fixture, ::testing::Values(::stridescope::EngineKind::cpu, ::stridescope::EngineKind::cuda), \
      [](const auto& instance) { return ::stridescope::testing::engine_name(instance.param); })
