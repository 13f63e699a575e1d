// Compile errors that come of pointer types: a star, a cast or an & that is missing.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

void add_stars(const Scene& scene, Proposals& proposals) {
  for (const Node* name : scene.tree.on(scene.finding.where, Kind::name)) {
    const Node* variable = scene.tree.declaration_of(*name);
    if (variable == nullptr || variable->parent->kind != Kind::declaration || variable->stars > 0 ||
        variable->parent->kid(0).stars != 1)
      continue;
    // Those beside it that are allocated into lack theirs too.
    Splices splices;
    for (const Node* other : variable->parent->kids) {
      const bool is_allocated = std::ranges::any_of(scene.tree.uses_of(*other), [](const Node* use) {
        const Node* call = enclosing(*use, Kind::call);
        return call != nullptr && call->word.starts_with("cudaMalloc") && call->argument(0) != nullptr &&
               call->argument(0)->holds(*use);
      });
      if (other->stars == 0 && (other == variable || is_allocated)) splices.push_back(prepend(*other, "*"));
    }
    proposals.push_back({fmt::format("give `{}` a star of its own", variable->word), splices});
  }
}

// The compiler names both types, in double quotes.
void add_casts(const Scene& scene, Proposals& proposals) {
  const std::vector<std::string_view> pieces = split(scene.finding.message, '"');
  if (pieces.size() < 5 || !is_one_of(syntax::plain_type(pieces[1]), "void* char*") ||
      !pieces[3].ends_with('*') || pieces[3].ends_with("**"))
    return;
  const std::string type = replace_all(pieces[3], " *", "*");
  Nodes values;
  for (const Node* variable : scene.tree.on(scene.finding.where, Kind::variable)) {
    if (variable->stars > 0 && variable->value != nullptr) values.push_back(variable->value);
  }
  for (const Node* assignment : scene.tree.on(scene.finding.where, Kind::assignment))
    values.push_back(assignment->kids[1]);
  if (pieces[0].starts_with("argument")) {
    values = scene.tree.on(scene.finding.where, Kind::member);
    std::ranges::copy(scene.tree.on(scene.finding.where, Kind::name), std::back_inserter(values));
    std::erase_if(values, [&](const Node* value) {
      return !value->is(Kind::member, "ptr") && pointee_type(scene.flow, *value) != "void";
    });
  }
  for (const Node* value : values)
    proposals.push_back({"cast it to " + type, {replace(*value, cast_to(scene, type, value->text))}});
}

void mend_allocation(const Scene& scene, const Node& call, Proposals& proposals) {
  Splices splices;
  const Node& given = *call.argument(0);
  if (given.kind == Kind::cast && std::ranges::count(given.type, '*') == 1)
    splices.push_back(replace(given, given.type, std::string(given.type) + "*"));
  const auto needs_address = [&](const Node& argument, int stars) {
    const Node* variable = scene.tree.declaration_of(bare(argument));
    return variable != nullptr && variable->stars == stars && variable->rank == 0;
  };
  if (needs_address(given, 1)) splices.push_back(prepend(bare(given), "&"));
  const Node* pitch = call.word == "cudaMallocPitch" ? call.argument(1) : nullptr;
  if (pitch != nullptr && needs_address(*pitch, 0)) splices.push_back(prepend(*pitch, "&"));
  for (const Node* name : pitch != nullptr ? all_in(*pitch, Kind::name) : Nodes()) {
    const Node* variable = scene.tree.declaration_of(*name);
    if (variable != nullptr && variable->parent->kids.size() == 1 &&
        is_one_of(variable->type, "int unsigned long"))
      splices.push_back(replace(*variable, variable->type, "size_t"));
  }
  proposals.push_back(
      {fmt::format("give {} addresses, of the types that it writes to", call.word), splices, 1});
}

}  // namespace

void mend_types(const Scene& scene, Proposals& proposals) {
  if (!scene.has(Code::compile_error)) return;
  add_stars(scene, proposals);
  add_casts(scene, proposals);
  const Node* call = call_on(scene.tree, scene.finding.where, "cudaMalloc");
  if (call != nullptr && call->argument(0) != nullptr) mend_allocation(scene, *call, proposals);
}

}  // namespace stridescope::repair
