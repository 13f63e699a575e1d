// What a cause is judged from: addresses, shapes and sizes, and never the source's text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/analysis/launch_context.h"

namespace stridescope::analysis {

// An access of a kernel that strays from its array's elements, or that leaves some of them out.
struct AccessEvidence {
  const LaunchContext& launch;
  const std::vector<Walk>& all_walks;
  const Walk& walk;
  const Buffer& buffer;

  [[nodiscard]] bool is_pitched() const { return buffer.kind == BufferKind::pitched; }
  [[nodiscard]] const LaunchShape& shape() const { return launch.record.shape; }
  // The first dimension that takes steps of this size; null if none does.
  [[nodiscard]] const Dimension* stepping_by(int64_t stride_bytes) const;
  // The steps along a row, by rows and by slices, given the one that is taken for the rows.
  [[nodiscard]] Index3 strides_with_rows(int64_t row_stride_bytes) const;
  // With how far the walk goes along each axis, and the misfit that a pitched buffer's stride implies.
  [[nodiscard]] Diagnosis with_facts(Diagnosis diagnosis) const;
};

// One side of a copy or fill.
struct CopyPart {
  const Buffer* buffer = nullptr;  // Null on the host.
  Layout where;                    // Within the buffer, or within the host's block.
  int64_t size_bytes = 0;          // Of that buffer or block; 0 if it is not known.

  [[nodiscard]] bool is_pitched() const { return buffer != nullptr && buffer->kind == BufferKind::pitched; }
  [[nodiscard]] bool overruns() const;
  [[nodiscard]] std::string name() const { return buffer != nullptr ? buffer->name : "the host array"; }
};

struct CopyEvidence {
  const StepContext& step;
  CopyForm form = CopyForm::flat;
  CopyPart blamed;
  std::optional<CopyPart> other;  // Nothing for a fill.
  bool blames_destination = true;
  std::optional<int64_t> advance_bytes;  // From where the same line's last call began, in the blamed buffer.

  [[nodiscard]] Index3 extent() const { return blamed.where.extent; }
  [[nodiscard]] std::string call_name() const;
  // The element size of either side's buffer if one is known; else the usual ones.
  [[nodiscard]] std::vector<int64_t> element_sizes() const;
};

// Bytes that were read or copied to the host, though nothing wrote them.
struct UnwrittenEvidence {
  const Buffer& buffer;
  const BufferHistory& history;
  int64_t first_bytes = 0;  // The lowest of them.
  int64_t end_bytes = 0;    // Of all that was wanted.
  std::vector<int64_t> element_sizes;
};

// The sizes that an element of this buffer may have, where only copies have shown it.
std::vector<int64_t> likely_element_sizes(const Buffer* buffer);

}  // namespace stridescope::analysis
