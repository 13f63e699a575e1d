// A texture that CUDA refuses, or one that it accepts although it misstates its memory.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/checks/checks.h"
#include "gpu/analysis/inference/element_inference.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// The rows that a buffer is known to have: by its allocation, or else by the last 2D copy into it.
std::optional<Layout> known_rows(const StepContext& step, const Buffer& buffer) {
  if (buffer.kind == BufferKind::pitched) return buffer.layout;
  const std::vector<PastCopy>& copies = step.run_state.buffers[buffer.id].past_copies;
  if (copies.empty() || copies.back().form == CopyForm::flat || copies.back().where.extent.y < 2)
    return std::nullopt;
  return copies.back().where;
}

Diagnosis diagnose_texture_pitch(const StepContext& step, const Texture& texture, const Buffer& buffer,
                                 const Layout& rows) {
  const int64_t stated = texture.pitch_bytes;
  const int64_t real = rows.pitch_bytes();
  Diagnosis diagnosis{.explanation = fmt::format("its pitch is given as {} bytes", stated),
                      .hint = fmt::format("give it the pitch of {}, in bytes", buffer.name)};
  const auto has_that_pitch = [&](const Buffer& other) {
    return !other.freed && other.kind == BufferKind::pitched && other.layout.pitch_bytes() == stated;
  };
  const auto& buffers = step.engine.memory().buffers();
  if (stated == rows.row_bytes() || stated == texture.row_bytes()) {
    diagnosis.cause = Cause::pitch_ignored;
    diagnosis.explanation += ", the width of a row";
  } else if (stated * texture.texel.size_bytes() == real) {
    diagnosis.cause = Cause::size_in_elements;
    diagnosis.explanation += ", the number of texels that fit in it";
  } else if (stated == real * texture.texel.size_bytes()) {
    diagnosis.cause = Cause::pitch_as_elements;
    diagnosis.explanation += ", the pitch times the size of a texel";
  } else if (const auto other = std::ranges::find_if(buffers, has_that_pitch); other != buffers.end()) {
    diagnosis.cause = Cause::wrong_pitch;
    diagnosis.explanation += ", the pitch of " + other->name;
  }
  diagnosis.explanation += fmt::format(", but the rows of {} lie {} bytes apart", buffer.name, real);
  return with_misfit(diagnosis, stated, real);
}

Diagnosis diagnose_texture_size(const Texture& texture, const Buffer& buffer,
                                const std::optional<Layout>& rows) {
  const int64_t texel_bytes = texture.texel.size_bytes();
  if (!rows || texture.memory == TextureMemory::linear) {
    return {.explanation = fmt::format("it spans {}, and {} has {}", counted(texture.span_bytes(), "byte"),
                                       buffer.name, buffer.size_bytes),
            .hint = "make its size that of the allocation"};
  }
  const int64_t columns = rows->row_bytes() / texel_bytes;
  const std::string sizes =
      fmt::format("it is given {} x {} texels of {}, and {} holds {} x {}", texture.extent.x,
                  texture.extent.y, counted(texel_bytes, "byte"), buffer.name, columns, rows->extent.y);
  if (texture.extent.x == rows->extent.y && texture.extent.y == columns)
    return {Cause::axes_swapped, sizes, "exchange its width and its height"};
  if (texture.extent.x == rows->row_bytes() && texel_bytes > 1)
    return with_misfit({.explanation = sizes + ": its width is in texels, but is given in bytes",
                        .hint = "leave the size of a texel out of the width"},
                       texture.extent.x, columns);
  return {.explanation = sizes,
          .hint = "give it the allocation's width in texels, its height, and the format of its elements"};
}

struct TextureMistake {
  Code code;
  std::string problem;  // To follow "the texture".
  Diagnosis diagnosis;
};

// Every nth row, and a region, are textures in their own right.
std::optional<TextureMistake> find_misstatement(const StepContext& step, const Texture& texture,
                                                const Buffer& buffer) {
  const std::optional<Layout> rows = known_rows(step, buffer);
  const auto start_bytes = static_cast<int64_t>(texture.address - buffer.address);
  const bool has_rows = texture.extent.y > 1;
  const bool leaves_buffer = start_bytes < 0 || start_bytes + texture.span_bytes() > buffer.size_bytes;
  if (has_rows && rows && texture.pitch_bytes != rows->pitch_bytes()) {
    const Diagnosis diagnosis = diagnose_texture_pitch(step, texture, buffer, *rows);
    if (texture.pitch_bytes % rows->pitch_bytes() != 0 || texture.pitch_bytes == 0 ||
        (leaves_buffer && diagnosis.cause))
      return TextureMistake{Code::wrong_stride, fmt::format("misstates the pitch of {}", buffer.name),
                            diagnosis};
  }
  if (leaves_buffer)
    return TextureMistake{Code::out_of_bounds, fmt::format("reaches outside {}", buffer.name),
                          diagnose_texture_size(texture, buffer, rows)};
  const Layout& layout = buffer.layout;
  if (buffer.kind == BufferKind::pitched && texture.memory != TextureMemory::linear &&
      start_bytes % layout.pitch_bytes() + texture.row_bytes() > layout.row_bytes())
    return TextureMistake{Code::padding_access, fmt::format("has longer rows than {}", buffer.name),
                          diagnose_texture_size(texture, buffer, rows)};
  if (has_rows && texture.pitch_bytes < texture.row_bytes()) {
    const bool is_in_texels = texture.pitch_bytes == texture.extent.x;
    return TextureMistake{Code::wrong_stride, "has rows that overlap",
                          with_misfit({is_in_texels ? std::optional(Cause::size_in_elements) : std::nullopt,
                                       fmt::format("its pitch is {} bytes, and a row takes {}",
                                                   texture.pitch_bytes, texture.row_bytes()),
                                       "give the width in texels, and the pitch in bytes"},
                                      texture.pitch_bytes, texture.row_bytes())};
  }
  return std::nullopt;
}

std::optional<TextureMistake> find_refusal(const Texture& texture) {
  if (texture.memory == TextureMemory::array) return std::nullopt;
  const auto refusal = [](std::string why, std::string hint) {
    return TextureMistake{Code::invalid_argument,
                          "is refused: " + std::move(why),
                          {.explanation = "CUDA makes no texture then, and only the call's result says so",
                           .hint = std::move(hint)}};
  };
  if (texture.address == 0) return refusal("its pointer is null", "allocate the memory first");
  if (texture.address % texture_alignment_bytes != 0)
    return refusal(fmt::format("its memory starts at no multiple of {} bytes", texture_alignment_bytes),
                   "start it where the allocation does, and add the offset to the coordinates");
  if (texture.pitch_bytes % texture_pitch_alignment_bytes != 0)
    return refusal(fmt::format("its pitch of {} bytes is no multiple of {}", texture.pitch_bytes,
                               texture_pitch_alignment_bytes),
                   "allocate with cudaMallocPitch, and give it the pitch that comes back");
  return std::nullopt;
}

std::optional<TextureMistake> find_mistake_in(const StepContext& step, const Texture& texture,
                                              const Buffer* buffer) {
  if (buffer == nullptr)
    return TextureMistake{Code::host_pointer_on_device,
                          "lies in host memory, which a kernel cannot reach",
                          {.hint = "give it a device buffer, with the data copied into it"}};
  if (buffer->freed)
    return TextureMistake{Code::use_after_free,
                          fmt::format("lies in {}, which was freed", buffer->name),
                          {.hint = "free it after the texture's last use"}};
  return find_misstatement(step, texture, *buffer);
}

}  // namespace

StepStatus check_texture(const StepContext& step, const std::string& name, const Texture& texture) {
  const Buffer* buffer = step.buffer_at(texture.address);
  const std::optional<TextureMistake> refusal = find_refusal(texture);
  std::optional<TextureMistake> mistake = find_mistake_in(step, texture, buffer);
  if (refusal)
    mistake = {refusal->code, refusal->problem,
               mistake && mistake->diagnosis.cause ? mistake->diagnosis : refusal->diagnosis};
  if (!mistake) {
    const auto start_bytes = static_cast<int64_t>(texture.address - buffer->address);
    if (texture.extent.y > 1 && start_bytes == 0)
      show_with_rows(step, *buffer,
                     Layout::pitched(texture.texel.size_bytes(), texture.extent, texture.pitch_bytes));
    return StepStatus::done;
  }
  Finding finding = finding_at(mistake->code, step.path);
  finding.message = fmt::format("the {} {} {}", texture.noun(), name, mistake->problem);
  apply(mistake->diagnosis, finding);
  if (buffer != nullptr) concern(finding, *buffer);
  const FindingId id = step.raise(std::move(finding));
  step.run_state.note_mistake_in(buffer != nullptr ? buffer->id : no_buffer, id);
  step.run_state.misstated_textures[buffer != nullptr && !refusal ? buffer->id : no_buffer] = id;
  return refusal ? StepStatus::invalid_value : StepStatus::done;
}

}  // namespace stridescope::analysis
