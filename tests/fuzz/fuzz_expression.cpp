// Any text is an expression or a UserError, and a run of elements agrees with its elements taken singly.
#include <cmath>
#include <cstdlib>

#include "gpu/input/scenario/expression.h"

namespace stridescope {
namespace {

std::optional<Binding> fuzzed_binding(const std::string& name) {
  if (name == "x") return Coordinate::x;
  if (name == "y") return Coordinate::y;
  if (name == "n") return Value::of_integer(INT64_MIN);
  if (name == "f") return Value::of_double(0.5);
  if (name == "p") return Value{ValueKind::pointer, 4096};
  return std::nullopt;
}

void check_expression(std::string_view text) {
  const Expression expression =
      Expression::compile(text, {}, {fuzzed_binding, [] { return std::vector<std::string>{"width"}; }});
  RunEvaluator together(expression);
  int64_t x = 0;
  for (const int64_t bits : together.evaluate({0, 2, 0}, 0, 5)) {
    const Value alone{expression.kind(), RunEvaluator(expression).evaluate({x++, 2, 0}, 0, 1).front()};
    if (alone.bits != bits && !std::isnan(alone.as_double())) std::abort();
  }
}

}  // namespace
}  // namespace stridescope

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    stridescope::check_expression({data, size});
  } catch (const stridescope::UserError&) {
    return 0;
  }
  return 0;
}
