#include "gpu/source/syntax/read_file.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/source/syntax/expression_reader.h"

namespace stridescope::syntax {
namespace {

class FileReader : public ExpressionReader {
 public:
  using ExpressionReader::ExpressionReader;

  // What stands in a file, a namespace or a class, up to the token at `end`.
  void read_scope(size_t end, std::vector<Node*>& found) {
    const Deeper deeper(depth_);
    while (at_ < std::min(end, tokens_.size()) && depth_ < nesting_limit) {
      const size_t first = at_;
      read_item(found);
      at_ = std::max(at_, first + 1);
    }
  }

  // The tokens start at `define`.
  Node* macro() {
    at_ = 2;
    std::vector<Node*> kids;
    if (peek() == "(" && tokens_[2].offset == tokens_[1].end()) {
      std::vector<Node*> parameters = items();
      for (Node* parameter : parameters) parameter->kind = Kind::variable;
      kids.push_back(make(Kind::list, 2, parameters));
    }
    Node* value = at_end() ? nullptr : sequence();
    if (!at_end()) value = nullptr;
    if (value != nullptr) kids.push_back(value);
    at_ = tokens_.size();
    Node* macro = make(Kind::macro, 0, kids, tokens_[1].text);
    macro->value = value;
    return macro;
  }

 private:
  // The first of these that is in no brackets; the end if a semicolon comes first.
  [[nodiscard]] size_t next_of(std::string_view words) const {
    for (size_t at = at_; at < tokens_.size(); ++at) {
      const std::string_view text = tokens_[at].text;
      if (is_one_of(text, words)) return at;
      if (is_one_of(text, "; }")) break;
      if (is_one_of(text, "( [ {")) at = closing_bracket(tokens_, at);
    }
    return tokens_.size();
  }

  void read_item(std::vector<Node*>& found) {
    const size_t first = at_;
    if (accept("template")) at_ = angles_end(at_).value_or(at_);
    if (is_one_of(peek(), "public private protected") && peek(1) == ":") {
      at_ += 2;
      return;
    }
    if (peek() == "extern" && peek(1).starts_with('"')) at_ += 2;
    const bool is_alias = accept("typedef");
    const size_t open = next_of("{ = (");
    const bool has_braces =
        text_at(tokens_, open) == "{" || (peek(1).starts_with("__align") && next_of("{") < tokens_.size());
    if (has_braces && is_one_of(peek(), "namespace {")) {
      at_ = open + 1;
      read_scope(closing_bracket(tokens_, open), found);
    } else if (has_braces && is_one_of(peek(), "struct class union")) {
      found.push_back(record(first, is_alias));
    } else if (has_braces && peek() == "enum") {
      at_ = open;
      found.push_back(enumerators());
    } else if (Node* defined = is_alias ? nullptr : function(first)) {
      found.push_back(defined);
    } else {
      Node* read = statement();
      if (is_alias && read->kind == Kind::declaration) read->word = tokens_[first].text;
      found.push_back(read);
    }
  }

  Node* record(size_t first, bool is_alias) {
    const size_t name_end = next_of("{ :");
    std::string_view name = text_at(tokens_, name_end - 1);
    const size_t open = next_of("{");
    at_ = open + 1;
    std::vector<Node*> members;
    read_scope(closing_bracket(tokens_, open), members);
    leave(open);
    if (is_alias && is_name_at(at_)) name = peek();
    at_ = std::min(next_of(";") + 1, tokens_.size());
    return make(Kind::record, first, members, name);
  }

  Node* enumerators() {
    const size_t first = at_;
    const size_t close = closing_bracket(tokens_, at_++);
    std::vector<Node*> constants;
    while (at_ < close && is_name_at(at_)) {
      constants.push_back(variable("const int", at_));
      accept(",");
    }
    leave(first);
    return make(Kind::declaration, first, constants);
  }

  Node* parameters() {
    const size_t open = at_++;
    const size_t close = closing_bracket(tokens_, open);
    std::vector<Node*> found;
    while (at_ < close && !(peek() == "void" && peek(1) == ")")) {
      const size_t first = at_;
      const std::optional<size_t> end = type_end(at_);
      if (!end) return nullptr;
      at_ = *end;
      found.push_back(variable(text_between(first, *end), first));
      if (!accept(",")) break;
    }
    leave(open);
    return make(Kind::list, open, found);
  }

  [[nodiscard]] size_t parameters_start() {
    const size_t first = at_;
    size_t open = next_of("( = {");
    // Attributes such as __launch_bounds__(256), and operator().
    while (open > 0 && text_at(tokens_, open) == "(" &&
           (tokens_[open - 1].text.ends_with("__") || tokens_[open - 1].text == "operator")) {
      leave(open);
      open = next_of("( = {");
    }
    at_ = first;
    return open;
  }

  // Null, with nothing taken, unless one is defined or declared here.
  Node* function(size_t first) {
    const size_t start = at_;
    const size_t open = parameters_start();
    if (text_at(tokens_, open) != "(" || open == start) return nullptr;
    at_ = open;
    std::vector<Node*> kids{parameters()};
    while (is_one_of(peek(), "const noexcept override final")) ++at_;
    const bool is_defined = is_one_of(peek(), "{ : ->");
    if (kids[0] == nullptr || (!is_defined && std::ranges::any_of(kids[0]->kids, [](const Node* each) {
          return each->word.empty() && each->stars == 0 &&
                 !mentions(*each, "int float double size_t unsigned");
        }))) {
      at_ = start;
      return nullptr;
    }
    if (accept(":")) {
      for (kids.push_back(expression()); accept(",");) kids.push_back(expression());
    }
    at_ = next_of("{ ;");
    Node* body = peek() == "{" ? kids.emplace_back(statement()) : nullptr;
    if (body == nullptr) accept(";");
    const bool is_destructor = open >= 2 && tokens_[open - 2].text == "~";
    const size_t name = open - (is_destructor ? 2 : 1);
    Node* made = make(Kind::function, first, kids, text_between(name, open));
    made->type = text_between(first, name);
    made->value = body;
    if (name >= 2 && tokens_[name - 1].text == "::") made->owner = tokens_[name - 2].text;
    return made;
  }

  // From its stars on. Its text starts at `first`.
  Node* variable(std::string_view type, size_t first) {
    Node parts;
    for (; is_one_of(peek(), "* & && const volatile __restrict__ __restrict restrict"); ++at_) {
      parts.stars += peek() == "*" ? 1 : 0;
      parts.is_reference = parts.is_reference || peek().starts_with('&');
    }
    if (is_name_at(at_)) parts.word = tokens_[at_++].text;
    std::vector<Node*> kids;
    for (; peek() == "["; ++parts.rank) std::ranges::copy(items(), std::back_inserter(kids));
    if (accept("=")) {
      parts.value = kids.emplace_back(expression());
    } else if (is_one_of(peek(), "( {")) {
      parts.value = kids.emplace_back(list());
    }
    Node* made = make(Kind::variable, first, kids, parts.word);
    made->type = type;
    made->value = parts.value;
    made->stars = parts.stars;
    made->rank = parts.rank;
    made->is_reference = parts.is_reference;
    return made;
  }

  // Without its semicolon.
  Node* declaration_or_expression() {
    const size_t first = at_;
    const std::optional<size_t> end = type_end(at_);
    size_t name = end.value_or(at_);
    while (is_one_of(text_at(tokens_, name), "* & && const __restrict__ restrict")) ++name;
    if (!end || !is_name_at(name) || !is_one_of(text_at(tokens_, name + 1), "= ; , ( [ { :"))
      return sequence();
    at_ = *end;
    std::vector<Node*> variables{variable(text_between(first, *end), at_)};
    while (accept(",")) variables.push_back(variable(text_between(first, *end), at_));
    return make(Kind::declaration, first, variables);
  }

  Node* control(Kind kind) {
    const size_t first = at_++;
    accept("constexpr");
    const size_t open = at_++;
    const size_t close = closing_bracket(tokens_, open);
    std::vector<Node*> kids;
    const Node* condition = nullptr;
    for (int part = 0; at_ < close; ++part) {
      if (peek() != ";") {
        kids.push_back(declaration_or_expression());
        if (part == (tokens_[first].text == "for" ? 1 : 0)) condition = kids.back();
      }
      if (!accept(";") && !accept(":")) break;
    }
    at_ = std::max(at_, std::min(close + 1, tokens_.size()));
    if (kids.size() != 1 && kind == Kind::branch) kids = {make(Kind::opaque, open)};
    kids.push_back(statement());
    if (kind == Kind::branch && accept("else")) kids.push_back(statement());
    Node* made = make(kind, first, kids, tokens_[first].text);
    made->value = condition;
    return made;
  }

  Node* block() {
    const size_t first = at_++;
    std::vector<Node*> statements;
    while (!at_end() && !accept("}")) {
      const size_t start = at_;
      statements.push_back(statement());
      at_ = std::max(at_, start + 1);
    }
    return make(Kind::block, first, statements);
  }

  Node* statement() {
    const Deeper deeper(depth_);
    while (is_one_of(peek(), "case default") && next_of(":") < tokens_.size()) at_ = next_of(":") + 1;
    accept("try");
    const size_t first = at_;
    if (depth_ > nesting_limit) at_ = tokens_.size();
    if (peek() == "{") return block();
    if (is_one_of(peek(), "if switch catch")) return control(Kind::branch);
    if (is_one_of(peek(), "for while")) return control(Kind::loop);
    if (accept("do")) {
      Node* body = statement();
      Node* test = statement();
      return make(Kind::loop, first, {test, body}, tokens_[first].text);
    }
    const std::string_view word = is_one_of(peek(), "return break continue") ? tokens_[at_++].text : "";
    Node* inner = at_end() || peek() == ";" ? nullptr : declaration_or_expression();
    // A macro's call may do without a semicolon.
    if (inner == nullptr || inner->kind != Kind::call || peek() == ";") {
      if (const size_t end = next_of(";"); end < tokens_.size()) at_ = end + 1;
    }
    if (inner == nullptr || inner->kind != Kind::declaration)
      return make(Kind::statement, first, inner != nullptr ? std::vector{inner} : std::vector<Node*>(), word);
    inner->text = text_between(first, at_);
    return inner;
  }
};

std::vector<Token> tokens_inside(const Token& directive) {
  std::vector<Token> tokens = tokenize(directive.text.substr(1));
  std::erase_if(tokens, [](const Token& token) { return token.text == "\\"; });
  for (Token& token : tokens) {
    token.offset += directive.offset + 1;
    token.line += directive.line - 1;
  }
  return tokens;
}

}  // namespace

const Node& read_file(const SourceFile& file, std::deque<Node>& nodes) {
  std::vector<Token> code;
  std::vector<Node*> items;
  for (const Token& token : tokenize(file.text)) {
    if (token.kind != TokenKind::directive) {
      code.push_back(token);
    } else if (const std::vector<Token> inner = tokens_inside(token);
               inner.size() > 1 && inner[0].text == "define") {
      items.push_back(FileReader(file, inner, nodes).macro());
    }
  }
  if (!code.empty()) FileReader(file, code, nodes).read_scope(code.size(), items);
  std::ranges::stable_sort(items, {}, &Node::begin);
  Node& root = nodes.emplace_back(
      Node{.kind = Kind::file, .text = file.text, .file = &file, .line = 1, .last_line = INT32_MAX});
  for (Node* item : items) {
    item->parent = &root;
    root.kids.push_back(item);
  }
  return root;
}

}  // namespace stridescope::syntax
