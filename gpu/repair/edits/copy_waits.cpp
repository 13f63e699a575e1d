// Asynchronous copies in a kernel: the commit, the wait and the barrier, in that order, before the use.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

bool has_any(const Node& statement, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(statement.text, part); });
}

// The user's own wrappers are named after the instruction as a rule.
bool waits_for_copies(const Node& statement) {
  return has_any(statement, {"wait_prior", "wait_group", "wait_all", "async_wait", "ASYNC_WAIT"});
}

// Lets one group fewer go on.
void wait_for_more(const Node& wait, Proposals& proposals) {
  for (const Node* call : all_in(wait, Kind::call)) {
    const Node* left = call->argument(0);
    if (left == nullptr || left->text == "0" || left->kind == Kind::opaque) continue;
    const std::string fewer = left->text == "1" ? "0" : fmt::format("{} - 1", as_operand(left->text, "+"));
    proposals.push_back({"wait for one group more", {replace(*left, fewer)}, 1});
  }
}

void mend_wait(const Node& wait, Proposals& proposals) {
  const Nodes& siblings = wait.parent->kids;
  const auto place = std::ranges::find(siblings, &wait);
  if (wait.parent->kind == Kind::block && place != siblings.begin() && is_barrier(**(place - 1)))
    proposals.push_back({"wait for the copy before the barrier", exchange(**(place - 1), wait)});
  proposals.push_back({"add a barrier after the wait", insert_after(wait, {barrier_statement}), 1});
  if (contains(wait.text, "__pipeline_"))
    proposals.push_back(
        {"commit the copy before the wait", insert_before(wait, {"__pipeline_commit();"}), 1});
  wait_for_more(wait, proposals);
}

// Where there is none at all: before the last barrier that precedes the use, or with a new one.
void add_wait(const Node& use, const Node& function, Proposals& proposals) {
  const std::string wait = contains(function.text, "__pipeline_commit")
                               ? "__pipeline_wait_prior(0);"
                               : R"(asm volatile("cp.async.wait_all;" ::: "memory");)";
  const Node* last_barrier = nullptr;
  for (const Node* statement : all_in(function, Kind::statement)) {
    if (statement->begin() < use.begin() && is_barrier(*statement)) last_barrier = statement;
  }
  if (last_barrier != nullptr)
    proposals.push_back({"wait for the copy before the barrier", insert_before(*last_barrier, {wait}), 2});
  proposals.push_back(
      {"wait for the copy, and add a barrier", insert_before(use, {wait, barrier_statement}), 3});
}

}  // namespace

void wait_for_copies(const Scene& scene, Proposals& proposals) {
  const Node* use = scene.has(Cause::missing_wait) ? scene.tree.statement_on(scene.finding.where) : nullptr;
  if (use == nullptr || scene.kernel == nullptr) return;
  Nodes waits = all_in(*scene.kernel, Kind::statement);
  std::erase_if(waits, [](const Node* statement) { return !waits_for_copies(*statement); });
  for (const Node* wait : waits) mend_wait(*wait, proposals);
  if (waits.empty() && scene.is_in_kernel(*use)) add_wait(*use, *scene.kernel, proposals);
}

}  // namespace stridescope::repair
