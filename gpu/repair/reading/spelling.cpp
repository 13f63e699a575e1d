#include "gpu/repair/reading/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/source/syntax/expression_reader.h"

namespace stridescope::repair {
namespace {

using Origins = std::set<std::pair<const Node*, std::vector<std::string_view>>>;

Origins origins_in(const Scene& scene, const Leads& leads) {
  Origins origins;
  for (const Lead& lead : leads) {
    if (const Node* variable = scene.flow.variable_of(lead)) origins.emplace(variable, lead.members);
  }
  return origins;
}

bool share_any(const Origins& a, const Origins& b) {
  return std::ranges::any_of(a, [&](const auto& origin) { return b.contains(origin); });
}

bool is_constant(const Node& variable) {
  if (variable.kind == Kind::macro) return true;
  return syntax::function_with_parameter(variable) == nullptr && variable.value != nullptr &&
         contains(variable.type, "const") && !mentions(*variable.value, "blockDim gridDim");
}

bool runs_on_device(const Node& place) {
  const Node* function = enclosing(place, Kind::function);
  return function != nullptr && (is_kernel(function) || contains(function->type, "__device__"));
}

ParameterRole role_of(const Named& name) { return role_of_name(name.text.substr(name.text.rfind('.') + 1)); }

void add_names_of(const Scene& scene, const Lead& variable, std::vector<Named>& names) {
  const auto add = [&](const std::string& text, const Lead& lead) {
    if (const std::optional<int64_t> value = scene.values.of(lead); value > 0)
      names.push_back({text, *value, lead});
  };
  const std::string name(variable->word);
  const std::vector<std::string_view> members = scene.flow.members_of(*variable.node);
  if (variable->stars > 0 || variable->rank > 0) return;
  if (members.empty() && !is_one_of(syntax::plain_type(variable->type), "float double bool"))
    add(name, variable);
  for (const std::string_view member : members)
    add(fmt::format("{}.{}", name, member), variable.member(member));
}

// In a scenario, the formula that the launch gives the parameter.
std::string formula_for(const Scene& scene, const Lead& parameter) {
  if (scene.scenario == nullptr || !scene.launched ||
      syntax::function_with_parameter(*parameter.node) != scene.kernel)
    return "";
  const std::vector<ArgumentSpec>& given = scene.scenario->launches.at(scene.launched->number).args;
  return place_of(*parameter.node) < given.size() ? given[place_of(*parameter.node)].value.text : "";
}

bool counts_bytes(const Scene& scene, const Named& name) {
  return role_of(name) == ParameterRole::pitch ||
         std::ranges::any_of(scene.flow.slice(name.lead),
                             [](const Lead& lead) { return lead->kind == Kind::size_of; });
}

std::optional<std::string> text_of_model(const Scene& scene, int64_t value, const Lead& place,
                                         const Wish& wish) {
  if (wish.is_constant || scene.values.of(wish.model) != value) return std::nullopt;
  for (const Lead& link : scene.flow.expressions(wish.model)) {
    if (!link->holds(*place.node) && scene.tree.is_valid_at(*link.node, *place.node) &&
        (link->kind != Kind::number || link.node == wish.model.node) &&
        runs_on_device(*link.node) == runs_on_device(*place.node))
      return std::string(link->text);
  }
  return std::nullopt;
}

}  // namespace

std::string as_operand(std::string_view text, std::string_view operation) {
  const std::vector<Token> tokens = tokenize(text);
  const int needed = syntax::strength_of(operation) == 0 ? INT32_MAX : syntax::strength_of(operation);
  for (size_t at = 0; at < tokens.size(); ++at) {
    const int strength = syntax::strength_of(tokens[at].text);
    const bool is_looser = (strength > 0 && strength < needed && at > 0) || is_one_of(tokens[at].text, "? =");
    // Whole numbers divide unevenly, so `a * (b / c)` keeps its parentheses.
    const bool divides = is_one_of(tokens[at].text, "/ %") && strength == needed;
    if ((is_looser && !contains(text.substr(0, tokens[at].offset), "_cast")) || divides)
      return fmt::format("({})", text);
    if (is_one_of(tokens[at].text, "( [ {")) at = closing_bracket(tokens, at);
  }
  return std::string(text);
}

std::vector<Named> names_at(const Scene& scene, const Lead& place, const Wish& wish) {
  std::vector<Named> names;
  const bool on_device = runs_on_device(*place.node);
  for (const Node* variable : scene.tree.visible_at(*place.node)) {
    const bool is_global =
        enclosing(*variable, Kind::function) == nullptr && enclosing(*variable, Kind::record) == nullptr;
    if (is_constant(*variable) || !(wish.is_constant || (on_device && is_global)))
      add_names_of(scene, place.at(variable), names);
  }
  const Origins same = wish.model ? origins_in(scene, scene.flow.chain(wish.model)) : Origins();
  const Origins parts = wish.model ? origins_in(scene, scene.flow.slice(wish.model)) : Origins();
  std::vector<std::pair<int, Named>> scored;
  for (Named& name : names) {
    const Leads chain = scene.flow.chain(name.lead);
    const Origins own = origins_in(scene, chain);
    // One that is chosen by a condition may hold the number in this call alone.
    const bool is_plain = name.lead.members.empty() && chain.back()->kind != Kind::conditional;
    scored.emplace_back((share_any(own, same) ? 8 : 0) + (share_any(own, parts) ? 4 : 0) +
                            (role_of(name) == wish.role ? 2 : 0) + (is_plain ? 1 : 0),
                        std::move(name));
  }
  std::ranges::stable_sort(scored, std::greater(), &std::pair<int, Named>::first);
  names.clear();
  for (auto& [score, name] : scored) names.push_back(std::move(name));
  return names;
}

std::optional<std::string> name_for(const Scene& scene, int64_t value, const Lead& place, const Wish& wish) {
  const std::vector<Named> names = names_at(scene, place, wish);
  const auto found = std::ranges::find(names, value, &Named::value);
  return found != names.end() ? std::optional(found->text) : std::nullopt;
}

std::optional<std::string> spell(const Scene& scene, int64_t value, const Lead& place, const Wish& wish) {
  if (auto own = text_of_model(scene, value, place, wish)) return own;
  if (auto name = name_for(scene, value, place, wish)) return name;
  const std::vector<Named> names = names_at(scene, place, wish);
  for (size_t second = 0; second < names.size(); ++second) {
    for (size_t first = 0; first <= second; ++first) {
      if (value % names[first].value == 0 && value / names[first].value == names[second].value)
        return fmt::format("{} * {}", names[first].text, names[second].text);
    }
  }
  return std::nullopt;
}

std::optional<std::string> spell_bytes(const Scene& scene, int64_t bytes, int64_t element_bytes,
                                       const Lead& place, const Wish& wish) {
  if (auto own = text_of_model(scene, bytes, place, wish)) return own;
  for (const Named& name : names_at(scene, place, wish)) {
    if (name.value == bytes && (element_bytes == 1 || counts_bytes(scene, name))) return name.text;
  }
  std::optional<std::string> elements =
      bytes % element_bytes == 0 ? spell(scene, bytes / element_bytes, place, wish) : std::nullopt;
  const std::optional<std::string> type = spell_type(scene, element_bytes, *place.node);
  if (element_bytes == 1 || !elements) return elements;
  return type ? std::optional(fmt::format("{} * sizeof({})", as_operand(*elements, "*"), *type))
              : std::nullopt;
}

std::optional<std::string> spell_pitch(const Scene& scene, const Buffer& buffer, const Lead& place) {
  const int64_t pitch_bytes = buffer.layout.pitch_bytes();
  const Call* allocation = scene.allocation_of(buffer.id);
  const Wish wish{allocation != nullptr ? allocation->to.pitch : Lead(), ParameterRole::pitch};
  if (wish.model && wish.model.members.empty() && all_in(*wish.model.node, Kind::name).size() == 1) {
    if (auto own = text_of_model(scene, pitch_bytes, place, wish)) return own;
  }
  const Origins returned = wish.model ? origins_in(scene, scene.flow.chain(wish.model)) : Origins();
  std::optional<std::string> alike;
  for (const Named& name : names_at(scene, place, wish)) {
    if (name.value != pitch_bytes) continue;
    const std::string formula = formula_for(scene, name.lead);
    if (share_any(origins_in(scene, scene.flow.chain(name.lead)), returned) ||
        formula == buffer.name + ".pitch")
      return name.text;
    if (!alike && (role_of(name) == ParameterRole::pitch || name.text.ends_with("step"))) alike = name.text;
  }
  // Another buffer's pitch is sure to stay the same only if its rows are as long.
  const bool are_all_alike = std::ranges::all_of(scene.run.buffers, [&](const Buffer& other) {
    return other.kind != BufferKind::pitched || other.layout.pitch_bytes() != pitch_bytes ||
           other.layout.row_bytes() == buffer.layout.row_bytes();
  });
  return are_all_alike ? alike : std::nullopt;
}

std::optional<std::string> spell_type(const Scene& scene, int64_t bytes, const Node& place,
                                      const std::string& preferred) {
  std::string plain = syntax::plain_type(preferred);
  if (!plain.empty() && plain != "void" && scene.values.size_of_type(plain).value_or(bytes) == bytes)
    return plain;
  std::vector<std::string> types;
  if (const Node* function = enclosing(place, Kind::function)) {
    const std::vector<Token> head = tokenize(function->type);
    if (text_at(head, 0) == "template" && is_one_of(text_at(head, 2), "class typename") &&
        text_at(head, 4) == ">")
      return std::string(head[3].text);
  }
  if (scene.buffer != nullptr && std::ranges::any_of(scene.tree.all(Kind::file), [&](const Node* file) {
        return mentions(*file, scene.buffer->type.name);
      }))
    types.push_back(scene.buffer->type.name);
  for (const Node* size : scene.tree.all(Kind::size_of)) types.emplace_back(size->type);
  for (const Node* variable : scene.tree.all(Kind::variable)) {
    if (variable->stars + variable->rank > 0) types.push_back(syntax::plain_type(variable->type));
  }
  const auto found = std::ranges::find_if(
      types, [&](const std::string& type) { return scene.values.size_of_type(type) == bytes; });
  return found != types.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace stridescope::repair
