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

bool is_zero(const Node& value) {
  if (value.kind == Kind::list)
    return std::ranges::all_of(value.kids, [](const Node* item) { return is_zero(*item); });
  return value.kind == Kind::number && value.text.find_first_not_of("0.fFuUlL") == std::string_view::npos;
}

// The call that an array is handed to, also by way of its data().
const Node* call_taking(const Node& use) {
  const Node* call = enclosing(use, Kind::call);
  return call != nullptr && call->kid(0).kind == Kind::member ? enclosing(*call->parent, Kind::call) : call;
}

// Whether it may hold more than zeros by then. An array of zeros is mostly one for results.
bool has_data(const Scene& scene, const Node& array, const Node& launch) {
  const Node* first = array.value != nullptr && array.value->kind == Kind::list ? array.value : nullptr;
  if (first != nullptr &&
      (array.rank > 0 ? !is_zero(*first) : first->kids.size() == 2 && !is_zero(first->kid(1))))
    return true;
  return std::ranges::any_of(scene.tree.uses_of(array), [&](const Node* use) {
    const Node* assignment = enclosing(*use, Kind::assignment);
    const Node* call = call_taking(*use);
    if (use->begin() > launch.begin() || enclosing(*use, Kind::size_of) != nullptr ||
        use->parent->is(Kind::member, "size"))
      return false;
    if (assignment != nullptr && assignment->kid(0).holds(*use))
      return assignment->kids[0] != use && !is_zero(assignment->kid(1));
    return call == nullptr || (!call->word.starts_with("cuda") && call->word != "memset");
  });
}

std::vector<std::string> words_without_side(std::string_view name) {
  std::vector<std::string> words = words_of_name(std::string(name));
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || is_one_of(word, "d h dev device host gpu cpu");
  });
  return words;
}

// Those with data that the buffer is copied back to, or is named after.
Nodes host_arrays_for(const Scene& scene, const Node& launch) {
  Nodes arrays = scene.tree.visible_at(launch);
  std::erase_if(arrays, [&](const Node* array) {
    const bool is_copied_to = std::ranges::any_of(scene.tree.uses_of(*array), [&](const Node* use) {
      const Node* call = call_taking(*use);
      return call != nullptr && call->word.starts_with("cudaMemcpy") && call->argument(0)->holds(*use) &&
             mentions(*call, scene.buffer->name);
    });
    return array->word == scene.buffer->name ||
           !(is_copied_to || words_without_side(array->word) == words_without_side(scene.buffer->name)) ||
           !has_data(scene, *array, launch);
  });
  return arrays;
}

// The array's upload, where that goes to another buffer.
const Call* stray_upload_of(const Scene& scene, const Node& array) {
  const auto found = std::ranges::find_if(scene.read.calls, [&](const Call& call) {
    return call.call && call.from.pointer && call.from.buffer == no_buffer &&
           call.index < scene.launch->index && mentions(*call.from.pointer.node, array.word);
  });
  return found != scene.read.calls.end() ? &*found : nullptr;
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
    if (const Call* stray = stray_upload_of(scene, *array)) {
      proposals.push_back({fmt::format("upload `{}` to `{}`", array->word, pointer),
                           {replace(*stray->to.pointer.node, std::string(pointer))}});
      continue;
    }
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
