// Builds a whole CUDA program if need be, runs it against the stand-in runtime, and turns its calls into
// steps.
#pragma once

#include <string>
#include <vector>

#include "gpu/capture/step_sink.h"
#include "gpu/model/dialect.h"
#include "gpu/model/program_outcome.h"
#include "gpu/program/program.h"

namespace stridescope {

struct ProgramResult {
  std::optional<ProgramOutcome> outcome;  // If it did not run, a Report step has said why.
  bool can_be_built_as_written = false;   // It was built by us, with optimisation.
  std::vector<SourceFile> sources;        // The user's own files, headers included, as they were compiled.
  std::vector<std::string> remarks;  // What was mended, that no kernel was launched, how the program died.
  Dialect dialect = Dialect::cuda;
  std::vector<LoadModule> built_while_running;  // The OpenCL kernels, without optimisation.
};

// Compile errors, unsupported calls, mistakes of the host code and a timeout outside a launch become Report
// steps. Throws UserError for a source that cannot be read, a missing toolkit or a limit that was passed.
ProgramResult run_program(const ProgramRequest& request, StepSink& sink, RunControl& control);

// The program's kernels without optimisation; none if they do not compile. Nothing is run. Throws as above.
std::vector<LoadModule> device_code_as_written(const ProgramRequest& request, const RunControl& control);

}  // namespace stridescope
