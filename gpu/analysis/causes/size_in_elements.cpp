// A size, width, position or pitch given in elements where bytes are due.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

// `given` is a number of elements, which was taken as bytes.
Diagnosis counted_in_elements(std::string explanation, std::string_view what, int64_t given,
                              int64_t element_bytes) {
  return with_misfit({Cause::size_in_elements, std::move(explanation), fmt::format("give {} in bytes", what)},
                     given, given * element_bytes);
}

Diagnosis allocated_too_small(const Buffer& buffer, int64_t element_bytes) {
  const bool pitched = buffer.kind == BufferKind::pitched;
  const int64_t given = pitched ? buffer.layout.row_bytes() : buffer.size_bytes;
  return counted_in_elements(
      fmt::format("{} is allocated with a {} of {} bytes, but used as {} elements of {} bytes", buffer.name,
                  pitched ? "width" : "size", given, given, element_bytes),
      pitched ? "the width" : "the size", given, element_bytes);
}

Suspicion in_dynamic_shared(const AccessEvidence& access, int64_t element_bytes) {
  const auto& arrays = access.launch.record.kernel->shared_arrays;
  if (!arrays[static_cast<size_t>(access.walk.target.index)].dynamic) return std::nullopt;
  int64_t end_bytes = 0;
  for (const Walk& walk : access.all_walks) {
    if (walk.target == access.walk.target) end_bytes = std::max(end_bytes, walk.end_bytes());
  }
  // A padded tile leaves its last few elements unused.
  const int64_t given = access.buffer.size_bytes;
  if (end_bytes > given * element_bytes || end_bytes * 8 < given * element_bytes * 7) return std::nullopt;
  return counted_in_elements(
      fmt::format("the launch gives {} bytes of shared memory, but the kernel uses them as {} elements of "
                  "{} bytes",
                  given, given, element_bytes),
      "the third launch argument", given, element_bytes);
}

// Whether the walk wants as many elements as the allocation has bytes.
bool wants_an_element_a_byte(const AccessEvidence& access, int64_t element_bytes) {
  const Walk& walk = access.walk;
  const int64_t given = access.is_pitched() ? access.buffer.layout.row_bytes() : access.buffer.size_bytes;
  if (!walk.exact || walk.dimensions.empty()) return false;
  // The kernel was told the true number of elements, so it is the threads that are too many.
  if (given % element_bytes == 0 && access.launch.arguments.times_told(given / element_bytes) > 0 &&
      access.launch.arguments.times_told(given) == 0 && walk.dimensions.size() == 1) {
    return false;
  }
  const Dimension& last = access.is_pitched() ? walk.dimensions.front() : walk.dimensions.back();
  if (!access.is_pitched() && walk.end_bytes() > (given - 1) * element_bytes &&
      walk.end_bytes() <= given * element_bytes)
    return true;
  return given * element_bytes % last.stride_bytes == 0 &&
         is_sized_for(last, given * element_bytes / last.stride_bytes);
}

Suspicion in_strides(const AccessEvidence& access, int64_t element_bytes) {
  const Layout& layout = access.buffer.layout;
  const int64_t pitch_elements = layout.pitch_bytes() / element_bytes;
  if (!access.is_pitched() || pitch_elements <= element_bytes ||
      access.stepping_by(pitch_elements) == nullptr || access.stepping_by(layout.pitch_bytes()) != nullptr) {
    return std::nullopt;
  }
  return Diagnosis{
      Cause::size_in_elements,
      fmt::format("rows are stepped by {} bytes, which is the pitch in elements; in bytes it is {}",
                  pitch_elements, layout.pitch_bytes()),
      "keep the pitch in bytes", access.strides_with_rows(pitch_elements)};
}

Suspicion in_copy_pitch(const CopyEvidence& copy, int64_t element_bytes) {
  const CopyPart& part = copy.blamed;
  const int64_t given = part.where.pitch_bytes();
  const bool is_own = part.is_pitched() && given * element_bytes == part.buffer->layout.pitch_bytes();
  const bool is_row = part.is_pitched() && given * element_bytes == part.buffer->layout.row_bytes();
  if (copy.form == CopyForm::flat || (!is_own && !is_row && given * element_bytes != copy.extent().x))
    return std::nullopt;
  return counted_in_elements(
      fmt::format("the pitch of {} is given as {}, a number of {}-byte elements, where bytes are due",
                  part.name(), given, element_bytes),
      "the pitch", given, element_bytes);
}

Suspicion in_copied_array(const CopyEvidence& copy, int64_t element_bytes) {
  const CopyPart& part = copy.blamed;
  if (part.is_pitched()) {
    const bool fits =
        copy.form != CopyForm::flat && copy.extent().x == part.buffer->layout.row_bytes() * element_bytes;
    return fits ? Suspicion(allocated_too_small(*part.buffer, element_bytes)) : std::nullopt;
  }
  if (part.size_bytes == 0 || copy.extent().product() != part.size_bytes * element_bytes) return std::nullopt;
  // Where the other side is no larger, it is the copy's size that is too great.
  if (copy.other && copy.other->size_bytes == part.size_bytes && !copy.other->is_pitched())
    return std::nullopt;
  if (part.buffer != nullptr) {
    if (part.buffer->kind == BufferKind::device_symbol || part.buffer->kind == BufferKind::constant_symbol)
      return std::nullopt;
    return allocated_too_small(*part.buffer, element_bytes);
  }
  return counted_in_elements(
      fmt::format("the host array is allocated with {0} bytes, but used as {0} elements of {1} bytes",
                  part.size_bytes, element_bytes),
      "its size", part.size_bytes, element_bytes);
}

Diagnosis given_in_elements(const PastCopy& transfer, std::string_view what, int64_t given,
                            int64_t element_bytes) {
  Diagnosis diagnosis = counted_in_elements(
      fmt::format("the {} on {} is given a {} of {}, a number of {}-byte elements, but takes it as bytes",
                  call_text(transfer.form, transfer.is_fill), line_text(transfer.path), what, given,
                  element_bytes),
      fmt::format("the {}", what), given, element_bytes);
  for (const SourceLine& line : transfer.path)
    diagnosis.related.push_back({line, fmt::format("the {} is given here", what)});
  return diagnosis;
}

Suspicion in_transfer(const UnwrittenEvidence& unwritten, const PastCopy& transfer, int64_t element_bytes) {
  const Buffer& buffer = unwritten.buffer;
  const Layout& where = transfer.where;
  const bool by_rows = transfer.form != CopyForm::flat || buffer.kind == BufferKind::pitched;
  const int64_t pitch_bytes =
      buffer.kind == BufferKind::pitched ? buffer.layout.pitch_bytes() : where.pitch_bytes();
  if (by_rows && pitch_bytes == 0) return std::nullopt;
  const auto column = [&](int64_t offset_bytes) {
    return by_rows ? offset_bytes % pitch_bytes : offset_bytes;
  };
  const int64_t start = column(where.offset_bytes);
  const int64_t width = where.row_bytes();
  const int64_t first_missing = column(unwritten.first_bytes);
  const int64_t wanted_end = column(unwritten.end_bytes - 1) + 1;
  const int64_t row_bytes = buffer.kind == BufferKind::pitched ? buffer.layout.row_bytes()
                                                               : (by_rows ? pitch_bytes : buffer.size_bytes);

  const int64_t full_end = start + width * element_bytes;
  if ((full_end == row_bytes || full_end == wanted_end) && first_missing < full_end &&
      first_missing > start + width - element_bytes) {
    return given_in_elements(transfer, transfer.form == CopyForm::flat ? "size" : "width", width,
                             element_bytes);
  }
  const int64_t meant_start = start * element_bytes;
  if (start > 0 && meant_start + width <= row_bytes && first_missing >= meant_start &&
      first_missing < meant_start + width &&
      (first_missing == meant_start || first_missing <= start + width) &&
      (meant_start + width == row_bytes || meant_start + width == wanted_end)) {
    return given_in_elements(transfer, "position", start, element_bytes);
  }
  return std::nullopt;
}

}  // namespace

Suspicion size_in_elements(const AccessEvidence& access) {
  const BufferKind kind = access.buffer.kind;
  const bool is_allocated = access.walk.target.is_buffer() && kind != BufferKind::device_symbol &&
                            kind != BufferKind::constant_symbol && kind != BufferKind::internal;
  for (const int64_t element_bytes : access.walk.element_sizes()) {
    if (element_bytes == 1) continue;
    if (access.walk.target.space == Space::shared) {
      if (Suspicion fits = in_dynamic_shared(access, element_bytes)) return fits;
    } else if (Suspicion fits = in_strides(access, element_bytes)) {
      return fits;
    } else if (is_allocated && wants_an_element_a_byte(access, element_bytes)) {
      return allocated_too_small(access.buffer, element_bytes);
    }
  }
  return std::nullopt;
}

Suspicion size_in_elements(const CopyEvidence& copy) {
  for (const int64_t element_bytes : copy.element_sizes()) {
    if (Suspicion fits = in_copied_array(copy, element_bytes)) return fits;
    if (Suspicion fits = in_copy_pitch(copy, element_bytes)) return fits;
  }
  // A pixel is mostly several of the buffer's elements.
  for (const int64_t pixel_bytes : {2, 3, 4, 6, 8, 12, 16}) {
    if (copy.blamed.where.pitch_bytes() >= copy.extent().x) break;
    if (Suspicion fits = in_copy_pitch(copy, pixel_bytes)) return fits;
  }
  return std::nullopt;
}

Suspicion size_in_elements(const UnwrittenEvidence& unwritten) {
  for (const PastCopy& transfer : unwritten.history.past_copies) {
    for (const int64_t element_bytes : unwritten.element_sizes) {
      if (element_bytes == 1) continue;
      if (Suspicion fits = in_transfer(unwritten, transfer, element_bytes)) return fits;
    }
  }
  return std::nullopt;
}

}  // namespace stridescope::analysis
