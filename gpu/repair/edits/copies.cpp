// A copy's direction, its pitches, and going by rows.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

void mend_direction(const Scene& scene, Proposals& proposals) {
  const Node* call = call_on(scene.tree, scene.finding.where, "cudaMemcpy");
  const std::string& due = scene.finding.facts.due_name;
  if (call == nullptr || due.empty() || due == "cudaMemcpyHostToHost") return;
  const auto kind = std::ranges::find_if(
      call->arguments(), [](const Node* each) { return each->word.starts_with("cudaMemcpy"); });
  if (kind != call->arguments().end()) proposals.push_back({"say " + due, {replace(**kind, due)}});
  const size_t source = call->word.starts_with("cudaMemcpy2D") ? 2 : 1;
  if (call->arguments().size() < 2 * source + 2 || due == "cudaMemcpyDeviceToDevice") return;
  Splices splices;
  for (size_t n = 0; n < source; ++n)
    extend(splices, exchange(*call->argument(n), *call->argument(n + source)));
  proposals.push_back({"put the destination first", splices});
}

void copy_by_symbol(const Scene& scene, Proposals& proposals) {
  const Node* call = call_on(scene.tree, scene.finding.where, "cudaMemcpy");
  if (call == nullptr || call->word != "cudaMemcpy" || call->arguments().size() != 4) return;
  for (const size_t side : {0U, 1U}) {
    const Node& given = bare(*call->argument(side));
    const Node& name = given.is(Kind::unary, "&") ? given.kid(0) : given;
    const Node* variable = scene.tree.declaration_of(name);
    if (variable == nullptr ||
        (!contains(variable->type, "__device__") && !contains(variable->type, "__constant__")))
      continue;
    const std::string function = side == 0 ? "cudaMemcpyToSymbol" : "cudaMemcpyFromSymbol";
    proposals.push_back(
        {"copy with " + function,
         {replace(*call,
                  fmt::format("{}({}, {}, {})", function, side == 0 ? name.text : call->argument(0)->text,
                              side == 1 ? name.text : call->argument(1)->text, call->argument(2)->text))}});
  }
}

const Buffer* pitched_buffer(const Scene& scene, const CallSide& side) {
  return side.buffer != no_buffer && scene.run.buffer(side.buffer).kind == BufferKind::pitched
             ? &scene.run.buffer(side.buffer)
             : nullptr;
}

void go_by_rows(const Scene& scene, const Call& call, const Misfit& rows, Proposals& proposals) {
  const Call* allocation = scene.allocation_of(scene.buffer->id);
  const Buffer& buffer = *scene.buffer;
  if (allocation == nullptr ||
      !is_one_of(call.call->word, "cudaMemcpy cudaMemcpyAsync cudaMemset cudaMemsetAsync"))
    return;
  const int64_t size_bytes = call.extent().x;
  const int64_t unit_bytes = size_bytes == buffer.size_bytes ? rows.due_bytes : rows.taken_bytes;
  const bool is_pitched = buffer.kind == BufferKind::pitched;
  const auto width = spell_bytes(scene, rows.taken_bytes, scene.element_bytes(), call.call,
                                 {is_pitched ? allocation->width : call.width, ParameterRole::width});
  const auto height = spell(scene, size_bytes / unit_bytes, call.call,
                            {is_pitched ? allocation->height : call.width, ParameterRole::height});
  const auto pitch_of = [&](const CallSide& side) {
    if (const Buffer* pitched = pitched_buffer(scene, side)) return spell_pitch(scene, *pitched, call.call);
    return side.buffer == buffer.id ? spell_bytes(scene, rows.due_bytes, scene.element_bytes(), call.call,
                                                  {{}, ParameterRole::pitch})
                                    : width;
  };
  const auto to_pitch = pitch_of(call.to);
  const auto from_pitch = pitch_of(call.from);
  if (!width || !height || !to_pitch || !from_pitch || size_bytes % unit_bytes != 0) return;
  const std::string function =
      std::string(call.call->word).insert(std::string_view("cudaMemcpy").size(), "2D");
  Splices splices{replace(*call.call.node, call.call->word, function),
                  append(*call.to.pointer.node, ", " + *to_pitch),
                  replace(*call.width.node, *width + ", " + *height)};
  if (call.from.pointer) splices.push_back(append(*call.from.pointer.node, ", " + *from_pitch));
  proposals.push_back({"go row by row, with " + function, splices});
}

// The pitch, and the rows of a slice, that the side's memory really has.
Splices own_layout(const Scene& scene, const Call& call, const CallSide& side, const CallSide& other) {
  Splices splices;
  const auto set = [&](const Lead& given, int64_t due, const auto& spelt) {
    const Leads places =
        scene.values.of(given).value_or(due) != due ? places_to_change(scene, given) : Leads();
    for (const Lead& place : places) {
      const std::optional<std::string> text = spelt(place);
      if (!text) continue;
      splices.push_back(replace_expression(*place.node, *text));
      break;
    }
  };
  const Index3 extent = call.extent();
  if (const Buffer* buffer = pitched_buffer(scene, side)) {
    const Call* allocation = scene.allocation_of(buffer->id);
    const Layout& layout = buffer->layout;
    set(side.pitch, layout.pitch_bytes(),
        [&](const Lead& place) { return spell_pitch(scene, *buffer, place); });
    if (layout.extent.z > 1 && allocation != nullptr)
      set(side.rows, layout.extent.y, [&](const Lead& place) {
        return spell(scene, layout.extent.y, place, {allocation->height, ParameterRole::height});
      });
    return splices;
  }
  const Buffer* opposite = pitched_buffer(scene, other);
  const int64_t given_bytes = scene.values.of(side.pitch).value_or(extent.x);
  if (opposite != nullptr && given_bytes == opposite->layout.pitch_bytes())
    set(side.pitch, extent.x, [&](const Lead& place) {
      return spell_bytes(scene, extent.x, scene.element_bytes(), place, {call.width});
    });
  if (scene.has(Cause::wrong_slice_pitch) &&
      (opposite == nullptr || scene.values.of(other.rows) == opposite->layout.extent.y))
    set(side.rows, extent.y, [&](const Lead& place) { return spell(scene, extent.y, place, {call.height}); });
  return splices;
}

}  // namespace

void mend_copies(const Scene& scene, Proposals& proposals) {
  if (scene.has(Code::copy_direction)) {
    mend_direction(scene, proposals);
    copy_by_symbol(scene, proposals);
  }
  if (!scene.has(Code::copy_pitch_mismatch) && !scene.has(Code::copy_out_of_bounds) &&
      !scene.has(Code::invalid_argument))
    return;
  // A view's flat upload shows only at the launch.
  const auto is_it = [&](const Call& each) {
    return each.is_transfer() && each.call && each.touches(scene.finding.buffer_id) &&
           innermost(each.step.path) == scene.finding.where;
  };
  const auto first = std::ranges::find_if(scene.read.calls, is_it);
  if (first == scene.read.calls.end()) return;
  const Call& call = scene.own != nullptr && is_it(*scene.own) ? *scene.own : *first;
  if (scene.has(Cause::flat_copy) && scene.finding.facts.misfit && call.form() == CopyForm::flat)
    go_by_rows(scene, call, *scene.finding.facts.misfit, proposals);
  Splices splices = own_layout(scene, call, call.to, call.from);
  extend(splices, own_layout(scene, call, call.from, call.to));
  proposals.push_back({scene.has(Cause::wrong_slice_pitch) ? "give the height of the whole array"
                                                           : "give each side its own pitch",
                       splices});
}

}  // namespace stridescope::repair
