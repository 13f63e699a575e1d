// NVIDIA's driver, loaded at run time so that one binary serves machines with and without it.
#pragma once

#include <cuda.h>

#include <atomic>
#include <string>
#include <string_view>

namespace stridescope::cuda {

// cuda.h renames several of these to their current versions, in the members and in the symbols alike.
// clang-format off
#define STRIDESCOPE_DRIVER_FUNCTIONS(X) \
  X(cuInit) X(cuDriverGetVersion) X(cuGetErrorName) X(cuDeviceGet) X(cuDeviceGetName) \
  X(cuDeviceGetCount) X(cuMemGetInfo) \
  X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) \
  X(cuCtxSetLimit) X(cuCtxGetLimit) X(cuMemAlloc) X(cuMemAllocPitch) X(cuMemAllocManaged) \
  X(cuMemFree) X(cuMemHostAlloc) \
  X(cuMemFreeHost) X(cuMemcpyDtoH) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoDAsync) X(cuMemcpyDtoHAsync) \
  X(cuMemsetD8) X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) \
  X(cuFuncSetAttribute) X(cuLaunchKernel) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamQuery) \
  X(cuStreamSynchronize) X(cuGraphicsMapResources) X(cuGraphicsUnmapResources) \
  X(cuGraphicsResourceGetMappedPointer) X(cuGraphicsUnregisterResource)
// clang-format on

// The first GPU that is recent enough, and its primary context.
class Driver {
 public:
  Driver();

  // NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the members take the driver's
  // names.
#define STRIDESCOPE_DECLARE_FUNCTION(name) decltype(&::name) name = nullptr;
  STRIDESCOPE_DRIVER_FUNCTIONS(STRIDESCOPE_DECLARE_FUNCTION)
#undef STRIDESCOPE_DECLARE_FUNCTION
  // Declared here, since cudaGL.h needs GL's headers.
  CUresult (*cuGraphicsGLRegisterBuffer)(CUgraphicsResource*, unsigned buffer, unsigned flags) = nullptr;
  // NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

  int version = 0;
  std::string device_name;
  CUdevice device = 0;
  bool has_watchdog = false;  // It drives a display, and the system ends a kernel that takes a few seconds.
  CUcontext context = nullptr;
  std::string problem;  // Why it cannot be used, and how to mend that; empty if it can.

  [[nodiscard]] std::string name_of(CUresult status) const;
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  [[nodiscard]] int architecture() const {
    return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }
  // After a fatal error, or with a kernel that will not end, the GPU is left alone: even a free would block.
  void give_up() const { given_up_ = true; }
  [[nodiscard]] bool given_up() const { return given_up_; }
  // Throws EngineLost, or OutOfMemory, naming the action.
  void check(CUresult status, std::string_view action) const;

 private:
  mutable std::atomic<bool> given_up_ = false;
};

// Loaded on the first call. Makes the context current on the calling thread, if there is one.
const Driver& driver();

}  // namespace stridescope::cuda
