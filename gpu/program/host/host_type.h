// A C++ type of the program's host code, as its debug information describes it.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/model/element_type.h"
#include "gpu/toolchain/cpp_type.h"

namespace stridescope::program {

struct HostMember;
struct HostPart;

// Typedefs and qualifiers are seen through. It is valid as long as the DebugInfo that it came from.
class HostType {
 public:
  HostType() = default;  // void, or unknown.
  explicit HostType(Dwarf_Die type);
  // The type of a variable, a member or a function's result.
  static HostType of(Dwarf_Die entry);

  [[nodiscard]] bool is_pointer() const;  // Or a reference.
  [[nodiscard]] bool is_reference() const;
  [[nodiscard]] bool is_record() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] uint64_t size_bytes() const;  // 0 if unknown.
  // What a pointer points to, or an array consists of.
  [[nodiscard]] HostType target() const { return tag_ == 0 ? HostType() : of(entry_); }
  // Of an array, outermost first; otherwise empty.
  [[nodiscard]] std::vector<int64_t> extents() const;
  // A base class is a member with no name.
  [[nodiscard]] std::vector<HostMember> members() const;
  // An array counts as its elements. Nothing for void.
  [[nodiscard]] std::optional<ElementType> as_element() const;
  // Pointers are followed `depth` times.
  [[nodiscard]] std::shared_ptr<const CppType> as_cpp_type(int depth = 1) const;
  // The innermost member or element that holds this byte. A cudaPitchedPtr counts as one thing.
  [[nodiscard]] HostPart part_at(uint64_t offset_bytes) const;
  // Differs from type to type.
  [[nodiscard]] const void* identity() const { return entry_.addr; }

 private:
  mutable Dwarf_Die entry_{};  // libdw caches in it.
  int tag_ = 0;
};

struct HostMember {
  std::string_view name;
  uint64_t offset_bytes = 0;
  HostType type;
};

struct HostPart {
  std::string path;  // ".planes[2].data"
  HostType type;
};

std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned attribute);

// Calls visit(Dwarf_Die) for each child.
template <class Visit>
void for_each_child(Dwarf_Die parent, const Visit& visit) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child))
    visit(child);
}

}  // namespace stridescope::program
