#include "gpu/source/mend/host_code.h"

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/source/outline.h"
#include "gpu/source/text_edits.h"

namespace stridescope {
namespace {

using UsedNames = std::set<std::string_view>;

// What stands in a namespace counts as standing by itself. Its name is noted as one that is there.
void list_items(Tokens tokens, std::vector<Tokens>& items, UsedNames& namespaces) {
  for (const TopLevelItem& item : top_level_items(tokens)) {
    const auto brace =
        static_cast<size_t>(std::ranges::find(item.tokens, "{", &Token::text) - item.tokens.begin());
    const bool is_scope =
        item.tokens.front().text == "namespace" || (item.tokens.front().text == "extern" && brace == 2);
    if (!is_scope || brace == item.tokens.size()) {
      items.push_back(item.tokens);
      continue;
    }
    namespaces.insert(text_at(item.tokens, 1));
    list_items(inside_brackets(item.tokens, brace), items, namespaces);
  }
}

bool is_needed(Tokens item, const UsedNames& used, const UsedNames& namespaces) {
  if (item.front().kind == TokenKind::directive) return true;
  if (std::ranges::any_of(item, [](const Token& token) {
        return is_one_of(token.text, "__global__ __device__ __constant__ __managed__");
      }))
    return true;
  if (item.front().text == "using" && text_at(item, 1) == "namespace")
    return namespaces.contains(text_at(item, 2));
  const bool is_enumeration = item.front().text == "enum" || text_at(item, 1) == "enum";
  // What it declares stands after any template's parameters, and before any value or body.
  int depth = 0;
  for (size_t at = 0; at < item.size(); ++at) {
    const std::string_view text = item[at].text;
    if (text == "<") ++depth;
    if (is_one_of(text, "> >>")) depth -= static_cast<int>(text.size());
    if (depth > 0) continue;
    if (used.contains(text) && is_one_of(text_at(item, at + 1), "( = ; [ { } : , <") &&
        !(at > 0 && item[at - 1].text == "::" && item.front().text != "using") && text != "template")
      return true;
    if (is_one_of(text, "( [") || (text == "{" && !is_enumeration)) at = closing_bracket(item, at);
  }
  return false;
}

// Those that no kernel uses, however indirectly.
std::vector<Tokens> unneeded_items(const std::vector<Token>& tokens) {
  std::vector<Tokens> rest;
  UsedNames namespaces{"std", "cuda", "cooperative_groups", "nvcuda", "cub", "thrust"};
  list_items(tokens, rest, namespaces);
  UsedNames used;
  const auto take = [&](Tokens item) {
    if (!is_needed(item, used, namespaces)) return false;
    const bool is_macro = item.front().kind == TokenKind::directive;
    // A macro counts only once it is named.
    const std::vector<Token> inside = is_macro ? tokenize(item.front().text.substr(1)) : std::vector<Token>();
    if (text_at(inside, 0) == "define" && !used.contains(text_at(inside, 1))) return false;
    for (const Token& token : is_macro ? Tokens(inside) : item) {
      if (token.kind == TokenKind::name) used.insert(token.text);
    }
    return true;
  };
  while (std::erase_if(rest, take) > 0) {
  }
  return rest;
}

}  // namespace

std::string without_host_code(std::string_view text, std::string_view missing_header) {
  const std::vector<Token> tokens = tokenize(text);
  const std::vector<Tokens> rest = unneeded_items(tokens);
  TextEdits edits(text);
  for (const Tokens item : rest) {
    if (item.front().kind != TokenKind::directive) edits.replace(item.front().offset, item.back().end(), "");
  }
  const std::string_view folder = missing_header.substr(0, missing_header.find('/') + 1);
  for (const Token& token : tokens) {
    const std::string_view header = included_header(token);
    const bool is_dropped = std::ranges::any_of(rest, [&](Tokens item) {
      return item.front().offset < token.offset && token.offset < item.back().end();
    });
    if (!is_dropped && (header == missing_header || (!folder.empty() && header.starts_with(folder))))
      edits.replace(token, "");
  }
  return edits.result();
}

}  // namespace stridescope
