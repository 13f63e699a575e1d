#include "gpu/cuda/helper_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "gpu/cuda/ptx_text.h"
#include "gpu/ptx/parser.h"

namespace stridescope::cuda {

std::string_view checks_ptx();

namespace {

// A function's declaration or definition, or else, with no name, whatever stands between those.
struct CodePiece {
  std::string_view name;
  std::string_view text;
};

// The name that follows `keyword` and any list of results.
std::string_view name_after(std::string_view text, std::string_view keyword) {
  size_t start = text.find_first_not_of(" \t\n", keyword.size());
  if (text[start] == '(') start = text.find_first_not_of(", \t\n", text.find(')', start) + 1);
  return text.substr(start, text.find_first_of("(, \t\n", start) - start);
}

// nvcc starts a line with each function's linkage, and with the `;` or `}` that ends it. Without the linkage,
// ptxas is free to fit the function to its callers.
std::vector<CodePiece> pieces_of(std::string_view code) {
  std::vector<CodePiece> pieces;
  for (size_t start = 0; (start = code.find(".func ")) != std::string_view::npos;) {
    const std::string_view linkage = code.substr(0, start).substr(code.rfind('\n', start) + 1);
    pieces.push_back({{}, code.substr(0, start - linkage.size())});
    if (linkage.starts_with(".extern")) start -= linkage.size();
    size_t end = start;
    do end = code.find('\n', end) + 1;
    while (code[end] != ';' && code[end] != '}');
    pieces.push_back(
        {name_after(code.substr(code.find(".func ", start)), ".func"), code.substr(start, end + 1 - start)});
    code.remove_prefix(end + 1);
  }
  pieces.push_back({{}, code});
  return pieces;
}

struct HelperLibrary {
  HelperLibrary() {
    constexpr std::string_view call = "\tcall.uni";
    for (const auto& [name, text] : pieces) {
      for (size_t at = 0; (at = text.find(call, at)) != std::string_view::npos; at += call.size())
        callees[name].insert(name_after(text.substr(at), call));
    }
  }

  void add_with_callees(std::string_view name, std::set<std::string_view>& needed) const {
    const auto found = callees.find(name);
    if (!needed.insert(name).second || found == callees.end()) return;
    for (const std::string_view callee : found->second) add_with_callees(callee, needed);
  }

  ptx::Module header = ptx::parse(header_of(checks_ptx()));
  std::vector<CodePiece> pieces = pieces_of(checks_ptx().substr(header_of(checks_ptx()).size()));
  std::map<std::string_view, std::set<std::string_view>> callees;
};

}  // namespace

std::string helper_code(const std::set<std::string>& helpers, int least_version, int least_target) {
  static const HelperLibrary library;
  std::set<std::string_view> needed{""};
  for (const std::string& name : helpers) library.add_with_callees(name, needed);
  const int version = std::max(library.header.version, least_version);
  std::string code = fmt::format(".version {}.{}\n.target sm_{}\n.address_size 64\n", version / 10,
                                 version % 10, std::max(library.header.target, least_target));
  for (const auto& [name, text] : library.pieces) {
    if (needed.contains(name)) code += text;
  }
  return code;
}

}  // namespace stridescope::cuda
