#include "gpu/program/cudart/modules.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "gpu/program/binary/fat_binary.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/toolchain/kernel_parameters.h"

namespace stridescope::program {
namespace {

// An array of up to three dimensions keeps its shape.
Layout layout_of_variable(const HostType& type, const ElementType& element, int64_t size_bytes) {
  const std::vector<int64_t> extents = type.extents();
  const int64_t count = size_bytes / element.size_bytes();
  const int64_t width = extents.size() >= 2 ? extents.back() : count;
  const int64_t height = extents.size() >= 2 ? extents[extents.size() - 2] : 1;
  if (width * height == 0 || count % (width * height) != 0)
    return Layout::dense(element.size_bytes(), {count, 1, 1});
  return Layout::dense(element.size_bytes(), {width, height, count / (width * height)});
}

ElementType element_of_variable(const HostType& type, int64_t size_bytes) {
  const std::optional<ElementType> element = type.as_element();
  return element && size_bytes % element->size_bytes() == 0 ? *element : ElementType{};
}

}  // namespace

void Modules::add_variable(HostAddress shadow, const RegisteredVariable& variable) {
  if (variables_.try_emplace(shadow, variable).second)
    modules_[variable.module_handle].shadows.push_back(shadow);
}

void Modules::add_managed_variable(HostAddress pointer, const RegisteredVariable& variable) {
  modules_[variable.module_handle].managed.try_emplace(pointer, variable);
}

bool Modules::is_managed_variable(DeviceAddress address) const {
  return std::ranges::find(managed_variables_, address) != managed_variables_.end();
}

LoadModule::Placement Modules::place_managed(HostAddress pointer, const RegisteredVariable& variable) {
  const std::string symbol = context_.process().read_string(variable.name_address);
  const auto size_bytes = static_cast<int64_t>(variable.size_bytes);
  const std::optional<PlacedVariable> host = context_.stack().variable_around(pointer);
  const HostType type = host ? host->variable->type.target() : HostType();
  const ElementType element = element_of_variable(type, size_bytes);
  const std::string name = ptx::display_name(symbol);
  const StepResult result = context_.apply(Allocate{.name = name,
                                                    .kind = BufferKind::managed,
                                                    .layout = layout_of_variable(type, element, size_bytes),
                                                    .type = element,
                                                    .type_known = type.extents().size() >= 2});
  if (result.status != StepStatus::done || !mirrors_.map(*context_.buffer_near(result.address)))
    throw UserError(fmt::format("the __managed__ variable {} does not fit into the memory limit", name));
  context_.give(pointer, result.address, name);
  managed_variables_.push_back(result.address);
  return {symbol, result.address};
}

void Modules::describe(ModuleId module, HostAddress shadow) {
  const std::string symbol = context_.process().read_string(variables_.at(shadow).name_address);
  const BufferId id = variable_buffers_[shadow] = context_.engine().symbol(module, symbol);
  const std::optional<PlacedVariable> host = context_.stack().variable_around(shadow);
  if (id == no_buffer || !host) return;
  const Buffer& buffer = context_.engine().memory()[id];
  const ElementType element = element_of_variable(host->variable->type, buffer.size_bytes);
  context_.apply(DescribeSymbol{buffer.address, buffer.name,
                                layout_of_variable(host->variable->type, element, buffer.size_bytes),
                                element});
}

std::vector<std::string> Modules::code_of(const Module& module) {
  std::vector<std::string> units;
  for (const HostAddress wrapper : module.wrappers) {
    std::vector<std::string> more = read_ptx(context_.process(), wrapper, architecture_);
    if (more.empty()) {
      context_.give_up_on("this kernel was built without PTX, and machine code cannot be checked",
                          "build it with -arch=sm_90, or add -gencode arch=compute_90,code=compute_90; in "
                          "CMAKE_CUDA_ARCHITECTURES, leave out `-real`");
    }
    std::ranges::move(more, std::back_inserter(units));
  }
  if (!sources_.looks_for_more()) return units;
  for (const std::string& unit : units) {
    const ptx::Module parsed = ptx::parse(unit);
    for (const auto& [number, file] : parsed.files) sources_.add(file);
    if (parsed.files.empty() && std::ranges::any_of(parsed.functions, &ptx::Function::is_defined))
      context_.remark(
          "Some kernels have no line information. To see their lines, build them with -lineinfo.");
  }
  return units;
}

ModuleId Modules::load(HostAddress handle) {
  Module& module = modules_[handle];
  if (module.loaded) return *module.loaded;
  LoadModule request{.ptx = code_of(module), .sources = sources_.all()};
  for (const auto& [pointer, variable] : module.managed)
    request.placements.push_back(place_managed(pointer, variable));
  const std::vector<LoadModule::Placement> placements = request.placements;
  const StepResult result = context_.apply(std::move(request));
  if (result.status != StepStatus::done) throw CallFailed(cudaErrorMemoryAllocation);
  module.loaded = result.module;
  for (const LoadModule::Placement& placement : placements) {
    const Buffer& buffer = *context_.buffer_near(placement.address);
    mirrors_.pull(buffer, {0, buffer.size_bytes});
  }
  for (const HostAddress shadow : module.shadows) describe(result.module, shadow);
  return result.module;
}

void Modules::unload_all() {
  for (auto& [handle, module] : modules_) {
    // The host code asks for a managed variable's address only once.
    if (module.managed.empty()) module.loaded.reset();
  }
  for (auto& [function, kernel] : kernels_) kernel = {kernel.module_handle, kernel.name_address};
}

RegisteredKernel* Modules::kernel(HostAddress function) {
  const auto found = kernels_.find(function);
  if (found == kernels_.end()) return nullptr;
  RegisteredKernel& kernel = found->second;
  if (!kernel.info) {
    kernel.module = load(kernel.module_handle);
    kernel.info =
        context_.engine().kernel(kernel.module, context_.process().read_string(kernel.name_address));
  }
  return kernel.info ? &kernel : nullptr;
}

void Modules::describe_kernel(HostAddress function) {
  RegisteredKernel& registered = kernels_.at(function);
  if (std::exchange(registered.described_in, registered.module) == registered.module) return;
  context_.apply(describe_parameters(registered.module, *registered.info,
                                     context_.debug_info().parameters_of(function), sources_.all()));
}

const Buffer* Modules::variable(HostAddress shadow) {
  if (is_managed_variable(shadow)) return context_.buffer_near(shadow);
  const auto found = variables_.find(shadow);
  if (found == variables_.end()) return nullptr;
  load(found->second.module_handle);
  const auto buffer = variable_buffers_.find(shadow);
  if (buffer == variable_buffers_.end() || buffer->second == no_buffer) return nullptr;
  return &context_.engine().memory()[buffer->second];
}

}  // namespace stridescope::program
