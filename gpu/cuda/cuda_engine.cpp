#include "gpu/cuda/cuda_engine.h"

#include "gpu/cuda/driver.h"

namespace stridescope {

CudaStatus cuda_status() {
  const cuda::Driver& driver = cuda::driver();
  return {false, driver.device_name, driver.version,
          driver.problem.empty() ? "this build has no CUDA engine" : driver.problem};
}

std::unique_ptr<Engine> make_cuda_engine(const Limits& /*limits*/) { throw UserError(cuda_status().problem); }

}  // namespace stridescope
