#include "gpu/cuda/kernel_store.h"

#include "gpu/cuda/instrument.h"

namespace stridescope::cuda {
namespace {

// With these, a block of 1024 threads still launches.
constexpr int max_kernel_registers = 64;

}  // namespace

void KernelStore::begin(const Lowered& kernel) {
  begun_[kernel] = maker_.begin(
      [kernel, architecture = driver().architecture()] { return instrument(*kernel, architecture); },
      max_kernel_registers);
}

ModuleCode KernelStore::code_of(const Lowered& kernel,
                                const std::function<std::vector<Lowered>(size_t)>& neighbours) {
  std::erase_if(begun_, [](const auto& entry) { return entry.first.expired(); });
  if (!begun_[kernel].valid()) {
    ModuleCode known = maker_.recall(instrument(*kernel, driver().architecture()), max_kernel_registers);
    if (known.machine_code) return known;
    begin(kernel);
    for (const Lowered& other : neighbours(2 * maker_.spare_cores())) {
      if (!begun_.contains(other) && maker_.spare_cores() > 0) begin(other);
    }
  }
  return std::exchange(begun_[kernel], {}).get();
}

DeviceKernel& KernelStore::get(const Lowered& kernel,
                               const std::function<std::vector<Lowered>(size_t)>& neighbours) {
  return *loaded_.get(
      kernel, [&] { return std::make_shared<DeviceKernel>(*kernel, code_of(kernel, neighbours).load()); });
}

}  // namespace stridescope::cuda
