// The modules that an engine has loaded, with their variables and their lowered kernels.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu/engine/engine.h"
#include "gpu/ptx/lower.h"

namespace stridescope {

class ModuleStore {
 public:
  explicit ModuleStore(InstructionFilter can_run) : can_run_(can_run) {}

  // Allocates and fills the module's variables in `engine`.
  ModuleId load(const LoadModule& step, Engine& engine);
  // The last few are remembered, for when the same text is loaded again.
  void unload_all() { loaded_.clear(); }

  // Null if there is none.
  std::shared_ptr<const ptx::Kernel> kernel(ModuleId module, std::string_view name);
  // As Engine::small_kernels.
  std::vector<std::shared_ptr<const ptx::Kernel>> small_kernels(ModuleId module, size_t most);
  [[nodiscard]] std::optional<DeviceAddress> symbol(ModuleId module, std::string_view name) const;
  [[nodiscard]] StandInKernel stand_in(ModuleId module, const ptx::Module& build, const ptx::Function& kernel,
                                       const std::vector<SourceFile>& sources,
                                       const AddressSpace& memory) const;

 private:
  using Addresses = std::unordered_map<std::string, DeviceAddress>;

  struct Entry {
    LoadModule step;
    ptx::Module module;
    Addresses addresses;  // The kernels were lowered for these.
    std::map<std::string, std::shared_ptr<const ptx::Kernel>, std::less<>> kernels;
  };

  std::shared_ptr<Entry> find_or_parse(const LoadModule& step);
  [[nodiscard]] Entry* loaded(ModuleId module) const;

  InstructionFilter can_run_;
  std::vector<std::shared_ptr<Entry>> loaded_;
  std::deque<std::shared_ptr<Entry>> remembered_;
};

}  // namespace stridescope
