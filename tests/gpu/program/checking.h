// Checks a whole program, as the tests of this folder all do.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/debugger/debugger.h"
#include "tests/support/engines.h"

namespace stridescope::testing {

using CheckedProgram = std::shared_ptr<const stridescope::Run>;

inline std::string test_program(const std::string& name) { return "tests/gpu/program/programs/" + name; }

// A name on a line of its own, and below it the indented lines that a GPU printed for that case.
inline std::map<std::string, std::string> recorded_answers(const std::string& file) {
  const std::string recorded = read_text(test_program(file));
  std::map<std::string, std::string> answers;
  std::string name;
  for (const std::string_view line : split(trimmed(recorded), '\n')) {
    if (!line.starts_with(' ')) name = line;
    answers[name] += line.starts_with(' ') ? std::string(line) + "\n" : "";
  }
  return answers;
}

inline CheckedProgram check_program(EngineKind engine, const Program& spec, const RunOptions& options = {},
                                    const Limits& limits = {}) {
  Debugger debugger(engine == EngineKind::cuda ? EngineChoice::cuda : EngineChoice::cpu, limits);
  RunControl control;
  return debugger.run(spec, options, control);
}

// "code at line: message" for each error, so that a failed expectation shows them.
inline std::vector<std::string> errors_of(const CheckedProgram& run) {
  std::vector<std::string> errors;
  for (const Finding& finding : run->findings) {
    if (finding.severity == Severity::note) continue;
    errors.push_back(std::string(name_of(finding.code)) + " at " + std::to_string(finding.where.line) + ": " +
                     finding.message);
  }
  return errors;
}

inline std::string output_of(const CheckedProgram& run) {
  return run->program ? run->program->standard_output : "(it did not run)";
}

}  // namespace stridescope::testing
