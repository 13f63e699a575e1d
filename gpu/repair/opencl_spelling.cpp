#include "gpu/repair/opencl_spelling.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/tokens.h"

namespace stridescope::repair {
namespace {

// Each new line becomes a string of its own, under the one before.
void put_into_strings(Splice& splice, std::string_view text) {
  const std::vector<Token> tokens = tokenize(text);
  const auto after = std::ranges::lower_bound(tokens, splice.begin, {}, &Token::offset);
  if (after == tokens.begin() || !after[-1].text.starts_with('"') || !contains(splice.text, "\n")) return;
  const Token& literal = after[-1];
  const bool is_inside = splice.begin < literal.end();
  const size_t line_start = text.rfind('\n', literal.offset) + 1;
  const std::string indent(literal.offset - line_start, ' ');
  const std::vector<std::string_view> lines = split(splice.text, '\n');
  std::string quoted(lines.front());
  for (size_t n = 1; n < lines.size(); ++n) {
    const std::string_view code =
        lines[n].substr(std::min({indent.size() + 1, lines[n].find_first_not_of(" \t"), lines[n].size()}));
    quoted +=
        is_inside ? fmt::format("\\n\"\n{}\"{}", indent, code) : fmt::format("\n{}\"{}\\n\"", indent, code);
  }
  splice.text = std::move(quoted);
}

}  // namespace

void spell_in_opencl(Proposal& proposal, const Scene& scene, const Draft& draft) {
  proposal.summary = in_words_of(Dialect::opencl, proposal.summary);
  for (Splice& splice : proposal.splices) {
    splice.text = in_code_of(Dialect::opencl, splice.text);
    if (scene.buffer == nullptr) splice.text = replace_all(splice.text, " | CLK_GLOBAL_MEM_FENCE", "");
    const std::string text =
        draft.text_of(*std::ranges::find(draft.originals(), splice.file, &SourceFile::name));
    if (!opencl_in_strings(text).empty()) put_into_strings(splice, text);
  }
}

}  // namespace stridescope::repair
