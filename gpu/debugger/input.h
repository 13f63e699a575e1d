// What can be run, with which options, and how to tell which kind some files are.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpu/debugger/launch_filter.h"
#include "gpu/program/program.h"
#include "gpu/scenario/play_scenario.h"

namespace stridescope {

struct CaptureFile {
  std::string path;
};

using Input = std::variant<Scenario, Program, CaptureFile>;

struct Muting {
  std::vector<Code> allowed;
  std::vector<Code> denied;
  bool obey_comments = true;  // Those that say `stridescope: allow CODE`.
};

struct RunOptions {
  ScenarioOptions scenario;  // Its shape and compiler settings hold for programs too.
  std::vector<std::string> program_arguments;
  bool inherit_input = false;  // A program with no input of its own reads ours.
  Muting muting;
  LaunchFilter launches;
  std::vector<std::string> views;       // Each holds for every kernel that has its names.
  std::optional<int64_t> align_bytes;   // In place of the `align` of a scenario's buffers.
  bool digests_results = false;         // Into Run::results_digest.
  bool lists_removed_accesses = false;  // Under Run::unchecked. It may take another compilation.
};

// Reads the files; "-" is standard input. What would pass for a file of kernels is a program if it gets
// arguments, or if a header holds a main. Runs nothing. Throws UserError.
Input open_input(const std::vector<std::string>& paths, const RunOptions& options = {});
Input input_of(ScenarioFile file);

// Whether a header that `text` includes, directly or not, defines main. `path` is the text's own.
bool includes_a_main(const std::string& text, const std::string& path,
                     const std::vector<std::string>& include_dirs);

}  // namespace stridescope
