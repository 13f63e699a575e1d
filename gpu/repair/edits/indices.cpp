// How a thread's index is made: of which built-in variables, from where, and in how many bits.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

std::string grid_index(std::string_view axis) {
  return fmt::format("blockIdx.{0} * blockDim.{0} + threadIdx.{0}", axis);
}

// The built-in variables that it is made of; none if it has anything else.
Nodes built_ins_of(const Node& sum) {
  Nodes found;
  for (const Node* term : operands_of(sum, "+")) {
    for (const Node* factor : operands_of(*term, "*")) {
      if (!is_built_in(*factor)) return {};
      found.push_back(factor);
    }
  }
  return found;
}

// By the axis of its threadIdx, or of its blockIdx.
Splices as_grid_indices(const Leads& slice, std::string_view deciding) {
  Splices splices;
  for (const Lead& lead : slice) {
    const bool is_whole = lead->is(Kind::binary, "+ *") && !lead->parent->is(Kind::binary, "+ *") &&
                          lead->parent->kind != Kind::group;
    const Nodes parts = is_whole ? built_ins_of(*lead.node) : Nodes();
    const auto count = [&](std::string_view name) {
      return std::ranges::count_if(parts, [&](const Node* part) { return is_built_in(*part, name); });
    };
    if (parts.size() > 3 || count("threadIdx") == 0 || count("blockIdx gridDim") == 0) continue;
    const auto decides =
        std::ranges::find_if(parts, [&](const Node* part) { return is_built_in(*part, deciding); });
    if (decides == parts.end()) continue;
    const std::string_view axis = (*decides)->word;
    const bool is_well_formed = count("threadIdx") == 1 && count("blockIdx") == 1 && count("blockDim") == 1 &&
                                std::ranges::any_of(operands_of(*lead.node, "+"), [](const Node* term) {
                                  return is_built_in(*term, "threadIdx");
                                });
    if (!is_well_formed) splices.push_back(replace_expression(*lead.node, grid_index(axis)));
    for (const Node* part : is_well_formed ? parts : Nodes()) {
      if (part->word != axis) splices.push_back(replace(*part, part->word, std::string(axis)));
    }
  }
  return splices;
}

void add_block_index(const Scene& scene, const Leads& slice, Proposals& proposals) {
  Splices splices;
  for (const Lead& lead : slice) {
    if (!is_built_in(*lead.node, "threadIdx") || along(scene.shape().grid, lead->word.front() - 'x') == 1)
      continue;
    const Node* statement = statement_of(*lead.node);
    if (statement == nullptr || contains(statement->text, fmt::format("blockIdx.{}", lead->word))) continue;
    // All of the line's, since what is read belongs with what is written.
    for (const Node* other : all_in(*statement, Kind::member)) {
      if (other->text == lead->text) splices.push_back(replace_expression(*other, grid_index(lead->word)));
    }
  }
  proposals.push_back({"give each block its own part", splices});
}

// For where the grid is not the user's to change, or is right for other kernels.
void exchange_x_and_y(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const Node* node : all_in(*scene.kernel, Kind::member)) {
    if (is_built_in(*node) && node->word != "z")
      splices.push_back(replace(*node, node->word, node->word == "x" ? "y" : "x"));
  }
  proposals.push_back({"let x pick the column and y the row", splices, 2});
}

void widen(const Scene& scene, const Leads& slice, Proposals& proposals) {
  const bool has_fixed_widths = std::ranges::any_of(
      scene.tree.all(Kind::file), [](const Node* file) { return mentions(*file, "int64_t"); });
  const std::string wide = has_fixed_widths ? "int64_t" : "long long";
  const auto is_narrow = [&](const Node* variable) {
    return variable != nullptr && variable->stars == 0 && scene.values.size_of_type(variable->type) == 4;
  };
  const auto is_wide = [&](const Node* factor) {
    const Node* variable = scene.tree.declaration_of(*factor);
    return (factor->kind == Kind::cast && scene.values.size_of_type(factor->type) == 8) ||
           (variable != nullptr && scene.values.size_of_type(variable->type) == 8);
  };
  Splices splices;
  for (const Lead& lead : slice) {
    const Node* variable = scene.flow.variable_of(lead);
    if (is_narrow(variable) && enclosing(*variable, Kind::block) != nullptr && variable->value != nullptr &&
        mentions(*variable->value, "*") && !mentions(*variable->value, "blockDim")) {
      const std::string old_type = syntax::plain_type(variable->type);
      splices.push_back(replace(*variable, variable->type, replace_all(variable->type, old_type, wide)));
    }
    if (!lead->is(Kind::binary, "*") || lead->parent->is(Kind::binary, "*") ||
        mentions(*lead.node, "blockDim"))
      continue;
    const Nodes factors = operands_of(*lead.node, "*");
    if (!is_wide(factors[0]) && !is_wide(factors[1]))
      splices.push_back(prepend(*factors[0], "(" + wide + ")"));
  }
  proposals.push_back({"work the index out in 64 bits", splices});
}

// An index that runs from 1 to n. Which of the two edits is meant shows only where it is used as a value.
void start_at_zero(const Scene& scene, const Lead& index, Proposals& proposals) {
  const Node* variable = scene.tree.declaration_of(*index.node);
  const Node* function = enclosing(*index.node, Kind::function);
  if (variable == nullptr || variable->kind == Kind::macro) {
    if (index->is(Kind::binary, "-") && scene.values.of(index.at(index->kids[0])))
      proposals.push_back({"count down from the last element", {append(index->kid(0), " - 1")}, 2});
    return;
  }
  Splices splices;
  for (const Node* use : scene.tree.uses_of(*variable)) {
    if (use->parent->kind == Kind::subscript && use->parent->kids[1] == use && function->holds(*use))
      splices.push_back(append(*use, " - 1"));
  }
  proposals.push_back({fmt::format("subtract 1, since `{}` counts from 1", index->text), splices, 2});
  const Node& loop = *variable->parent->parent;
  if (loop.kind == Kind::loop && variable->value != nullptr && variable->value->text == "1" &&
      loop.value != nullptr && loop.value->is(Kind::binary, "<="))
    proposals.push_back(
        {"count from 0", {replace(*variable->value, "0"), replace(*loop.value, loop.value->word, "<")}, 2});
}

}  // namespace

void mend_indices(const Scene& scene, Proposals& proposals) {
  if (scene.kernel == nullptr || (!is_about_addresses(scene.finding.code) && !scene.has(Code::uncovered) &&
                                  !scene.has(Code::race) && !scene.has(Code::uninitialized_read)))
    return;
  const Leads slice = scene.address_slice();
  if (scene.has(Cause::index_overflow)) widen(scene, slice, proposals);
  if (scene.has(Cause::block_index_ignored) || scene.has(Cause::unused_axis))
    add_block_index(scene, slice, proposals);
  if (scene.has(Cause::axes_swapped) && scene.finding.facts.due_shape) exchange_x_and_y(scene, proposals);
  if (scene.launched->ran) {
    for (const std::string_view deciding : {"threadIdx", "blockIdx"})
      proposals.push_back({"make the index blockIdx * blockDim + threadIdx, along one axis",
                           as_grid_indices(slice, deciding)});
  }
  const std::vector<Reach>& reaches = scene.finding.facts.reaches;
  const bool is_shifted = std::ranges::any_of(
      reaches, [](const Reach& reach) { return reach.start == 1 && reach.count == reach.room; });
  if (scene.finding.cause || (!is_shifted && !(scene.has(Code::view_overrun) && reaches.empty()))) return;
  for (const Lead& access : scene.accesses()) {
    const Lead index = access->kind == Kind::subscript ? access.at(access->kids[1]) : Lead();
    if (index && (is_shifted || scene.values.of(index))) start_at_zero(scene, index, proposals);
  }
}

}  // namespace stridescope::repair
