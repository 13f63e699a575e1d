// The engine that runs instrumented kernels on an NVIDIA GPU.
#pragma once

#include <memory>
#include <string>

#include "gpu/engine/engine.h"

namespace stridescope {

struct CudaStatus {
  bool usable = false;
  std::string device;      // "NVIDIA H100 80GB HBM3"
  int driver_version = 0;  // As CUDA numbers it: 13000 is 13.0. 0 without a driver.
  std::string problem;     // Why it is not usable, and how to mend that.
};

// Loads the driver, if there is one, and tries our device code on the first GPU.
CudaStatus cuda_status();

// Throws UserError with CudaStatus::problem where the GPU is not usable.
std::unique_ptr<Engine> make_cuda_engine(const Limits& limits);

}  // namespace stridescope
