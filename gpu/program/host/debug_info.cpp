#include "gpu/program/host/debug_info.h"

#include <dwarf.h>
#include <fcntl.h>

#include <algorithm>

namespace stridescope::program {
namespace {

// The operand of an attribute that is just this one operation.
std::optional<uint64_t> sole_operation(Dwarf_Die entry, unsigned attribute, uint8_t operation) {
  Dwarf_Attribute found;
  Dwarf_Op* steps = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(dwarf_attr(&entry, attribute, &found), &steps, &count) != 0) return std::nullopt;
  if (count != 1 || steps->atom != operation) return std::nullopt;
  return steps->number;
}

int small_attribute(Dwarf_Die entry, unsigned attribute) {
  return static_cast<int>(number_attribute(entry, attribute).value_or(0));
}

std::optional<HostVariable> variable_placed_by(Dwarf_Die entry, uint8_t operation) {
  const auto position = sole_operation(entry, DW_AT_location, operation);
  const char* name = position ? dwarf_diename(&entry) : nullptr;
  if (name == nullptr) return std::nullopt;
  const HostType type = HostType::of(entry);
  return HostVariable{.name = name,
                      .type = type,
                      .size_bytes = type.size_bytes(),
                      .position = *position,
                      .is_parameter = dwarf_tag(&entry) == DW_TAG_formal_parameter,
                      .line = small_attribute(entry, DW_AT_decl_line),
                      .column = small_attribute(entry, DW_AT_decl_column)};
}

Activation activation_of(Dwarf_Die function) {
  const char* name = dwarf_diename(&function);
  return {.function = name == nullptr ? "" : name, .returns_pointer = HostType::of(function).is_pointer()};
}

const char* calling_file(Dwarf_Die inlined) {
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(dwarf_diecu(&inlined, &unit, nullptr, nullptr), &files, nullptr) != 0) return nullptr;
  return dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file).value_or(0), nullptr, nullptr);
}

}  // namespace

bool DebugInfo::add(const std::string& path, uint64_t load_bias) {
  File& file = files_.emplace_back(File{FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))});
  file.dwarf.reset(dwarf_begin(file.descriptor.number(), DWARF_C_READ));
  const size_t earlier_units = units_.size();
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(file.dwarf.get(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    units_.push_back(root);
    index(root, load_bias);
  }
  return units_.size() > earlier_units;
}

// libdw's own search by address misses lambdas, which are listed inside the function that defines them.
void DebugInfo::index(Dwarf_Die scope, uint64_t load_bias) {
  for_each_child(scope, [&](Dwarf_Die entry) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_variable) {
      if (auto variable = variable_placed_by(entry, DW_OP_addr)) {
        variable->position += load_bias;
        statics_[variable->position] = *variable;
      }
    } else if (tag == DW_TAG_subprogram) {
      if (dwarf_hasattr(&entry, DW_AT_declaration) != 0) return;
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        if (start != 0)
          functions_.try_emplace(start + load_bias, Function{end + load_bias, entry, load_bias});
      }
    }
    index(entry, load_bias);
  });
}

void DebugInfo::place(Activation& activation, Dwarf_Die within, const char* file, int line, int column) {
  Dwarf_Die unit;
  Dwarf_Attribute found;
  const char* const folder =
      dwarf_formstring(dwarf_attr(dwarf_diecu(&within, &unit, nullptr, nullptr), DW_AT_comp_dir, &found));
  if (file != nullptr) activation.source = sources_.find(file, folder == nullptr ? "." : folder);
  activation.line = line;
  activation.column = column;
}

void DebugInfo::descend(Dwarf_Die scope, uint64_t address, std::vector<Activation>& outermost_first) {
  std::optional<Dwarf_Die> inner;
  for_each_child(scope, [&](Dwarf_Die entry) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
      std::vector<HostVariable>& variables = outermost_first.back().variables;
      if (const auto variable = variable_placed_by(entry, DW_OP_fbreg))
        variables.insert(variables.begin(), *variable);
    } else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
               dwarf_haspc(&entry, address) == 1) {
      inner = entry;
    }
  });
  if (!inner) return;
  if (dwarf_tag(&*inner) == DW_TAG_inlined_subroutine) {
    place(outermost_first.back(), *inner, calling_file(*inner), small_attribute(*inner, DW_AT_call_line),
          small_attribute(*inner, DW_AT_call_column));
    outermost_first.push_back(activation_of(*inner));
  }
  descend(*inner, address, outermost_first);
}

const std::vector<Activation>& DebugInfo::activations_at(uint64_t address) {
  const auto [known, is_new] = known_.try_emplace(address);
  std::vector<Activation>& all = known->second;
  if (!is_new) return all;
  const auto above = functions_.upper_bound(address);
  if (above == functions_.begin() || address >= std::prev(above)->second.end) return all;

  Dwarf_Die function = std::prev(above)->second.entry;
  address -= std::prev(above)->second.load_bias;
  all.push_back(activation_of(function));
  descend(function, address, all);
  Dwarf_Die unit;
  if (Dwarf_Line* row = dwarf_getsrc_die(dwarf_diecu(&function, &unit, nullptr, nullptr), address)) {
    int line = 0;
    int column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    place(all.back(), function, dwarf_linesrc(row, nullptr, nullptr), line, column);
  }
  // Clang counts from a register instead, whose value a backtrace does not carry.
  if (!sole_operation(function, DW_AT_frame_base, DW_OP_call_frame_cfa)) {
    for (Activation& activation : all) activation.variables.clear();
  }
  std::ranges::reverse(all);
  return all;
}

const HostVariable* DebugInfo::static_variable_around(uint64_t address) const {
  const auto above = statics_.upper_bound(address);
  if (above == statics_.begin()) return nullptr;
  const HostVariable& variable = std::prev(above)->second;
  return address - variable.position < variable.size_bytes ? &variable : nullptr;
}

std::vector<CppField> DebugInfo::parameters_of(uint64_t address) const {
  std::vector<CppField> parameters;
  const auto function = functions_.find(address);
  if (function == functions_.end()) return parameters;
  for_each_child(function->second.entry, [&](Dwarf_Die entry) {
    if (dwarf_tag(&entry) == DW_TAG_formal_parameter)
      parameters.push_back({"", HostType::of(entry).as_cpp_type()});
  });
  return parameters;
}

HostType DebugInfo::global_struct(std::string_view name) const {
  HostType found;
  for (const Dwarf_Die& unit : units_) {
    for_each_child(unit, [&](Dwarf_Die entry) {
      if (dwarf_tag(&entry) != DW_TAG_structure_type) return;
      if (const HostType type(entry); type.name() == name && type.size_bytes() > 0) found = type;
    });
  }
  return found;
}

}  // namespace stridescope::program
