// The size of a shared array, its place beside another, and the padding of its rows.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

Nodes shared_arrays_in_sight(const Scene& scene) {
  Nodes arrays;
  for (const Node* variable : scene.tree.all(Kind::variable)) {
    const Node* function = enclosing(*variable, Kind::function);
    if ((contains(variable->type, "__shared__") || contains(variable->type, "local ")) &&
        (function == nullptr || function == scene.kernel || function->is_on(scene.fault_line)))
      arrays.push_back(variable);
  }
  return arrays;
}

// As so many elements for each thread, where that is what they come to.
std::optional<std::string> count_by_block(const Scene& scene, int64_t count, const Lead& place) {
  const LaunchShape& shape = scene.shape();
  std::vector<std::string> factors;
  if (count > shape.block_threads()) factors.push_back(std::to_string(count / shape.block_threads()));
  for (int axis = 0; axis < 3; ++axis) {
    const auto threads =
        spell(scene, along(shape.block, axis), place, {scene.launch->setting(1).member(axis_member(axis))});
    if (along(shape.block, axis) > 1 && !threads) return std::nullopt;
    if (along(shape.block, axis) > 1) factors.push_back(as_operand(*threads, "*"));
  }
  return count % shape.block_threads() == 0 && !factors.empty() ? std::optional(join(factors, " * "))
                                                                : spell(scene, count, place);
}

void give_dynamic_size(const Scene& scene, const Node& array, int64_t due_bytes, Proposals& proposals) {
  const Call& launch = *scene.launch;
  const int64_t element_bytes = scene.values.size_of_type(array.type).value_or(4);
  const auto spelt = [&](const Lead& place) -> std::optional<std::string> {
    const auto count = count_by_block(scene, due_bytes / element_bytes, place);
    const auto type = spell_type(scene, element_bytes, *place.node,
                                 scene.values.size_of_type(array.type) ? std::string(array.type) : "");
    return count && type ? std::optional(fmt::format("{} * sizeof({})", *count, *type)) : std::nullopt;
  };
  if (launch.setting(2)) {
    propose_value(scene, launch.setting(2), spelt, 1, proposals);
  } else if (const auto size = launch.setting(1) ? spelt(launch.call) : std::nullopt) {
    proposals.push_back(
        {"give the launch the size of the shared array", {append(*launch.setting(1).node, ", " + *size)}});
  }
}

// The block's size along the axis, and any halo.
std::optional<std::string> extent_for(const Scene& scene, int64_t due, const Node& extent, int axis) {
  const Wish wish{scene.launch->setting(1).member(axis_member(axis)), std::nullopt, true};
  const int64_t threads = along(scene.shape().block, axis);
  const int64_t halo = due - threads;
  if (auto name = spell(scene, due, {&extent}, wish)) return name;
  // Only a constant can size it, so a block that is given as a number is matched by that number.
  const std::string block = name_for(scene, threads, {&extent}, wish).value_or(std::to_string(threads));
  if (halo <= 0) return halo == 0 ? std::optional(block) : std::nullopt;
  const Wish constant{.is_constant = true};
  if (const auto radius = halo % 2 == 0 ? name_for(scene, halo / 2, {&extent}, constant) : std::nullopt)
    return block + " + 2 * " + *radius;
  if (const auto whole = name_for(scene, halo, {&extent}, constant)) return block + " + " + *whole;
  return halo <= 2 ? std::optional(fmt::format("{} + {}", block, halo)) : std::nullopt;
}

// Each extent that an index outgrows.
void enlarge_array(const Scene& scene, const Node& array, Proposals& proposals) {
  Splices splices;
  Nodes subscripts = scene.tree.uses_of(array);
  for (const Node* extent : array.kids) {
    Lead widest;
    for (const Node*& use : subscripts) {
      if (use->parent->kind != Kind::subscript || use->parent->kids[0] != use) continue;
      use = use->parent;
      if (scene.values.highest({use->kids[1]}) > scene.values.highest(widest)) widest = {use->kids[1]};
    }
    const int64_t needed_bytes =
        array.rank == 1 ? scene.finding.facts.misfit.value_or(Misfit()).due_bytes : 0;
    const int64_t due = std::max(scene.values.highest(widest).value_or(0) + 1,
                                 needed_bytes / scene.values.size_of_type(array.type).value_or(INT64_MAX));
    if (scene.values.of({extent}).value_or(due) >= due) continue;
    const std::optional<std::string> text =
        extent_for(scene, due, *extent, widest ? launch_axis_of(scene, widest).value_or(0) : 0);
    if (!text) return;
    splices.push_back(replace(*extent, *text));
  }
  proposals.push_back({fmt::format("size `{}` by the block", array.word), splices});
}

// How many of its elements the kernel uses, in its own words.
std::optional<std::string> length_of(const Scene& scene, const Node& array, const Node& place) {
  Lead widest;
  for (const Node* use : scene.tree.uses_of(array)) {
    const Lead index{use->parent->kind == Kind::subscript ? use->parent->kids[1] : nullptr};
    const bool is_stored =
        index && use->parent->parent->kind == Kind::assignment && use->parent->parent->kids[0] == use->parent;
    if (is_stored && scene.values.highest(index) > scene.values.highest(widest)) widest = index;
  }
  const int64_t count = scene.values.highest(widest).value_or(0) + 1;
  if (count == scene.shape().block.x && launch_axis_of(scene, widest) == 0) return "blockDim.x";
  if (count == scene.shape().block.x * scene.shape().block.y) return "blockDim.x * blockDim.y";
  return widest ? spell(scene, count, {&place}) : std::nullopt;
}

void part_arrays(const Scene& scene, const Nodes& arrays, Proposals& proposals) {
  Splices splices;
  const Node* earlier = nullptr;
  const Node* statement = scene.tree.statement_on(scene.fault_line);
  for (const Node* variable :
       statement != nullptr ? all_in(*enclosing(*statement, Kind::function), Kind::variable) : Nodes()) {
    const bool is_cut = variable->stars == 1 && variable->value != nullptr &&
                        std::ranges::any_of(scene.flow.slice({variable->value}), [&](const Lead& lead) {
                          return std::ranges::count(arrays, scene.flow.variable_of(lead)) > 0;
                        });
    if (!contains(variable->type, "extern") && !is_cut) continue;
    const auto length = earlier != nullptr ? length_of(scene, *earlier, *variable) : std::nullopt;
    const std::string type = syntax::plain_type(variable->type);
    if (length && variable->parent->kids.size() == 1) {
      const std::string after = fmt::format("{} + {}", earlier->word, *length);
      const std::string start =
          type == syntax::plain_type(earlier->type) ? after : cast_to(scene, type + "*", after);
      splices.push_back(
          is_cut ? replace(*variable->value, start)
                 : replace(*variable->parent, fmt::format("{}* {} = {};", type, variable->word, start)));
    }
    earlier = variable;
  }
  proposals.push_back({"let one array start where the other ends", splices});
}

}  // namespace

void mend_shared_memory(const Scene& scene, Proposals& proposals) {
  const Nodes arrays =
      scene.kernel != nullptr && scene.buffer == nullptr ? shared_arrays_in_sight(scene) : Nodes();
  const auto named = std::ranges::find(arrays, scene.finding.buffer, &Node::word);
  if (named == arrays.end()) return;
  const Node& array = **named;
  const std::optional<Misfit>& misfit = scene.finding.facts.misfit;
  if (scene.has(Cause::overlapping_parts)) {
    part_arrays(scene, arrays, proposals);
  } else if (scene.has(Code::bank_conflict) && misfit && array.kids.size() > 1) {
    const Node& columns = *array.kids.back();
    const int64_t padding = (misfit->due_bytes - misfit->taken_bytes) *
                            scene.values.of({&columns}).value_or(0) / misfit->taken_bytes;
    proposals.push_back({"pad each row by " + counted(padding, "element"),
                         {replace(columns, fmt::format("{} + {}", as_operand(columns.text, "+"), padding))}});
  } else if (scene.has(Code::out_of_bounds) && misfit && contains(array.type, "extern")) {
    give_dynamic_size(scene, array, misfit->due_bytes, proposals);
  } else if (scene.has(Cause::shared_too_small)) {
    enlarge_array(scene, array, proposals);
  }
}

}  // namespace stridescope::repair
