#include "gpu/ptx/link.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace stridescope::ptx {
namespace {

using NameSet = std::unordered_set<std::string>;

template <class Visit>
void for_each_declaration(Module& unit, Visit visit) {
  for (Variable& variable : unit.variables) visit(variable);
  for (Function& function : unit.functions) visit(function);
}

void rename_private_clashes(Module& unit, size_t number, NameSet& taken) {
  NameSet clashing;
  for_each_declaration(unit, [&](const auto& declared) {
    if (!declared.is_visible && taken.contains(declared.name)) clashing.insert(declared.name);
  });
  const auto rename = [&](std::string& name) {
    if (clashing.contains(name)) name += "#unit" + std::to_string(number);
  };
  for_each_declaration(unit, [&](auto& declared) {
    rename(declared.name);
    taken.insert(declared.name);
  });
  if (clashing.empty()) return;
  for (Variable& variable : unit.variables) {
    for (Relocation& relocation : variable.relocations) rename(relocation.symbol);
  }
  for (Function& function : unit.functions) {
    for (Instruction& instruction : function.body) for_each_name(instruction, rename);
  }
}

void append_positions(Module& linked, Module& unit) {
  const auto first_position = static_cast<int>(linked.positions.size());
  std::map<int, int> file_numbers;
  for (auto& [number, name] : unit.files) {
    file_numbers[number] = static_cast<int>(linked.files.size()) + 1;
    linked.files[file_numbers[number]] = std::move(name);
  }
  for (const Position& position : unit.positions) {
    linked.positions.push_back({file_numbers[position.file], position.line,
                                position.inlined_at < 0 ? -1 : position.inlined_at + first_position});
  }
  for (Function& function : unit.functions) {
    for (Instruction& instruction : function.body)
      instruction.position += instruction.position < 0 ? 0 : first_position;
  }
}

template <class Declaration, class IsDefinition>
void keep_one_of_each(std::vector<Declaration>& all, IsDefinition is_definition) {
  std::vector<Declaration> kept;
  std::unordered_map<std::string, size_t> places;
  for (Declaration& declared : all) {
    const auto [entry, is_new] = places.try_emplace(declared.name, kept.size());
    if (is_new) {
      kept.push_back(std::move(declared));
    } else if (!is_definition(kept[entry->second])) {
      kept[entry->second] = std::move(declared);
    }
  }
  all = std::move(kept);
}

}  // namespace

Module link(std::vector<Module> units) {
  NameSet taken;
  for (Module& unit : units) {
    for_each_declaration(unit, [&](const auto& declared) {
      if (declared.is_visible) taken.insert(declared.name);
    });
  }
  Module linked;
  for (size_t n = 0; n < units.size(); ++n) {
    Module& unit = units[n];
    rename_private_clashes(unit, n, taken);
    append_positions(linked, unit);
    linked.version = std::max(linked.version, unit.version);
    linked.is_opencl |= unit.is_opencl;
    linked.target = std::max(linked.target, unit.target);
    std::ranges::move(unit.variables, std::back_inserter(linked.variables));
    std::ranges::move(unit.functions, std::back_inserter(linked.functions));
  }
  keep_one_of_each(linked.variables, [](const Variable& variable) { return !variable.is_extern; });
  keep_one_of_each(linked.functions, [](const Function& function) { return function.is_defined; });
  return linked;
}

}  // namespace stridescope::ptx
