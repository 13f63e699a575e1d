// Rows stepped by another buffer's pitch, or by the pitch rounded down to whole elements.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// A program can hold very many buffers, and the one in question was most likely made at about the same time.
constexpr BufferId nearby_buffers = 32;

// The buffer whose rows lie this far apart, among those of the launch.
const Buffer* launched_with_pitch(const AccessEvidence& access, int64_t pitch_bytes, bool pitched) {
  for (const Walk& walk : access.all_walks) {
    if (!walk.target.is_buffer() || walk.target == access.walk.target) continue;
    const Buffer& other = access.launch.step.engine.memory()[walk.target.index];
    if ((other.kind == BufferKind::pitched) == pitched && other.layout.extent.y > 1 &&
        other.layout.pitch_bytes() == pitch_bytes) {
      return &other;
    }
  }
  return nullptr;
}

const Buffer* allocated_with_pitch(const AddressSpace& memory, const Buffer& near, int64_t pitch_bytes) {
  const auto end = std::min(near.id + nearby_buffers, static_cast<BufferId>(memory.buffers().size()));
  for (BufferId id = std::max(near.id - nearby_buffers, 0); id < end; ++id) {
    const Buffer& other = memory[id];
    if (id != near.id && other.kind == BufferKind::pitched && other.layout.pitch_bytes() == pitch_bytes)
      return &other;
  }
  return nullptr;
}

// The distance between the rows that the walk is meant for; nothing if it already keeps that distance.
std::optional<int64_t> own_pitch_bytes(const AccessEvidence& access, const Buffer& owner) {
  if (access.is_pitched()) {
    const int64_t pitch_bytes = access.buffer.layout.pitch_bytes();
    return access.stepping_by(pitch_bytes) != nullptr ? std::nullopt : std::optional(pitch_bytes);
  }
  if (owner.layout.padding_bytes() > 0 && access.buffer.size_bytes == owner.layout.packed_bytes())
    return owner.layout.row_bytes();
  const std::vector<Dimension>& dimensions = access.walk.dimensions;
  if (!access.walk.exact || dimensions.size() < 2) return std::nullopt;
  int64_t rows = 1;
  for (size_t n = 1; n < dimensions.size(); ++n) rows *= dimensions[n].count;
  const int64_t pitch_bytes = access.buffer.size_bytes / rows;
  const bool holds_rows = access.buffer.size_bytes % rows == 0 && pitch_bytes >= dimensions[0].reach_bytes();
  return holds_rows && pitch_bytes != dimensions[1].stride_bytes ? std::optional(pitch_bytes) : std::nullopt;
}

template <class FindOwner>
Suspicion stepped_by_other(const AccessEvidence& access, FindOwner find_owner) {
  if (!access.walk.target.is_buffer()) return std::nullopt;
  for (const Dimension& dimension : access.walk.dimensions) {
    const Buffer* owner = find_owner(dimension.stride_bytes);
    const std::optional<int64_t> own_bytes =
        owner != nullptr ? own_pitch_bytes(access, *owner) : std::nullopt;
    if (!own_bytes) continue;
    const std::string& name = access.buffer.name;
    Diagnosis diagnosis{
        Cause::wrong_pitch,
        fmt::format("rows are stepped by {} bytes, the {} of {}, but those of {} lie {} bytes apart",
                    dimension.stride_bytes, owner->kind == BufferKind::pitched ? "pitch" : "row length",
                    owner->name, name, *own_bytes),
        access.is_pitched()
            ? fmt::format("step {} by its own pitch", name)
            : fmt::format("index {} by its own row length, or allocate it with that pitch", name),
        access.strides_with_rows(dimension.stride_bytes)};
    diagnosis.related.push_back({innermost(owner->allocated_at), owner->name + " is allocated here"});
    return with_misfit(diagnosis, dimension.stride_bytes, *own_bytes);
  }
  return std::nullopt;
}

Suspicion stepped_by_rounded(const AccessEvidence& access) {
  if (!access.is_pitched()) return std::nullopt;
  const int64_t pitch_bytes = access.buffer.layout.pitch_bytes();
  std::vector<int64_t> sizes = access.walk.element_sizes();
  sizes.push_back(access.buffer.layout.element_bytes);
  for (const int64_t element_bytes : sizes) {
    const int64_t rounded_bytes = pitch_bytes / element_bytes * element_bytes;
    if (rounded_bytes == pitch_bytes || access.stepping_by(rounded_bytes) == nullptr) continue;
    return Diagnosis{
        Cause::wrong_pitch,
        fmt::format("the pitch, {} bytes, is no multiple of the {}-byte element, so dividing by it drops {} "
                    "and rows are stepped by {}",
                    pitch_bytes, element_bytes, counted(pitch_bytes - rounded_bytes, "byte"), rounded_bytes),
        "keep the pitch in bytes", access.strides_with_rows(rounded_bytes)};
  }
  return std::nullopt;
}

Diagnosis given_pitch_of(const CopyEvidence& copy, const std::string& owner) {
  const CopyPart& part = copy.blamed;
  const int64_t own_bytes = part.is_pitched() ? part.buffer->layout.pitch_bytes() : copy.extent().x;
  return {Cause::wrong_pitch,
          fmt::format("{} bytes, the pitch of {}, is given for {}, whose rows lie {} bytes apart",
                      part.where.pitch_bytes(), owner, part.name(), own_bytes),
          "give each side its own pitch"};
}

// Whether the pitch that the call gives for the blamed side cannot be that side's own.
bool misstates_pitch(const CopyEvidence& copy) {
  const CopyPart& part = copy.blamed;
  if (copy.form == CopyForm::flat) return false;
  if (part.is_pitched()) return part.where.pitch_bytes() != part.buffer->layout.pitch_bytes();
  return part.overruns() && part.where.pitch_bytes() > copy.extent().x &&
         copy.extent().product() <= part.size_bytes;
}

}  // namespace

Suspicion wrong_pitch(const AccessEvidence& access) {
  if (Suspicion rounded = stepped_by_rounded(access)) return rounded;
  return stepped_by_other(access, [&](int64_t stride) { return launched_with_pitch(access, stride, true); });
}

Suspicion borrowed_pitch(const AccessEvidence& access) {
  return stepped_by_other(access, [&](int64_t stride) {
    const Buffer* flat = launched_with_pitch(access, stride, false);
    return flat != nullptr ? flat
                           : allocated_with_pitch(access.launch.step.engine.memory(), access.buffer, stride);
  });
}

Suspicion wrong_pitch(const CopyEvidence& copy) {
  if (!misstates_pitch(copy)) return std::nullopt;
  const int64_t given_bytes = copy.blamed.where.pitch_bytes();
  if (copy.other) {
    const CopyPart& other = *copy.other;
    const int64_t others_bytes =
        other.is_pitched() ? other.buffer->layout.pitch_bytes() : other.where.pitch_bytes();
    if (given_bytes == others_bytes && (other.is_pitched() || given_bytes >= copy.extent().x))
      return given_pitch_of(copy, other.name());
  }
  if (!copy.blamed.is_pitched()) return std::nullopt;
  const int64_t own_bytes = copy.blamed.buffer->layout.pitch_bytes();
  for (const int64_t element_bytes : copy.element_sizes()) {
    if (given_bytes == own_bytes / element_bytes * element_bytes)
      return given_pitch_of(
          copy, fmt::format("{} rounded down to {}-byte elements", copy.blamed.name(), element_bytes));
  }
  return std::nullopt;
}

Suspicion borrowed_pitch(const CopyEvidence& copy) {
  if (copy.blamed.buffer == nullptr || !misstates_pitch(copy)) return std::nullopt;
  const Buffer* owner =
      allocated_with_pitch(copy.step.engine.memory(), *copy.blamed.buffer, copy.blamed.where.pitch_bytes());
  return owner == nullptr ? Suspicion() : given_pitch_of(copy, owner->name);
}

}  // namespace stridescope::analysis
