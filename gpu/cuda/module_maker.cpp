#include "gpu/cuda/module_maker.h"

#include <tbb/info.h>

#include <algorithm>

#include "gpu/engine/engine.h"
#include "gpu/toolchain/assembler.h"

namespace stridescope::cuda {

LoadedModule ModuleCode::load() const {
  try {
    if (machine_code) return {*machine_code, max_registers};
  } catch (const EngineLost&) {
    // The driver may be older than the toolkit.
    return {ptx, max_registers};
  }
  return {ptx, max_registers};
}

ModuleMaker::ModuleMaker() : assembler_(std::make_unique<Assembler>(driver().architecture())) {}

ModuleMaker::~ModuleMaker() {
  control_.cancel();
  for (const auto& made : under_way_) made.wait();
}

ModuleCode ModuleMaker::recall(std::string ptx, int max_registers) const {
  std::optional<std::string> machine_code = assembler_->recall(ptx, max_registers);
  return {std::move(ptx), max_registers, std::move(machine_code)};
}

std::shared_future<ModuleCode> ModuleMaker::begin(std::function<std::string()> write_ptx, int max_registers) {
  return under_way_.emplace_back(
      std::async(std::launch::async, [this, write = std::move(write_ptx), max_registers]() mutable {
        ModuleCode code{std::exchange(write, nullptr)(), max_registers};
        code.machine_code = assembler_->assemble(code.ptx, max_registers, control_);
        return code;
      }));
}

size_t ModuleMaker::spare_cores() {
  under_way_.remove_if(
      [](const auto& made) { return made.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  const auto cores = static_cast<size_t>(tbb::info::default_concurrency());
  return cores - std::min(cores, under_way_.size() + 1);
}

}  // namespace stridescope::cuda
