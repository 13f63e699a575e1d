// The commands. Each returns what its exit status stands for, and throws UserError for bad input.
#pragma once

#include <string>

#include "app/options.h"

namespace stridescope::app {

// Without it, nothing of ui/ that needs GL is linked.
inline constexpr bool has_gui = STRIDESCOPE_HAS_GUI != 0;

Verdict window_command(const Options& options);
Verdict check_command(const Options& options);
Verdict fix_command(const Options& options);
Verdict trace_command(const Options& options);
Verdict render_command(const Options& options);
Verdict test_command(const Options& options);
Verdict sweep_command(const Options& options);
Verdict export_command(const Options& options);
Verdict doctor_command(const Options& options);

// What `render` can draw, for its help.
std::string view_choices();
std::string colouring_choices();

}  // namespace stridescope::app
