// Numbers and places in the words that the window uses.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/model/access_kind.h"
#include "gpu/model/buffer.h"
#include "gpu/model/launch_shape.h"

namespace stridescope::ui {

// "1,024"
std::string grouped(int64_t number);
// "512", "16.8M"
std::string rounded(int64_t number);
// "1 row", "1,024 rows"
std::string counted(int64_t count, std::string_view noun);
// "80 B", "61.0 MiB"
std::string size_text(int64_t bytes);
// "(7,4)": as many coordinates as the extent has.
std::string index_text(Index3 index, Index3 extent);
// "thread (7,4) of block (0,0)"
std::string thread_text(const LaunchShape& shape, ThreadId thread);
// "float", or "12-byte element"
std::string type_text(const ElementType& type);
// "out + 348 B"
std::string offset_text(std::string_view name, int64_t offset_bytes);
// "element (3,1)", "row 2, 12 bytes into the padding", "8 bytes past the end"
std::string place_text(const Buffer& buffer, int64_t offset_bytes);
// "brighten.cu:5"
std::string line_text(const SourceLine& where);
// "load"
std::string_view op_text(AccessOp op);
// "in padding"; empty for none.
std::string_view fault_text(Fault fault);
// With a capital, unless the first word looks like code or is that buffer's name.
std::string as_sentence(std::string text, std::string_view buffer = "");

}  // namespace stridescope::ui
