// Sizes of allocations and copies: in elements, of the wrong type, the wrong way round, or of another array.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

// What the pointer holds that goes with this number of bytes.
std::string type_beside(const Scene& scene, const Node& size) {
  const Node& call = *size.parent;
  if (call.kind != Kind::call) return "";
  if (call.word == "malloc")
    return call.parent->kind == Kind::cast ? pointee_type(scene.flow, *call.parent) : "";
  for (const Node* argument : call.arguments()) {
    const Node& inner = bare(*argument);
    const bool is_address = inner.is(Kind::unary, "&") && call.word.starts_with("cudaMalloc");
    if (std::string type = pointee_type(scene.flow, is_address ? inner.kid(0) : inner);
        !type.empty() && type != "void")
      return type;
  }
  return "";
}

Leads byte_counts_of(const Call& call) {
  Leads counts{call.width, call.to.pitch, call.from.pitch, call.to.column, call.from.column};
  if (call.as<Launch>() != nullptr) counts = {call.setting(2)};
  std::erase_if(counts, [](const Lead& lead) { return !lead; });
  return counts;
}

std::vector<const Call*> calls_about(const Scene& scene) {
  std::vector<const Call*> calls;
  for (const Call& call : scene.read.calls) {
    if (call.call && (call.touches(scene.finding.buffer_id) || &call == scene.launch)) calls.push_back(&call);
  }
  return calls;
}

// A variable that is only ever a number of bytes is mended where it is set.
Lead place_to_scale(const Scene& scene, const Lead& count) {
  Lead place;
  for (const Lead& link : scene.flow.chain(count)) {
    const bool is_expression = link.members.empty() && link->kind < Kind::variable;
    if (!is_expression && place) break;
    if (!is_expression) continue;
    if (link->parent->kind != Kind::group && link->parent->kind != Kind::cast) place = link;
    const Node* variable = scene.flow.variable_of(link);
    if (variable != nullptr && !std::ranges::all_of(scene.tree.uses_of(*variable),
                                                    [](const Node* use) { return is_given_as_bytes(*use); }))
      break;
  }
  return place;
}

// Its other calls have the same mistake, and not all of them show it.
Splices scale_with_its_likes(const Scene& scene, const Lead& place, const std::string& type) {
  const auto scaled = [](const Node& node, const std::string& by) {
    return replace_expression(node, fmt::format("{} * sizeof({})", as_operand(node.text, "*"), by));
  };
  Splices splices{scaled(*place.node, type)};
  for (const Node* call : is_given_as_bytes(*place.node) ? scene.tree.all(Kind::call) : Nodes()) {
    for (const Node* other : call->arguments()) {
      if (other == place.node || !is_given_as_bytes(*other) || !reads_alike(*other, *place.node) ||
          !scene.tree.is_valid_at(*place.node, *other))
        continue;
      const std::string own = syntax::plain_type(type_beside(scene, *other));
      if (!own.empty() && scene.values.size_of_type(own) != 1) splices.push_back(scaled(*other, own));
    }
  }
  return splices;
}

void give_in_bytes(const Scene& scene, const Misfit& misfit, Proposals& proposals) {
  const int64_t element_bytes = misfit.due_bytes / misfit.taken_bytes;
  Leads counts;
  for (const Call* call : calls_about(scene)) {
    const SourceLine where = innermost(call->step.path);
    if (where == scene.finding.where ||
        std::ranges::count(scene.finding.related, where, &RelatedLine::where) > 0)
      std::ranges::copy(byte_counts_of(*call), std::back_inserter(counts));
  }
  for (const Lead& origin :
       scene.own != nullptr && scene.own->is_transfer()
           ? scene.flow.expressions(
                 (scene.own->to.buffer == no_buffer ? scene.own->to : scene.own->from).pointer)
           : Leads()) {
    if (origin->is(Kind::call, "malloc")) counts.push_back(origin.at(origin->argument(0)));
  }
  for (const Lead& count : counts) {
    const Lead place = scene.values.of(count) == misfit.taken_bytes ? place_to_scale(scene, count) : Lead();
    if (!place) continue;
    const std::optional<std::string> type =
        spell_type(scene, element_bytes, *place.node, type_beside(scene, *count.node));
    if (type)
      proposals.push_back(
          {fmt::format("give `{}` in bytes", place->text), scale_with_its_likes(scene, place, *type)});
    const std::optional<std::string> pixel = type ? std::nullopt : name_for(scene, element_bytes, place);
    if (pixel)
      proposals.push_back({fmt::format("give `{}` in bytes", place->text),
                           {replace_expression(*place.node, as_operand(place->text, "*") + " * " + *pixel)}});
  }
}

// All at once, since a download that stays too short would not show.
void mend_sizeof(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const Node* call : scene.tree.all(Kind::call)) {
    for (const Node* count : call->arguments()) {
      const std::string type =
          is_given_as_bytes(*count) ? syntax::plain_type(type_beside(scene, *count)) : "";
      const std::optional<int64_t> bytes = scene.values.size_of_type(type);
      const Leads origins = bytes > 1 ? scene.flow.expressions({count}) : Leads();
      const Nodes factors = origins.empty() ? Nodes() : operands_of(*origins.back().node, "*");
      const auto size = std::ranges::find(factors, Kind::size_of, &Node::kind);
      if (factors.size() < 2 || size == factors.end()) continue;
      const std::optional<int64_t> given = scene.values.of(origins.back().at(*size));
      // A larger type is often meant, as a float4 for four floats.
      if (given && (given < bytes || (given > bytes && scene.has(Code::copy_out_of_bounds))))
        splices.push_back(replace(**size, fmt::format("sizeof({})", type)));
    }
  }
  proposals.push_back({"take the size of the type that the pointer holds", splices});
}

std::optional<int64_t> host_bytes_of(const Scene& scene, const Call& copy) {
  const bool is_upload = copy.from.buffer == no_buffer;
  const ByteRange block = (is_upload ? copy.as<Copy>()->from : copy.as<Copy>()->to).host_block;
  const Lead& pointer = (is_upload ? copy.from : copy.to).pointer;
  if (block.size_bytes > 0) return block.end_bytes();
  const Node* array = pointer ? scene.tree.declaration_of(bare(*pointer.node)) : nullptr;
  return array != nullptr && array->rank > 0 ? scene.values.size_of_object(pointer) : std::nullopt;
}

// Of the host's array, the device's buffer and the copy between them, the one that differs gives way.
void agree_on_size(const Scene& scene, const Call& allocation, Proposals& proposals) {
  const int64_t size_bytes = scene.buffer->size_bytes;
  Splices copies;
  for (const Call* copy : calls_about(scene)) {
    if (copy->as<Copy>() == nullptr || copy->form() != CopyForm::flat ||
        (copy->to.buffer == no_buffer) == (copy->from.buffer == no_buffer))
      continue;
    const int64_t copied_bytes = copy->extent().x;
    const std::optional<int64_t> host_bytes = host_bytes_of(scene, *copy);
    const bool is_from_start = copy->as<Copy>()->to.address == scene.buffer->address ||
                               copy->as<Copy>()->from.address == scene.buffer->address;
    if (copied_bytes == size_bytes || !is_from_start) continue;
    if (host_bytes == copied_bytes && copied_bytes > size_bytes)
      propose_value(
          scene, allocation.width,
          [&](const Lead& place) {
            return spell_bytes(scene, copied_bytes, scene.element_bytes(), place, {copy->width});
          },
          1, proposals);
    const std::optional<std::string> whole =
        host_bytes == size_bytes
            ? spell_bytes(scene, size_bytes, scene.element_bytes(), copy->width, {allocation.width})
            : std::nullopt;
    if (!whole) continue;
    // A download with the same short size has no finding of its own.
    copies.push_back(replace(*copy->width.node, *whole));
    for (const Node* other : scene.tree.all(Kind::call)) {
      const Node* size = other->word == copy->call->word ? other->argument(2) : nullptr;
      if (size != nullptr && reads_alike(*size, *copy->width.node) &&
          scene.tree.is_valid_at(*copy->width.node, *size))
        copies.push_back(replace(*size, *whole));
    }
  }
  proposals.push_back({"copy the whole array", copies, 1});
}

// The one factor that is no size of a type.
const Node* count_in(const Scene& scene, const Lead& bytes) {
  const Leads origins = scene.flow.expressions(bytes);
  Nodes factors = origins.empty() ? Nodes() : operands_of(*origins.front().node, "*");
  std::erase_if(factors, [](const Node* factor) { return factor->kind == Kind::size_of; });
  return factors.size() == 1 ? factors.front() : nullptr;
}

void exchange_extents(const Scene& scene, const Call& call, Proposals& proposals) {
  const Nodes counts{count_in(scene, call.width), count_in(scene, call.height), count_in(scene, call.depth)};
  for (size_t a = 0; a < counts.size(); ++a) {
    for (size_t b = a + 1; b < counts.size(); ++b) {
      if (counts[a] == nullptr || counts[b] == nullptr || reads_alike(*counts[a], *counts[b])) continue;
      Splices splices = exchange(*counts[a], *counts[b]);
      for (const Lead& pitch :
           a == 0 && call.is_transfer() ? Leads{call.to.pitch, call.from.pitch} : Leads()) {
        const Node* row = count_in(scene, pitch);
        if (row != nullptr && reads_alike(*row, *counts[0]))
          splices.push_back(replace_expression(*row, counts[b]->text));
      }
      proposals.push_back(
          {fmt::format("exchange `{}` and `{}` in {}", counts[a]->text, counts[b]->text, call.call->word),
           splices});
    }
  }
}

// The last piece of an array that is copied piece by piece.
void clamp_last_piece(const Scene& scene, const Call& allocation, Proposals& proposals) {
  const Leads pointers = scene.accesses();
  const Node* length = count_in(scene, scene.own->width);
  const Node* variable = length != nullptr ? scene.tree.declaration_of(*length) : nullptr;
  if (pointers.empty() || variable == nullptr || variable->value == nullptr ||
      enclosing(*variable, Kind::loop) == nullptr)
    return;
  const Node* moved = &bare(*pointers.front().node);
  if (moved->is(Kind::unary, "&")) moved = moved->kids[0];
  const auto total =
      spell(scene, scene.buffer->size_bytes / scene.element_bytes(), {variable->value}, {allocation.width});
  if (!total || (!moved->is(Kind::binary, "+") && moved->kind != Kind::subscript) ||
      !scene.tree.is_valid_at(moved->kid(1), *variable->value))
    return;
  proposals.push_back(
      {"let the last piece end where the array does",
       {replace(*variable->value, fmt::format("min({}, {} - {})", variable->value->text, *total,
                                              as_operand(moved->kid(1).text, "*")))}});
}

// A flat buffer that kernels step through by another's pitch.
void allocate_by_pitch(const Scene& scene, const Call& allocation, const Misfit& misfit,
                       Proposals& proposals) {
  const int64_t rows = scene.buffer->size_bytes / misfit.due_bytes;
  for (const Buffer& other : scene.run.buffers) {
    const Call* model = other.kind == BufferKind::pitched && other.layout.pitch_bytes() == misfit.taken_bytes
                            ? scene.allocation_of(other.id)
                            : nullptr;
    if (model == nullptr || model->index > allocation.index) continue;
    const auto pitch = spell_pitch(scene, other, allocation.width);
    const auto height = spell(scene, rows, allocation.width, {model->height});
    if (pitch && height)
      proposals.push_back(
          {fmt::format("allocate `{}` with the pitch that it is stepped by", scene.buffer->name),
           {replace(*allocation.width.node, *pitch + " * " + as_operand(*height, "*"))}});
  }
}

// A part of a pool, whose start is a variable that the pool's size is worked out from too.
void align_part(const Scene& scene, const Call& allocation, const Misfit& misfit, Proposals& proposals) {
  int64_t access_bytes = 1;
  for (const Site& site : scene.launched->record.kernel->sites) {
    if (innermost(site.path) == scene.fault_line)
      access_bytes = std::max<int64_t>(access_bytes, site.size_bytes);
  }
  const Leads size = scene.flow.slice(allocation.width);
  for (const PassedPointer& pointer : scene.pointers_of(*scene.launch)) {
    const Leads origins =
        pointer.buffer == scene.buffer->id ? scene.flow.expressions(pointer.argument) : Leads();
    const Lead offset = !origins.empty() && origins.back()->is(Kind::binary, "+")
                            ? origins.back().at(origins.back()->kids[1])
                            : Lead();
    const Node* variable = offset ? scene.flow.variable_of(offset) : nullptr;
    const int64_t value = scene.values.of(offset).value_or(0);
    if (variable == nullptr || variable->value == nullptr || value <= 0 || misfit.taken_bytes % value != 0 ||
        misfit.taken_bytes < value ||
        std::ranges::none_of(
            size, [&](const Lead& part) { return scene.flow.variable_of(part) == variable; }) ||
        variable->value->kind == Kind::number)
      continue;
    const int64_t multiple = access_bytes / (misfit.taken_bytes / value);
    proposals.push_back(
        {fmt::format("round `{}` up to a multiple of {}", variable->word, multiple),
         {replace_expression(*variable->value,
                             fmt::format("({0} + {1}) / {2} * {2}", as_operand(variable->value->text, "+"),
                                         multiple - 1, multiple))}});
  }
}

}  // namespace

void mend_sizes(const Scene& scene, Proposals& proposals) {
  const Misfit misfit = scene.finding.facts.misfit.value_or(Misfit());
  if (scene.has(Cause::size_in_elements) && misfit.taken_bytes > 0) give_in_bytes(scene, misfit, proposals);
  const Call* allocation = scene.allocation_of(scene.finding.buffer_id);
  if (allocation == nullptr || !allocation->call || !allocation->width) return;
  const bool is_flat = scene.buffer->kind != BufferKind::pitched;
  const bool is_copy = scene.own != nullptr && scene.own->is_transfer() && scene.own->call;
  const bool lacks_bytes = scene.has(Code::out_of_bounds) || scene.has(Code::padding_access) ||
                           scene.has(Code::copy_out_of_bounds) || scene.has(Code::uninitialized_read);
  if (lacks_bytes &&
      (!scene.finding.cause || scene.has(Cause::missing_guard) || scene.has(Cause::size_in_elements))) {
    mend_sizeof(scene, proposals);
    if (is_flat) agree_on_size(scene, *allocation, proposals);
  }
  if (scene.has(Cause::axes_swapped) && !is_flat) exchange_extents(scene, *allocation, proposals);
  if (scene.has(Cause::axes_swapped) && is_copy) exchange_extents(scene, *scene.own, proposals);
  if (scene.has(Code::copy_out_of_bounds) && is_copy && is_flat)
    clamp_last_piece(scene, *allocation, proposals);
  if (scene.has(Cause::wrong_pitch) && is_flat && misfit.due_bytes > 0 && !is_copy)
    allocate_by_pitch(scene, *allocation, misfit, proposals);
  if (scene.has(Code::misaligned_access) && !scene.finding.cause && scene.launch != nullptr)
    align_part(scene, *allocation, misfit, proposals);
}

}  // namespace stridescope::repair
