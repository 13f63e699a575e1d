#include "gpu/source/mend/text_kind.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/source/mend/kernel_fragment.h"
#include "gpu/source/mend/typography.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/outline.h"

namespace stridescope {

bool has_device_code(std::string_view text) { return contains(text, "__global__") || contains(text, "<<<"); }

TextKind classify_text(std::string_view text) {
  std::vector<Mend> mends;
  const std::string code = undo_typography(text, mends);
  const std::vector<Token> all = tokenize_with_directives(code);
  const bool has_kernel =
      std::any_of(all.begin(), all.end(), [](const Token& token) { return token.text == "__global__"; });
  const std::vector<Token> tokens = tokenize(code);
  if (defines_main(tokens)) return TextKind::program;
  if (has_bare_statements(tokens)) return TextKind::statements;
  if (has_kernel || is_opencl_code(code)) return TextKind::kernels;
  return kernel_around(code) ? TextKind::fragment : TextKind::other;
}

}  // namespace stridescope
