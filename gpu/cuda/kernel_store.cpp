#include "gpu/cuda/kernel_store.h"

#include <utility>

namespace stridescope::cuda {
namespace {

// With these, a block of 1024 threads still launches.
constexpr int max_kernel_registers = 64;

}  // namespace

void KernelStore::begin(const Lowered& kernel, Helpers helpers) {
  const auto write_ptx = [kernel, helpers, architecture = driver().architecture()] {
    return instrument(*kernel, helpers, architecture);
  };
  order_for(kernel, helpers) = {true, maker_.begin(write_ptx, max_kernel_registers)};
}

LoadedModule KernelStore::load(const Lowered& kernel, Helpers helpers, const Neighbours& neighbours) {
  std::erase_if(orders_, [](const auto& entry) { return entry.first.expired(); });
  Order& order = order_for(kernel, helpers);
  if (!order.code.valid()) {
    order.was_placed = true;
    const ModuleCode known =
        maker_.recall(instrument(*kernel, helpers, driver().architecture()), max_kernel_registers);
    if (known.machine_code) return known.load();
    begin(kernel, helpers);
    const auto foresee = [&](const Lowered& other, Helpers its_helpers) {
      if (!order_for(other, its_helpers).was_placed && maker_.spare_cores() > 0) begin(other, its_helpers);
    };
    // A fault or a picture takes all helpers.
    foresee(kernel, Helpers::all);
    const std::vector<Lowered> others = neighbours(2 * maker_.spare_cores());
    for (const Helpers wanted : {Helpers::short_cuts, Helpers::all}) {
      for (const Lowered& other : others) foresee(other, wanted);
    }
  }
  return std::exchange(order.code, {}).get().load();
}

}  // namespace stridescope::cuda
