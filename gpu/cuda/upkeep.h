// Launches the kernels of device/upkeep.cu.
#pragma once

#include <algorithm>
#include <string_view>

#include "gpu/cuda/module_maker.h"
#include "gpu/model/layout.h"

namespace stridescope::cuda {

std::string_view upkeep_ptx();

class Upkeep {
 public:
  explicit Upkeep(ModuleMaker& maker)
      : code_(maker.begin([] { return std::string(upkeep_ptx()); }, max_registers)) {}

  // `items` is the work that threads share along x; `lists` the number of jobs or ranges, shared along y.
  // The arguments must have exactly the kernel's types.
  template <class... Arguments>
  void run(const char* kernel, int64_t items, int64_t lists, Arguments... arguments) const {
    if (items <= 0 || lists <= 0) return;
    if (!module_) module_ = code_.get().load();
    const int64_t rows = std::min(lists, max_blocks);
    const int64_t columns =
        std::clamp<int64_t>(ceil_div(items, block_threads), 1, std::max(max_blocks / rows, min_columns));
    std::array<void*, sizeof...(Arguments)> pointers{&arguments...};
    driver().check(driver().cuLaunchKernel(module_->function(kernel), static_cast<unsigned>(columns),
                                           static_cast<unsigned>(rows), 1, block_threads, 1, 1, 0, nullptr,
                                           pointers.data(), nullptr),
                   "start a kernel of our own");
  }

 private:
  static constexpr int max_registers = 128;
  static constexpr int64_t block_threads = 256;
  static constexpr int64_t max_blocks = 4096;
  static constexpr int64_t min_columns = 32;

  std::shared_future<ModuleCode> code_;
  mutable std::optional<LoadedModule> module_;
};

}  // namespace stridescope::cuda
