// All that is known once an input has run. It never changes, so any thread may read it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "gpu/engine/engine.h"
#include "gpu/model/finding.h"
#include "gpu/model/launch_record.h"

namespace stridescope {

enum class StepKind : uint8_t { allocate, upload, download, copy, fill, host_write, launch, free, other };

struct StepSummary {
  StepKind kind = StepKind::other;
  std::string label;  // "alloc out", "brighten<<<(3,2), (8,8)>>>"
  SourceLine where;
  BufferId buffer = no_buffer;  // The one that it is mainly about.
  bool faulty = false;
};

struct TouchedBuffer {
  BufferId buffer = no_buffer;
  ElementCounts elements;
};

struct LaunchSummary {
  size_t step = 0;
  LaunchRecord record;  // Of a refused launch, only the kernel and the shape.
  bool ran = false;
  double milliseconds = 0;
  std::vector<TouchedBuffer> touched;
};

struct ProgramOutcome {
  int exit_status = 0;
  std::string standard_output;
  std::string standard_error;
};

struct Run {
  EngineKind engine = EngineKind::cpu;
  Verdict verdict = Verdict::none;
  std::vector<SourceFile> sources;
  std::vector<Buffer> buffers;  // By id.
  std::vector<StepSummary> steps;
  std::vector<LaunchSummary> launches;
  std::vector<Finding> findings;  // Root findings first.
  std::optional<ProgramOutcome> program;
  std::string printed;               // By a scenario's kernels.
  std::vector<std::string> remarks;  // About the run itself: what was mended, guessed or left out.
};

}  // namespace stridescope
