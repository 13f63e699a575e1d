#include "gpu/source/mend/mend.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/text_encoding.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/host_code.h"
#include "gpu/source/mend/kernel_fragment.h"
#include "gpu/source/mend/porting.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/source/mend/typography.h"
#include "gpu/source/outline.h"

namespace stridescope {
namespace {

bool is_conditional(const Token& directive) {
  const std::string_view keyword = trimmed(directive.text.substr(1));
  return keyword.starts_with("if") || keyword.starts_with("el") || keyword.starts_with("endif");
}

// The text comes twice: first its definitions, then inside main its statements, so that either may come
// first.
std::string wrap_in_main(const std::string& text, const std::string& restart, std::vector<Mend>& mends) {
  const std::vector<Token> tokens = tokenize(text);
  if (!has_bare_statements(tokens)) return text;
  const std::vector<TopLevelItem> items = top_level_items(tokens);
  const auto first_statement = std::find_if(
      items.begin(), items.end(), [](const auto& item) { return item.kind == ItemKind::statement; });
  note_mend(mends, first_statement->tokens.front().line, "put the statements into a main function");
  // Variables stay outside, for the definitions to use, as far as a definition or a constant follows them.
  const auto first_local =
      std::find_if(std::make_reverse_iterator(first_statement), items.rend(), [](const auto& item) {
        return item.kind == ItemKind::definition || is_one_of(item.tokens.front().text, "const constexpr");
      }).base();

  TextEdits outside(text);
  TextEdits inside(text);
  for (auto item = items.begin(); item != items.end(); ++item) {
    const Token& first = item->tokens.front();
    if (item->kind == ItemKind::directive && is_conditional(first)) continue;
    const bool local =
        item->kind == ItemKind::statement || (item->kind == ItemKind::declaration && item >= first_local);
    (local ? outside : inside).replace(first.offset, item->tokens.back().end(), "");
  }
  return fmt::format("{}\nint main() {{\n{}{}\n}}\n", outside.result(), restart, inside.result());
}

}  // namespace

std::string line_directive(int line, std::string_view path) {
  return fmt::format("#line {} \"{}\"\n", line, escaped_for_c(path));
}

std::string as_plain_code(std::string_view text, std::vector<Mend>& mends) {
  std::string plain = undo_typography(text, mends);
  const std::optional<FragmentKernel> kernel = kernel_around(plain);
  if (!kernel) return plain;
  note_mend(mends, kernel->line, kernel->what);
  return kernel->text;
}

MendedSource mend_source(const SourceFile& source, const std::vector<std::string>& include_dirs) {
  std::vector<Mend> mends;
  const SourceFile plain{source.name, source.compiled_as, as_plain_code(source.text, mends)};
  const PortedText ported = port_source(plain, include_dirs, mends);
  const std::string restart = line_directive(1, source.compiled_as);

  MendedSource mended;
  if (!ported.prelude.empty())
    mended.text = line_directive(1, fmt::format("{}prelude.h", generated_folder)) + ported.prelude;
  mended.text += restart + wrap_in_main(ported.text, restart, mends);
  if (!std::ranges::all_of(mends, &Mend::is_precaution))
    std::erase_if(mends, [](const Mend& mend) { return mend.is_precaution; });
  std::stable_sort(mends.begin(), mends.end(), [](const Mend& a, const Mend& b) { return a.line < b.line; });
  for (const Mend& mend : mends)
    mended.remarks.push_back(
        fmt::format("Mended in a copy of {}, line {}: {}.", source.name, mend.line, mend.what));
  return mended;
}

SourceToCompile::SourceToCompile(SourceFile source, const std::vector<std::string>& include_dirs)
    : source_(std::move(source)) {
  const std::string extension = extension_of(source_.compiled_as);
  // The mends are C++, which a file of plain C may not be compiled as.
  if (extension != ".c" || has_device_code(source_.text)) copy_ = mend_source(source_, include_dirs);
  source_.needs_mending = extension != ".toml" && is_regular_file(source_.compiled_as) &&
                          needs_decoding(read_bytes(source_.compiled_as, source_limit_bytes));
}

bool SourceToCompile::mend() {
  if (is_mended_ || copy_.remarks.empty()) return false;
  return source_.needs_mending = is_mended_ = true;
}

bool SourceToCompile::do_without(std::string_view missing_header) {
  const std::string before = text();
  if (std::ranges::count(tokenize(before), missing_header, included_header) == 0) return false;
  if (!std::exchange(is_mended_, true)) copy_.remarks.clear();
  // Such headers bring these along.
  copy_.text = "#include <cfloat>\n#include <cstdint>\n#include <cuda_fp16.h>\n" +
               without_host_code(before, missing_header);
  copy_.remarks.push_back(fmt::format(
      "{} is not on this machine, so the kernels of {} were compiled without it, and without the host code.",
      missing_header, source_.name));
  return true;
}

std::string SourceToCompile::text() const {
  return is_mended_ ? copy_.text : line_directive(1, source_.compiled_as) + source_.text;
}

}  // namespace stridescope
