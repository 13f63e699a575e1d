// Follows a value back through the source: variables, members, arguments, helpers and macros.
#pragma once

#include <string_view>
#include <vector>

#include "gpu/source/syntax/source_tree.h"

namespace stridescope::repair {

using syntax::Kind;
using syntax::Node;
using syntax::Nodes;

// An expression or a variable, as it was reached.
struct Lead {
  const Node* node = nullptr;             // Null where there is none.
  std::vector<std::string_view> members;  // Still to be taken of it, the next one last.
  Nodes calls;                            // Those that were entered on the way, the innermost last.

  explicit operator bool() const { return node != nullptr; }
  const Node* operator->() const { return node; }
  // Another node in the same call.
  [[nodiscard]] Lead at(const Node* other) const { return {other, {}, calls}; }
  [[nodiscard]] Lead member(std::string_view name) const;
};

using Leads = std::vector<Lead>;

class Flow {
 public:
  // Where a function has several callers, those on `lines` are taken.
  Flow(const syntax::SourceTree& tree, std::vector<SourceLine> lines)
      : tree_(&tree), lines_(std::move(lines)) {}

  [[nodiscard]] const syntax::SourceTree& tree() const { return *tree_; }
  // One step back: what may have given it its value. A change in place, such as `i += 2`, stands for itself.
  [[nodiscard]] Leads sources(const Lead& lead) const;
  // The lead and, for as long as it has just one source, those.
  [[nodiscard]] Leads chain(const Lead& lead) const;
  // The expressions in that chain, without the parentheses round them.
  [[nodiscard]] Leads expressions(const Lead& lead) const;
  enum class Until : uint8_t { its_origins, kernel_parameters };
  // All that it is worked out from.
  [[nodiscard]] Leads slice(const Lead& lead, Until until = Until::its_origins) const;
  // Of a name, or the variable itself.
  [[nodiscard]] const Node* variable_of(const Lead& lead) const;
  // The members of a variable's type that may be numbers.
  [[nodiscard]] std::vector<std::string_view> members_of(const Node& variable) const;

 private:
  [[nodiscard]] Leads sources_of_variable(const Lead& lead, const Node& variable) const;
  [[nodiscard]] Leads changes_to(const Lead& lead, const Node& variable) const;
  [[nodiscard]] Leads first_values(const Lead& lead, const Node& variable) const;
  [[nodiscard]] Leads arguments_for(const Lead& lead, const Node& parameter) const;
  [[nodiscard]] Leads component_of(const Lead& lead) const;
  [[nodiscard]] Leads results_of(const Lead& lead) const;

  const syntax::SourceTree* tree_;
  std::vector<SourceLine> lines_;
};

bool is_kernel(const Node* function);
// Its place among the arguments of its parent.
size_t place_of(const Node& argument);

}  // namespace stridescope::repair
