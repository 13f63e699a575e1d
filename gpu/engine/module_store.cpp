#include "gpu/engine/module_store.h"

#include <algorithm>
#include <cstring>

#include "gpu/ptx/link.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"

namespace stridescope {
namespace {

constexpr size_t remembered_modules = 4;

bool same_code(const LoadModule& a, const LoadModule& b) {
  return a.ptx == b.ptx &&
         std::ranges::equal(a.sources, b.sources, [](const SourceFile& x, const SourceFile& y) {
           return x.name == y.name && x.compiled_as == y.compiled_as;
         });
}

bool needs_storage(const ptx::Variable& variable) {
  return !variable.is_extern &&
         (variable.space == ptx::StateSpace::global || variable.space == ptx::StateSpace::constant);
}

// Names that the compiler or NVIDIA's headers made, which no user would recognise.
bool is_compilers_own(const ptx::Variable& variable, const std::string& plain_name) {
  const auto starts_with_any = [](std::string_view name, std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  return starts_with_any(variable.name, {"$", "_$", "__", "_ZT", "_ZG"}) ||
         starts_with_any(plain_name, {"cuda::", "thrust::", "cub::", "cooperative_groups::", "std::", "__"});
}

Allocate allocation_for(const ptx::Variable& variable) {
  Allocate request{.name = ptx::display_name(variable.name),
                   .layout = Layout::flat({0, std::max<int64_t>(variable.size_bytes, 1)})};
  request.kind =
      variable.space == ptx::StateSpace::constant ? BufferKind::constant_symbol : BufferKind::device_symbol;
  if (!variable.name.starts_with("__nv_static_") && is_compilers_own(variable, request.name))
    request.kind = BufferKind::internal;
  if (variable.name == kernel_heap::variable_name) {
    request.kind = BufferKind::heap;
    request.name = "the kernels' heap";
  }
  return request;
}

Bytes initial_bytes(const ptx::Variable& variable, const ptx::Module& module,
                    const std::unordered_map<std::string, DeviceAddress>& addresses) {
  Bytes bytes = variable.initial;
  for (const ptx::Relocation& relocation : variable.relocations) {
    uint64_t address = 0;
    if (const auto found = addresses.find(relocation.symbol); found != addresses.end()) {
      address = found->second;
    } else if (const auto function =
                   std::ranges::find(module.functions, relocation.symbol, &ptx::Function::name);
               function != module.functions.end()) {
      address = ptx::function_address(static_cast<size_t>(function - module.functions.begin()));
    }
    address = (address + static_cast<uint64_t>(relocation.addend)) >> relocation.shift_bits;
    std::memcpy(&bytes[static_cast<size_t>(relocation.offset_bytes)], &address,
                static_cast<size_t>(relocation.size_bytes));
  }
  return bytes;
}

}  // namespace

std::shared_ptr<ModuleStore::Entry> ModuleStore::find_or_parse(const LoadModule& step) {
  for (const auto& entry : remembered_) {
    if (same_code(entry->step, step) && std::ranges::count(loaded_, entry) == 0) return entry;
  }
  std::vector<ptx::Module> units;
  units.reserve(step.ptx.size());
  for (const std::string& text : step.ptx) units.push_back(ptx::parse(text));
  remembered_.push_front(std::make_shared<Entry>(Entry{step, ptx::link(std::move(units))}));
  ptx::add_heap(remembered_.front()->module);
  if (remembered_.size() > remembered_modules) remembered_.pop_back();
  return remembered_.front();
}

ModuleId ModuleStore::load(const LoadModule& step, Engine& engine) {
  const std::shared_ptr<Entry> entry = find_or_parse(step);
  Addresses addresses;
  for (const ptx::Variable& variable : entry->module.variables) {
    if (!needs_storage(variable)) continue;
    const auto placed = std::ranges::find(step.placements, variable.name, &LoadModule::Placement::symbol);
    addresses[variable.name] = placed != step.placements.end()
                                   ? placed->address
                                   : engine.memory()[engine.allocate(allocation_for(variable), {})].address;
  }
  for (const ptx::Variable& variable : entry->module.variables) {
    if (!needs_storage(variable) || variable.initial.empty()) continue;
    const Bytes bytes = initial_bytes(variable, entry->module, addresses);
    const DeviceAddress address = addresses[variable.name];
    const BufferId id = engine.memory().blame(address);
    const int64_t offset_bytes =
        id == no_buffer ? -1 : static_cast<int64_t>(address - engine.memory()[id].address);
    if (offset_bytes < 0 || engine.memory()[id].freed ||
        offset_bytes + std::ssize(bytes) > engine.memory()[id].size_bytes) {
      throw UserError("the variable " + ptx::display_name(variable.name) +
                      " does not fit where it was placed");
    }
    engine.write(id, Layout::flat({offset_bytes, std::ssize(bytes)}), bytes);
  }
  if (addresses != entry->addresses) entry->kernels.clear();
  entry->addresses = std::move(addresses);
  loaded_.push_back(entry);
  return static_cast<ModuleId>(loaded_.size() - 1);
}

ModuleStore::Entry* ModuleStore::loaded(ModuleId module) const {
  return module >= 0 && module < std::ssize(loaded_) ? loaded_[static_cast<size_t>(module)].get() : nullptr;
}

std::shared_ptr<const ptx::Kernel> ModuleStore::kernel(ModuleId module, std::string_view name) {
  Entry* entry = loaded(module);
  if (entry == nullptr) return nullptr;
  if (const auto found = entry->kernels.find(name); found != entry->kernels.end()) return found->second;
  const auto function = std::ranges::find(entry->module.functions, name, &ptx::Function::name);
  if (function == entry->module.functions.end() || !function->is_kernel || !function->is_defined)
    return nullptr;
  const ptx::LoweringInputs inputs{entry->module, entry->addresses, entry->step.sources, can_run_};
  return entry->kernels[function->name] = std::make_shared<const ptx::Kernel>(ptx::lower(inputs, *function));
}

std::vector<std::shared_ptr<const ptx::Kernel>> ModuleStore::small_kernels(ModuleId module, size_t most) {
  constexpr size_t most_instructions = 4000;
  std::vector<std::shared_ptr<const ptx::Kernel>> found;
  for (const ptx::Function& function : loaded(module)->module.functions) {
    if (found.size() == most) break;
    if (function.body.size() > most_instructions) continue;
    try {
      if (auto lowered = kernel(module, function.name); lowered && lowered->info.unsupported.empty())
        found.push_back(std::move(lowered));
    } catch (const UserError&) {
      continue;  // It is told if the kernel is ever launched.
    }
  }
  return found;
}

std::optional<DeviceAddress> ModuleStore::symbol(ModuleId module, std::string_view name) const {
  const Entry* entry = loaded(module);
  if (entry == nullptr) return std::nullopt;
  if (const auto found = entry->addresses.find(std::string(name)); found != entry->addresses.end())
    return found->second;
  for (const ptx::Variable& variable : entry->module.variables) {
    if (needs_storage(variable) && ptx::display_name(variable.name) == name)
      return entry->addresses.at(variable.name);
  }
  return std::nullopt;
}

StandInKernel ModuleStore::stand_in(ModuleId module, const ptx::Module& build, const ptx::Function& kernel,
                                    const std::vector<SourceFile>& sources,
                                    const AddressSpace& memory) const {
  StandInKernel made{.memory = memory};
  Addresses addresses;
  std::map<BufferId, const ptx::Variable*> added;
  for (const ptx::Variable& variable : build.variables) {
    if (!needs_storage(variable)) continue;
    const Allocate request = allocation_for(variable);
    std::optional<DeviceAddress> address;
    // The compiler numbers its own, such as strings, anew in each build.
    if (request.kind != BufferKind::internal) address = symbol(module, variable.name);
    if (request.kind != BufferKind::internal && !address) address = symbol(module, request.name);
    if (!address) {
      const Buffer& buffer = made.memory.add({.name = request.name,
                                              .kind = request.kind,
                                              .size_bytes = request.layout.row_bytes(),
                                              .layout = request.layout});
      added[buffer.id] = &variable;
      address = buffer.address;
    }
    addresses[variable.name] = *address;
  }
  for (const auto& [id, variable] : added) made.variables[id] = initial_bytes(*variable, build, addresses);
  made.kernel =
      std::make_shared<const ptx::Kernel>(ptx::lower({build, addresses, sources, can_run_}, kernel));
  return made;
}

}  // namespace stridescope
