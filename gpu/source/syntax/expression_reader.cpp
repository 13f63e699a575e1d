#include "gpu/source/syntax/expression_reader.h"

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/source/opencl_text.h"

namespace stridescope::syntax {
namespace {

constexpr std::string_view built_in_types = "void bool char short int long float double signed unsigned auto";
constexpr std::string_view qualifiers =
    "const volatile static extern inline constexpr register struct class enum typename mutable explicit "
    "virtual friend";

bool is_attribute(std::string_view word) {
  return word == "alignas" || (word.starts_with("__") && word.ends_with("__"));
}

// `get_local_id(0)` is read as `threadIdx.x`, and `get_global_id(0)` as `globalIdx.x`.
std::optional<std::pair<std::string_view, std::string_view>> opencl_index(const Node& call) {
  if (call.kind != Kind::call || call.kids.size() != 2 || !is_one_of(call.kid(1).text, "0 1 2"))
    return std::nullopt;
  const std::string_view name = index_named_by(call.word);
  if (name.empty()) return std::nullopt;
  return std::pair(name, std::string_view("xyz").substr(static_cast<size_t>(call.kid(1).text[0] - '0'), 1));
}

}  // namespace

int strength_of(std::string_view operation) {
  constexpr auto levels = std::to_array<std::string_view>(
      {"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"});
  const auto* level =
      std::ranges::find_if(levels, [&](std::string_view words) { return is_one_of(operation, words); });
  return level == levels.end() || operation.empty() ? 0 : static_cast<int>(level - levels.begin()) + 1;
}

bool ExpressionReader::accept(std::string_view text) {
  if (peek() != text) return false;
  ++at_;
  return true;
}

std::string_view ExpressionReader::text_between(size_t first, size_t end) const {
  end = std::min(end, tokens_.size());
  const size_t begin = first < tokens_.size() ? tokens_[first].offset : tokens_.back().end();
  return std::string_view(file_.text).substr(begin, end > first ? tokens_[end - 1].end() - begin : 0);
}

Node* ExpressionReader::make(Kind kind, size_t first, const std::vector<Node*>& kids, std::string_view word) {
  const auto line_at = [&](size_t index) { return tokens_[std::min(index, tokens_.size() - 1)].line; };
  Node& node = nodes_.emplace_back(Node{kind,
                                        text_between(first, at_),
                                        word,
                                        {},
                                        &file_,
                                        line_at(first),
                                        line_at(std::max(at_, first + 1) - 1)});
  for (Node* kid : kids) {
    kid->parent = &node;
    node.kids.push_back(kid);
  }
  return &node;
}

std::optional<size_t> ExpressionReader::angles_end(size_t open) const {
  constexpr size_t longest = 64;
  if (text_at(tokens_, open) != "<") return std::nullopt;
  int depth = 0;
  for (size_t at = open; at < std::min(tokens_.size(), open + longest); ++at) {
    const std::string_view text = tokens_[at].text;
    if (is_one_of(text, "; { } ) ] && || ? <<< <= >= == !=")) break;
    if (is_one_of(text, "( [")) at = closing_bracket(tokens_, at);
    if (text == "<") ++depth;
    if (is_one_of(text, "> >>")) depth -= static_cast<int>(text.size());
    if (depth <= 0) return at + 1;
  }
  return std::nullopt;
}

std::optional<size_t> ExpressionReader::type_end(size_t first) const {
  bool has_base = false;
  size_t at = first;
  while (is_name_at(at)) {
    const std::string_view word = tokens_[at].text;
    if (is_attribute(word)) {
      at = text_at(tokens_, at + 1) == "(" ? closing_bracket(tokens_, at + 1) + 1 : at + 1;
    } else if (!has_base && is_name_at(at + 1) && is_opencl_qualifier(word)) {
      ++at;
    } else if (is_one_of(word, qualifiers) || is_one_of(word, built_in_types)) {
      has_base = has_base || is_one_of(word, built_in_types);
      ++at;
    } else if (has_base || is_one_of(word, "return delete new throw goto else sizeof case using typedef")) {
      break;
    } else {
      at = angles_end(at + 1).value_or(at + 1);
      has_base = text_at(tokens_, at) != "::";
      if (!has_base) ++at;
    }
  }
  return has_base ? std::optional(at) : std::nullopt;
}

std::optional<size_t> ExpressionReader::starred_type_end(size_t first) const {
  std::optional<size_t> end = type_end(first);
  while (end && is_one_of(text_at(tokens_, *end), "* & const __restrict__")) ++*end;
  return end;
}

bool ExpressionReader::is_plainly_type(size_t first, size_t end) const {
  return std::ranges::any_of(tokens_.subspan(first, end - first), [](const Token& token) {
    return is_one_of(token.text, built_in_types) || is_one_of(token.text, "* & const struct <") ||
           token.text.ends_with("_t");
  });
}

bool ExpressionReader::is_cast() const {
  const std::optional<size_t> end = peek() == "(" ? starred_type_end(at_ + 1) : std::nullopt;
  if (!end || text_at(tokens_, *end) != ")" || *end + 1 >= tokens_.size()) return false;
  const Token& next = tokens_[*end + 1];
  return next.kind != TokenKind::symbol || next.text == "(" ||
         (is_one_of(next.text, "* & - ~ !") && is_plainly_type(at_ + 1, *end));
}

Node* ExpressionReader::sequence() {
  const size_t first = at_;
  Node* left = expression();
  while (accept(",")) {
    const std::string_view comma = tokens_[at_ - 1].text;
    left = make(Kind::binary, first, {left, expression()}, comma);
  }
  return left;
}

Node* ExpressionReader::expression() {
  const Deeper deeper(depth_);
  const size_t first = at_;
  Node* left = binary(1);
  if (depth_ > nesting_limit) return left;
  if (accept("?")) {
    Node* then = expression();
    accept(":");
    return make(Kind::conditional, first, {left, then, expression()});
  }
  const size_t length = is_one_of(peek(), "<< >> %") && peek(1) == "=" ? 2 : 1;
  if (length == 1 && !is_one_of(peek(), "= += -= *= /= |= &= ^=")) return left;
  const std::string_view operation = text_between(at_, at_ + length);
  at_ += length;
  return make(Kind::assignment, first, {left, expression()}, operation);
}

Node* ExpressionReader::binary(int least_strength) {
  const size_t first = at_;
  Node* left = unary();
  for (;;) {
    const std::string_view operation = peek();
    const int strength = strength_of(operation);
    const bool closes_chevrons = operation == ">>" && peek(1) == ">";
    if (strength < least_strength || closes_chevrons || peek(1) == "=") return left;
    ++at_;
    left = make(Kind::binary, first, {left, binary(strength + 1)}, operation);
  }
}

Node* ExpressionReader::unary() {
  const Deeper deeper(depth_);
  const size_t first = at_;
  if (depth_ > nesting_limit) {
    at_ = tokens_.size();
    return make(Kind::opaque, first);
  }
  if (peek() == "sizeof") return size_of();
  if (is_cast()) {
    leave(first);
    const std::string_view type = text_between(first + 1, at_ - 1);
    Node* cast = make(Kind::cast, first, {unary()});
    cast->type = type;
    return cast;
  }
  if (!is_one_of(peek(), "* & - + ! ~ ++ -- delete")) return postfix();
  if (tokens_[at_++].text == "delete" && peek() == "[") leave(at_);
  return make(Kind::unary, first, {unary()}, tokens_[first].text);
}

Node* ExpressionReader::size_of() {
  const size_t first = at_++;
  const std::optional<size_t> end = peek() == "(" ? starred_type_end(at_ + 1) : std::nullopt;
  const bool may_be_type = end && text_at(tokens_, *end) == ")";
  std::vector<Node*> kids;
  if (may_be_type && is_plainly_type(at_ + 1, *end)) {
    at_ = *end + 1;
  } else {
    kids.push_back(peek() == "(" ? primary() : unary());
  }
  Node* size = make(Kind::size_of, first, kids);
  if (may_be_type) size->type = text_between(first + 2, *end);
  return size;
}

std::vector<Node*> ExpressionReader::items() {
  const size_t open = at_++;
  const size_t close = closing_bracket(tokens_, open);
  std::vector<Node*> found;
  while (at_ < close) {
    found.push_back(expression());
    if (!accept(",")) break;
  }
  at_ = std::max(at_, std::min(close + 1, tokens_.size()));
  return found;
}

Node* ExpressionReader::list() {
  const size_t first = at_;
  const std::vector<Node*> found = items();
  return make(Kind::list, first, found);
}

Node* ExpressionReader::launch(size_t first, Node* kernel) {
  const size_t open = at_++;
  std::vector<Node*> shape{expression()};
  while (accept(",")) shape.push_back(expression());
  accept(">>");
  accept(">");
  std::vector<Node*> kids{kernel, make(Kind::list, open, shape)};
  if (peek() == "(") std::ranges::copy(items(), std::back_inserter(kids));
  return make(Kind::launch, first, kids, kernel->word);
}

Node* ExpressionReader::applied(size_t first, Node* left) {
  const bool is_index = peek() == "[";
  std::vector<Node*> kids = items();
  kids.insert(kids.begin(), left);
  if (is_index) return make(kids.size() == 2 ? Kind::subscript : Kind::opaque, first, kids, "");
  Node* call = make(Kind::call, first, kids, left->word);
  const auto index = opencl_index(*call);
  return index ? make(Kind::member, first, {make(Kind::name, first, {}, index->first)}, index->second) : call;
}

Node* ExpressionReader::postfix() {
  const size_t first = at_;
  Node* left = primary();
  for (;;) {
    const std::string_view next = peek();
    if (next == "<<<") {
      left = launch(first, left);
    } else if (next == "(" || next == "[" || (next == "{" && left->kind == Kind::name)) {
      left = applied(first, left);
    } else if (is_one_of(next, ". ->") && is_name_at(at_ + 1)) {
      at_ += 2;
      const std::string_view member = tokens_[at_ - 1].text;
      if (const auto end = angles_end(at_); end && text_at(tokens_, *end) == "(") at_ = *end;
      left = make(Kind::member, first, {left}, member);
    } else if (is_one_of(next, "++ --")) {
      ++at_;
      left = make(Kind::unary, first, {left}, next);
    } else {
      return left;
    }
  }
}

Node* ExpressionReader::name() {
  const size_t first = at_;
  std::string_view word;
  while (accept("::") || at_ == first) {
    if (!is_name_at(at_)) break;
    word = tokens_[at_++].text;
    const std::optional<size_t> end = angles_end(at_);
    if (!end || !is_one_of(text_at(tokens_, *end), "( <<< :: {")) continue;
    const std::string_view arguments = text_between(at_ + 1, *end - 1);
    at_ = *end;
    if (!word.ends_with("_cast") || peek() != "(") continue;
    const std::vector<Node*> operand = items();
    Node* cast = make(operand.size() == 1 ? Kind::cast : Kind::opaque, first, operand, word);
    cast->type = arguments;
    return cast;
  }
  return make(Kind::name, first, {}, word);
}

Node* ExpressionReader::primary() {
  const size_t first = at_;
  if (at_end() || is_one_of(peek(), ") ] } ; ,")) return make(Kind::opaque, first);
  if (peek() == "{") return list();
  if (accept("(")) {
    Node* inner = sequence();
    at_ = std::max(at_, std::min(closing_bracket(tokens_, first) + 1, tokens_.size()));
    return make(Kind::group, first, {inner});
  }
  if (accept("new")) {
    at_ = starred_type_end(at_).value_or(at_);
    const std::string_view type = text_between(first + 1, at_);
    const std::vector<Node*> count = peek() == "[" ? items() : std::vector<Node*>();
    Node* made = make(Kind::opaque, first, count, tokens_[first].text);
    made->type = type;
    return made;
  }
  if (peek() == "[") {
    while (!at_end() && !is_one_of(peek(), "{ ;"))
      at_ = is_one_of(peek(), "( [") ? closing_bracket(tokens_, at_) + 1 : at_ + 1;
    leave(at_);
    return make(Kind::opaque, first);
  }
  if (is_name_at(at_) || peek() == "::") return name();
  const TokenKind kind = tokens_[at_++].kind;
  while (kind == TokenKind::literal && !at_end() && tokens_[at_].kind == TokenKind::literal) ++at_;
  return make(kind == TokenKind::number ? Kind::number : Kind::opaque, first);
}

}  // namespace stridescope::syntax
