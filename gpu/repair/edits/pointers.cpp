// Pointers on the wrong side, or with an & too few or too many.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

void pass_address(const Scene& scene, Proposals& proposals) {
  for (const Node* call : scene.tree.on(scene.finding.where, Kind::call)) {
    if ((!call->word.starts_with("cudaMalloc") && call->word != "cudaHostAlloc") ||
        call->argument(0) == nullptr)
      continue;
    const Node& pointer = bare(*call->argument(0));
    if (!pointer.is(Kind::unary, "&"))
      proposals.push_back({fmt::format("pass the address of `{}`", pointer.text), {prepend(pointer, "&")}});
  }
}

// In the function's definition and in its declarations.
Splices as_reference(const Scene& scene, const Node& variable) {
  Splices splices;
  const Node* function = syntax::function_with_parameter(variable);
  if (function == nullptr) return splices;
  for (const Node* namesake : scene.tree.all(Kind::function)) {
    const Node* parameter =
        namesake->word == function->word ? namesake->argument(place_of(variable)) : nullptr;
    if (parameter == nullptr) continue;
    splices.push_back(parameter->word.empty() ? append(*parameter, "&")
                                              : replace(*parameter, parameter->word.substr(0, 0), "&"));
  }
  return splices;
}

void take_by_reference(const Scene& scene, Proposals& proposals) {
  for (const RelatedLine& related : scene.finding.related) {
    for (const Node* name : scene.tree.on(related.where, Kind::name)) {
      if (name->word != scene.finding.facts.due_name) continue;
      if (const Node* variable = scene.tree.declaration_of(*name))
        proposals.push_back(
            {fmt::format("take `{}` by reference", name->word), as_reference(scene, *variable)});
    }
  }
}

void drop_addresses(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const Node* address : scene.tree.on(scene.finding.where, Kind::unary)) {
    const Node* variable = address->word == "&" ? scene.tree.declaration_of(address->kid(0)) : nullptr;
    const Node* call = enclosing(*address, Kind::call);
    if (variable == nullptr || (call != nullptr && call->word.starts_with("cudaMalloc"))) continue;
    const bool is_symbol = contains(variable->type, "__constant__") || contains(variable->type, "__device__");
    if (variable->stars > 0 || is_symbol) splices.push_back(replace(*address, address->word, ""));
  }
  proposals.push_back({"pass it without the &", splices});
}

// The other side of a copy that has this variable, or this buffer, on one side.
const Node* counterpart(const Scene& scene, const Node& name, bool of_download) {
  const Node* variable = scene.tree.declaration_of(name);
  const auto is_it = [&](const CallSide& side) {
    return side.pointer && scene.tree.declaration_of(bare(*side.pointer.node)) == variable;
  };
  for (const Call& call : scene.read.calls) {
    if (variable == nullptr || call.as<Copy>() == nullptr ||
        (call.to.buffer == no_buffer) == (call.from.buffer == no_buffer))
      continue;
    const Lead& other = is_it(call.to) ? call.from.pointer : call.to.pointer;
    if ((is_it(call.to) || is_it(call.from)) && (!of_download || call.to.buffer == no_buffer) &&
        scene.tree.is_valid_at(*other.node, name))
      return &bare(*other.node);
  }
  return nullptr;
}

void use_host_copy(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const Node* name : scene.tree.on(scene.finding.where, Kind::name)) {
    const Node* copy = name->word == scene.finding.buffer ? counterpart(scene, *name, true) : nullptr;
    if (copy != nullptr && name->parent->kind != Kind::call)
      splices.push_back(replace_expression(*name, copy->text));
  }
  proposals.push_back({"read the copy on the host", splices});
  const Call* allocation = scene.allocation_of(scene.finding.buffer_id);
  if (allocation != nullptr && allocation->call && allocation->call->word == "cudaMalloc" &&
      call_on(scene.tree, scene.finding.where, "free") == nullptr)
    proposals.push_back(
        {fmt::format("allocate `{}` as managed memory, which the host can reach", scene.finding.buffer),
         {replace(*allocation->call.node, allocation->call->word, "cudaMallocManaged")},
         1});
}

// A copy that came after the failed launch has made no step, so the source is asked.
const Node* device_side_of(const Scene& scene, const Node& name) {
  if (const Node* found = counterpart(scene, name, false)) return found;
  for (const Node* call : scene.tree.all(Kind::call)) {
    if (call->word == "cudaMemcpy" && mentions(*call, "cudaMemcpyDeviceToHost") &&
        call->arguments().size() == 4 && reads_alike(bare(*call->argument(0)), name))
      return &bare(*call->argument(1));
  }
  return nullptr;
}

void pass_device_buffers(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const PassedPointer& pointer : scene.pointers_of(*scene.launch)) {
    const bool is_host = pointer.buffer == no_buffer && pointer.argument && pointer.argument.members.empty();
    if (const Node* device = is_host ? device_side_of(scene, bare(*pointer.argument.node)) : nullptr)
      splices.push_back(replace(*pointer.argument.node, std::string(device->text)));
  }
  proposals.push_back({"pass the device's buffer in place of the host's", splices});
}

// `holder` is a variable or an assignment whose value comes from malloc or new.
Splices as_managed(const Scene& scene, const Node& holder, const Node& value, std::string_view pointer) {
  const Node& made = bare(value);
  std::string size;
  if (made.is(Kind::call, "malloc") && made.argument(0) != nullptr) size = made.argument(0)->text;
  if (made.is(Kind::opaque, "new") && !made.kids.empty())
    size = fmt::format("{} * sizeof({})", as_operand(made.kid(0).text, "*"), made.type);
  if (size.empty() || statement_of(holder) != holder.parent) return {};
  const std::string call = fmt::format("cudaMallocManaged(&{}, {})", pointer, size);
  Splices splices{replace(holder, call)};
  if (holder.kind == Kind::variable) {
    splices = insert_after(*holder.parent, {call + ";"});
    splices.push_back(
        {holder.file->name, holder.offset_of(holder.word) + holder.word.size(), holder.end(), ""});
  }
  for (const Kind kind : {Kind::call, Kind::unary}) {
    for (const Node* release : scene.tree.all(kind)) {
      if (is_one_of(release->word, "free delete") && bare(*release->kids.back()).text == pointer)
        splices.push_back(replace(*release, fmt::format("cudaFree({})", pointer)));
    }
  }
  return splices;
}

void share_host_memory(const Scene& scene, Proposals& proposals) {
  std::set<std::string_view> followed;
  for (const Lead& lead : scene.address_slice()) {
    if (lead->kind == Kind::member) followed.insert(lead->word);
  }
  for (const PassedPointer& pointer : scene.pointers_of(*scene.launch)) {
    if (pointer.buffer == no_buffer && pointer.argument) followed.insert(bare(*pointer.argument.node).word);
  }
  Splices splices;
  for (const Node* assignment : scene.tree.all(Kind::assignment)) {
    if (followed.contains(assignment->kid(0).word))
      extend(splices, as_managed(scene, *assignment, assignment->kid(1), assignment->kid(0).text));
  }
  for (const Node* variable : scene.tree.all(Kind::variable)) {
    if (followed.contains(variable->word) && variable->value != nullptr)
      extend(splices, as_managed(scene, *variable, *variable->value, variable->word));
  }
  proposals.push_back({"allocate it as managed memory, which a kernel can reach", splices, 1});
}

}  // namespace

void mend_pointers(const Scene& scene, Proposals& proposals) {
  if (scene.has(Cause::pointer_not_address)) {
    pass_address(scene, proposals);
  } else if (scene.has(Code::invalid_argument) || scene.has(Code::copy_direction) ||
             scene.has(Code::invalid_free)) {
    take_by_reference(scene, proposals);
    drop_addresses(scene, proposals);
  } else if (scene.has(Code::device_pointer_on_host)) {
    use_host_copy(scene, proposals);
  } else if (scene.has(Code::host_pointer_on_device) && scene.launch != nullptr) {
    pass_device_buffers(scene, proposals);
    share_host_memory(scene, proposals);
  }
}

}  // namespace stridescope::repair
