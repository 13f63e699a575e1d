// Changes that reach whoever launches a kernel, be it a program or a scenario.
#pragma once

#include <functional>

#include "gpu/repair/reading/scene.h"
#include "gpu/repair/splice.h"

namespace stridescope::repair {

// None for a scenario that has no file.
Splices change_scenario(const Scene& scene, const std::function<void(Scenario&)>& change);

struct NewParameter {
  std::string type;
  std::string name;
  // What a launch gives it, from the buffer that it passes where the finding's launch passes the finding's.
  std::function<std::optional<std::string>(const Buffer&, const Lead& launch)> argument;
  std::string formula;  // The same in a scenario, to follow the buffer's name.
};

// To the kernel and to all of its launches. None unless each of those has something to give.
Splices add_parameter(const Scene& scene, const NewParameter& parameter);

}  // namespace stridescope::repair
