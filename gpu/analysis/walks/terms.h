// Fits a stream's addresses as a sum of terms, each a stride times a thread's, block's or loop's index.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/analysis/walks/sample.h"
#include "gpu/analysis/walks/walk.h"

namespace stridescope::analysis {

enum class Mover : uint8_t { thread, block, loop };

struct Term {
  Mover mover = Mover::loop;
  int axis = no_axis;
  int64_t stride_bytes = 0;  // Never 0.
  int64_t extent = 1;        // The values that its index can take.
  // Where a kernel splits its x coordinate with / and %, the index is x / divisor % extent. Else 0.
  int64_t divisor = 0;
};

struct Terms {
  std::vector<Term> terms;
  AxisStrides thread_stride_bytes;
  AxisStrides block_stride_bytes;
  int loop_levels = 0;
  bool complete = true;  // Nothing moves the address in a way that the terms leave out.
};

Terms fit_terms(const Stream& stream, const std::vector<int64_t>& blocks, const LaunchShape& shape);

}  // namespace stridescope::analysis
