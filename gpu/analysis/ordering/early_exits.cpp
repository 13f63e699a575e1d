#include "gpu/analysis/ordering/early_exits.h"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace stridescope::analysis {
namespace {

// The text between the closing braces in the first column round a line: its function, or more.
std::string_view function_around(std::string_view text, int line) {
  size_t position = 0;
  for (int passed = 1; passed < line && position < text.size(); ++passed) {
    position = std::min(text.find('\n', position), text.size() - 1) + 1;
  }
  const size_t previous_end = position < 2 ? std::string_view::npos : text.rfind("\n}", position - 2);
  const size_t start = previous_end == std::string_view::npos ? 0 : previous_end;
  return text.substr(start, text.find("\n}", position) - start);
}

// Words and single signs, without comments or preprocessor lines.
std::vector<std::string_view> tokens_of(std::string_view text) {
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    size_t length =
        std::max<size_t>(1, static_cast<size_t>(std::ranges::find_if_not(text, in_word) - text.begin()));
    if (text.starts_with("//") || text.starts_with('#')) {
      length = text.find('\n');
    } else if (text.starts_with("/*")) {
      length = std::min(text.find("*/"), text.size()) + 2;
    } else if (std::isspace(static_cast<unsigned char>(text.front())) == 0) {
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

bool has_early_exit(std::string_view function) {
  const std::vector<std::string_view> tokens = tokens_of(function);
  for (size_t index = 1; index + 1 < tokens.size(); ++index) {
    const bool follows_statement = tokens[index - 1] == ";" || tokens[index - 1] == "}";
    if (tokens[index] == "return" && tokens[index + 1] == ";" && follows_statement) return true;
    if (tokens[index] == "else" || tokens[index] == "switch" || tokens[index] == "goto") return true;
  }
  return false;
}

}  // namespace

std::vector<bool> find_early_exits(const KernelInfo& kernel, std::span<const SourceFile> sources) {
  const auto may_exit_early = [&](const SourceLine& where) {
    const auto source = std::ranges::find(sources, where.file, &SourceFile::name);
    return source == sources.end() || source->text.empty() ||
           has_early_exit(function_around(source->text, where.line));
  };
  std::vector<bool> found;
  found.reserve(kernel.barriers.size());
  for (const Barrier& barrier : kernel.barriers) {
    found.push_back(barrier.path.empty() || std::ranges::any_of(barrier.path, may_exit_early));
  }
  return found;
}

}  // namespace stridescope::analysis
