// Frees that come twice, too early, or by the wrong call.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

// One that is all there is to its statement, but for a check.
const Node* free_on(const Scene& scene, const SourceLine& where) {
  const Node* call = call_on(scene.tree, where, "cudaFree");
  const Node* statement = call != nullptr && call->argument(0) != nullptr ? statement_of(*call) : nullptr;
  return statement != nullptr && statement->kind == Kind::statement && statement->word.empty() ? call
                                                                                               : nullptr;
}

bool is_in_destructor(const Node& node) {
  const Node* function = enclosing(node, Kind::function);
  return function != nullptr && function->word.starts_with('~');
}

void free_once(const Scene& scene, const Node& second, Proposals& proposals) {
  // Mostly a line was copied, and another buffer was meant.
  for (const Buffer& other : scene.run.buffers) {
    const Call* allocation = other.freed ? nullptr : scene.allocation_of(other.id);
    const bool is_freed_later = std::ranges::any_of(scene.tree.all(Kind::call), [&](const Node* call) {
      return call->word.starts_with("cudaFree") && mentions(*call, other.name);
    });
    if (allocation != nullptr && !is_freed_later && other.kind == scene.buffer->kind &&
        scene.tree.look_up(other.name, second) != nullptr) {
      proposals.push_back(
          {fmt::format("free `{}` here", other.name), {replace(*second.argument(0), other.name)}});
      break;
    }
  }
  for (const RelatedLine& related : scene.finding.related) {
    const Node* first = free_on(scene, related.where);
    if (first == nullptr || first == &second) continue;
    const Node& needless = is_in_destructor(second) ? *first : second;
    if (!is_in_destructor(needless))
      proposals.push_back({"free it only once", {remove(*statement_of(needless))}, 1});
  }
}

void take_owner_by_reference(const Scene& scene, const Node& destructors_free, Proposals& proposals) {
  const Node* owner = scene.tree.record_of(*enclosing(destructors_free, Kind::function));
  Splices splices;
  for (const Node* variable : scene.tree.all(Kind::variable)) {
    const Node* function = syntax::function_with_parameter(*variable);
    if (function != nullptr && !is_kernel(function) && owner != nullptr &&
        scene.tree.record_named(variable->type) == owner && variable->stars == 0 && !variable->is_reference)
      splices.push_back(replace(*variable, variable->type, std::string(variable->type) + "&"));
  }
  proposals.push_back({"pass its owner by reference", splices});
}

void use_other_release(const Scene& scene, Proposals& proposals) {
  for (const Node* call : scene.tree.on(scene.finding.where, Kind::call)) {
    if (!is_one_of(call->word, "cudaFree cudaFreeHost free") || call->argument(0) == nullptr ||
        statement_of(*call) == nullptr)
      continue;
    std::string due = "free";
    if (scene.buffer != nullptr) due = scene.buffer->kind == BufferKind::mapped ? "cudaFreeHost" : "cudaFree";
    const Leads origins = scene.flow.expressions({call->argument(0)});
    const Node* statement = statement_of(*call);
    if (scene.buffer == nullptr && !origins.empty() && origins.back()->is(Kind::opaque, "new")) {
      proposals.push_back({"release it with delete[]",
                           {replace(*statement, fmt::format("delete[] {};", call->argument(0)->text))}});
    } else if (due == "free" && !origins.empty() && origins.back()->is(Kind::call, "malloc calloc")) {
      proposals.push_back(
          {"release it with free", {replace(*statement, fmt::format("free({});", call->argument(0)->text))}});
    } else if (due != "free" && call->word != due) {
      proposals.push_back({"release it with " + due, {replace(*call, call->word, due)}});
    }
  }
}

void free_later(const Scene& scene, Proposals& proposals) {
  for (const RelatedLine& related : scene.finding.related) {
    const Node* call = free_on(scene, related.where);
    const Node* early = call != nullptr ? statement_of(*call) : nullptr;
    const Node* variable = early != nullptr ? scene.tree.declaration_of(bare(*call->argument(0))) : nullptr;
    if (variable == nullptr || early->parent->kind != Kind::block) continue;
    const Node& last_use = *scene.tree.uses_of(*variable).back();
    const Node* block = enclosing(*variable, Kind::block);
    const Node* last = block != nullptr ? statement_within(*block, last_use) : nullptr;
    if (last == nullptr || last == early) continue;
    Splices splices{remove(*early)};
    if (!last->holds(*early) && mentions(*last, "cudaFree")) {
      proposals.push_back({"leave it to the later free", splices});
      continue;
    }
    extend(splices, insert_after(*last, {std::string(early->text)}));
    proposals.push_back({"free it after its last use", splices});
  }
}

}  // namespace

void mend_lifetimes(const Scene& scene, Proposals& proposals) {
  if (scene.has(Code::use_after_free)) free_later(scene, proposals);
  if (scene.has(Code::invalid_free) || scene.has(Code::device_pointer_on_host))
    use_other_release(scene, proposals);
  const Node* call = scene.has(Code::invalid_free) && scene.buffer != nullptr
                         ? free_on(scene, scene.finding.where)
                         : nullptr;
  if (call == nullptr) return;
  if (is_in_destructor(*call)) take_owner_by_reference(scene, *call, proposals);
  free_once(scene, *call, proposals);
}

}  // namespace stridescope::repair
