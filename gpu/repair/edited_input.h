// Between an input and the texts that can be edited in it.
#pragma once

#include "gpu/debugger/input.h"
#include "gpu/debugger/run.h"
#include "gpu/repair/draft.h"

namespace stridescope::repair {

// None for a capture. Of a scenario, its own file and its kernel file, but no header.
std::vector<SourceFile> editable_files(const Input& input, const Run& run);
// Throws UserError if a scenario can no longer be read.
Input edited_input(const Input& input, const Draft& draft);
// The present texts as C++: of a scenario's file, all but its code is blank.
std::vector<SourceFile> code_in(const Input& edited, const Draft& draft);

}  // namespace stridescope::repair
