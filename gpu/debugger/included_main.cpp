#include "gpu/debugger/included_main.h"

#include <algorithm>

#include "gpu/input/compile/headers.h"
#include "gpu/input/files.h"
#include "gpu/input/paste/text_kind.h"

namespace stridescope {

bool includes_a_main(const std::string& text, const std::string& path,
                     const std::vector<std::string>& include_dirs) {
  return std::ranges::any_of(
      user_headers({path, absolute_path(path), text}, include_dirs),
      [](const SourceFile& header) { return classify_text(header.text) == TextKind::program; });
}

}  // namespace stridescope
