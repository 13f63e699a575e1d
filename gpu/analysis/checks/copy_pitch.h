// Whether a copy or fill keeps to the rows and slices of a pitched buffer.
#pragma once

#include <optional>
#include <string>

#include "gpu/analysis/causes/evidence.h"

namespace stridescope::analysis {

// What the call does wrong on the blamed side, to follow its name in a message; nothing if all is well.
std::optional<std::string> pitch_mismatch(const CopyEvidence& copy);

}  // namespace stridescope::analysis
