#include "gpu/analysis/causes/evidence.h"

#include <algorithm>

#include "gpu/analysis/walks/overlay.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

const Dimension* AccessEvidence::stepping_by(int64_t stride_bytes) const {
  const auto found = std::ranges::find(walk.dimensions, stride_bytes, &Dimension::stride_bytes);
  return found == walk.dimensions.end() ? nullptr : &*found;
}

Index3 AccessEvidence::strides_with_rows(int64_t row_stride_bytes) const {
  Index3 strides{buffer.layout.element_bytes, row_stride_bytes, 0};
  if (buffer.layout.extent.z == 1) return strides;
  strides.z = row_stride_bytes * buffer.layout.extent.y;
  if (walk.dimensions.size() == 3) {
    const bool rows_are_widest = walk.dimensions[2].stride_bytes == row_stride_bytes;
    strides.z = walk.dimensions[rows_are_widest ? 1 : 2].stride_bytes;
  }
  return strides;
}

Diagnosis AccessEvidence::with_facts(Diagnosis diagnosis) const {
  for (const ArrayAxis& axis : overlay(walk, buffer)) {
    const Dimension walked = axis.walked.value_or(Dimension{});
    diagnosis.facts.reaches.push_back(
        {axis.start, axis.count(), axis.room, axis.stride_bytes, walked.thread_span, walked.axis()});
  }
  const std::optional<Index3> used = diagnosis.used_stride_bytes;
  if (!used || diagnosis.facts.misfit || !is_pitched()) return diagnosis;
  const Layout& layout = buffer.layout;
  return used->y != layout.pitch_bytes() ? with_misfit(diagnosis, used->y, layout.pitch_bytes())
                                         : with_misfit(diagnosis, used->z, layout.slice_pitch_bytes());
}

bool CopyPart::overruns() const {
  if (buffer == nullptr && size_bytes == 0) return false;
  return where.offset_bytes < 0 || where.span().end_bytes() > size_bytes;
}

std::string CopyEvidence::call_name() const { return call_text(form, !other); }

std::vector<int64_t> CopyEvidence::element_sizes() const {
  const bool blamed_tells = blamed.buffer != nullptr && (!other || blamed.buffer->type.size_bytes() > 1);
  return likely_element_sizes(blamed_tells || !other || other->buffer == nullptr ? blamed.buffer
                                                                                 : other->buffer);
}

std::vector<int64_t> likely_element_sizes(const Buffer* buffer) {
  if (buffer == nullptr || (buffer->type.name.empty() && buffer->type.size_bytes() == 1))
    return {4, 8, 12, 16};
  std::vector<int64_t> sizes;
  if (buffer->type.size_bytes() > 1) sizes.push_back(buffer->type.size_bytes());
  if (buffer->type.channels > 1 && buffer->type.scalar_bytes > 1) sizes.push_back(buffer->type.scalar_bytes);
  return sizes;
}

}  // namespace stridescope::analysis
