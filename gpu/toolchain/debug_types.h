// Recovers C++ types from the debug information in PTX, which alone tells signs, fields and padding.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/toolchain/cpp_type.h"
#include "gpu/toolchain/debug_entries.h"

namespace stridescope {

// All of these throw UserError where the information is missing.
class DebugTypes {
 public:
  explicit DebugTypes(std::string_view ptx) : entries_(read_debug_info(ptx).entries) {}
  explicit DebugTypes(DebugEntries entries) : entries_(std::move(entries)) {}

  [[nodiscard]] const DebugEntry& entry_at(uint64_t offset) const;
  std::shared_ptr<const CppType> type_of(const DebugEntry& variable);

  // Of the array that a global variable points to.
  CppType pointed_element(std::string_view variable);
  // Of the kernel that the variable points to, and whose name in the PTX is `entry`.
  std::vector<CppField> parameters(std::string_view variable, std::string_view entry);
  // By its name in C.
  std::vector<CppField> parameters_of_function(std::string_view name);

 private:
  using SharedType = std::shared_ptr<const CppType>;
  // Pointers are not followed inside a struct, which may point to itself.
  enum class Pointers : uint8_t { followed, opaque };

  [[nodiscard]] uint64_t without_aliases(uint64_t offset) const;
  [[nodiscard]] uint64_t target_of(std::string_view variable) const;
  SharedType type_at(uint64_t offset, Pointers pointers);
  CppType describe(const DebugEntry& entry, Pointers pointers);
  CppType describe_array(const DebugEntry& entry);
  CppType describe_vector(const DebugEntry& entry);
  CppType describe_record(const DebugEntry& entry);

  DebugEntries entries_;
  std::map<std::pair<uint64_t, Pointers>, SharedType> described_;
};

}  // namespace stridescope
