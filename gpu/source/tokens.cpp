#include "gpu/source/tokens.h"

#include <algorithm>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/base/utf8.h"

namespace stridescope {
namespace {

// Each of these takes the text from the token's start, and gives the token's length.

size_t length_through(std::string_view text, std::string_view end, size_t from) {
  const size_t at = text.find(end, from);
  return at == std::string_view::npos ? text.size() : at + end.size();
}

size_t continued_line_length(std::string_view text) {
  size_t end = text.find('\n');
  while (end != std::string_view::npos && text[end - 1] == '\\') end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

// A quote that is not closed on its line, as in prose, stands for itself.
size_t quoted_length(std::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text.front()) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return 1;
}

size_t directive_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != '\n') {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) break;
    if (rest.starts_with("/*")) {
      at += length_through(rest, "*/", 2);
    } else if (rest.starts_with('"')) {
      at += quoted_length(rest);
    } else {
      at += rest.starts_with("\\\n") ? 2U : 1U;
    }
  }
  return at;
}

size_t raw_string_length(std::string_view text) {
  constexpr size_t longest_opening = 19;
  const size_t open = text.substr(0, longest_opening).find('(');
  if (open == std::string_view::npos) return 1;
  return length_through(text, std::string(")").append(text.substr(2, open - 2)).append("\""), open);
}

size_t number_length(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  const std::string_view exponents = hexadecimal ? "pP" : "eE";
  size_t at = 1;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    const bool sign = (c == '+' || c == '-') && contains(exponents, text.substr(at - 1, 1));
    const bool separator = c == '\'' && at + 1 < text.size() && is_digit(text[at + 1]);
    if (!is_name_character(c) && c != '.' && !sign && !separator) break;
  }
  return at;
}

size_t symbol_length(std::string_view text) {
  const char c = text.front();
  if (c == '(' || c == ')' || c == '[' || c == ']' || c == '{' || c == '}' || c == ',' || c == ';') return 1;
  if (text.starts_with("<<<") || text.starts_with("...")) return 3;
  if (text.size() >= 2 &&
      is_one_of(text.substr(0, 2), ":: -> ++ -- << >> <= >= == != && || += -= *= /= |= &= ^="))
    return 2;
  return next_character(text, 0);
}

std::pair<TokenKind, size_t> next_token(std::string_view text, bool starts_line) {
  const char c = text.front();
  const char second = text.size() > 1 ? text[1] : '\0';
  if (c == '/' && second == '/') return {TokenKind::comment, continued_line_length(text)};
  if (c == '/' && second == '*') return {TokenKind::comment, length_through(text, "*/", 2)};
  if (c == '#' && starts_line) return {TokenKind::directive, directive_length(text)};
  if (c == 'R' && second == '"') return {TokenKind::literal, raw_string_length(text)};
  if (c == '"' || c == '\'') {
    const size_t length = quoted_length(text);
    return {length == 1 ? TokenKind::symbol : TokenKind::literal, length};
  }
  if (is_digit(c) || (c == '.' && is_digit(second))) return {TokenKind::number, number_length(text)};
  if (is_name_character(c))
    return {TokenKind::name, std::find_if_not(text.begin(), text.end(), is_name_character) - text.begin()};
  return {TokenKind::symbol, symbol_length(text)};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text, Comments comments) {
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 3);
  int line = 1;
  bool starts_line = true;
  for (size_t at = 0; at < text.size();) {
    if (const char c = text[at]; c == ' ' || (c >= '\t' && c <= '\r')) {
      if (text[at++] == '\n') {
        ++line;
        starts_line = true;
      }
      continue;
    }
    const auto [kind, length] = next_token(text.substr(at), starts_line);
    const Token token{kind, text.substr(at, length), at, line};
    if (kind != TokenKind::comment || comments == Comments::kept) tokens.push_back(token);
    if (kind != TokenKind::comment) starts_line = false;
    line += static_cast<int>(std::count(token.text.begin(), token.text.end(), '\n'));
    at += length;
  }
  return tokens;
}

size_t closing_bracket(Tokens tokens, size_t open) {
  int depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (tokens[at].kind != TokenKind::symbol) continue;
    const char c = tokens[at].text.front();
    if (c == '(' || c == '[' || c == '{') ++depth;
    if ((c == ')' || c == ']' || c == '}') && --depth == 0) return at;
  }
  return tokens.size();
}

std::string_view included_header(const Token& token) {
  constexpr std::string_view keyword = "include";
  if (token.kind != TokenKind::directive) return {};
  std::string_view rest = trimmed(token.text.substr(1));
  if (!rest.starts_with(keyword)) return {};
  rest = trimmed(rest.substr(keyword.size()));
  if (!rest.starts_with('"') && !rest.starts_with('<')) return {};
  const size_t end = rest.find_first_of("\">", 1);
  return end == std::string_view::npos ? std::string_view() : rest.substr(1, end - 1);
}

std::vector<std::string> files_named_as_lines(std::string_view text) {
  std::vector<std::string> names;
  for (const Token& token : tokenize(text)) {
    if (token.kind != TokenKind::directive) continue;
    const std::vector<Token> words = tokenize(token.text.substr(1));
    const size_t at = !words.empty() && words[0].text == "line" ? 2 : 1;
    if (at < words.size() && words[at - 1].kind == TokenKind::number && words[at].text.starts_with('"'))
      names.emplace_back(words[at].text.substr(1, words[at].text.size() - 2));
  }
  return names;
}

}  // namespace stridescope
