#include "gpu/ptx/parse_body.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "gpu/ptx/parse_variable.h"

namespace stridescope::ptx {
namespace {

constexpr int64_t max_registers = 1 << 22;
constexpr size_t max_scope_depth = 200;

class BodyParser {
 public:
  BodyParser(Lexer& lexer, Function& function, Module& module)
      : lexer_(lexer), function_(function), module_(module) {}

  void parse() {
    lexer_.expect("{");
    scopes_.emplace_back();
    while (!scopes_.empty()) {
      if (lexer_.accept("{")) {
        if (scopes_.size() == max_scope_depth) lexer_.fail("braces nest too deeply");
        scopes_.push_back({.first_instruction = function_.body.size()});
      } else if (lexer_.accept("}")) {
        close_scope();
      } else if (lexer_.at_directive()) {
        parse_directive();
      } else if (!lexer_.accept(";")) {
        parse_statement();
      }
    }
  }

 private:
  struct NameScope {
    size_t first_instruction = 0;
    std::unordered_map<std::string, RegisterId> registers;
    std::unordered_map<std::string, std::string> renamed;  // Labels and variables.
  };

  // Labels may be used before they are declared, so names are replaced once their scope is whole.
  void close_scope() {
    const NameScope& scope = scopes_.back();
    for (size_t n = scope.first_instruction; n < function_.body.size() && !scope.renamed.empty(); ++n) {
      for_each_name(function_.body[n], [&](std::string& name) {
        if (const auto found = scope.renamed.find(name); found != scope.renamed.end()) name = found->second;
      });
    }
    scopes_.pop_back();
  }

  // No PTX name holds a '#', so the new one is unique.
  std::string declare(const std::string& name) {
    if (scopes_.size() == 1) return name;
    return scopes_.back().renamed[name] = fmt::format("{}#{}", name, nested_names_++);
  }

  void parse_directive() {
    if (lexer_.accept(".loc")) {
      parse_position();
    } else if (lexer_.peek().text.starts_with(".reg")) {
      parse_registers();
    } else if (find_state_space(lexer_.peek().text)) {
      Variable variable = parse_variable(lexer_);
      const bool per_thread = variable.space == StateSpace::local || variable.space == StateSpace::param;
      if (per_thread) variable.name = declare(variable.name);
      (per_thread ? function_.variables : module_.variables).push_back(std::move(variable));
    } else {
      while (lexer_.take().text != ";") {
      }
    }
  }

  std::array<int, 3> parse_file_line_column() {
    std::array<int, 3> place{};
    for (int& part : place) part = static_cast<int>(lexer_.integer());
    return place;
  }

  void parse_position() {
    const auto place = parse_file_line_column();
    Position position{place[0], place[1], -1};
    while (lexer_.accept(",")) {
      if (lexer_.word() == "inlined_at") {
        const auto caller = parse_file_line_column();
        const auto [entry, is_new] =
            latest_at_.try_emplace(caller, static_cast<int>(module_.positions.size()));
        if (is_new) module_.positions.push_back({caller[0], caller[1], -1});
        position.inlined_at = entry->second;
      } else {
        lexer_.word();
        if (lexer_.accept("+")) lexer_.integer();
      }
    }
    // Line 0 marks code that the optimiser merged from several lines. The line before it is the best guess.
    if (position.line == 0) return;
    position_ = latest_at_[place] = static_cast<int>(module_.positions.size());
    module_.positions.push_back(position);
  }

  void parse_registers() {
    std::optional<Type> type;
    while (lexer_.at_directive()) {
      for (const std::string_view part : parse_parts(lexer_)) type = find_type(part);
    }
    if (!type) lexer_.fail("a register has no known type");
    do {
      const std::string name(lexer_.word());
      if (!lexer_.accept("<")) {
        scopes_.back().registers[name] = function_.add_register(*type);
        continue;
      }
      const int64_t count = lexer_.integer();
      if (count > max_registers - std::ssize(function_.registers))
        lexer_.fail("there are too many registers");
      if (scopes_.size() == 1)
        function_.register_families[name] = static_cast<RegisterId>(function_.registers.size());
      for (int64_t n = 0; n < count; ++n)
        scopes_.back().registers[name + std::to_string(n)] = function_.add_register(*type);
      lexer_.expect(">");
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_statement() {
    std::optional<Operand> guard;
    if (lexer_.accept("@")) {
      guard = parse_scalar();
      if (guard->kind != Operand::Kind::reg) lexer_.fail("a guard is no register");
    }
    const std::string word(lexer_.word());
    Instruction instruction = make_instruction(word, {});
    if (lexer_.accept(":")) {
      if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) return;
      instruction = make_instruction("label", {Operand::of_name(declare(word))});
      if (lexer_.accept(".branchtargets")) {
        instruction.opcode = "branchtargets";
        parse_operands(instruction);
      }
    } else {
      while (lexer_.at_directive()) {
        for (const std::string_view part : parse_parts(lexer_)) instruction.modifiers.emplace_back(part);
      }
      parse_operands(instruction);
    }
    instruction.guard = std::move(guard);
    instruction.position = position_;
    function_.body.push_back(std::move(instruction));
  }

  void parse_operands(Instruction& instruction) {
    if (lexer_.accept(";")) return;
    do instruction.operands.push_back(parse_operand());
    while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Operand parse_operand() {
    if (lexer_.accept("[")) return parse_address();
    Operand operand = lexer_.at("{") || lexer_.at("(") ? parse_list() : parse_scalar();
    if (!lexer_.accept("|")) return operand;
    return {.kind = Operand::Kind::pair, .items = {std::move(operand), parse_scalar()}};
  }

  Operand parse_list() {
    const std::string_view closer = lexer_.take().text == "{" ? "}" : ")";
    Operand list{.kind = Operand::Kind::list};
    while (!lexer_.accept(closer)) {
      if (!list.items.empty()) lexer_.expect(",");
      list.items.push_back(parse_scalar());
    }
    // Triton writes every scalar so.
    return closer == "}" && list.items.size() == 1 ? list.items.front() : list;
  }

  Operand parse_address() {
    Operand address = Operand::of_address(parse_scalar(), 0);
    if (address.items[0].kind == Operand::Kind::name)
      address.value = std::exchange(address.items[0].value, 0);
    if (lexer_.accept("+") || lexer_.at("-")) address.value = lexer_.integer();
    // Textures and surfaces take coordinates here.
    while (lexer_.accept(",")) address.items.push_back(lexer_.at("{") ? parse_list() : parse_scalar());
    lexer_.expect("]");
    return address;
  }

  Operand parse_scalar() {
    const bool negated = lexer_.accept("!");
    if (lexer_.peek().kind != Token::Kind::word) return parse_constant(lexer_);
    const std::string name(lexer_.word());
    if (name == "_") return {};
    if (name == "WARP_SZ") return Operand::of_integer(32);
    const std::string stem = name.substr(0, name.find('.'));
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      const auto& registers = scopes_[depth].registers;
      if (const auto found = registers.find(stem); found != registers.end()) {
        Operand operand = Operand::of_register(found->second);
        operand.negated = negated;
        if (stem.size() < name.size()) operand.name = name.substr(stem.size() + 1);
        return operand;
      }
    }
    Operand operand = Operand::of_name(name);
    if (lexer_.accept("+")) operand.value = lexer_.integer();
    return operand;
  }

  Lexer& lexer_;
  Function& function_;
  Module& module_;
  std::vector<NameScope> scopes_;
  std::map<std::array<int, 3>, int> latest_at_;
  int position_ = -1;
  int nested_names_ = 0;
};

}  // namespace

void parse_body(Lexer& lexer, Function& function, Module& module) {
  BodyParser(lexer, function, module).parse();
}

}  // namespace stridescope::ptx
