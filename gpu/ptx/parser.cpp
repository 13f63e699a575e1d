#include "gpu/ptx/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "gpu/ptx/lexer.h"
#include "gpu/ptx/parse_body.h"
#include "gpu/ptx/parse_variable.h"

namespace stridescope::ptx {
namespace {

// The digits of "9.0" or "sm_75", run together.
int digits_of(std::string_view text) {
  std::string digits;
  std::ranges::copy_if(text, std::back_inserter(digits), [](char c) { return c >= '0' && c <= '9'; });
  int value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::vector<Variable> parse_parameters(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    if (!parameters.empty()) lexer.expect(",");
    parameters.push_back(parse_variable(lexer));
    parameters.back().space = StateSpace::param;
  }
  return parameters;
}

void parse_function_directives(Lexer& lexer, Function& function) {
  while (lexer.at_directive()) {
    const std::string_view directive = lexer.word();
    if (directive == ".pragma") {
      while (lexer.take().text != ";") {
      }
      continue;
    }
    int64_t product = 1;
    while (lexer.peek().kind == Token::Kind::number) {
      product = std::min<int64_t>(product * std::clamp<int64_t>(lexer.integer(), 1, 1 << 20), 1 << 20);
      lexer.accept(",");
    }
    if (directive == ".maxntid" || directive == ".reqntid") function.max_block_threads = product;
    if (directive == ".reqnctapercluster") function.cluster_blocks = product;
  }
}

Function parse_function(Lexer& lexer, Module& module) {
  Function function;
  function.is_kernel = lexer.word() == ".entry";
  function.results = parse_parameters(lexer);
  function.name = lexer.word();
  function.parameters = parse_parameters(lexer);
  parse_function_directives(lexer, function);
  function.is_defined = !lexer.accept(";");
  if (function.is_defined) parse_body(lexer, function, module);
  return function;
}

// Returns false if the next token starts no such directive.
bool parse_module_directive(Lexer& lexer, Module& module) {
  if (lexer.accept(".version")) {
    module.version = digits_of(lexer.take().text);
  } else if (lexer.accept(".target")) {
    module.target = digits_of(lexer.word());
    while (lexer.accept(",")) module.is_opencl |= lexer.word() == "texmode_independent";
  } else if (lexer.accept(".address_size")) {
    if (lexer.integer() != 64) lexer.fail("only 64-bit addresses are supported");
  } else if (lexer.accept(".file")) {
    const auto number = static_cast<int>(lexer.integer());
    module.files[number] = lexer.string();
    while (lexer.accept(",")) lexer.integer();
  } else if (lexer.accept(".section")) {
    while (lexer.take().text != "}") {
    }
  } else if (lexer.accept(".pragma") || lexer.accept(".alias")) {
    while (lexer.take().text != ";") {
    }
  } else {
    return lexer.accept(";");
  }
  return true;
}

}  // namespace

Module parse(std::string_view text) {
  Lexer lexer(text);
  Module module;
  std::unordered_map<std::string, size_t> function_numbers;
  while (lexer.peek().kind != Token::Kind::end) {
    if (parse_module_directive(lexer, module)) continue;
    const int64_t start = lexer.peek().text.data() - text.data();
    const bool is_extern = lexer.accept(".extern");
    const bool is_visible =
        is_extern || lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common");
    if (lexer.at(".entry") || lexer.at(".func")) {
      Function function = parse_function(lexer, module);
      function.is_visible = is_visible;
      const auto [entry, is_new] = function_numbers.try_emplace(function.name, module.functions.size());
      if (is_new) module.functions.emplace_back();
      if (is_new || function.is_defined) module.functions[entry->second] = std::move(function);
    } else if (find_state_space(lexer.peek().text)) {
      Variable variable = parse_variable(lexer);
      if (lexer.at(";")) variable.declaration = {start, lexer.peek().text.data() + 1 - text.data() - start};
      variable.is_extern = is_extern;
      variable.is_visible = is_visible;
      module.variables.push_back(std::move(variable));
    } else {
      lexer.fail(fmt::format("'{}' starts no declaration", lexer.peek().text));
    }
  }
  return module;
}

std::string without_variables(std::string_view text, const Module& module,
                              const std::function<bool(const Variable&)>& drops) {
  std::string kept;
  size_t next = 0;
  for (const Variable& variable : module.variables) {
    if (variable.declaration.size_bytes == 0 || !drops(variable)) continue;
    kept += text.substr(next, static_cast<size_t>(variable.declaration.offset_bytes) - next);
    next = static_cast<size_t>(variable.declaration.end_bytes());
  }
  return kept.append(text.substr(next));
}

}  // namespace stridescope::ptx
