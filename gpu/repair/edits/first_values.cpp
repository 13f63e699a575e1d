// Sums and buffers that are read before anything has been put into them.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

bool adds_to(const Node& element) {
  const Node* parent = element.parent;
  if (parent->is(Kind::unary, "&")) parent = parent->parent;
  return parent->is(Kind::call, "atomicAdd") || parent->is(Kind::unary, "++") ||
         (parent->is(Kind::assignment, "+=") && parent->kids[0] == &element);
}

void start_sums_at_zero(const Scene& scene, Proposals& proposals) {
  const Node* statement = scene.tree.statement_on(scene.finding.where);
  Splices splices;
  for (const Node* variable : statement != nullptr ? scene.tree.visible_at(*statement) : Nodes()) {
    const bool is_unset = variable->kind == Kind::variable && variable->value == nullptr &&
                          variable->stars == 0 && enclosing(*variable, Kind::block) != nullptr &&
                          !contains(variable->type, "__shared__");
    if (is_unset && std::ranges::any_of(scene.tree.uses_of(*variable), [](const Node* use) {
          return adds_to(use->parent->kind == Kind::subscript && use->parent->kids[0] == use ? *use->parent
                                                                                             : *use);
        }))
      splices.push_back(append(*variable, variable->rank > 0 ? " = {}" : " = 0"));
  }
  proposals.push_back({"start the sum at 0", splices});
}

// One that has been given values by then, and that the buffer is copied back to or is named after.
Nodes host_arrays_for(const Scene& scene, const Node& launch) {
  Nodes arrays;
  for (const Node* variable : scene.tree.visible_at(launch)) {
    const Nodes uses = scene.tree.uses_of(*variable);
    const bool is_set = std::ranges::any_of(uses, [&](const Node* use) {
      return use->begin() < launch.begin() && use->parent->kind == Kind::subscript &&
             use->parent->parent->kind == Kind::assignment && use->parent->parent->kids[0] == use->parent;
    });
    const bool is_copied_to = std::ranges::any_of(uses, [&](const Node* use) {
      const Node* call = enclosing(*use, Kind::call);
      if (call != nullptr && call->word == "data") call = enclosing(*call->parent, Kind::call);
      return call != nullptr && call->word.starts_with("cudaMemcpy") && mentions(*call, scene.buffer->name);
    });
    const bool has_values = variable->value != nullptr && variable->value->kind == Kind::list &&
                            (variable->rank > 0 || variable->value->kids.size() == 2);
    const auto without_side = [](const std::string& name) {
      std::vector<std::string> words = words_of_name(name);
      std::erase_if(words, [](const std::string& word) {
        return word.empty() || is_one_of(word, "d h dev device host gpu cpu");
      });
      return words;
    };
    if ((is_set || has_values) &&
        (is_copied_to || without_side(std::string(variable->word)) == without_side(scene.buffer->name)))
      arrays.push_back(variable);
  }
  return arrays;
}

// Clearing a buffer that lacks its upload would only silence the finding, so that is for sums alone, and
// stands beside the upload where there could be one.
void fill_buffer(const Scene& scene, const Call& allocation, Proposals& proposals) {
  const Node& launch = *scene.launch->call.node;
  const Node* block = common_block(launch, *allocation.call.node);
  const Node* place = block != nullptr ? statement_within(*block, launch) : nullptr;
  const bool was_filled = std::ranges::any_of(scene.read.calls, [&](const Call& call) {
    return call.is_transfer() && call.to.buffer == scene.buffer->id && call.index < scene.launch->index;
  });
  if (place == nullptr || was_filled || allocation.call->word != "cudaMalloc") return;
  const std::string_view pointer = allocation.to.pointer->text;
  const auto propose = [&](const std::string& summary, const std::string& call) {
    proposals.push_back({summary, insert_before(*place, {checked_like(*allocation.call.node, call)})});
  };
  for (const Node* array : host_arrays_for(scene, *place)) {
    const std::string data =
        fmt::format("{}{}", array->word, array->stars + array->rank == 0 ? ".data()" : "");
    propose(
        fmt::format("upload `{}` first", array->word),
        fmt::format("cudaMemcpy({}, {}, {}, cudaMemcpyHostToDevice)", pointer, data, allocation.width->text));
  }
  const Leads accesses = scene.accesses();
  const bool is_atomic_sum = call_on(scene.tree, scene.fault_line, "atomicAdd") != nullptr &&
                             std::ranges::any_of(scene.launched->record.buffers, [&](const BufferUse& use) {
                               return use.buffer == scene.buffer->id && !use.loaded;
                             });
  if (is_atomic_sum ||
      std::ranges::any_of(accesses, [](const Lead& access) { return adds_to(*access.node); }))
    propose(fmt::format("clear `{}` first", pointer),
            fmt::format("cudaMemset({}, 0, {})", pointer, allocation.width->text));
}

}  // namespace

void set_first_values(const Scene& scene, Proposals& proposals) {
  if (!scene.has(Code::uninitialized_read) || scene.finding.cause || scene.launch == nullptr) return;
  const Call* allocation = scene.allocation_of(scene.finding.buffer_id);
  if (scene.buffer == nullptr) start_sums_at_zero(scene, proposals);
  if (allocation != nullptr && allocation->call && allocation->width && scene.launch->call &&
      scene.launch == scene.own)
    fill_buffer(scene, *allocation, proposals);
}

}  // namespace stridescope::repair
