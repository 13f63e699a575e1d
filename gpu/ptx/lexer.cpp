#include "gpu/ptx/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "gpu/base/source.h"

namespace stridescope::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$' || c == '.';
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) { scan(); }

void Lexer::skip_blanks() {
  while (cursor_ < text_.size()) {
    const std::string_view rest = text_.substr(cursor_);
    if (static_cast<unsigned char>(rest[0]) <= ' ') {
      ++cursor_;
    } else if (rest.starts_with("//")) {
      cursor_ = std::min(text_.find('\n', cursor_), text_.size());
    } else if (rest.starts_with("/*")) {
      const size_t end = text_.find("*/", cursor_ + 2);
      if (end == std::string_view::npos) fail("a comment is never closed");
      cursor_ = end + 2;
    } else {
      return;
    }
  }
}

char Lexer::ahead(size_t distance) const {
  return cursor_ + distance < text_.size() ? text_[cursor_ + distance] : '\0';
}

void Lexer::skip_string() {
  while (ahead(0) != '"') {
    if (ahead(0) == '\0') fail("a string is never closed");
    cursor_ += ahead(0) == '\\' ? 2U : 1U;
  }
  ++cursor_;
}

void Lexer::skip_word(bool may_have_exponent) {
  for (;; ++cursor_) {
    const bool scope_operator = ahead(0) == ':' && ahead(1) == ':';
    const bool exponent_sign =
        may_have_exponent && (ahead(0) == '-' || ahead(0) == '+') && (text_[cursor_ - 1] | ' ') == 'e';
    if (scope_operator) ++cursor_;
    if (!scope_operator && !exponent_sign && !is_word_character(ahead(0))) return;
  }
}

void Lexer::scan() {
  skip_blanks();
  const size_t start = cursor_;
  if (start == text_.size()) {
    next_ = {};
    return;
  }
  const char first = text_[cursor_++];
  Token::Kind kind = Token::Kind::punctuation;
  if (first == '"') {
    kind = Token::Kind::string;
    skip_string();
  } else if (is_word_character(first) || first == '%') {
    kind = is_digit(first) ? Token::Kind::number : Token::Kind::word;
    skip_word(is_digit(first) && (ahead(0) | ' ') != 'x');
  }
  next_ = {kind, text_.substr(start, cursor_ - start)};
}

Token Lexer::take() {
  if (next_.kind == Token::Kind::end) fail("the text ends too early");
  const Token taken = next_;
  scan();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  scan();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail(fmt::format("expected '{}', found '{}'", text, next_.text));
}

std::string_view Lexer::word() {
  if (next_.kind != Token::Kind::word) fail(fmt::format("expected a name, found '{}'", next_.text));
  return take().text;
}

int64_t Lexer::integer() {
  const bool negative = accept("-");
  std::string_view digits = next_.text;
  if (digits.ends_with('U')) digits.remove_suffix(1);
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const int letter = digits[1] | ' ';
    base = 8;
    if (letter == 'x' || letter == 'b') {
      base = letter == 'x' ? 16 : 2;
      digits.remove_prefix(2);
    }
  }
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (error != std::errc{} || end != digits.end())
    fail(fmt::format("expected an integer, found '{}'", next_.text));
  scan();
  return static_cast<int64_t>(negative ? 0 - value : value);
}

std::string Lexer::string() {
  if (next_.kind != Token::Kind::string) fail(fmt::format("expected a string, found '{}'", next_.text));
  std::string_view rest = take().text;
  rest = rest.substr(1, rest.size() - 2);
  std::string plain;
  while (!rest.empty()) {
    size_t used = 1;
    char c = rest[0];
    if (c == '\\') {
      unsigned char code = 0;
      const std::string_view digits = rest.substr(1, 3);
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, 8);
      const size_t named = std::string_view("tnr").find(rest[1]);
      used = error == std::errc{} ? static_cast<size_t>(end - rest.begin()) : 2;
      c = error == std::errc{} ? static_cast<char>(code) : rest[1];
      if (named != std::string_view::npos) c = "\t\n\r"[named];
    }
    plain += c;
    rest.remove_prefix(used);
  }
  return plain;
}

void Lexer::fail(std::string_view problem) const {
  const auto line = std::ranges::count(text_.substr(0, cursor_), '\n') + 1;
  throw UserError({"", static_cast<int>(line)}, fmt::format("line {} of the PTX: {}", line, problem));
}

}  // namespace stridescope::ptx
