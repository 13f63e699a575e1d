// Barriers: adding one where all threads pass, or moving one there.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

bool parts_threads(const Scene& scene, const Node& branch) {
  return branch.is(Kind::branch, "if") &&
         std::ranges::any_of(scene.flow.slice({branch.kids[0]}, Flow::Until::kernel_parameters),
                             [](const Lead& lead) { return is_built_in(*lead.node, "threadIdx"); });
}

// The `if` with no `else` that the statement stands directly in, if that parts a block's threads.
const Node* parting_branch(const Scene& scene, const Node& statement) {
  const Node* branch = statement.parent->kind == Kind::block ? statement.parent->parent : statement.parent;
  return parts_threads(scene, *branch) && branch->kids.size() == 2 ? branch : nullptr;
}

// The variables of the branch that are used on both sides of the statement are then declared before it.
std::optional<Splices> hoist_variables(const Scene& scene, const Node& branch, const Node& statement) {
  Splices splices;
  std::vector<std::string> declarations;
  for (const Node* variable : syntax::variables_in(*statement.parent)) {
    const Nodes uses = scene.tree.uses_of(*variable);
    if (variable->begin() > statement.begin() || uses.empty() || uses.back()->begin() < statement.begin())
      continue;
    if (variable->parent->kids.size() > 1 || variable->rank > 0 || variable->stars > 0 ||
        variable->is_reference || variable->value == nullptr)
      return std::nullopt;
    declarations.push_back(fmt::format("{} {}{{}};", syntax::plain_type(variable->type), variable->word));
    splices.push_back({variable->file->name, variable->parent->begin(), variable->begin(), ""});
  }
  if (!declarations.empty()) extend(splices, insert_before(branch, declarations));
  return splices;
}

// Before the statement, or in its place if it is a barrier itself.
Splices barrier_at(const Scene& scene, const Node& statement) {
  const Node* branch = parting_branch(scene, statement);
  if (branch == nullptr)
    return is_barrier(statement) ? Splices() : insert_before(statement, {barrier_statement});
  Splices splices = is_barrier(statement) ? Splices{remove(statement)} : Splices();
  const bool is_alone = statement.parent == branch;
  if (is_alone || statement.parent->kids.front() == &statement) {
    if (is_alone && is_barrier(statement)) return {replace(*branch, barrier_statement)};
    extend(splices, barrier_at(scene, *branch));
  } else if (is_barrier(statement) && statement.parent->kids.back() == &statement) {
    extend(splices, insert_after(*branch, {barrier_statement}));
  } else if (const std::optional<Splices> hoisted = hoist_variables(scene, *branch, statement)) {
    const std::string gap = branch->line == branch->last_line ? " " : fmt::format("\n{}", indent_of(*branch));
    const Node& before = **(std::ranges::find(statement.parent->kids, &statement) - 1);
    const size_t end = gap == " " ? before.end() : before.file->text.find('\n', before.end());
    splices.push_back(
        {before.file->name, end, end,
         fmt::format("{0}}}{0}{1}{0}if ({2}) {{", gap, barrier_statement, branch->kid(0).text)});
    extend(splices, *hoisted);
  }
  return splices;
}

Splices barrier_ending(const Node* loop) {
  if (loop == nullptr) return {};
  const Node& body = *loop->kids.back();
  const Node* last = body.kind == Kind::block ? (body.kids.empty() ? nullptr : body.kids.back()) : &body;
  return last == nullptr || is_barrier(*last) ? Splices() : insert_after(*last, {barrier_statement});
}

// For a statement that reads what other threads write in it: all read first, and then all write.
Splices read_then_write(const Scene& scene, const Node& statement) {
  if (statement.kids.empty() || statement.kid(0).kind != Kind::assignment) return {};
  const Node& assignment = statement.kid(0);
  const Node* array = &assignment.kid(0);
  while (array->kind == Kind::subscript) array = array->kids[0];
  const std::string type = syntax::plain_type(pointee_type(scene.flow, *array));
  const Node* branch = parting_branch(scene, statement);
  if (type.empty() ||
      (branch != nullptr && branch->kid(1).kind == Kind::block && branch->kid(1).kids.size() > 1))
    return {};
  const std::string name = fresh_name(*enclosing(statement, Kind::function), "value");
  const std::string read =
      branch != nullptr
          ? fmt::format("{} ? {} : 0", as_operand(branch->kid(0).text, "||"), assignment.kid(1).text)
          : std::string(assignment.kid(1).text);
  const Node& whole = branch != nullptr ? *branch : statement;
  if (whole.parent->kind != Kind::block) return {};
  Splices splices =
      insert_before(whole, {fmt::format("const {} {} = {};", type, name, read), barrier_statement});
  splices.push_back(replace(assignment.kid(1), name));
  return splices;
}

// The lines of the race's other side and of both sides' callers, each as its statement.
Nodes statements_in_race(const Scene& scene) {
  Nodes statements;
  for (const RelatedLine& related : scene.finding.related) {
    const Node* statement = scene.tree.statement_on(related.where);
    const Node* function = statement != nullptr ? enclosing(*statement, Kind::function) : nullptr;
    if (function != nullptr && (is_kernel(function) || contains(function->type, "__device__")))
      statements.push_back(statement);
  }
  return statements;
}

void order_accesses(const Scene& scene, const Node& blamed, Proposals& proposals) {
  Nodes statements = statements_in_race(scene);
  statements.insert(statements.begin(), &blamed);
  const Splices ending = barrier_ending(enclosing(blamed, Kind::loop));
  const auto propose = [&](const std::string& summary, Splices splices, int rank) {
    if (splices.empty()) return;
    proposals.push_back({summary, splices, rank});
    extend(splices, ending);
    proposals.push_back({summary + ", and another at the end of each round", splices, rank + 2});
  };
  Splices all_between;
  for (const Node* first : statements) {
    for (const Node* second : statements) {
      const Node* block = first->begin() < second->begin() ? common_block(*first, *second) : nullptr;
      const Node* later = block != nullptr ? statement_within(*block, *second) : nullptr;
      if (later == nullptr || later == statement_within(*block, *first)) continue;
      const bool has_one = std::ranges::any_of(block->kids, [&](const Node* each) {
        return is_barrier(*each) && each->begin() > first->begin() && each->begin() < later->begin();
      });
      if (has_one) continue;
      propose("add a barrier between the write and the read", barrier_at(scene, *later), 0);
      extend(all_between, barrier_at(scene, *later));
    }
  }
  propose("add barriers between the writes and the reads", all_between, 1);
  proposals.push_back({"add a barrier at the end of each round", ending, 1});
  propose("read first, and write after a barrier", read_then_write(scene, blamed), 2);
  propose("add a barrier before the write", barrier_at(scene, blamed), 3);
}

void gather_barriers(const Scene& scene, const Node& statement, Proposals& proposals) {
  proposals.push_back({"move the barrier out of the branch", barrier_at(scene, statement)});
  const Node* branch = enclosing(statement, Kind::branch);
  if (branch == nullptr || branch->kids.size() != 3) return;
  Splices splices = insert_after(*branch, {barrier_statement});
  for (const Node* each : all_in(*branch, Kind::statement)) {
    if (is_barrier(*each)) splices.push_back(remove(*each));
  }
  proposals.push_back({"put one barrier after both branches", splices});
}

}  // namespace

void place_barriers(const Scene& scene, Proposals& proposals) {
  const Nodes on_line = scene.tree.on(scene.finding.where, Kind::statement);
  const auto waiting = std::ranges::find_if(on_line, [](const Node* each) { return is_barrier(*each); });
  if (scene.has(Code::barrier_divergence) && waiting != on_line.end())
    gather_barriers(scene, **waiting, proposals);
  const Node* blamed =
      scene.has(Cause::missing_barrier) ? scene.tree.statement_on(scene.finding.where) : nullptr;
  if (blamed != nullptr) order_accesses(scene, *blamed, proposals);
}

}  // namespace stridescope::repair
