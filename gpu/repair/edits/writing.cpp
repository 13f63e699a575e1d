#include "gpu/repair/edits/writing.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"

namespace stridescope::repair {
namespace {

std::string_view before_on_line(const Node& node) {
  const std::string_view before = std::string_view(node.file->text).substr(0, node.begin());
  return before.substr(before.rfind('\n') + 1);
}

std::string_view after_on_line(const Node& node) {
  const std::string_view after = std::string_view(node.file->text).substr(node.end());
  return after.substr(0, after.find('\n'));
}

bool has_own_line(const Node& node) {
  const std::string_view rest = trimmed(after_on_line(node));
  return trimmed(before_on_line(node)).empty() && (rest.empty() || rest.starts_with("//"));
}

Splices in_braces(const Node& statement, const Splices& inner) {
  if (statement.parent->kind == Kind::block) return inner;
  const size_t head_end = statement.file->text.find_last_not_of(" \t\n", statement.begin() - 1) + 1;
  const bool is_plain = has_own_line(statement) && statement.file->text[head_end - 1] == ')';
  Splices all{is_plain ? Splice{statement.file->name, head_end, head_end, " {"} : prepend(statement, "{ ")};
  extend(all, inner);
  const size_t end = statement.end() + (has_own_line(statement) ? after_on_line(statement).size() : 0);
  all.push_back({statement.file->name, end, end,
                 has_own_line(statement) ? fmt::format("\n{}}}", indent_of(*statement.parent)) : " }"});
  return all;
}

// A use that does nothing but step an address.
bool is_step(const Node& use) {
  const Node* at = &use;
  while (at->parent->kind == Kind::group || at->parent->kind == Kind::cast) at = at->parent;
  return at->parent->is(Kind::binary, "*") &&
         (enclosing(use, Kind::subscript) != nullptr || enclosing(*at->parent, Kind::cast) != nullptr);
}

}  // namespace

Splice replace(const Node& node, std::string_view part, std::string text) {
  return {node.file->name, node.offset_of(part), node.offset_of(part) + part.size(), std::move(text)};
}

Splice replace(const Node& node, std::string text) { return replace(node, node.text, std::move(text)); }
Splice prepend(const Node& node, std::string text) {
  return replace(node, node.text.substr(0, 0), std::move(text));
}
Splice append(const Node& node, std::string text) {
  return replace(node, node.text.substr(node.text.size()), std::move(text));
}

Splice replace_expression(const Node& node, std::string_view text) {
  const Node& parent = *node.parent;
  if (parent.kind == Kind::binary) {
    const bool is_subtracted = parent.kids[1] == &node && is_one_of(parent.word, "- / %");
    return replace(node, as_operand(text, is_subtracted ? (parent.word == "-" ? "*" : "") : parent.word));
  }
  const bool binds = parent.kind == Kind::unary || parent.kind == Kind::member ||
                     (parent.kind == Kind::cast && parent.word.empty()) || parent.kind == Kind::macro;
  return replace(node, binds ? as_operand(text, "") : std::string(text));
}

Splices exchange(const Node& a, const Node& b) {
  return {replace_expression(a, b.text), replace_expression(b, a.text)};
}

Splice append_argument(const Node& call, const std::string& text) {
  if (!call.arguments().empty()) return append(*call.arguments().back(), ", " + text);
  return replace(call, call.text.substr(call.text.size() - 1, 0), text);
}

std::string with_part(const Node& node, const Node& part, std::string_view text) {
  return fmt::format("{}{}{}", node.text.substr(0, part.begin() - node.begin()), text,
                     node.text.substr(part.end() - node.begin()));
}

std::string_view indent_of(const Node& node) {
  const std::string_view before = before_on_line(node);
  return before.substr(0, before.find_first_not_of(" \t"));
}

Splices insert_before(const Node& statement, const std::vector<std::string>& lines) {
  const std::string gap =
      trimmed(before_on_line(statement)).empty() ? fmt::format("\n{}", indent_of(statement)) : " ";
  // A #pragma unroll belongs to the loop below it.
  const std::string_view above =
      std::string_view(statement.file->text).substr(0, statement.begin() - before_on_line(statement).size());
  const size_t start = above.substr(0, above.size() - 1).rfind('\n') + 1;
  if (gap != " " && statement.kind == Kind::loop && trimmed(above.substr(start)).starts_with("#pragma"))
    return {
        {statement.file->name, start, start, fmt::format("{}{}\n", indent_of(statement), join(lines, gap))}};
  return in_braces(statement, {prepend(statement, join(lines, gap) + gap)});
}

Splices insert_after(const Node& statement, const std::vector<std::string>& lines) {
  const std::string gap = has_own_line(statement) ? fmt::format("\n{}", indent_of(statement)) : " ";
  const size_t end = statement.end() + (has_own_line(statement) ? after_on_line(statement).size() : 0);
  return in_braces(statement, {{statement.file->name, end, end, gap + join(lines, gap)}});
}

Splice remove(const Node& statement) {
  if (statement.parent->kind != Kind::block) return replace(statement, "{}");
  const std::string_view after = after_on_line(statement);
  if (!has_own_line(statement) || !trimmed(after).empty())
    return {statement.file->name, statement.begin(), statement.end() + (after.starts_with(' ') ? 1 : 0), ""};
  return {statement.file->name, statement.begin() - before_on_line(statement).size(),
          statement.end() + after.size() + 1, ""};
}

const Node* statement_within(const Node& block, const Node& node) {
  const Node* at = &node;
  while (at != nullptr && at->parent != &block) at = at->parent;
  return at;
}

const Node* common_block(const Node& a, const Node& b) {
  const Node* at = a.parent;
  while (at != nullptr && (at->kind != Kind::block || !at->holds(b))) at = at->parent;
  return at;
}

std::string checked_like(const Node& neighbour, const std::string& call) {
  const Node& wrapper = *neighbour.parent;
  const bool is_checked = wrapper.kind == Kind::call && wrapper.parent->kind == Kind::statement &&
                          wrapper.arguments().size() == 1;
  return (is_checked ? with_part(wrapper, neighbour, call) : call) + ";";
}

std::string cast_to(const Scene& scene, const std::string& type, std::string_view operand) {
  int named = 0;
  int spaced = 0;
  for (const Node* cast : scene.tree.all(Kind::cast)) {
    if (!cast->type.ends_with('*')) continue;
    named += cast->word.empty() ? -1 : 1;
    spaced += cast->type.ends_with(" *") ? 1 : -1;
  }
  for (const Node* variable : spaced == 0 ? scene.tree.all(Kind::variable) : Nodes()) {
    if (variable->stars > 0 && !variable->word.empty())
      spaced += variable->file->text[variable->offset_of(variable->word) - 1] == '*' ? 1 : -1;
  }
  const std::string written =
      type.ends_with('*') && spaced > 0 ? type.substr(0, type.size() - 1) + " *" : type;
  return named > 0 && type.ends_with('*') ? fmt::format("reinterpret_cast<{}>({})", written, operand)
                                          : fmt::format("({}){}", written, as_operand(operand, ""));
}

std::string fresh_name(const Node& function, const std::string& name) {
  std::string fresh = name;
  for (int number = 2; mentions(function, fresh); ++number) fresh = name + std::to_string(number);
  return fresh;
}

Leads places_to_change(const Scene& scene, const Lead& lead) {
  Leads places;
  for (const Lead& link : scene.flow.chain(lead)) {
    const Node* variable = scene.flow.variable_of(link);
    const bool is_expression = link.members.empty() && link->kind < Kind::variable &&
                               link->parent->kind != Kind::group && link->parent->kind != Kind::cast;
    // A default argument is every caller's.
    const bool is_default = syntax::function_with_parameter(*link->parent) != nullptr;
    if (is_expression && !is_default) places.insert(places.begin(), link);
    // A struct's member, and a parameter that is named as a size, mean just that to whoever sets them.
    if (link->kind == Kind::member && link.members.empty() &&
        role_of_name(std::string(link->word)) != ParameterRole::pitch)
      break;
    if (variable == nullptr || !link.members.empty()) continue;
    if (syntax::function_with_parameter(*variable) != nullptr &&
        is_size(role_of_name(std::string(variable->word))))
      break;
    const Nodes uses = scene.tree.uses_of(*variable);
    if (uses.size() > 1 && !std::ranges::all_of(uses, [](const Node* use) { return is_step(*use); })) break;
  }
  return places;
}

void propose_value(const Scene& scene, const Lead& lead,
                   const std::function<std::optional<std::string>(const Lead&)>& spelt, int rank,
                   Proposals& proposals) {
  for (const Lead& place : places_to_change(scene, lead)) {
    const std::optional<std::string> text = spelt(place);
    if (text && *text != place->text)
      proposals.push_back({fmt::format("use `{}` in place of `{}`", *text, place->text),
                           {replace_expression(*place.node, *text)},
                           rank++});
  }
}

}  // namespace stridescope::repair
