// What a run keeps so that it can be played again or saved.
#pragma once

#include "gpu/capture/timeline.h"
#include "gpu/debugger/input.h"

namespace stridescope {

struct Recording {
  Timeline timeline;
  RunOrigin origin;
  Muting muting;
  LaunchFilter launches;  // A capture does not keep it.
};

}  // namespace stridescope
