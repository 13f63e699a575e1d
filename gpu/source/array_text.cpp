#include "gpu/source/array_text.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/model/element_type.h"
#include "gpu/source/assignments.h"
#include "gpu/source/expression/expression.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/opencl_text.h"

namespace stridescope {
namespace {

std::optional<int64_t> template_argument(Tokens tokens, std::string_view name, int line,
                                         std::string_view instance) {
  const std::vector<Token> named = tokenize(instance);
  const auto open = std::ranges::find(named, "<", &Token::text);
  if (open == named.end()) return std::nullopt;
  const std::vector<Tokens> arguments = split_at_commas({open + 1, named.end() - 1});
  for (const KernelDeclaration& kernel : find_kernels(tokens)) {
    if (kernel.body.empty() || line < kernel.line || line > kernel.body.back().line) continue;
    for (size_t n = 0; n < std::min(arguments.size(), kernel.template_parameters.size()); ++n) {
      if (std::ranges::count(kernel.template_parameters[n], name, &Token::text) > 0 &&
          !arguments[n].empty() && arguments[n].back().kind == TokenKind::number)
        return std::strtoll(std::string(arguments[n].back().text).c_str(), nullptr, 10);
    }
  }
  return std::nullopt;
}

}  // namespace

ArrayText::ArrayText(const std::string& text) {
  std::vector<Mend> mends;
  text_ = as_plain_code(as_cuda_text(text), mends);
  tokens_ = tokenize(text_);
}

std::pair<size_t, size_t> ArrayText::tokens_of(int line) const {
  const auto range = std::ranges::equal_range(tokens_, line, {}, &Token::line);
  return {range.begin() - tokens_.begin(), range.end() - tokens_.begin()};
}

// A name with two definitions, as under #if, has no value.
std::optional<int64_t> ArrayText::constant(std::string_view name, int line, std::string_view instance,
                                           int depth) const {
  if (const auto given = template_argument(tokens_, name, line, instance)) return given;
  std::vector<std::optional<int64_t>> values;
  for (size_t at = 0; at < tokens_.size() && tokens_[at].line <= line && depth < 4; ++at) {
    const Token& token = tokens_[at];
    if (token.text == name && text_at(tokens_, at + 1) == "=")
      values.push_back(value_of(expression_at(tokens_, at + 2), line, instance, depth + 1));
    if (token.kind != TokenKind::directive || !contains(token.text, name)) continue;
    const std::vector<Token> words = tokenize(token.text.substr(1));
    if (text_at(words, 0) == "define" && text_at(words, 1) == name)
      values.push_back(value_of(Tokens(words).subspan(2), line, instance, depth + 1));
  }
  return !values.empty() && std::ranges::count(values, values.front()) == std::ssize(values) ? values.front()
                                                                                             : std::nullopt;
}

std::optional<int64_t> ArrayText::value_of(Tokens expression, int line, std::string_view instance,
                                           int depth) const try {
  std::string text;
  for (const Token& token : expression) {
    const auto value =
        token.kind == TokenKind::name ? constant(token.text, line, instance, depth) : std::nullopt;
    if (token.kind == TokenKind::name && !value) return std::nullopt;
    text += value ? "(" + std::to_string(*value) + ") " : std::string(token.text) + " ";
  }
  return Expression::compile(text, {}, {}).value().as_whole_number();
} catch (const UserError&) {
  return std::nullopt;
}

// The size must bear them out, since a macro may have been given another value when compiling.
std::vector<int64_t> ArrayText::extents_at(size_t name_at, int64_t size_bytes,
                                           std::string_view instance) const {
  std::vector<std::optional<int64_t>> read;
  for (size_t open = name_at + 1; text_at(tokens_, open) == "["; open = closing_bracket(tokens_, open) + 1)
    read.push_back(value_of(inside_brackets(tokens_, open), tokens_[name_at].line, instance, 0));
  std::vector<int64_t> extents;
  int64_t rest = size_bytes;
  for (const std::optional<int64_t>& extent : read) {
    if (extent < 1 || rest % *extent != 0) return {};
    extents.push_back(*extent);
    rest /= *extent;
  }
  const std::optional<ElementType> type = find_element_type(tokens_[name_at - 1].text);
  const bool is_whole_type = type && !is_one_of(text_at(tokens_, name_at - 2), "long short unsigned signed");
  return extents.size() < 2 || (is_whole_type && type->size_bytes() != rest) ? std::vector<int64_t>()
                                                                             : extents;
}

std::vector<int64_t> ArrayText::extents_of(std::string_view name, int64_t size_bytes, int line,
                                           std::string_view instance) const {
  for (size_t at = tokens_of(line).second; at-- > 1;) {
    if (tokens_[at].text != name || text_at(tokens_, at + 1) != "[") continue;
    size_t start = at;
    while (start > 0 && !is_one_of(tokens_[start - 1].text, "; { } =")) --start;
    if (comes_from(Tokens(tokens_).subspan(start, at - start), "__shared__ __constant__ __device__", {}, 0))
      return extents_at(at, size_bytes, instance);
  }
  return {};
}

bool ArrayText::indexes_by_rows(std::string_view name, int line) const {
  const Tokens function = function_around(tokens_, line);
  bool found = false;
  for (auto [at, end] = tokens_of(line); at < end; ++at) {
    if (tokens_[at].text != name) continue;
    size_t open = text_at(tokens_, at + 1) == "[" ? closing_bracket(tokens_, at + 1) + 1 : at;
    // `&tile[0][0]` is how a flat walk starts.
    if (text_at(tokens_, open) != "[" || text_at(tokens_, at - 1) == "&") return false;
    for (; text_at(tokens_, open) == "["; open = closing_bracket(tokens_, open) + 1) {
      if (comes_from(inside_brackets(tokens_, open), "% & ^ /", function)) return false;
    }
    found = true;
  }
  return found;
}

std::vector<std::pair<std::string_view, bool>> ArrayText::members_on(int line) const {
  const Tokens function = function_around(tokens_, line);
  const auto is_alias = [&](std::string_view name) {
    return std::ranges::any_of(std::array{"&", "*"}, [&](std::string_view sign) {
      return !std::ranges::search(function, std::array<std::string_view, 3>{sign, name, "="}, {},
                                  &Token::text)
                  .empty();
    });
  };
  auto [first, end] = tokens_of(line);
  if (first == end) return {};
  while (first > 0 && !is_one_of(tokens_[first - 1].text, "; { }")) --first;
  while (end < tokens_.size() && !is_one_of(tokens_[end - 1].text, "; { }")) ++end;
  const Tokens statement = Tokens(tokens_).subspan(first, end - first);
  if (std::ranges::count(statement, ";", &Token::text) >
      1 + 2 * std::ranges::count(statement, "for", &Token::text))
    return {};
  std::vector<std::pair<std::string_view, bool>> members;
  for (size_t at = first; at < end; ++at) {
    if (tokens_[at].kind == TokenKind::name && !is_one_of(text_at(tokens_, at + 1), ". ->") &&
        is_alias(tokens_[at].text))
      return {};
    if (is_one_of(text_at(tokens_, at - 1), ". ->"))
      members.emplace_back(tokens_[at].text, text_at(tokens_, at + 1) == "[");
  }
  return members;
}

std::vector<ArrayText::LocalArray> ArrayText::local_arrays_on(int line, std::string_view instance) const {
  const Tokens function = function_around(tokens_, line);
  std::vector<LocalArray> arrays;
  for (const std::string_view name : subscripted_on(line)) {
    const auto is_it = [&](const Token& token) { return token.text == name; };
    const auto at = static_cast<size_t>(std::ranges::find_if(function, is_it) - function.begin());
    if (text_at(function, at + 1) != "[" || std::ranges::count(arrays, name, &LocalArray::name) > 0) continue;
    size_t start = at;
    while (start > 0 && !is_one_of(function[start - 1].text, "; { }")) --start;
    const size_t type_at = start + (is_one_of(function[start].text, "const volatile unsigned") ? 1 : 0);
    const std::optional<ElementType> type = find_element_type(text_at(function, type_at));
    if (!type || (type_at + 1 != at && text_at(function, at - 1) != ",")) continue;
    int64_t size_bytes = type->size_bytes();
    for (size_t open = at + 1; text_at(function, open) == "["; open = closing_bracket(function, open) + 1) {
      const int64_t extent =
          value_of(inside_brackets(function, open), function[at].line, instance, 0).value_or(0);
      size_bytes = extent <= INT32_MAX && size_bytes <= INT32_MAX ? size_bytes * extent : 0;
    }
    if (size_bytes > 0) arrays.push_back({std::string(name), size_bytes});
  }
  return arrays;
}

std::vector<ArrayText::SharedPart> ArrayText::shared_parts(int line) const {
  std::vector<SharedPart> parts;
  const Tokens function = function_around(tokens_, line);
  for (size_t at = 2; at + 2 < tokens_.size(); ++at) {
    const Token& token = tokens_[at];
    const bool is_inside = !function.empty() && &token >= function.data() && &token <= &function.back();
    if (!is_inside || token.kind != TokenKind::name) continue;
    if (tokens_[at + 1].text == "[" && tokens_[at + 2].text == "]")
      parts.push_back({token.text, token.line, true});
    if (tokens_[at - 1].text != "*" || tokens_[at + 1].text != "=") continue;
    const Tokens value = expression_at(tokens_, at + 2);
    const bool is_cut = std::ranges::any_of(parts, [&](const SharedPart& part) {
      return std::ranges::count(value, part.name, &Token::text) > 0;
    });
    const bool is_set_once = values_of(function, token.text).size() == 1;
    if (is_cut && is_set_once && !comes_from(value, "threadIdx thread_rank ++ +=", function) &&
        std::ranges::count(value, "?", &Token::text) == 0)
      parts.push_back({token.text, token.line, false});
  }
  return parts;
}

std::vector<std::string_view> ArrayText::subscripted_on(int line) const {
  std::vector<std::string_view> names;
  for (auto [at, end] = tokens_of(line); at < end; ++at) {
    if (tokens_[at].kind == TokenKind::name && text_at(tokens_, at + 1) == "[")
      names.push_back(tokens_[at].text);
  }
  return names;
}

std::string_view ArrayText::assigned_on(int line) const {
  std::vector<std::string_view> names;
  for (auto [at, end] = tokens_of(line); at < end; ++at) {
    if (text_at(tokens_, at + 1) == "[" &&
        is_one_of(text_at(tokens_, closing_bracket(tokens_, at + 1) + 1), "= += -= *= /="))
      names.push_back(tokens_[at].text);
  }
  return names.size() == 1 ? names.front() : "";
}

}  // namespace stridescope
