// All that goes into a program's build: the sources, and the settings in one form.
#pragma once

#include <string>
#include <vector>

#include "gpu/program/program.h"
#include "gpu/source/mend/mend.h"
#include "gpu/toolchain/toolkit.h"

namespace stridescope::program {

struct Unit {
  SourceToCompile code;
  std::string extension;  // Which tells nvcc the language.
};

// Every path in it is absolute.
struct Recipe {
  std::string directory;
  std::vector<Unit> units;
  std::vector<SourceFile> edited_headers;
  std::vector<std::string> binaries;      // Objects and archives among the sources.
  std::vector<std::string> kernel_files;  // OpenCL's, which the program reads itself.
  CompilerSettings settings;              // With its flags sorted out.
  bool device_code_only = false;          // It is compiled to PTX, and nothing is linked.
};

// The program's own and the command line's, as in Recipe::settings. Throws UserError.
CompilerSettings settings_of(const ProgramRequest& request);
// Reads the sources. Throws UserError.
Recipe make_recipe(const ProgramRequest& request);

// What a sandbox shares: the sources, their headers, and the folders that the settings name.
std::vector<std::string> files_of(const Recipe& recipe);

// Differs wherever the build would, but for the content of the files that the compiler finds by itself.
std::string recipe_key(const Recipe& recipe, const Toolkit& toolkit);

}  // namespace stridescope::program
