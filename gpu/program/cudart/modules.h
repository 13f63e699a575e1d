// The kernels and variables that the program registered. A module is loaded when it is first needed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/program/cudart/call_context.h"
#include "gpu/program/cudart/mirrors.h"

namespace stridescope::program {

struct RegisteredKernel {
  HostAddress module_handle = 0;
  HostAddress name_address = 0;
  ModuleId module = 0;
  std::shared_ptr<const KernelInfo> info;       // Null until the kernel is first used.
  std::optional<int64_t> dynamic_shared_bytes;  // The most that cudaFuncSetAttribute allowed.
  std::optional<ModuleId> described_in;
};

struct RegisteredVariable {
  HostAddress module_handle = 0;
  HostAddress name_address = 0;
  uint64_t size_bytes = 0;
};

class Modules {
 public:
  Modules(CallContext& context, Mirrors& mirrors, ProgramSources& sources, int architecture)
      : context_(context), mirrors_(mirrors), sources_(sources), architecture_(architecture) {}

  void add_code(HostAddress handle, HostAddress wrapper) { modules_[handle].wrappers.push_back(wrapper); }
  void add_kernel(HostAddress function, const RegisteredKernel& kernel) {
    kernels_.try_emplace(function, kernel);
  }
  // `shadow` is the variable of the same name in the host code.
  void add_variable(HostAddress shadow, const RegisteredVariable& variable);
  // The host code reaches the variable through `pointer`.
  void add_managed_variable(HostAddress pointer, const RegisteredVariable& variable);

  ModuleId load(HostAddress handle);
  // Variables get their initial values again, as after cudaDeviceReset.
  void unload_all();

  // Both are null for an address that the program never registered.
  RegisteredKernel* kernel(HostAddress function);
  const Buffer* variable(HostAddress shadow);
  // Before a kernel's launch. It tells the run of its parameters the first time.
  void describe_kernel(HostAddress function);
  [[nodiscard]] bool is_shadow(HostAddress address) const { return variables_.contains(address); }
  [[nodiscard]] bool is_managed_variable(DeviceAddress address) const;

 private:
  struct Module {
    std::vector<HostAddress> wrappers;
    std::vector<HostAddress> shadows;
    std::map<HostAddress, RegisteredVariable> managed;  // By pointer.
    std::optional<ModuleId> loaded;
  };

  std::vector<std::string> code_of(const Module& module);
  LoadModule::Placement place_managed(HostAddress pointer, const RegisteredVariable& variable);
  void describe(ModuleId module, HostAddress shadow);

  CallContext& context_;
  Mirrors& mirrors_;
  ProgramSources& sources_;
  int architecture_;
  std::map<HostAddress, Module> modules_;
  std::map<HostAddress, RegisteredKernel> kernels_;
  std::map<HostAddress, RegisteredVariable> variables_;
  std::map<HostAddress, BufferId> variable_buffers_;
  std::vector<DeviceAddress> managed_variables_;
};

}  // namespace stridescope::program
