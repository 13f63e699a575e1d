// Makes modules from PTX, several at once and ahead of their use.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "gpu/base/run_control.h"
#include "gpu/cuda/handles.h"

namespace stridescope {
class Assembler;
}

namespace stridescope::cuda {

struct ModuleCode {
  std::string ptx;
  int max_registers = 0;
  std::optional<std::string> machine_code;  // Without it, the driver compiles the PTX.

  [[nodiscard]] LoadedModule load() const;
};

class ModuleMaker {
 public:
  ModuleMaker();
  ModuleMaker(const ModuleMaker&) = delete;
  ModuleMaker& operator=(const ModuleMaker&) = delete;
  // Gives up what is under way.
  ~ModuleMaker();

  // With the machine code only if an earlier run has left it.
  [[nodiscard]] ModuleCode recall(std::string ptx, int max_registers) const;
  // write_ptx() is called on another thread.
  std::shared_future<ModuleCode> begin(std::function<std::string()> write_ptx, int max_registers);
  // How many more can be made without slowing those under way.
  [[nodiscard]] size_t spare_cores();

 private:
  std::unique_ptr<const Assembler> assembler_;
  RunControl control_;
  std::list<std::shared_future<ModuleCode>> under_way_;
};

}  // namespace stridescope::cuda
