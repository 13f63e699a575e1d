// The bytes that stand for a step, in the timeline and in captures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/model/dialect.h"
#include "gpu/model/program_outcome.h"
#include "gpu/model/step.h"

namespace stridescope {

// Goes up when older versions could no longer read what this one writes.
inline constexpr uint32_t step_format = 2;

// What there is to a run besides its steps.
struct RunOrigin {
  bool is_program = false;
  bool cut_short = false;  // The steps end before the scenario or the program did.
  std::optional<ProgramOutcome> program;
  std::vector<SourceFile> sources;
  std::vector<std::string> remarks;
  bool ignores_comments = false;  // Those that mute a finding. It holds for a capture of the run too.
  Dialect dialect = Dialect::cuda;
};

struct EncodedStep {
  Bytes fields;
  std::vector<SharedBytes> blobs;  // Uploads and expected values: shared with the step, not copied.
};

EncodedStep encode_step(const Step& step);
Bytes encode_origin(const RunOrigin& origin);

// These throw WireError. A null blob is left out of the step.
Step decode_step(const EncodedStep& encoded);
RunOrigin decode_origin(const Bytes& bytes);

}  // namespace stridescope
