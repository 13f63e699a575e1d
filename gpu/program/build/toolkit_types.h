// The layouts of the runtime's structs in the user's toolkit, for a program that has no debug information.
#pragma once

#include <optional>
#include <string_view>

#include "gpu/program/host/debug_info.h"
#include "gpu/toolchain/toolkit.h"

namespace stridescope::program {

class ToolkitTypes {
 public:
  ToolkitTypes(const Toolkit& toolkit, const RunControl& control) : toolkit_(toolkit), control_(control) {}

  // The first call builds a small program. The type is empty if that fails.
  HostType find(std::string_view name);

 private:
  const Toolkit& toolkit_;
  const RunControl& control_;
  ProgramSources no_sources_{{}, {}};
  std::optional<DebugInfo> debug_info_;
};

}  // namespace stridescope::program
