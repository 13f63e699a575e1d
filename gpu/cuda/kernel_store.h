// The instrumented kernels. When one has to be compiled, the idle cores compile the others of its module.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "gpu/cuda/launcher.h"
#include "gpu/cuda/module_maker.h"
#include "gpu/engine/kernel_cache.h"

namespace stridescope::cuda {

class KernelStore {
 public:
  using Lowered = std::shared_ptr<const ptx::Kernel>;

  explicit KernelStore(ModuleMaker& maker) : maker_(maker) {}

  // neighbours(most) gives kernels that may be launched later.
  DeviceKernel& get(const Lowered& kernel, const std::function<std::vector<Lowered>(size_t)>& neighbours);

 private:
  void begin(const Lowered& kernel);
  ModuleCode code_of(const Lowered& kernel, const std::function<std::vector<Lowered>(size_t)>& neighbours);

  ModuleMaker& maker_;
  KernelCache<DeviceKernel> loaded_;
  // Once a kernel is loaded, its entry is empty.
  std::map<std::weak_ptr<const ptx::Kernel>, std::shared_future<ModuleCode>, std::owner_less<>> begun_;
};

}  // namespace stridescope::cuda
