#include "gpu/source/opencl_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/source/text_edits.h"
#include "gpu/source/tokens.h"

namespace stridescope {
namespace {

bool is_kernel_mark(Tokens tokens, size_t at) {
  return is_one_of(tokens[at].text, "kernel __kernel") &&
         (is_one_of(text_at(tokens, at + 1), "void __attribute__") || text_at(tokens, at - 1) == "void") &&
         text_at(tokens, at + 1) != "(";
}

void copy_contents(const Token& literal, std::string& opened) {
  const bool is_raw = literal.text.starts_with('R');
  const size_t first = is_raw ? literal.text.find('(') + 1 : 1;
  const size_t end = literal.text.size() - std::min(is_raw ? first - 1 : 1, literal.text.size());
  for (size_t at = first; at < end; ++at) {
    const bool is_escaped = !is_raw && literal.text[at] == '\\';
    if (is_escaped && !contains("\"'", literal.text.substr(++at, 1))) continue;
    opened[literal.offset + at] = literal.text[at];
  }
}

bool is_string(const Token& token) {
  return token.kind == TokenKind::literal && !token.text.starts_with('\'');
}

// Empty for any other name.
std::string index_in_cuda(std::string_view function, char axis) {
  const std::string_view name = index_named_by(function);
  if (name == "globalIdx") return fmt::format("(blockIdx.{0} * blockDim.{0} + threadIdx.{0})", axis);
  if (name == "globalDim") return fmt::format("(gridDim.{0} * blockDim.{0})", axis);
  return name.empty() ? "" : fmt::format("{}.{}", name, axis);
}

std::optional<std::string> word_in_cuda(Tokens tokens, size_t at, bool is_in_parentheses) {
  const std::string_view word = tokens[at].text.substr(tokens[at].text.starts_with("__") ? 2 : 0);
  if (is_kernel_mark(tokens, at)) return "__global__";
  if (word == "barrier") return "__syncthreads";
  // These are common names too.
  if (word != "restrict" && (at + 1 == tokens.size() || tokens[at + 1].kind != TokenKind::name) &&
      is_opencl_qualifier(word))
    return std::nullopt;
  if (word == "local") {
    const auto end = std::ranges::find_if(
        tokens.subspan(at), [](const Token& token) { return is_one_of(token.text, "* ; [ = , )"); });
    const bool is_pointer = end != tokens.end() && end->text == "*";
    return is_pointer && !is_in_parentheses ? "" : std::string(local_parameter_mark);
  }
  if (word == "constant") return is_in_parentheses ? "const" : "__constant__";
  if (word == "restrict" || is_opencl_qualifier(word)) return "";
  if (is_one_of(word, "uchar ushort uint ulong")) return fmt::format("unsigned {}", word.substr(1));
  return std::nullopt;
}

}  // namespace

std::string extension_for_code(std::string_view text) { return is_opencl_code(text) ? ".cl" : ".cu"; }

bool is_opencl_qualifier(std::string_view word) {
  return is_one_of(word.substr(word.starts_with("__") ? 2 : 0),
                   "kernel global local constant private read_only write_only");
}

std::string_view index_named_by(std::string_view function) {
  constexpr auto names =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"get_global_id", "globalIdx"},
                                                                    {"get_global_size", "globalDim"},
                                                                    {"get_local_id", "threadIdx"},
                                                                    {"get_local_size", "blockDim"},
                                                                    {"get_group_id", "blockIdx"},
                                                                    {"get_num_groups", "gridDim"}});
  const auto* found = std::ranges::find(names, function, [](const auto& entry) { return entry.first; });
  return found == names.end() ? "" : found->second;
}

bool is_opencl_code(std::string_view text) {
  if (!contains(text, "kernel") || contains(text, "__global__")) return false;
  const std::vector<Token> tokens = tokenize(text);
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (is_kernel_mark(tokens, at)) return true;
  }
  return false;
}

std::string opencl_in_strings(std::string_view text) {
  if (!contains(text, "get_global_") && !contains(text, "get_local_") && !contains(text, "__kernel"))
    return "";
  std::string blank(text);
  std::ranges::replace_if(blank, [](char c) { return c != '\n'; }, ' ');
  std::string opened = blank;
  bool has_kernels = false;
  const std::vector<Token> tokens = tokenize(text);
  for (auto first = tokens.begin(); first != tokens.end();) {
    if (first->kind == TokenKind::directive) opened.replace(first->offset, first->text.size(), first->text);
    if (!is_string(*first)) {
      ++first;
      continue;
    }
    const auto end = std::find_if(first, tokens.end(), [](const Token& token) {
      return !is_string(token) && token.kind != TokenKind::directive && !is_one_of(token.text, ", \\");
    });
    const size_t start = first->offset;
    const size_t length = end[-1].end() - start;
    for (; first != end; ++first) {
      if (is_string(*first)) copy_contents(*first, opened);
      if (first->kind == TokenKind::directive) opened.replace(first->offset, first->text.size(), first->text);
    }
    const bool holds_kernel = is_opencl_code(std::string_view(opened).substr(start, length));
    if (!holds_kernel) opened.replace(start, length, blank, start, length);
    has_kernels |= holds_kernel;
  }
  return has_kernels ? opened : "";
}

std::string as_cuda_text(std::string_view text) {
  const std::string code = is_opencl_code(text) ? std::string(text) : opencl_in_strings(text);
  if (code.empty()) return std::string(text);
  const std::vector<Token> tokens = tokenize_with_directives(code);
  TextEdits edits(code);
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    depth += (token.text == "(" ? 1 : 0) - (token.text == ")" ? 1 : 0);
    if (token.kind != TokenKind::name) continue;
    const bool has_axis = text_at(tokens, at + 1) == "(" && is_one_of(text_at(tokens, at + 2), "0 1 2") &&
                          text_at(tokens, at + 3) == ")";
    const std::string index =
        has_axis ? index_in_cuda(token.text, static_cast<char>('x' + tokens[at + 2].text[0] - '0')) : "";
    if (!index.empty() || (token.text == "__attribute__" && text_at(tokens, at + 1) == "(")) {
      at = std::min(closing_bracket(tokens, at + 1), tokens.size() - 1);
      edits.replace(token.offset, tokens[at].end(), index);
    } else if (const std::optional<std::string> word = word_in_cuda(tokens, at, depth > 0)) {
      edits.replace(token, *word);
    }
  }
  return edits.result();
}

}  // namespace stridescope
