// Why something went wrong, and what to change.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/model/finding.h"

namespace stridescope::analysis {

struct Diagnosis {
  std::optional<Cause> cause;  // Left out where the evidence fits none of the named ones.
  std::string explanation;
  std::string hint;
  std::optional<Index3> used_stride_bytes;
  std::vector<RelatedLine> related;
  Facts facts;
};

Diagnosis with_misfit(Diagnosis diagnosis, int64_t taken_bytes, int64_t due_bytes);
Diagnosis with_shape(Diagnosis diagnosis, const LaunchShape& due);

void apply(const Diagnosis& diagnosis, Finding& finding);

// Adds a line and its callers to the related lines, leaving out those that the finding names already.
void relate(Finding& finding, const CallPath& path, std::string_view role);

// A finding on the path's innermost line, with the callers as related lines.
Finding finding_at(Code code, const CallPath& path);

// Names the buffer and relates the line that allocated it.
void concern(Finding& finding, const Buffer& buffer);

}  // namespace stridescope::analysis
