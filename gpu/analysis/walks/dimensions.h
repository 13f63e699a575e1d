// Joins the terms of an address into the indices that the kernel's author would recognise.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/analysis/walks/terms.h"

namespace stridescope::analysis {

// By rising stride. No dimension runs across one of the `seams`, such as a pitch, that its stride is finer
// than.
std::vector<Dimension> join_terms(const Terms& fit, const Stream& stream, const std::vector<int64_t>& blocks,
                                  const LaunchShape& shape, const std::vector<int64_t>& seams_bytes);

}  // namespace stridescope::analysis
