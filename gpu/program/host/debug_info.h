// The debug information of a program and its libraries: from code addresses to lines, functions and
// variables.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/base/subprocess.h"
#include "gpu/program/host/host_type.h"
#include "gpu/program/host/program_sources.h"

namespace stridescope::program {

struct HostVariable {
  std::string_view name;
  HostType type;
  uint64_t size_bytes = 0;
  uint64_t position = 0;  // Added to the frame's canonical address, which is 0 for a static one.
  bool is_parameter = false;
  int line = 0;
  int column = 0;
};

// One function that is running at a code address; there are several where calls were inlined.
struct Activation {
  std::string_view function;
  bool returns_pointer = false;
  const SourceFile* source = nullptr;  // Null in a library's code.
  int line = 0;
  int column = 0;
  std::vector<HostVariable> variables;  // Those in scope that have a place in the frame, innermost first.
};

// Code with no debug information gives empty answers. Addresses are as in the running program.
class DebugInfo {
 public:
  explicit DebugInfo(ProgramSources& sources) : sources_(sources) {}

  // False if the file has none.
  bool add(const std::string& path, uint64_t load_bias);

  // Innermost first.
  const std::vector<Activation>& activations_at(uint64_t address);
  [[nodiscard]] const HostVariable* static_variable_around(uint64_t address) const;
  // Of the function that starts there, without their names.
  [[nodiscard]] std::vector<CppField> parameters_of(uint64_t address) const;
  // A struct declared outside any namespace.
  [[nodiscard]] HostType global_struct(std::string_view name) const;

 private:
  struct Function {
    uint64_t end = 0;
    Dwarf_Die entry{};
    uint64_t load_bias = 0;
  };
  struct File {
    FileDescriptor descriptor;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf{nullptr, &dwarf_end};
  };

  void index(Dwarf_Die scope, uint64_t load_bias);
  void descend(Dwarf_Die scope, uint64_t address, std::vector<Activation>& outermost_first);
  void place(Activation& activation, Dwarf_Die within, const char* file, int line, int column);

  ProgramSources& sources_;
  std::vector<File> files_;
  std::vector<Dwarf_Die> units_;
  std::map<uint64_t, Function> functions_;
  std::map<uint64_t, HostVariable> statics_;
  std::unordered_map<uint64_t, std::vector<Activation>> known_;
};

}  // namespace stridescope::program
