// The phrases that findings are written with.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/model/buffer.h"
#include "gpu/model/launch_shape.h"
#include "gpu/model/step.h"

namespace stridescope::analysis {

// "1 write", "84 writes"
std::string counted(int64_t count, std::string_view noun);
// The verb's form that goes with a count.
constexpr std::string_view agreeing(int64_t count, std::string_view one, std::string_view many) {
  return count == 1 ? one : many;
}

// "(3,1)", with as many coordinates as the extent has axes.
std::string index_text(Index3 index, Index3 extent);
// "16x8"
std::string extent_text(Index3 extent);
// As a launch takes it: "256", "dim3(16, 8)".
std::string dim3_text(Index3 extent);
// "block (0,0) thread (0,1)"
std::string thread_text(const LaunchShape& shape, const ThreadPlace& place);
// "out + 80 bytes, where row 0 ends"
std::string place_text(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes);
// "line 9"
std::string line_text(const CallPath& path);

// What to write for the type in code: its name, or T where it has none or not that size.
std::string type_text(const ElementType& type, int64_t size_bytes);
// "cudaMemcpy2D"
std::string call_text(CopyForm form, bool is_fill);

constexpr char axis_letter(int axis) { return static_cast<char>('x' + axis); }

}  // namespace stridescope::analysis
