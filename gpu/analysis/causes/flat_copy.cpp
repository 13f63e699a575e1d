// A 1D copy or memset where rows are pitched.
#include <fmt/core.h>

#include "gpu/analysis/causes/causes.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

Suspicion flat_copy(const CopyEvidence& copy) {
  if (copy.form != CopyForm::flat) return std::nullopt;
  const auto has_other_pitch = [&](const CopyPart& part) {
    return part.is_pitched() && copy.blamed.is_pitched() &&
           part.buffer->layout.pitch_bytes() != copy.blamed.buffer->layout.pitch_bytes();
  };
  const auto is_padded = [](const CopyPart& part) {
    return part.is_pitched() && part.buffer->layout.padding_bytes() > 0;
  };
  const bool pitches_differ = copy.other && has_other_pitch(*copy.other);
  if (!pitches_differ && !is_padded(copy.blamed) && !(copy.other && is_padded(*copy.other)))
    return std::nullopt;

  const Buffer& pitched = copy.blamed.is_pitched() || !copy.other ? *copy.blamed.buffer : *copy.other->buffer;
  const Layout& layout = pitched.layout;
  // A single row is rightly copied flat, so what is wrong with it lies elsewhere.
  if (copy.extent().x <= layout.row_bytes()) return std::nullopt;

  std::string explanation =
      fmt::format("{} treats memory as one run of bytes, but the {}-byte rows of {} lie {} bytes apart",
                  copy.call_name(), layout.row_bytes(), pitched.name, layout.pitch_bytes());
  if (pitches_differ) {
    explanation +=
        fmt::format(" and those of {} {}", copy.other->name(), copy.other->buffer->layout.pitch_bytes());
  }
  return with_misfit({Cause::flat_copy, explanation,
                      fmt::format("go row by row, with {}", call_text(CopyForm::rows, !copy.other))},
                     layout.row_bytes(), layout.pitch_bytes());
}

}  // namespace stridescope::analysis
