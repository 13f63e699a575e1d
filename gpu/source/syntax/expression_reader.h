// Reads expressions and types from tokens, without knowing which names are types. It never fails: what it
// cannot read becomes an opaque node.
#pragma once

#include <deque>
#include <optional>

#include "gpu/source/syntax/node.h"
#include "gpu/source/tokens.h"

namespace stridescope::syntax {

class ExpressionReader {
 public:
  // The tokens are not empty, hold no directive, and are views into the file.
  ExpressionReader(const SourceFile& file, Tokens tokens, std::deque<Node>& nodes)
      : file_(file), tokens_(tokens), nodes_(nodes) {}

  // Up to the next comma. It takes at least one token, unless that closes a bracket or ends a statement.
  Node* expression();
  // With its commas.
  Node* sequence();
  [[nodiscard]] bool at_end() const { return at_ >= tokens_.size(); }

 protected:
  // Counts one level of nesting while it lives.
  class Deeper {
   public:
    explicit Deeper(int& depth) : depth_(depth) { ++depth_; }
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;
    ~Deeper() { --depth_; }

   private:
    int& depth_;
  };

  [[nodiscard]] std::string_view peek(size_t ahead = 0) const { return text_at(tokens_, at_ + ahead); }
  [[nodiscard]] bool is_name_at(size_t index) const {
    return index < tokens_.size() && tokens_[index].kind == TokenKind::name;
  }
  bool accept(std::string_view text);
  // Goes past the bracket that closes the one at `open`.
  void leave(size_t open) { at_ = std::min(closing_bracket(tokens_, open) + 1, tokens_.size()); }
  [[nodiscard]] std::string_view text_between(size_t first, size_t end) const;
  // Of the tokens from `first` up to here.
  Node* make(Kind kind, size_t first, const std::vector<Node*>& kids = {}, std::string_view word = {});
  // At an opening bracket: the expressions in it.
  std::vector<Node*> items();
  Node* list();
  // Past the `<...>` at `open`, if it can be a template's arguments.
  [[nodiscard]] std::optional<size_t> angles_end(size_t open) const;
  // Past the type that starts there, without its stars.
  [[nodiscard]] std::optional<size_t> type_end(size_t first) const;

  const SourceFile& file_;
  Tokens tokens_;
  size_t at_ = 0;
  int depth_ = 0;

 private:
  Node* binary(int least_strength);
  Node* unary();
  Node* size_of();
  Node* postfix();
  Node* applied(size_t first, Node* left);  // A call or a subscript.
  Node* launch(size_t first, Node* kernel);
  Node* primary();
  Node* name();
  [[nodiscard]] std::optional<size_t> starred_type_end(size_t first) const;
  [[nodiscard]] bool is_plainly_type(size_t first, size_t end) const;
  [[nodiscard]] bool is_cast() const;

  std::deque<Node>& nodes_;
};

// How tightly an operator of two operands binds, from 1 for `||` up; 0 for any other token.
int strength_of(std::string_view operation);

}  // namespace stridescope::syntax
