// A whole program as an input: its sources, and how it is built and run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/model/compiler_settings.h"
#include "gpu/model/expectations.h"
#include "gpu/model/limits.h"

namespace stridescope {

struct Program {
  std::vector<std::string> sources;  // Or one executable.
  // Where it runs, and what all its paths are relative to. Empty is the working directory.
  std::string directory;
  std::vector<std::string> args;
  std::optional<std::string> standard_input;
  CompilerSettings compiler;  // Its own, to which those of the command line are added.
  // Pasted or edited text, which stands in for the file of the same `name`; that file need not exist.
  std::vector<SourceFile> texts;
  Expectations expect;
};

// One of its paths, as seen from the working directory.
std::string path_in(const Program& program, const std::string& path);
// Its path, if the program is built already.
std::optional<std::string> executable_of(const Program& program);

// One run of it.
struct ProgramRequest {
  Program program;
  CompilerSettings compiler;   // Its paths are relative to the working directory.
  bool inherit_input = false;  // Where the program has no standard input, it reads ours.
  // The clock of the RunControl starts anew for the build, which gets at least a minute, and for the run.
  double timeout_seconds = Limits{}.timeout_seconds;
};

}  // namespace stridescope
