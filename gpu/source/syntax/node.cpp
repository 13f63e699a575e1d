#include "gpu/source/syntax/node.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/tokens.h"

namespace stridescope::syntax {

bool Node::is(Kind other, std::string_view words) const { return kind == other && is_one_of(word, words); }

std::span<const Node* const> Node::arguments() const {
  if (kind == Kind::list) return kids;
  if (kind == Kind::call || kind == Kind::launch) return std::span(kids).subspan(kind == Kind::call ? 1 : 2);
  const bool has_parameters =
      (kind == Kind::function || kind == Kind::macro) && !kids.empty() && kids[0] != value;
  return has_parameters ? kid(0).arguments() : std::span<const Node* const>();
}

Nodes all_in(const Node& node) {
  Nodes all;
  for (Nodes waiting{&node}; !waiting.empty();) {
    const Node* next = all.emplace_back(waiting.back());
    waiting.pop_back();
    waiting.insert(waiting.end(), next->kids.rbegin(), next->kids.rend());
  }
  return all;
}

Nodes all_in(const Node& node, Kind kind) {
  Nodes all = all_in(node);
  std::erase_if(all, [&](const Node* each) { return each->kind != kind; });
  return all;
}

const Node* enclosing(const Node& node, Kind kind) {
  const Node* at = &node;
  while (at != nullptr && at->kind != kind) at = at->parent;
  return at;
}

const Node* statement_of(const Node& node) {
  const Node* at = &node;
  while (at != nullptr && !at->is_statement()) at = at->parent;
  return at;
}

const Node& bare(const Node& node) {
  const Node* at = &node;
  while (at->kind == Kind::group || at->kind == Kind::cast) at = &at->kid(0);
  return *at;
}

Nodes operands_of(const Node& node, std::string_view operation) {
  Nodes operands;
  for (Nodes waiting{&node}; !waiting.empty();) {
    const Node* next = waiting.back();
    waiting.pop_back();
    const Node* inner = next;
    while (inner->kind == Kind::group) inner = &inner->kid(0);
    if (inner->kind == Kind::binary && inner->word == operation) {
      waiting.insert(waiting.end(), inner->kids.rbegin(), inner->kids.rend());
    } else {
      operands.push_back(next);
    }
  }
  return operands;
}

bool mentions(const Node& node, std::string_view words) {
  return std::ranges::any_of(tokenize(node.text),
                             [&](const Token& token) { return is_one_of(token.text, words); });
}

bool reads_alike(const Node& a, const Node& b) {
  return std::ranges::equal(tokenize(a.text), tokenize(b.text), {}, &Token::text, &Token::text);
}

std::string plain_type(std::string_view type) {
  const std::vector<Token> tokens = tokenize(type);
  std::string plain;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (is_one_of(word,
                  "const volatile static extern inline constexpr register struct class typename alignas") ||
        (word.starts_with("__") && word.ends_with("__")) ||
        (at + 1 < tokens.size() && is_opencl_qualifier(word))) {
      if (text_at(tokens, at + 1) == "(") at = closing_bracket(tokens, at + 1);
      continue;
    }
    if (!plain.empty() && is_name_character(plain.back()) && is_name_character(word.front())) plain += ' ';
    plain += word;
  }
  return plain;
}

}  // namespace stridescope::syntax
