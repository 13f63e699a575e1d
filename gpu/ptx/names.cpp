#include "gpu/ptx/names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

namespace stridescope::ptx {
namespace {

void erase_all(std::string& text, std::string_view part) {
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at))
    text.erase(at, part.size());
}

// The last `wanted` that stands outside all brackets.
size_t find_last_outside_brackets(std::string_view text, std::string_view wanted) {
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')' || text[at] == '>' || text[at] == '}') ++depth;
    if (text[at] == '(' || text[at] == '<' || text[at] == '{') --depth;
    if (depth == 0 && text.substr(at).starts_with(wanted)) return at;
  }
  return std::string_view::npos;
}

}  // namespace

std::string display_name(const std::string& mangled) {
  std::string name = mangled.substr(0, mangled.find('#'));
  // With -rdc=true, a static kernel or variable has a prefix that stands for its file.
  if (name.starts_with("__nv_static_") && name.find("__Z") != std::string::npos)
    name.erase(0, name.find("__Z") + 1);
  // clang writes a kernel's own variable so.
  if (const size_t joint = name.find("_$_"); joint != std::string::npos) return name.substr(joint + 3);
  if (!name.starts_with("_Z")) return name;
  name = name.substr(0, name.find('$'));
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (!plain) return name;
  const bool is_function_static = name.starts_with("_ZZ");
  name = plain.get();
  erase_all(name, "(anonymous namespace)::");
  if (name.ends_with(')')) {
    name = name.substr(0, find_last_outside_brackets(name, "("));
    name.erase(0, find_last_outside_brackets(name, " ") + 1);
  } else if (is_function_static) {
    name.erase(0, find_last_outside_brackets(name, ":") + 1);
  }
  if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") + 2);
  return name;
}

std::set<std::string> names_used(const Module& module) {
  std::set<std::string> named;
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body)
      for_each_name(instruction, [&](const std::string& name) { named.insert(name); });
  }
  for (const Variable& variable : module.variables) {
    for (const Relocation& relocation : variable.relocations) named.insert(relocation.symbol);
  }
  return named;
}

std::optional<FoundKernel> find_kernel(const std::vector<Module>& modules, const std::string& name) {
  std::optional<FoundKernel> alike;
  for (size_t module = 0; module < modules.size(); ++module) {
    for (const Function& function : modules[module].functions) {
      if (!function.is_kernel || !function.is_defined) continue;
      if (function.name == name) return FoundKernel{module, &function};
      if (!alike && display_name(function.name) == display_name(name)) alike = {module, &function};
    }
  }
  return alike;
}

}  // namespace stridescope::ptx
