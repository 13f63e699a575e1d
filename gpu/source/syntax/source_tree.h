// The user's files as syntax, and which declaration each name stands for.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "gpu/source/syntax/node.h"

namespace stridescope::syntax {

class SourceTree {
 public:
  explicit SourceTree(std::vector<SourceFile> files);
  SourceTree(const SourceTree&) = delete;
  SourceTree& operator=(const SourceTree&) = delete;
  ~SourceTree() = default;

  // In the order of the text.
  [[nodiscard]] const Nodes& all(Kind kind) const { return by_kind_.at(static_cast<size_t>(kind)); }
  [[nodiscard]] Nodes on(const SourceLine& where, Kind kind) const;
  // The innermost one that is no block; null if the line has none in a function.
  [[nodiscard]] const Node* statement_on(const SourceLine& where) const;

  // The variables and macros that a name could stand for there, the nearest first and the hidden ones left
  // out.
  [[nodiscard]] Nodes visible_at(const Node& place) const;
  [[nodiscard]] const Node* look_up(std::string_view name, const Node& place) const;
  // Null for anything but a name, and for one that is not the user's.
  [[nodiscard]] const Node* declaration_of(const Node& name) const;
  [[nodiscard]] Nodes uses_of(const Node& declaration) const;
  // Whether the expression would mean the same there.
  [[nodiscard]] bool is_valid_at(const Node& expression, const Node& place) const;

  // The functions with a body, and the macros, that a call or a launch may go to.
  [[nodiscard]] Nodes callees_of(const Node& call) const;
  // Calls and launches, and the lists that variables are constructed from.
  [[nodiscard]] Nodes calls_of(const Node& function) const;
  // By a type as a variable has it; null for any but the user's own.
  [[nodiscard]] const Node* record_named(std::string_view type) const;
  [[nodiscard]] const Node* record_of(const Node& function) const;

 private:
  [[nodiscard]] Nodes named(std::string_view word) const;
  template <class Visit>
  void walk_scopes(const Node& place, const Visit& visit) const;

  std::vector<SourceFile> files_;
  std::deque<Node> nodes_;
  std::vector<Nodes> by_kind_;
  std::map<std::string_view, Nodes> by_word_;
  mutable std::map<const Node*, const Node*> declarations_;
};

// The variables of a record, or of any other scope, in their order.
Nodes variables_in(const Node& scope);
// The function or macro that it is a parameter of; null for any other variable.
const Node* function_with_parameter(const Node& variable);
// The name of the class that a call, or the list of a variable's arguments, constructs.
std::string_view called_name(const Node& call);

}  // namespace stridescope::syntax
