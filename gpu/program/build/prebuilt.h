// An executable that the user built, made ready to run as one that we built is.
#pragma once

#include <string>
#include <vector>

#include "gpu/program/build/build.h"

namespace stridescope::program {

// It has no products and no sources. Throws UserError.
BuiltProgram take_prebuilt(const std::string& executable, const ProgramRequest& request,
                           const Toolkit& toolkit, const ScratchFolder& folder, const RunControl& control);

// Has the loader put the stand-in before all else, and find the libraries of -L and of the toolkit.
std::vector<std::string> preloading_environment(const BuiltProgram& built, const std::string& stand_in_path,
                                                const Toolkit& toolkit);

// A remark for each source that has changed since the executable was linked.
std::vector<std::string> newer_sources(const std::string& executable, const std::vector<SourceFile>& sources);

}  // namespace stridescope::program
