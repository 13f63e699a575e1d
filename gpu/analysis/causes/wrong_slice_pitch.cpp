// Slices stepped by the pitch times something other than the height.
#include <fmt/core.h>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

std::string slices_text(int64_t given_bytes, int64_t pitch_bytes, int64_t height) {
  const std::string step = given_bytes % pitch_bytes == 0 ? counted(given_bytes / pitch_bytes, "row")
                                                          : counted(given_bytes, "byte");
  return fmt::format("slices are stepped by {}, but each has {} of {} bytes", step, counted(height, "row"),
                     pitch_bytes);
}

Suspicion in_pitched_volume(const AccessEvidence& access) {
  const Layout& layout = access.buffer.layout;
  const Dimension* rows = access.stepping_by(layout.pitch_bytes());
  if (rows == nullptr) return std::nullopt;
  const Dimension* right = access.stepping_by(layout.slice_pitch_bytes());
  if (right != nullptr && right != rows) return std::nullopt;
  for (const Dimension& slices : access.walk.dimensions) {
    if (&slices == rows || slices.stride_bytes < layout.row_bytes()) continue;
    const bool skips_slices = slices.stride_bytes % layout.slice_pitch_bytes() == 0;
    if (skips_slices && !is_sized_for(slices, layout.extent.z)) continue;
    return Diagnosis{Cause::wrong_slice_pitch,
                     slices_text(slices.stride_bytes, layout.pitch_bytes(), layout.extent.y),
                     "step slices by the pitch times the height",
                     Index3{layout.element_bytes, layout.pitch_bytes(), slices.stride_bytes}};
  }
  return std::nullopt;
}

// A volume in a flat or a 2D allocation. The three counts fill the buffer exactly and the rows are right, so
// only the last stride can be wrong.
Suspicion in_flat_volume(const AccessEvidence& access) {
  const std::vector<Dimension>& dimensions = access.walk.dimensions;
  if (!access.walk.exact || dimensions.size() != 3) return std::nullopt;
  const Dimension& rows = dimensions[1];
  const Dimension& slices = dimensions[2];
  const int64_t pitch_bytes =
      access.is_pitched() ? access.buffer.layout.pitch_bytes() : dimensions[0].reach_bytes();
  if (rows.stride_bytes != pitch_bytes || slices.stride_bytes == rows.reach_bytes() ||
      slices.stride_bytes % rows.stride_bytes != 0 ||
      rows.reach_bytes() * slices.count != access.buffer.size_bytes) {
    return std::nullopt;
  }
  return with_misfit(
      {Cause::wrong_slice_pitch, slices_text(slices.stride_bytes, rows.stride_bytes, rows.count),
       fmt::format("step slices by the {} times the height", access.is_pitched() ? "pitch" : "width"),
       Index3{access.buffer.layout.element_bytes, rows.stride_bytes, slices.stride_bytes}},
      slices.stride_bytes, rows.reach_bytes());
}

}  // namespace

Suspicion wrong_slice_pitch(const AccessEvidence& access) {
  return access.is_pitched() && access.buffer.layout.extent.z > 1 ? in_pitched_volume(access)
                                                                  : in_flat_volume(access);
}

Suspicion wrong_slice_pitch(const CopyEvidence& copy) {
  const CopyPart& part = copy.blamed;
  const int64_t pitch_bytes = part.where.pitch_bytes();
  if (copy.form == CopyForm::flat || pitch_bytes < copy.extent().x) return std::nullopt;
  const bool is_volume = part.is_pitched() && part.buffer->layout.extent.z > 1;
  if (part.is_pitched() && pitch_bytes != part.buffer->layout.pitch_bytes()) return std::nullopt;
  const int64_t height = is_volume ? part.buffer->layout.extent.y : copy.extent().y;

  if (copy.extent().z > 1) {
    const int64_t given_bytes = part.where.slice_pitch_bytes();
    const bool would_fit =
        is_volume || part.size_bytes == 0 || pitch_bytes * height * copy.extent().z <= part.size_bytes;
    if (given_bytes == pitch_bytes * height || !would_fit) return std::nullopt;
    return with_misfit({Cause::wrong_slice_pitch, slices_text(given_bytes, pitch_bytes, height),
                        "give the whole array's height as ysize"},
                       given_bytes, pitch_bytes * height);
  }
  if (!is_volume || copy.extent().y != height || copy.advance_bytes.value_or(0) == 0 ||
      copy.advance_bytes == pitch_bytes * height) {
    return std::nullopt;
  }
  const int64_t advance_bytes = copy.advance_bytes.value_or(0);
  return with_misfit({Cause::wrong_slice_pitch, slices_text(advance_bytes, pitch_bytes, height),
                      "step slices by the pitch times the height"},
                     advance_bytes, pitch_bytes * height);
}

}  // namespace stridescope::analysis
