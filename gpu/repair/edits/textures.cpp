// Textures and surfaces: a description that misstates its memory, and an x in texels where bytes are due.
#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

Splices scaled_to_bytes(const Scene& scene, const Node& count, int64_t texel_bytes) {
  const std::optional<std::string> type = spell_type(scene, texel_bytes, count, "");
  if (!type) return {};
  return {replace_expression(count, fmt::format("{} * sizeof({})", as_operand(count.text, "*"), *type))};
}

// The last value that such a member is given before the finding's line.
const Node* described_as(const Scene& scene, std::string_view member) {
  const Node* making = scene.tree.statement_on(scene.finding.where);
  const Node* value = nullptr;
  for (const Node* assignment : scene.tree.all(Kind::assignment)) {
    if (assignment->kid(0).is(Kind::member, member) && making != nullptr &&
        enclosing(*making, Kind::function)->holds(*assignment) && assignment->begin() < making->begin())
      value = &assignment->kid(1);
  }
  return value;
}

void mend_description(const Scene& scene, Proposals& proposals) {
  const Node* pitch = described_as(scene, "pitchInBytes");
  const Node* width = described_as(scene, "width");
  const Node* height = described_as(scene, "height");
  if (pitch == nullptr || width == nullptr || height == nullptr) return;
  if (scene.has(Cause::axes_swapped))
    proposals.push_back({"exchange the texture's width and height", exchange(*width, *height)});
  const std::optional<Misfit>& misfit = scene.finding.facts.misfit;
  if (!misfit || scene.buffer->kind != BufferKind::pitched ||
      misfit->due_bytes != scene.buffer->layout.pitch_bytes())
    return;
  if (const std::optional<std::string> name = spell_pitch(scene, *scene.buffer, {pitch}))
    proposals.push_back(
        {fmt::format("give the texture the pitch of `{}`", scene.buffer->name), {replace(*pitch, *name)}});
}

void give_surface_bytes(const Scene& scene, Proposals& proposals) {
  Splices splices;
  for (const Node* call : scene.tree.on(scene.finding.where, Kind::call)) {
    if (!call->word.starts_with("surf")) continue;
    // A read that returns its texel has no first argument for it.
    const bool returns_texel = call->word.ends_with("read") && contains(call->kid(0).text, "<") &&
                               call->parent->kind != Kind::statement;
    if (const Node* x = call->argument(returns_texel ? 1 : 2))
      extend(splices, scaled_to_bytes(scene, *x, scene.element_bytes()));
  }
  proposals.push_back({"give the surface's x in bytes", splices});
}

}  // namespace

void mend_textures(const Scene& scene, Proposals& proposals) {
  if (scene.buffer == nullptr) return;
  if (call_on(scene.tree, scene.finding.where, "cudaCreateTextureObject") != nullptr)
    mend_description(scene, proposals);
  if (scene.has(Cause::size_in_elements) && scene.has(Code::misaligned_access))
    give_surface_bytes(scene, proposals);
}

}  // namespace stridescope::repair
