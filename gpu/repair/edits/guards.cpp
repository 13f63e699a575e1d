// Guards: adding one, or mending its comparison or its bound.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/launch_changes.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

bool is_comparison(const Node& node) { return node.is(Kind::binary, "< <= > >="); }

// Those of the fault's function that test something that its address is made of against a bound.
Leads comparisons_of(const Scene& scene, const Leads& slice) {
  Leads found;
  const Node* function = slice.empty() ? nullptr : enclosing(*slice.front().node, Kind::function);
  for (const Node* node : function != nullptr ? all_in(*function, Kind::binary) : Nodes()) {
    if (!is_comparison(*node) || node->line > scene.fault_line.line || scene.values.of({node->kids[0]}) ||
        !scene.values.of({node->kids[1]}))
      continue;
    const Node* variable = scene.tree.declaration_of(node->kid(0));
    const bool is_used = std::ranges::any_of(slice, [&](const Lead& lead) {
      return variable != nullptr ? scene.flow.variable_of(lead) == variable : lead->text == node->kid(0).text;
    });
    if (is_used) found.push_back({node});
  }
  return found;
}

void mend_comparisons(const Scene& scene, const Leads& comparisons, Proposals& proposals) {
  const std::vector<Reach>& reaches = scene.finding.facts.reaches;
  Splices strict;
  Splices joined;
  for (const Lead& test : comparisons) {
    const std::optional<int64_t> bound = scene.values.of({test->kids[1]});
    const bool is_room = reaches.empty() || std::ranges::any_of(reaches, [&](const Reach& reach) {
                           return reach.overruns() && reach.start == 0 &&
                                  (reach.room == bound || reach.count == reach.room + 1);
                         });
    const bool is_loop_from_one =
        test->parent->kind == Kind::loop && scene.values.lowest({test->kids[0]}) == 1;
    if (is_room && !is_loop_from_one && is_one_of(test->word, "<= >"))
      strict.push_back(replace(*test.node, test->word, test->word == ">" ? ">=" : "<"));
    const Node* both = test->parent->kind == Kind::group ? test->parent->parent : test->parent;
    if (both->is(Kind::binary, test->word.starts_with('>') ? "&&" : "||") &&
        std::ranges::all_of(
            both->kids, [&](const Node* side) { return bare(*side).word.starts_with(test->word.front()); }))
      joined.push_back(replace(*both, both->word, both->word == "&&" ? "||" : "&&"));
  }
  proposals.push_back({"stop the index below its bound, and not at it", strict});
  proposals.push_back({"stop a thread that is outside along either axis", joined});
}

void exchange_bounds(const Scene& scene, const Leads& comparisons, Proposals& proposals) {
  for (const Lead& one : comparisons) {
    for (const Lead& other : comparisons) {
      if (one->begin() < other->begin() &&
          scene.values.of({one->kids[1]}) != scene.values.of({other->kids[1]}))
        proposals.push_back(
            {fmt::format("exchange `{}` and `{}` in the guard", one->kid(1).text, other->kid(1).text),
             exchange(one->kid(1), other->kid(1))});
    }
  }
}

// An index, and the size that it must stay below.
struct Limit {
  std::string index;
  std::string bound;
  Lead lead;
};

std::optional<std::string> bound_for(const Scene& scene, const Lead& index, int axis, const Lead& place) {
  const int64_t highest = scene.values.highest(index).value_or(0);
  const int64_t span = ceil_div(highest + 1, along(scene.shape().grid, axis));
  const ParameterRole role = std::array{ParameterRole::width, ParameterRole::height, ParameterRole::depth}.at(
      static_cast<size_t>(axis));
  const std::vector<Named> names =
      names_at(scene, place, {scene.launch->setting(0).member(axis_member(axis)), role});
  for (const Reach& reach : scene.finding.facts.reaches) {
    const auto name = std::ranges::find(names, reach.room, &Named::value);
    if (reach.launch_axis != axis || reach.count != highest + 1 || reach.start != 0) continue;
    if (!reach.overruns()) return std::nullopt;
    if (name != names.end()) return name->text;
    if (auto product = spell(scene, reach.room, place)) return product;
  }
  const auto name = std::ranges::find_if(names, [&](const Named& each) {
    return each.value <= highest && each.value > highest + 1 - span &&
           (each.value > span || is_size(role_of_name(each.text)));
  });
  return name != names.end() ? std::optional(name->text) : std::nullopt;
}

// For each axis, the widest index along it that has a bound and no guard yet.
std::vector<Limit> thread_limits(const Scene& scene, const Leads& slice, const Leads& comparisons) {
  std::map<int, Limit> limits;
  for (const Lead& lead : slice) {
    const bool is_index = lead->parent->kind == Kind::subscript && lead->parent->kids[1] == lead.node;
    const bool is_variable =
        lead->kind == Kind::name && lead.members.empty() && pointee_type(scene.flow, *lead.node).empty();
    const std::optional<int> axis =
        (is_index || is_variable || is_built_in(*lead.node, "threadIdx")) && scene.is_in_kernel(*lead.node)
            ? launch_axis_of(scene, lead)
            : std::nullopt;
    if (!axis || scene.values.lowest(lead) != 0 ||
        std::ranges::any_of(comparisons, [&](const Lead& test) { return test->kid(0).text == lead->text; }))
      continue;
    if (along(scene.shape().grid, *axis) > 1 &&
        scene.values.highest(lead) < along(scene.shape().block, *axis))
      continue;
    const std::optional<std::string> bound = bound_for(scene, lead, *axis, lead);
    const auto known = limits.find(*axis);
    if (bound && (known == limits.end() || (is_variable && known->second.lead->kind != Kind::name)))
      limits[*axis] = {std::string(lead->text), *bound, lead};
  }
  std::vector<Limit> found;
  found.reserve(limits.size());
  for (auto& [axis, limit] : limits) found.push_back(limit);
  return found;
}

// Just after the last of the indices is worked out.
Splices leave_early(const Scene& scene, const std::vector<Limit>& limits) {
  const Node& body = *scene.kernel->value;
  const Node* last = nullptr;
  for (const Limit& limit : limits) {
    for (const Node* name : all_in(*limit.lead.node, Kind::name)) {
      const Node* variable = scene.tree.declaration_of(*name);
      if (variable == nullptr || !body.holds(*variable)) continue;
      if (variable->parent->parent != &body) return {};
      if (last == nullptr || variable->begin() > last->begin()) last = variable->parent;
    }
  }
  const std::string guard = fmt::format(
      "if ({}) return;", join(transformed(limits,
                                          [](const Limit& limit) {
                                            return as_operand(limit.index, "<<") + " >= " + limit.bound;
                                          }),
                              " || "));
  return last != nullptr ? insert_after(*last, {guard}) : insert_before(body.kid(0), {guard});
}

// The kernel is told no size, so it is given one.
void pass_size(const Scene& scene, Proposals& proposals) {
  const std::vector<Reach>& reaches = scene.finding.facts.reaches;
  const Leads accesses = scene.accesses();
  if (reaches.size() != 1 || scene.buffer == nullptr || accesses.empty() ||
      accesses[0]->kind != Kind::subscript || !scene.is_in_kernel(*accesses[0].node))
    return;
  const Lead index{accesses[0]->kids[1]};
  if (scene.values.highest(index) != reaches[0].count - 1) return;
  const std::string name = fresh_name(*scene.kernel, "n");
  const auto given = [&](const Buffer& buffer, const Lead& launch) {
    const Call* allocation = scene.allocation_of(buffer.id);
    return spell(scene, buffer.size_bytes / reaches[0].stride_bytes, launch,
                 {allocation != nullptr ? allocation->width : Lead()});
  };
  Splices splices = add_parameter(scene, {"int", name, given, ".width"});
  const Splices guard = leave_early(scene, {{std::string(index->text), name, index}});
  if (splices.empty() || guard.empty()) return;
  extend(splices, guard);
  proposals.push_back({"pass the size, and let the surplus threads do nothing", splices, 3});
}

}  // namespace

void add_guards(const Scene& scene, Proposals& proposals) {
  const bool strays =
      is_about_addresses(scene.finding.code) && (!scene.finding.cause || scene.has(Cause::missing_guard));
  if (scene.kernel == nullptr ||
      (!strays && !scene.has(Cause::missing_guard) && !scene.has(Cause::axes_swapped)))
    return;
  const Leads slice = scene.address_slice();
  const Leads comparisons = comparisons_of(scene, slice);
  if (scene.has(Cause::axes_swapped)) {
    exchange_bounds(scene, comparisons, proposals);
    return;
  }
  mend_comparisons(scene, comparisons, proposals);
  const KernelInfo& code = *scene.launched->record.kernel;
  const bool works_together =
      !code.barriers.empty() || std::ranges::count(code.marks, MarkKind::lanes_missing, &Mark::kind) > 0;
  if (works_together || !scene.has(Cause::missing_guard)) return;
  const std::vector<Limit> limits = thread_limits(scene, slice, comparisons);
  if (!limits.empty())
    proposals.push_back({"let the surplus threads do nothing", leave_early(scene, limits), 2});
  if (limits.empty() && comparisons.empty()) pass_size(scene, proposals);
}

}  // namespace stridescope::repair
