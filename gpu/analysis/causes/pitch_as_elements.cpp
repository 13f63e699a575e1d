// Rows or slices stepped by their pitch times an element's size.
#include <fmt/core.h>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

std::string scaled_text(std::string_view what, int64_t pitch_bytes, int64_t element_bytes) {
  return fmt::format("the {} is {} bytes, but it is counted in {}-byte elements, so each step is {} bytes",
                     what, pitch_bytes, element_bytes, pitch_bytes * element_bytes);
}

// Taking every nth row on purpose overruns by a little at most; this mistake overruns several times over.
bool goes_through(const Dimension* dimension, int64_t extent, int64_t element_bytes) {
  if (dimension == nullptr) return false;
  const int64_t most = dimension->has_window ? 2 * extent : extent;
  return is_sized_for(*dimension, extent) ||
         (dimension->count <= most && dimension->count * element_bytes >= extent * 3 / 2);
}

Suspicion in_pitched(const AccessEvidence& access, int64_t element_bytes) {
  const Layout& layout = access.buffer.layout;
  const std::string hint = "add the pitch to a char*, and only then cast";
  const int64_t row_step_bytes = layout.pitch_bytes() * element_bytes;
  const Dimension* rows = access.stepping_by(row_step_bytes);
  const bool rows_are_right = access.stepping_by(layout.pitch_bytes()) != nullptr;
  if (!rows_are_right && (goes_through(rows, layout.extent.y, element_bytes) ||
                          goes_through(rows, layout.extent.y * layout.extent.z, element_bytes))) {
    return Diagnosis{Cause::pitch_as_elements, scaled_text("pitch", layout.pitch_bytes(), element_bytes),
                     hint, access.strides_with_rows(row_step_bytes)};
  }
  // A volume may be allocated as one tall image, and then the walk shows its height.
  const Dimension* true_rows = access.stepping_by(layout.pitch_bytes());
  const int64_t height = layout.extent.z == 1 && true_rows != nullptr ? true_rows->count : layout.extent.y;
  const int64_t depth = layout.extent.y * layout.extent.z / height;
  const int64_t slice_bytes = layout.pitch_bytes() * height;
  const int64_t slice_step_bytes = slice_bytes * element_bytes;
  if (depth > 1 && goes_through(access.stepping_by(slice_step_bytes), depth, element_bytes)) {
    return with_misfit({Cause::pitch_as_elements, scaled_text("slice pitch", slice_bytes, element_bytes),
                        hint, Index3{layout.element_bytes, layout.pitch_bytes(), slice_step_bytes}},
                       slice_step_bytes, slice_bytes);
  }
  return std::nullopt;
}

// A flat buffer with a pitch of the program's own making.
Suspicion in_flat(const AccessEvidence& access, int64_t element_bytes) {
  const std::vector<Dimension>& dimensions = access.walk.dimensions;
  if (!access.walk.exact || dimensions.size() != 2) return std::nullopt;
  const int64_t pitch_bytes = dimensions[1].stride_bytes / element_bytes;
  if (dimensions[1].reach_bytes() != access.buffer.size_bytes * element_bytes ||
      dimensions[0].reach_bytes() > pitch_bytes || access.launch.arguments.times_told(pitch_bytes) == 0) {
    return std::nullopt;
  }
  // With as many rows as bytes in a row, it is the row count that was taken for the row length.
  if (pitch_bytes == dimensions[1].count) return std::nullopt;
  return with_misfit(
      {Cause::pitch_as_elements, scaled_text("pitch", pitch_bytes, element_bytes),
       "add the pitch to a char*, and only then cast", access.strides_with_rows(dimensions[1].stride_bytes)},
      dimensions[1].stride_bytes, pitch_bytes);
}

// A loop of copies, each of one row or one slice, whose pointer moves on too far.
Suspicion in_pointer(const CopyEvidence& copy, int64_t element_bytes) {
  const Layout& own = copy.blamed.buffer->layout;
  const bool by_slices = copy.extent().y > 1;
  const int64_t unit_bytes = by_slices ? own.pitch_bytes() * copy.extent().y : own.pitch_bytes();
  const int64_t offset_bytes = copy.blamed.where.offset_bytes;
  const bool by_advance = copy.advance_bytes == unit_bytes * element_bytes;
  const int64_t meant_bytes = offset_bytes / element_bytes;
  const bool by_offset = !copy.advance_bytes && offset_bytes > copy.blamed.size_bytes &&
                         offset_bytes % (own.pitch_bytes() * element_bytes) == 0 &&
                         meant_bytes + copy.blamed.where.span().size_bytes <= copy.blamed.size_bytes;
  if (!by_advance && !by_offset) return std::nullopt;
  return Diagnosis{Cause::pitch_as_elements,
                   by_advance ? scaled_text(by_slices ? "slice pitch" : "pitch", unit_bytes, element_bytes)
                              : scaled_text("pitch", own.pitch_bytes(), element_bytes),
                   "add bytes to a char*, not to a typed pointer"};
}

}  // namespace

Suspicion pitch_as_elements(const AccessEvidence& access) {
  for (const int64_t element_bytes : access.walk.element_sizes()) {
    if (element_bytes == 1) continue;
    if (Suspicion fits =
            access.is_pitched() ? in_pitched(access, element_bytes) : in_flat(access, element_bytes))
      return fits;
  }
  return std::nullopt;
}

Suspicion pitch_as_elements(const CopyEvidence& copy) {
  if (!copy.blamed.is_pitched()) return std::nullopt;
  const int64_t pitch_bytes = copy.blamed.buffer->layout.pitch_bytes();
  for (const int64_t element_bytes : copy.element_sizes()) {
    if (copy.form != CopyForm::flat && copy.blamed.where.pitch_bytes() == pitch_bytes * element_bytes) {
      return Diagnosis{Cause::pitch_as_elements, scaled_text("pitch", pitch_bytes, element_bytes),
                       "pass the pitch as the allocation returned it"};
    }
    if (Suspicion fits = in_pointer(copy, element_bytes)) return fits;
  }
  return std::nullopt;
}

}  // namespace stridescope::analysis
