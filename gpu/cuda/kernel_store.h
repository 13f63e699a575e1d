// The code of instrumented kernels. When one has to be compiled, the idle cores compile what may be next.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "gpu/cuda/instrument.h"
#include "gpu/cuda/module_maker.h"

namespace stridescope::cuda {

class KernelStore {
 public:
  using Lowered = std::shared_ptr<const ptx::Kernel>;
  // Gives at most so many kernels that may be launched later.
  using Neighbours = std::function<std::vector<Lowered>(size_t)>;

  explicit KernelStore(ModuleMaker& maker) : maker_(maker) {}

  LoadedModule load(const Lowered& kernel, Helpers helpers, const Neighbours& neighbours);

 private:
  struct Order {
    bool was_placed = false;
    std::shared_future<ModuleCode> code;  // Until it is loaded.
  };

  Order& order_for(const Lowered& kernel, Helpers helpers) {
    return orders_[kernel].at(static_cast<size_t>(helpers));
  }
  void begin(const Lowered& kernel, Helpers helpers);

  ModuleMaker& maker_;
  std::map<std::weak_ptr<const ptx::Kernel>, std::array<Order, 2>, std::owner_less<>> orders_;
};

}  // namespace stridescope::cuda
