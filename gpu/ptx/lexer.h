// Cuts PTX text into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stridescope::ptx {

struct Token {
  // A word takes in its dots, so "ld.global.f32", "%tid.x" and ".reg" are one each.
  enum class Kind : uint8_t { end, word, number, string, punctuation };

  Kind kind = Kind::end;
  std::string_view text;
};

class Lexer {
 public:
  explicit Lexer(std::string_view text);

  [[nodiscard]] const Token& peek() const { return next_; }
  [[nodiscard]] bool at(std::string_view text) const { return next_.text == text; }
  [[nodiscard]] bool at_directive() const { return next_.kind == Token::Kind::word && next_.text[0] == '.'; }
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view word();
  int64_t integer();
  // With its escapes undone.
  std::string string();

  // Throws UserError with the line that the lexer is at.
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  [[nodiscard]] char ahead(size_t distance) const;
  void skip_blanks();
  void skip_string();
  void skip_word(bool may_have_exponent);
  void scan();

  std::string_view text_;
  size_t cursor_ = 0;
  Token next_;
};

}  // namespace stridescope::ptx
