#include "gpu/source/syntax/source_tree.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "gpu/base/text.h"
#include "gpu/source/syntax/read_file.h"
#include "gpu/source/tokens.h"

namespace stridescope::syntax {
namespace {

// "Grid" for "const ns::Grid<float>".
std::string_view class_name(std::string_view type) {
  const std::vector<Token> tokens = tokenize(type.substr(0, type.find('<')));
  const auto last = std::find_if(tokens.rbegin(), tokens.rend(), [](const Token& token) {
    return token.kind == TokenKind::name && token.text != "const";
  });
  return last != tokens.rend() ? last->text : "";
}

}  // namespace

Nodes variables_in(const Node& scope) {
  const auto parameters = scope.arguments();
  if (scope.kind == Kind::function || scope.kind == Kind::macro)
    return {parameters.begin(), parameters.end()};
  Nodes variables;
  for (const Node* kid : scope.kids) {
    if (kid->kind == Kind::declaration) variables.insert(variables.end(), kid->kids.begin(), kid->kids.end());
    if (kid->kind == Kind::macro && kid->arguments().empty()) variables.push_back(kid);
  }
  return variables;
}

const Node* function_with_parameter(const Node& variable) {
  return variable.kind == Kind::variable && variable.parent->kind == Kind::list ? variable.parent->parent
                                                                                : nullptr;
}

std::string_view called_name(const Node& call) {
  if (call.kind != Kind::list) return call.word;
  return call.parent->kind == Kind::variable && call.parent->value == &call ? class_name(call.parent->type)
                                                                            : "";
}

SourceTree::SourceTree(std::vector<SourceFile> files)
    : files_(std::move(files)), by_kind_(static_cast<size_t>(Kind::file) + 1) {
  for (const SourceFile& file : files_) {
    for (const Node* node : all_in(read_file(file, nodes_))) {
      by_kind_[static_cast<size_t>(node->kind)].push_back(node);
      if (is_identifier(called_name(*node))) by_word_[called_name(*node)].push_back(node);
    }
  }
}

Nodes SourceTree::named(std::string_view word) const {
  const auto found = by_word_.find(word);
  return found != by_word_.end() ? found->second : Nodes();
}

Nodes SourceTree::on(const SourceLine& where, Kind kind) const {
  Nodes found;
  std::ranges::copy_if(all(kind), std::back_inserter(found),
                       [&](const Node* node) { return node->is_on(where); });
  return found;
}

const Node* SourceTree::statement_on(const SourceLine& where) const {
  for (const Kind kind : {Kind::statement, Kind::declaration, Kind::branch, Kind::loop}) {
    for (const Node* node : on(where, kind) | std::views::reverse) {
      const bool is_in_head = node->parent->kind == Kind::loop && node->parent->kids.back() != node;
      if (!is_in_head && enclosing(*node, Kind::function) != nullptr) return node;
    }
  }
  return nullptr;
}

// Until `visit` returns true.
template <class Visit>
void SourceTree::walk_scopes(const Node& place, const Visit& visit) const {
  const auto stops_in = [&](const Node& scope, bool in_order) {
    return std::ranges::any_of(variables_in(scope) | std::views::reverse, [&](const Node* variable) {
      return (!in_order || variable->end() <= place.begin()) && visit(*variable);
    });
  };
  const bool is_in_macro = enclosing(place, Kind::macro) != nullptr;
  for (const Node* scope = place.parent; scope != nullptr; scope = scope->parent) {
    if (stops_in(*scope, scope->kind != Kind::record && !is_in_macro)) return;
    const Node* owner = scope->owner.empty() ? nullptr : record_named(scope->owner);
    if (owner != nullptr && stops_in(*owner, false)) return;
  }
  for (const Node* root : all(Kind::file)) {
    if (root->file != place.file && stops_in(*root, false)) return;
  }
}

Nodes SourceTree::visible_at(const Node& place) const {
  Nodes visible;
  std::set<std::string_view> seen;
  walk_scopes(place, [&](const Node& variable) {
    if (!variable.word.empty() && seen.insert(variable.word).second && variable.parent->word != "typedef")
      visible.push_back(&variable);
    return false;
  });
  return visible;
}

const Node* SourceTree::look_up(std::string_view name, const Node& place) const {
  const Node* found = nullptr;
  walk_scopes(place, [&](const Node& variable) {
    if (variable.word == name) found = &variable;
    return found != nullptr;
  });
  return found;
}

const Node* SourceTree::declaration_of(const Node& name) const {
  if (name.kind != Kind::name) return nullptr;
  const auto [entry, is_new] = declarations_.try_emplace(&name);
  if (is_new) entry->second = look_up(name.word, name);
  return entry->second;
}

Nodes SourceTree::uses_of(const Node& declaration) const {
  Nodes uses = named(declaration.word);
  std::erase_if(uses, [&](const Node* use) { return declaration_of(*use) != &declaration; });
  return uses;
}

bool SourceTree::is_valid_at(const Node& expression, const Node& place) const {
  const bool is_same_function = enclosing(expression, Kind::function) == enclosing(place, Kind::function);
  // A template's parameters are not declared as variables are.
  const Node* function = enclosing(expression, Kind::function);
  if (!is_same_function && function != nullptr && function->type.starts_with("template")) return false;
  return std::ranges::all_of(all_in(expression, Kind::name), [&](const Node* name) {
    return declaration_of(*name) == look_up(name->word, place);
  });
}

Nodes SourceTree::callees_of(const Node& call) const {
  Nodes callees = named(called_name(call));
  std::erase_if(callees, [&](const Node* callee) {
    if ((callee->kind != Kind::function && callee->kind != Kind::macro) || callee->value == nullptr)
      return true;
    const Node* next = callee->argument(call.arguments().size());
    return call.arguments().size() > callee->arguments().size() ||
           (next != nullptr && next->value == nullptr);
  });
  return callees;
}

Nodes SourceTree::calls_of(const Node& function) const {
  Nodes calls = named(function.word);
  std::erase_if(calls, [&](const Node* call) {
    const bool is_call = call->kind == Kind::call || call->kind == Kind::launch || call->kind == Kind::list;
    return !is_call || std::ranges::count(callees_of(*call), &function) == 0;
  });
  return calls;
}

const Node* SourceTree::record_named(std::string_view type) const {
  const Nodes namesakes = named(class_name(type));
  const auto record = std::ranges::find(namesakes, Kind::record, &Node::kind);
  return record != namesakes.end() ? *record : nullptr;
}

const Node* SourceTree::record_of(const Node& function) const {
  return function.owner.empty() ? enclosing(function, Kind::record) : record_named(function.owner);
}

}  // namespace stridescope::syntax
