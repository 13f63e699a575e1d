#include "gpu/repair/reading/values.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/model/element_type.h"

namespace stridescope::repair {
namespace {

using Value = std::optional<int64_t>;

constexpr int64_t pointer_bytes = 8;

Value number_in(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("uUlL") + 1);
  return text.starts_with("0x") ? parse_whole_number(text.substr(2), 16) : parse_whole_number(text);
}

Value compared(std::string_view operation, int64_t a, int64_t b) {
  if (!is_one_of(operation, "< <= > >= == !=")) return std::nullopt;
  const std::string_view holding = a < b ? "< <= !=" : (a > b ? "> >= !=" : "<= >= ==");
  return is_one_of(operation, holding) ? 1 : 0;
}

Value combined(std::string_view operation, int64_t a, int64_t b) {
  int64_t result = 0;
  if (operation == "+") return __builtin_add_overflow(a, b, &result) ? Value() : result;
  if (operation == "-") return __builtin_sub_overflow(a, b, &result) ? Value() : result;
  if (operation == "*") return __builtin_mul_overflow(a, b, &result) ? Value() : result;
  if (is_one_of(operation, "/ %")) return b <= 0 ? Value() : (operation == "/" ? a / b : a % b);
  if (is_one_of(operation, "<< >>"))
    return b < 0 || b > 62 ? Value() : combined(operation == "<<" ? "*" : "/", a, int64_t{1} << b);
  if (operation == "min") return std::min(a, b);
  if (operation == "max") return std::max(a, b);
  return operation == "&" ? a & b : compared(operation, a, b);
}

std::string without_star(std::string_view type) {
  const size_t star = type.rfind('*');
  return star == std::string_view::npos ? "" : std::string(trimmed(type.substr(0, star)));
}

std::string pointee_of_variable(const Flow& flow, const Node& variable) {
  const std::string type = syntax::plain_type(variable.type);
  if (type == "auto") return variable.value != nullptr ? pointee_type(flow, *variable.value) : "";
  if (variable.stars + variable.rank == 0) return "";
  return (contains(variable.type, "const ") ? "const " : "") + type +
         std::string(static_cast<size_t>(variable.stars - (variable.rank > 0 ? 0 : 1)), '*');
}

}  // namespace

// One question, with a bound on the work that it may take.
class Values::Evaluation {
 public:
  Evaluation(const Values& values, End end) : values_(values), flow_(*values.flow_), end_(end) {}

  Value of(const Lead& lead) {
    if (!lead || --steps_left_ < 0 || depth_ > 64) return std::nullopt;
    ++depth_;
    Value value = learnt(lead);
    if (!value) value = lead.members.empty() ? of_expression(lead) : of_index(lead);
    if (!value) value = of_sources(lead);
    --depth_;
    return value;
  }

 private:
  [[nodiscard]] Value learnt(const Lead& lead) const {
    Key key = values_.key_of(lead);
    auto found = values_.known_.find(key);
    std::get<2>(key) = nullptr;
    if (found == values_.known_.end()) found = values_.known_.find(key);
    return found != values_.known_.end() ? Value(found->second) : std::nullopt;
  }

  [[nodiscard]] Value of_index(const Lead& lead) const {
    if (!values_.shape_ || !lead->is(Kind::name, "threadIdx blockIdx blockDim gridDim globalIdx globalDim") ||
        !is_one_of(lead.members.back(), "x y z"))
      return std::nullopt;
    const int axis = lead.members.back().front() - 'x';
    const int64_t extent =
        (is_one_of(lead->word, "blockIdx gridDim") ? 1 : along(values_.shape_->block, axis)) *
        (is_one_of(lead->word, "threadIdx blockDim") ? 1 : along(values_.shape_->grid, axis));
    if (lead->word.ends_with("Dim")) return extent;
    return end_ == End::none ? Value() : (end_ == End::first ? 0 : extent - 1);
  }

  Value of_sources(const Lead& lead) {
    Value common;
    for (const Lead& source : flow_.sources(lead)) {
      const Value value = of(source);
      if (!value || common.value_or(*value) != *value) return std::nullopt;
      common = value;
    }
    return common;
  }

  Value of_pair(const Lead& lead, std::span<const Node* const> operands) {
    const Value a = of(lead.at(operands[0]));
    const Value b = a ? of(lead.at(operands[1])) : std::nullopt;
    return b ? combined(lead->word, *a, *b) : std::nullopt;
  }

  // The variable of `for (int i = a; i < b; i += c)`.
  Value of_counter(const Lead& lead) {
    const Node* variable = flow_.variable_of(lead);
    const Node* loop =
        variable != nullptr && variable->kind == Kind::variable ? variable->parent->parent : nullptr;
    if (end_ == End::none || loop == nullptr || loop->kind != Kind::loop || loop->kids.size() != 4 ||
        variable->value == nullptr || !loop->kid(1).is(Kind::binary, "< <=") ||
        loop->kid(1).kid(0).text != variable->word)
      return std::nullopt;
    const Value first = of(lead.at(variable->value));
    const Value bound = of(lead.at(loop->kid(1).kids[1]));
    const Value step = loop->kid(2).is(Kind::assignment, "+=") ? of(lead.at(loop->kid(2).kids[1])) : 1;
    if (end_ == End::first || !first) return first;
    if (!bound || step.value_or(0) <= 0 || *first < 0 || *bound < 0) return std::nullopt;
    return *first + (*bound - (loop->kid(1).word == "<" ? 1 : 0) - *first) / *step * *step;
  }

  Value of_call(const Lead& lead) {
    const auto arguments = lead->arguments();
    if (arguments.size() == 2 && is_one_of(lead->word, "min max")) return of_pair(lead, arguments);
    const bool converts =
        arguments.size() == 1 && is_one_of(lead->word, "int unsigned long size_t int64_t uint32_t uint64_t");
    return converts ? of(lead.at(arguments[0])) : std::nullopt;
  }

  Value of_expression(const Lead& lead) {
    switch (lead->kind) {
      case Kind::number: return number_in(lead->text);
      case Kind::name:
        return lead->is(Kind::name, "true false") ? (lead->word == "true" ? 1 : 0) : of_counter(lead);
      case Kind::binary: return of_pair(lead, lead->kids);
      case Kind::call: return of_call(lead);
      case Kind::unary: {
        const Value operand = lead->word == "-" ? of(lead.at(lead->kids[0])) : std::nullopt;
        return operand ? combined("-", 0, *operand) : std::nullopt;
      }
      case Kind::conditional: {
        const Value condition = of(lead.at(lead->kids[0]));
        return condition ? of(lead.at(lead->kids[*condition != 0 ? 1 : 2])) : std::nullopt;
      }
      case Kind::size_of: {
        const Value object =
            lead->kids.empty() ? std::nullopt : values_.size_of_object(lead.at(lead->kids[0]));
        return object || lead->type.empty()
                   ? object
                   : values_.size_of_type(lead->type).value_or(values_.element_bytes_);
      }
      default: return std::nullopt;
    }
  }

  const Values& values_;
  const Flow& flow_;
  End end_;
  int steps_left_ = 2000;
  int depth_ = 0;
};

Value Values::work_out(const Lead& lead, End end) const { return Evaluation(*this, end).of(lead); }

Values::Key Values::key_of(const Lead& lead) const {
  const Node* variable = flow_->variable_of(lead);
  return {variable != nullptr ? variable : lead.node, lead.members,
          lead.calls.empty() ? nullptr : lead.calls.back()};
}

void Values::learn(const Lead& lead, int64_t value) {
  const Leads chain = flow_->chain(lead);
  if (chain.empty()) return;
  const Lead& last = chain.back();
  if (last.members.empty() && last->is(Kind::binary, "*")) {
    Leads unknown;
    Value product = 1;
    for (const Node* factor : operands_of(*last.node, "*")) {
      const Value known = of(last.at(factor));
      if (!known) unknown.push_back(last.at(factor));
      if (known && product) product = combined("*", *product, *known);
    }
    if (unknown.size() == 1 && product > 1 && value > 0 && value % *product == 0)
      learn(unknown.front(), value / *product);
  }
  for (const Lead& link : chain) {
    Key key = key_of(link);
    known_[key] = value;
    std::get<2>(key) = nullptr;
    // A helper's other calls have their own values, which their arguments tell.
    if (link.calls.empty() || !of(link.at(link.node))) known_[key] = value;
  }
}

Value Values::size_of_type(std::string_view type) const {
  std::string plain = syntax::plain_type(type);
  for (const Node* declaration : flow_->tree().all(Kind::declaration)) {
    if (declaration->word == "typedef" && declaration->kid(0).word == plain)
      plain = syntax::plain_type(declaration->kid(0).type) + (declaration->kid(0).stars > 0 ? "*" : "");
  }
  if (plain.ends_with('*') || plain == "size_t") return pointer_bytes;
  if (const std::optional<ElementType> known = find_element_type(plain)) return known->size_bytes();
  const auto learnt = sizes_.find(plain);
  return learnt != sizes_.end() ? Value(learnt->second) : std::nullopt;
}

Value Values::size_of_object(const Lead& lead) const {
  const Node* object = &bare(*lead.node);
  int peeled = 0;
  for (; object->kind == Kind::subscript || object->is(Kind::unary, "*"); ++peeled)
    object = &bare(object->kid(0));
  const Node* variable = flow_->tree().declaration_of(*object);
  if (variable == nullptr || variable->kind != Kind::variable || variable->holds(*object))
    return std::nullopt;
  const bool has_decayed = syntax::function_with_parameter(*variable) != nullptr && variable->rank > 0;
  if (has_decayed && peeled == 0) return pointer_bytes;
  Value bytes = peeled < variable->rank + variable->stars && variable->stars > 0
                    ? pointer_bytes
                    : size_of_type(variable->type);
  const auto extents = std::ssize(variable->kids) - (variable->value != nullptr ? 1 : 0);
  if (extents != variable->rank) return std::nullopt;
  for (int axis = peeled; axis < variable->rank && bytes; ++axis) {
    const Value extent = mentions(variable->kid(static_cast<size_t>(axis)), "sizeof")
                             ? Value()
                             : of(lead.at(variable->kids[static_cast<size_t>(axis)]));
    bytes = extent ? combined("*", *bytes, *extent) : std::nullopt;
  }
  return bytes;
}

std::string pointee_type(const Flow& flow, const Node& pointer) {
  const Node* node = &pointer;
  while (node->kind == Kind::group || node->is(Kind::binary, "+ -")) node = node->kids[0];
  if (node->kind == Kind::cast) return without_star(node->type);
  if (node->is(Kind::unary, "&") && node->kid(0).kind == Kind::subscript)
    return pointee_type(flow, node->kid(0).kid(0));
  if (const Node* variable = flow.tree().declaration_of(*node))
    return variable->kind == Kind::variable ? pointee_of_variable(flow, *variable) : "";
  if (node->kind == Kind::member) {
    for (const Node* record : flow.tree().all(Kind::record)) {
      for (const Node* member : syntax::variables_in(*record)) {
        if (member->word == node->word) return pointee_of_variable(flow, *member);
      }
    }
  }
  if (!node->is(Kind::call, "data") || node->kid(0).kind != Kind::member) return "";
  const Node* container = flow.tree().declaration_of(node->kid(0).kid(0));
  const size_t open = container != nullptr ? container->type.find('<') : std::string_view::npos;
  return open == std::string_view::npos
             ? ""
             : std::string(container->type.substr(open + 1, container->type.rfind('>') - open - 1));
}

}  // namespace stridescope::repair
