// Updates that must be atomic, and hand-overs that need a fence.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

struct Update {
  const Node* whole = nullptr;
  const Node* element = nullptr;
  std::string function;
  std::string operand;
};

// There is no atomicSub for floating types.
Update update_by(const Node& whole, const Node& element, std::string_view operation,
                 std::string_view operand) {
  constexpr auto functions =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"+ -", "atomicAdd"},
                                                                    {"|", "atomicOr"},
                                                                    {"&", "atomicAnd"},
                                                                    {"^", "atomicXor"},
                                                                    {"max", "atomicMax"},
                                                                    {"min", "atomicMin"}});
  const auto* found =
      std::ranges::find_if(functions, [&](const auto& entry) { return is_one_of(operation, entry.first); });
  if (found == functions.end()) return {};
  return {&whole, &element, std::string(found->second),
          operation == "-" ? "-" + as_operand(operand, "") : std::string(operand)};
}

Update update_in_assignment(const Node& assignment) {
  const Node& element = assignment.kid(0);
  const Node& value = bare(assignment.kid(1));
  if (assignment.word != "=")
    return update_by(assignment, element, assignment.word.substr(0, 1), assignment.kid(1).text);
  const auto operands = value.kind == Kind::call ? value.arguments() : std::span(value.kids);
  if (operands.size() == 2 && reads_alike(*operands[0], element))
    return update_by(assignment, element, value.word, operands[1]->text);
  if (operands.size() == 2 && reads_alike(*operands[1], element) && value.word != "-")
    return update_by(assignment, element, value.word, operands[0]->text);
  // `if (v > best) best = v;`
  const Node* statement = assignment.parent;
  const Node* branch = statement->parent->kind == Kind::block && statement->parent->kids.size() == 1
                           ? statement->parent->parent
                           : statement->parent;
  if (branch->kind != Kind::branch) return {};
  for (const Node* test : operands_of(branch->kid(0), "&&")) {
    const bool is_on_right = test->is(Kind::binary, "< > <= >=") && reads_alike(test->kid(1), element) &&
                             reads_alike(test->kid(0), value);
    const bool is_on_left = test->is(Kind::binary, "< > <= >=") && reads_alike(test->kid(0), element) &&
                            reads_alike(test->kid(1), value);
    if (is_on_left || is_on_right)
      return update_by(assignment, element, test->word.starts_with('>') == is_on_right ? "max" : "min",
                       value.text);
  }
  return {};
}

std::vector<Update> updates_on(const Scene& scene) {
  std::vector<Update> updates;
  for (const Node* assignment : scene.tree.on(scene.finding.where, Kind::assignment)) {
    if (assignment->parent->kind == Kind::statement) updates.push_back(update_in_assignment(*assignment));
  }
  for (const Node* step : scene.tree.on(scene.finding.where, Kind::unary)) {
    // An atomic gives the old value, as only the operator that comes after does.
    const bool gives_old = step->begin() == step->kid(0).begin() || step->parent->kind == Kind::statement;
    if (is_one_of(step->word, "++ --") && gives_old)
      updates.push_back(update_by(*step, step->kid(0), step->word.substr(0, 1), "1"));
  }
  std::erase_if(updates, [&](const Update& update) {
    const Node* variable =
        update.whole != nullptr ? scene.tree.declaration_of(bare(*update.element)) : nullptr;
    return update.whole == nullptr ||
           (variable != nullptr && !contains(variable->type, "__") && !variable->is_reference);
  });
  return updates;
}

void make_atomic(const Scene& scene, int rank, Proposals& proposals) {
  for (const Update& update : updates_on(scene)) {
    const Node& element = bare(*update.element);
    const std::string address =
        element.is(Kind::unary, "*") ? std::string(element.kid(0).text) : fmt::format("&{}", element.text);
    proposals.push_back(
        {"update it with " + update.function,
         {replace(*update.whole, fmt::format("{}({}, {})", update.function, address, update.operand))},
         rank});
  }
}

bool signals(const Scene& scene, const Node& statement) {
  return std::ranges::any_of(all_in(statement), [&](const Node* node) {
    const Nodes callees = node->kind == Kind::call ? scene.tree.callees_of(*node) : Nodes();
    const bool is_atomic =
        node->kind == Kind::call &&
        (node->word.starts_with("atomic") ||
         std::ranges::any_of(callees, [](const Node* callee) { return contains(callee->text, "atomic"); }));
    const Nodes names = node->kind == Kind::assignment ? all_in(node->kid(0), Kind::name) : Nodes();
    const Node* target = names.empty() ? nullptr : scene.tree.declaration_of(*names.front());
    return is_atomic || (target != nullptr && contains(target->type, "volatile"));
  });
}

// The first that follows the write, in its block or one round it.
const Node* signal_after(const Scene& scene, const Node& write) {
  for (const Node* at = &write; at->parent != nullptr; at = at->parent) {
    if (at->parent->kind != Kind::block) continue;
    const auto found = std::find_if(std::ranges::find(at->parent->kids, at) + 1, at->parent->kids.end(),
                                    [&](const Node* each) { return signals(scene, *each); });
    if (found != at->parent->kids.end()) return *found;
  }
  return nullptr;
}

void add_fences(const Scene& scene, Proposals& proposals) {
  const std::vector<std::string> fence{"__threadfence();"};
  const Node* blamed = scene.tree.statement_on(scene.finding.where);
  if (blamed == nullptr) return;
  const Node* signal = scene.finding.severity == Severity::error ? signal_after(scene, *blamed) : nullptr;
  Splices splices = insert_before(signal != nullptr ? *signal : *blamed, fence);
  proposals.push_back(
      {signal != nullptr ? "add a fence before the hand-over" : "add a fence before the read", splices});
  if (signal == nullptr) return;
  const auto reader = std::ranges::find_if(scene.finding.related, [&](const RelatedLine& line) {
    const Node* other = scene.tree.statement_on(line.where);
    return other != nullptr && scene.is_in_kernel(*other);
  });
  extend(
      splices,
      insert_before(reader != scene.finding.related.end() ? *scene.tree.statement_on(reader->where) : *blamed,
                    fence));
  proposals.push_back({"add a fence on each side of the hand-over", splices, 1});
}

}  // namespace

void add_atomics_and_fences(const Scene& scene, Proposals& proposals) {
  if (scene.has(Cause::missing_atomic)) make_atomic(scene, 0, proposals);
  // Threads or blocks along x that all add the same may be meant to be counted, so this stands beside
  // dropping them.
  const LaunchShape due = scene.finding.facts.due_shape.value_or(LaunchShape());
  if (scene.has(Cause::unused_axis) && scene.launched &&
      (due.grid.x != scene.shape().grid.x || due.block.x != scene.shape().block.x))
    make_atomic(scene, 1, proposals);
  if (scene.has(Cause::missing_fence)) add_fences(scene, proposals);
}

}  // namespace stridescope::repair
