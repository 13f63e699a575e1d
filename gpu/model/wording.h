// The one wording of counts, sizes, coordinates, threads and places, for findings, reports and the window.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/base/run_control.h"
#include "gpu/model/access_kind.h"
#include "gpu/model/buffer.h"
#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"
#include "gpu/model/step.h"

namespace stridescope {

// The form of a verb or a noun that goes with a count.
constexpr std::string_view agreeing(int64_t count, std::string_view one, std::string_view many) {
  return count == 1 ? one : many;
}
// "write", "accesses"
std::string noun_for(int64_t count, std::string_view noun);
// "1 write", "1024 accesses"
std::string counted(int64_t count, std::string_view noun);
// The window sets thousands apart: "1,024", "1,024 rows". Reports, which scripts read, do not.
std::string grouped(int64_t number);
std::string counted_grouped(int64_t count, std::string_view noun);
// "512", "16.8M"
std::string rounded(int64_t number);
// "80 B", "61.0 MiB"
std::string size_text(int64_t bytes);

constexpr char axis_letter(int axis) { return static_cast<char>('x' + axis); }
// "(3,1)", with as many coordinates as the extent has axes.
std::string index_text(Index3 index, Index3 extent);
// As options take them: "3,1,0", "16x8".
std::string coordinates_text(Index3 index);
std::string extent_text(Index3 extent);
// "block (0,0) thread (0,1)"
std::string thread_text(const LaunchShape& shape, const ThreadPlace& place);

// "element (3,1)", "where row 0 ends", "8 bytes past its end"
std::string whereabouts(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes = 1);
// "out + 80 bytes, where row 0 ends"
std::string place_text(const Buffer& buffer, int64_t offset_bytes, int64_t size_bytes);
// "&out (7,4)", "&out (23,2), in padding", "out + 2 B"
std::string pointer_text(const Buffer& buffer, int64_t offset_bytes);
// Where room is short: "out + 1,348 B".
std::string offset_text(std::string_view name, int64_t offset_bytes);

// "src/brighten.cu:5", and the same without the folder.
std::string location_text(const SourceLine& where);
std::string short_location_text(const SourceLine& where);
// "src/brighten.cu:5: message", or the message alone where there is no file to blame.
std::string located(const SourceLine& where, std::string_view message);
// "line 9"
std::string line_text(const CallPath& path);

// "float", or "12-byte element"
std::string type_text(const ElementType& type);
// "cudaMemcpy2D"
std::string call_text(CopyForm form, bool is_fill);

// Reports use these names: "global", "load", "padding". That of no fault is empty.
std::string_view name_of(Space space);
std::string_view name_of(AccessOp op);
std::string_view name_of(Region region);
std::string_view name_of(Fault fault);
// "a store"
std::string_view use_text(ValueUse use);
// To follow a count or an access: "in padding".
std::string_view fault_phrase(Fault fault);

// "add a barrier; tried: the run is then clean"
std::string fix_text(const Fix& fix);

// "at the time limit", or "when it was interrupted"
std::string_view stop_text();
// "12 launches had ended; 3.1 s went to kernels and their checks, and 0.2 s to host code and copies"
std::string time_spent_text(const RunControl& control);

// With a capital, unless the first word looks like code or is that buffer's name.
std::string as_sentence(std::string text, std::string_view buffer = "");

}  // namespace stridescope
