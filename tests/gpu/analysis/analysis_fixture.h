// Runs scenarios and programs on the engine under test, and sums up their findings for comparing.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "gpu/debugger/debugger.h"
#include "tests/support/engines.h"

namespace stridescope::testing {

using SharedRun = std::shared_ptr<const Run>;

class AnalysisFixture : public OnBothEngines {
 protected:
  SharedRun run_scenario(const std::string& text, double timeout_seconds = 60);
  SharedRun run_program(const std::string& path, const std::vector<std::string>& arguments,
                        bool as_written = false);

 private:
  SharedRun run_input(const Input& input, const RunOptions& options, double timeout_seconds);

  std::unique_ptr<Debugger> debugger_;
};

// "padding-access pitch-ignored", or "leak none".
std::string label_of(const Finding& finding);
// The labels of the errors that follow from no other.
std::vector<std::string> root_errors(const Run& run);
// Every finding in full, for a failed test to show.
std::string listing_of(const Run& run);

}  // namespace stridescope::testing
