// Reads a file's functions, types, macros and statements as far as tokens alone tell them.
#pragma once

#include <deque>

#include "gpu/source/syntax/node.h"

namespace stridescope::syntax {

// Both sides of an #if are read. The nodes point into the file and to each other.
const Node& read_file(const SourceFile& file, std::deque<Node>& nodes);

}  // namespace stridescope::syntax
