// Turns a scenario's buffers and launches into steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/capture/step_sink.h"
#include "gpu/model/compiler_settings.h"
#include "gpu/model/dialect.h"
#include "gpu/scenario/file/scenario.h"

namespace stridescope {

struct ScenarioOptions {
  std::vector<NamedFormula> params;  // From --set.
  std::optional<ShapeOverride> shape;
  CompilerSettings compiler;
};

struct PlayedScenario {
  std::vector<SourceFile> sources;   // Its code, its own file, and the headers if the code compiled.
  std::vector<std::string> remarks;  // Such as that an emptied kernel is shown as written.
  std::shared_ptr<const LoadModule> as_written;  // The code without optimisation, unless that is how it ran.
  Dialect dialect = Dialect::cuda;
};

// Keeps what it compiled and what it computed for the next call, so a change of shape costs neither again.
class ScenarioPlayer {
 public:
  ScenarioPlayer();
  ~ScenarioPlayer();

  // A compile error becomes a Report step for each message; any other mistake in the scenario throws
  // UserError.
  PlayedScenario play(const Scenario& scenario, const ScenarioOptions& options, StepSink& sink,
                      RunControl& control);

  // A whole number of zero or more, with the names as the last play() left them and the block and grid of
  // that launch. Throws UserError.
  [[nodiscard]] int64_t evaluate(const Formula& formula, size_t launch = 0) const;

 private:
  struct Caches;
  std::unique_ptr<Caches> caches_;
};

}  // namespace stridescope
