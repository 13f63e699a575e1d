#include "gpu/repair/reading/flow.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "gpu/base/text.h"
#include "gpu/source/opencl_text.h"

namespace stridescope::repair {
namespace {

constexpr size_t deepest_calls = 8;
constexpr size_t longest_chain = 32;
constexpr size_t largest_slice = 1500;

// In the order that their makers take them.
std::vector<std::string_view> library_members(std::string_view type) {
  constexpr auto layouts = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"dim3 cudaPos int3 uint3 int2 uint2", "x y z"},
      {"cudaExtent", "width height depth"},
      {"cudaPitchedPtr", "ptr pitch xsize ysize"},
      {"vector host_vector", "size()"},
  });
  if (type.starts_with("make_")) type.remove_prefix(std::string_view("make_").size());
  type = type.substr(0, type.find('<'));
  type.remove_prefix(type.rfind(':') + 1);
  for (const auto& [types, members] : layouts) {
    if (is_one_of(type, types)) return split(members, ' ');
  }
  return {};
}

bool runs_before(const Node& change, const Node& use) {
  if (enclosing(change, Kind::function) != enclosing(use, Kind::function) || change.end() <= use.begin())
    return true;
  const Node* loop = enclosing(change, Kind::loop);
  return loop != nullptr && loop->holds(use);
}

// Whatever the variable held before is gone by the time of the use.
bool replaces_for(const Node& change, const Node& use) {
  const Node* statement = statement_of(change);
  return change.is(Kind::assignment, "=") && statement != nullptr && statement->parent->kind == Kind::block &&
         statement->parent->holds(use) && statement->end() <= use.begin();
}

}  // namespace

Lead Lead::member(std::string_view name) const {
  Lead part = *this;
  part.members.insert(part.members.begin(), name);
  return part;
}

bool is_kernel(const Node* function) {
  return function != nullptr && (contains(function->type, "__global__") || is_opencl_code(function->type));
}

size_t place_of(const Node& argument) {
  const auto all = argument.parent->arguments();
  return static_cast<size_t>(std::ranges::find(all, &argument) - all.begin());
}

const Node* Flow::variable_of(const Lead& lead) const {
  return lead->kind == Kind::variable || lead->kind == Kind::macro ? lead.node
                                                                   : tree_->declaration_of(*lead.node);
}

std::vector<std::string_view> Flow::members_of(const Node& variable) const {
  const Node* record = tree_->record_named(variable.type);
  if (record == nullptr) return library_members(syntax::plain_type(variable.type));
  std::vector<std::string_view> members;
  for (const Node* member : syntax::variables_in(*record)) members.push_back(member->word);
  return members;
}

// The assignments themselves, each with the members that are left to take of it.
Leads Flow::changes_to(const Lead& lead, const Node& variable) const {
  Leads changes;
  for (const Node* use : tree_->uses_of(variable)) {
    Lead change = lead;
    for (; !change.members.empty() && use->parent->kind == Kind::member &&
           use->parent->word == change.members.back();
         use = use->parent)
      change.members.pop_back();
    change.node = use->parent;
    const bool changes_it =
        (change->kind == Kind::assignment && change->kids[0] == use) || change->is(Kind::unary, "++ --");
    if (!changes_it || (lead.node != &variable && !runs_before(*change.node, *lead.node))) continue;
    if (replaces_for(*change.node, *lead.node)) changes.clear();
    changes.push_back(change);
  }
  return changes;
}

Leads Flow::arguments_for(const Lead& lead, const Node& parameter) const {
  const Node& function = *syntax::function_with_parameter(parameter);
  Lead outer = lead;
  Nodes calls = tree_->calls_of(function);
  if (!lead.calls.empty() && std::ranges::count(calls, lead.calls.back()) > 0) {
    calls = {lead.calls.back()};
    outer.calls.pop_back();
  }
  const auto is_elsewhere = [&](const Node* call) {
    return std::ranges::none_of(lines_, [&](const SourceLine& line) { return call->is_on(line); });
  };
  if (!std::ranges::all_of(calls, is_elsewhere)) std::erase_if(calls, is_elsewhere);
  Leads arguments;
  for (const Node* call : calls) {
    Lead& given = arguments.emplace_back(outer);
    given.node = call->argument(place_of(parameter));
    if (given) continue;
    given.node = parameter.value;
    given.calls.push_back(call);
  }
  return arguments;
}

Leads Flow::first_values(const Lead& lead, const Node& variable) const {
  if (syntax::function_with_parameter(variable) != nullptr) return arguments_for(lead, variable);
  Lead source = lead;
  const bool is_member = variable.kind == Kind::variable && variable.parent->parent->kind == Kind::record;
  if (is_member && !lead.calls.empty() && lead.calls.back()->kind == Kind::call &&
      lead.calls.back()->kid(0).kind == Kind::member) {
    source.node = &lead.calls.back()->kid(0).kid(0);
    source.members.push_back(variable.word);
    source.calls.pop_back();
    return {source};
  }
  source.node = variable.value;
  if (!source) return {};
  const bool is_scalar = source->kind == Kind::list && source->kids.size() == 1 &&
                         members_of(variable).empty() && variable.rank == 0;
  if (is_scalar) source.node = source->kids[0];
  return {source};
}

Leads Flow::sources_of_variable(const Lead& lead, const Node& variable) const {
  Leads found = changes_to(lead, variable);
  const bool is_replaced = !found.empty() && replaces_for(*found.front().node, *lead.node);
  for (Lead& change : found) {
    if (change->is(Kind::assignment, "=")) change.node = change->kids[1];
  }
  Leads first = is_replaced ? Leads() : first_values(lead, variable);
  // What an object's methods assign is in that object too.
  if (!first.empty() && first.front().members.size() > lead.members.size()) return first;
  // A struct that starts as zeros gets its meaning from what is assigned to it.
  const bool starts_blank = !found.empty() && !lead.members.empty();
  if (!starts_blank) found.insert(found.begin(), first.begin(), first.end());
  const Node* record = found.empty() && !lead.members.empty() ? tree_->record_named(variable.type) : nullptr;
  for (const Node* member : record != nullptr ? syntax::variables_in(*record) : Nodes()) {
    if (member->word == lead.members.back())
      found.push_back({member, {lead.members.begin(), lead.members.end() - 1}});
  }
  return found;
}

Leads Flow::component_of(const Lead& lead) const {
  const std::string_view type = syntax::called_name(*lead.node);
  Lead part = lead;
  part.members.pop_back();
  const Node* record = tree_->record_named(type);
  for (const Node* constructor : record != nullptr ? tree_->callees_of(*lead.node) : Nodes()) {
    part.calls.push_back(lead.node);
    for (const Node* node : all_in(*constructor)) {
      const bool initialises =
          node->kind == Kind::call && node->parent == constructor && node->word == lead.members.back();
      const bool assigns = node->is(Kind::assignment, "=") && node->kid(0).word == lead.members.back();
      if ((initialises || assigns) && node->kids.size() == 2) part.node = node->kids[1];
    }
    return part.node != lead.node ? Leads{part} : Leads();
  }
  std::vector<std::string_view> members = library_members(type);
  for (const Node* member : record != nullptr ? syntax::variables_in(*record) : Nodes())
    members.push_back(member->word);
  const auto place = std::ranges::find(members, lead.members.back());
  part.node = place != members.end() ? lead->argument(static_cast<size_t>(place - members.begin())) : nullptr;
  return part ? Leads{part} : Leads();
}

Leads Flow::results_of(const Lead& lead) const {
  Leads results;
  if (lead.calls.size() >= deepest_calls) return results;
  Lead result = lead;
  result.calls.push_back(lead.node);
  for (const Node* callee : tree_->callees_of(*lead.node)) {
    for (const Node* node : all_in(*callee->value)) {
      const bool returns = node->is(Kind::statement, "return") && !node->kids.empty();
      if (!returns && (node != callee->value || callee->kind != Kind::macro)) continue;
      result.node = returns ? node->kids[0] : node;
      results.push_back(result);
    }
  }
  return results;
}

Leads Flow::sources(const Lead& lead) const {
  if (const Node* variable = variable_of(lead)) return sources_of_variable(lead, *variable);
  Lead inner = lead;
  const bool has_members = !lead.members.empty();
  if (lead->kind == Kind::call && lead->kid(0).is(Kind::member, "size") &&
      tree_->callees_of(*lead.node).empty()) {
    inner.node = lead->kid(0).kids[0];
    inner.members.emplace_back("size()");
    return {inner};
  }
  if (lead->kind == Kind::call || lead->kind == Kind::list) {
    const Leads component = has_members ? component_of(lead) : Leads();
    return component.empty() && lead->kind == Kind::call ? results_of(lead) : component;
  }
  const bool passes_on = lead->kind == Kind::group || lead->kind == Kind::cast ||
                         lead->kind == Kind::member || (has_members && lead->is(Kind::unary, "& *"));
  if (passes_on) {
    inner.node = lead->kids[0];
    if (lead->kind == Kind::member) inner.members.push_back(lead->word);
    return {inner};
  }
  // A number stands for a dim3 with that x.
  if (lead.members == std::vector<std::string_view>{"x"} && lead->kind != Kind::name &&
      lead->kind != Kind::subscript)
    return {lead.at(lead.node)};
  return {};
}

Leads Flow::chain(const Lead& lead) const {
  Leads chain;
  for (Leads next{lead}; next.size() == 1 && next[0] && chain.size() < longest_chain;
       next = sources(chain.back())) {
    Lead& link = chain.emplace_back(next[0]);
    const Node* variable = variable_of(link);
    if (link.members.size() == 1 && link.members[0] == "x" && variable != nullptr &&
        members_of(*variable).empty() && variable->kind == Kind::variable &&
        syntax::plain_type(variable->type) != "auto")
      link.members.clear();
  }
  return chain;
}

Leads Flow::expressions(const Lead& lead) const {
  Leads found = chain(lead);
  std::erase_if(found, [](const Lead& link) {
    return !link.members.empty() || link->kind == Kind::group || link->kind >= Kind::variable;
  });
  return found;
}

Leads Flow::slice(const Lead& lead, Until until) const {
  Leads found;
  std::set<std::tuple<const Node*, std::vector<std::string_view>, Nodes>> seen;
  for (Leads waiting{lead}; !waiting.empty() && found.size() < largest_slice;) {
    const Lead next = waiting.back();
    waiting.pop_back();
    if (!next || next.members.size() > deepest_calls ||
        !seen.emplace(next.node, next.members, next.calls).second)
      continue;
    found.push_back(next);
    const Node* variable = variable_of(next);
    if (until == Until::kernel_parameters && variable != nullptr &&
        is_kernel(syntax::function_with_parameter(*variable)))
      continue;
    const Leads back = sources(next);
    waiting.insert(waiting.end(), back.rbegin(), back.rend());
    if (!back.empty() || next->kind == Kind::variable) continue;
    for (const Node* kid : next->kids | std::views::reverse) waiting.push_back(next.at(kid));
  }
  return found;
}

}  // namespace stridescope::repair
