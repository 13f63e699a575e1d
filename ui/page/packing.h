// How what a page shows gets into it. No text of the user's is ever markup, or even readable as such.
#pragma once

#include "gpu/report/json_writer.h"

namespace stridescope::ui {

// JSON, deflated, in base 64.
std::string packed(const Json& value);

// What a run's part of a page may still hold.
struct PageBudget {
  int64_t samples = 0;
  int64_t accesses = 0;
  int64_t text_bytes = 0;
};

}  // namespace stridescope::ui
