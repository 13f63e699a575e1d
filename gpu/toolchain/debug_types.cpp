#include "gpu/toolchain/debug_types.h"

#include <dwarf.h>
#include <fmt/core.h>

#include "gpu/base/source.h"
#include "gpu/base/text.h"

namespace stridescope {
namespace {

ScalarKind scalar_of_encoding(uint64_t encoding) {
  if (encoding == DW_ATE_float) return ScalarKind::floating;
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? ScalarKind::signed_integer
                                                                     : ScalarKind::unsigned_integer;
}

int64_t signed_attribute(const DebugEntry& entry, uint64_t attribute) {
  return static_cast<int64_t>(entry.number(attribute));
}

}  // namespace

const DebugEntry& DebugTypes::entry_at(uint64_t offset) const {
  const auto found = entries_.find(offset);
  if (found == entries_.end()) throw UserError("the compiler's debug information lacks a type");
  return found->second;
}

uint64_t DebugTypes::without_aliases(uint64_t offset) const {
  while (offset != 0) {
    const DebugEntry& entry = entry_at(offset);
    if (entry.tag != DW_TAG_typedef && entry.tag != DW_TAG_const_type && entry.tag != DW_TAG_volatile_type &&
        entry.tag != DW_TAG_restrict_type) {
      break;
    }
    offset = entry.number(DW_AT_type);
  }
  return offset;
}

uint64_t DebugTypes::target_of(std::string_view variable) const {
  for (const auto& [offset, entry] : entries_) {
    if (entry.tag == DW_TAG_variable && entry.name == variable)
      return without_aliases(entry_at(without_aliases(entry.number(DW_AT_type))).number(DW_AT_type));
  }
  throw UserError(
      "the compiler wrote no debug information, which is needed for the kernels' parameter types");
}

std::shared_ptr<const CppType> DebugTypes::type_of(const DebugEntry& variable) {
  return type_at(variable.number(DW_AT_type), Pointers::followed);
}

CppType DebugTypes::pointed_element(std::string_view variable) {
  const SharedType element = type_at(target_of(variable), Pointers::opaque)->element;
  if (!element || element->size_bytes <= 0)
    throw UserError("the compiler's debug information lacks the size of a type");
  return *element;
}

std::vector<CppField> DebugTypes::parameters(std::string_view variable, std::string_view entry) {
  std::vector<CppField> parameters;
  for (const uint64_t child : entry_at(target_of(variable)).children)
    parameters.push_back({"", type_at(entry_at(child).number(DW_AT_type), Pointers::followed)});
  for (const auto& [offset, function] : entries_) {
    if (function.tag != DW_TAG_subprogram || function.linkage_name != entry) continue;
    size_t index = 0;
    for (const uint64_t child : function.children) {
      if (entry_at(child).tag == DW_TAG_formal_parameter && index < parameters.size())
        parameters[index++].name = entry_at(child).name;
    }
  }
  return parameters;
}

std::vector<CppField> DebugTypes::parameters_of_function(std::string_view name) {
  std::vector<CppField> parameters;
  for (const auto& [offset, function] : entries_) {
    if (function.tag != DW_TAG_subprogram || function.name != name || !parameters.empty()) continue;
    for (const uint64_t child : function.children) {
      if (entry_at(child).tag == DW_TAG_formal_parameter)
        parameters.push_back({entry_at(child).name, type_of(entry_at(child))});
    }
  }
  return parameters;
}

DebugTypes::SharedType DebugTypes::type_at(uint64_t offset, Pointers pointers) {
  offset = without_aliases(offset);
  SharedType& type = described_[{offset, pointers}];
  if (!type)
    type = std::make_shared<CppType>(offset == 0 ? CppType{.name = "void"}
                                                 : describe(entry_at(offset), pointers));
  return type;
}

CppType DebugTypes::describe(const DebugEntry& entry, Pointers pointers) {
  CppType type{.name = entry.name, .size_bytes = signed_attribute(entry, DW_AT_byte_size)};
  switch (entry.tag) {
    case DW_TAG_base_type:
      type.kind = CppType::Kind::number;
      type.scalar = scalar_of_encoding(entry.number(DW_AT_encoding));
      return type;
    case DW_TAG_enumeration_type:
      type.kind = CppType::Kind::enumeration;
      type.scalar = ScalarKind::signed_integer;
      return type;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
      type = {CppType::Kind::pointer, "pointer", sizeof(uint64_t)};
      if (pointers == Pointers::followed) {
        const SharedType target = type_at(entry.number(DW_AT_type), Pointers::opaque);
        type.name = target->name + (entry.tag == DW_TAG_pointer_type ? "*" : "&");
        if (target->kind != CppType::Kind::other) type.element = target;
      }
      return type;
    case DW_TAG_array_type:
      return entry.numbers.contains(DW_AT_GNU_vector) ? describe_vector(entry) : describe_array(entry);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: return describe_record(entry);
    default: return type;
  }
}

CppType DebugTypes::describe_array(const DebugEntry& entry) {
  CppType type = *type_at(entry.number(DW_AT_type), Pointers::opaque);
  const std::string element_name = type.name;
  std::string dimensions;
  for (size_t index = entry.children.size(); index-- > 0;) {
    const DebugEntry& range = entry_at(entry.children[index]);
    const int64_t count = range.numbers.contains(DW_AT_upper_bound)
                              ? signed_attribute(range, DW_AT_upper_bound) + 1
                              : signed_attribute(range, DW_AT_count);
    dimensions.insert(0, fmt::format("[{}]", count));
    type = {.kind = CppType::Kind::array,
            .name = element_name + dimensions,
            .size_bytes = type.size_bytes * count,
            .element = std::make_shared<CppType>(type),
            .count = count};
  }
  return type;
}

// OpenCL's. One of three takes the room of four.
CppType DebugTypes::describe_vector(const DebugEntry& entry) {
  CppType type = describe_array(entry);
  type.name = replace_all(type.element->name, "unsigned ", "u") + std::to_string(type.count);
  if (type.count == 3) type.size_bytes = 4 * type.element->size_bytes;
  return type;
}

CppType DebugTypes::describe_record(const DebugEntry& entry) {
  // Unnamed structs have a mangled name here.
  CppType type{CppType::Kind::record,
               entry.name.starts_with("_Z") || entry.name.empty() ? "struct" : entry.name,
               signed_attribute(entry, DW_AT_byte_size)};
  if (is_one_of(entry.name, "__half __nv_bfloat16")) {
    const ElementType half = find_element_type(entry.name).value_or(ElementType{});
    return {CppType::Kind::number, half.name, half.scalar_bytes, half.kind};
  }
  for (const uint64_t child : entry.children) {
    const DebugEntry& member = entry_at(child);
    if ((member.tag != DW_TAG_member && member.tag != DW_TAG_inheritance) ||
        member.numbers.contains(DW_AT_declaration))
      continue;
    CppField field{member.name, type_at(member.number(DW_AT_type), Pointers::opaque),
                   signed_attribute(member, DW_AT_data_member_location), 0,
                   signed_attribute(member, DW_AT_bit_size)};
    // DWARF counts a bit-field's position from the highest bit.
    if (field.bits != 0)
      field.first_bit = 8 * field.type->size_bytes - signed_attribute(member, DW_AT_bit_offset) - field.bits;
    if (member.tag == DW_TAG_inheritance || member.name.starts_with("__b_")) {
      for (CppField inherited : field.type->fields) {
        inherited.offset_bytes += field.offset_bytes;
        type.fields.push_back(inherited);
      }
    } else if (!member.name.starts_with("__nv_no_debug")) {
      type.fields.push_back(field);
    }
    if (entry.tag == DW_TAG_union_type) break;
  }
  return type;
}

}  // namespace stridescope
