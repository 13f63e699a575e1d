#include "gpu/program/host/receiver.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/source/call_text.h"

namespace stridescope::program {
namespace {

std::optional<ElementType> pointee_of(const HostType& type) {
  return type.is_pointer() ? type.target().as_element() : std::nullopt;
}

std::string member_through(const HostVariable& pointer, const std::string& member) {
  if (pointer.name == "this") return member;
  return std::string(pointer.name) + (pointer.type.is_reference() ? "." : "->") + member;
}

// The variable that the running statement declares: `d` in `device_vector<float> d(n)`.
const HostVariable* being_declared(const Activation& activation) {
  const HostVariable* nearest = nullptr;
  for (const HostVariable& variable : activation.variables) {
    if (variable.is_parameter || variable.line != activation.line || variable.column > activation.column)
      continue;
    if (nearest == nullptr || variable.column > nearest->column) nearest = &variable;
  }
  return nearest != nullptr && (nearest->type.is_pointer() || nearest->type.is_record()) ? nearest : nullptr;
}

}  // namespace

std::string_view ReceiverFinder::line_of(const Activation& activation) {
  auto [entry, is_new] = lines_.try_emplace(activation.source);
  if (is_new) entry->second = split(activation.source->text, '\n');
  const auto index = static_cast<size_t>(activation.line - 1);
  return index < entry->second.size() ? entry->second[index] : "";
}

std::string ReceiverFinder::argument_text(const CallStack& stack, std::string_view callee) {
  const auto frame = stack.user_frame();
  if (!frame) return "";
  const std::vector<std::string> arguments =
      first_arguments(line_of(*stack.frames()[*frame].activation), callee);
  return arguments.size() == 1 ? arguments.front() : "";
}

std::string ReceiverFinder::name_in_caller(const CallStack& stack, size_t callee_frame) {
  const auto caller = stack.user_frame(callee_frame + 1);
  if (!caller) return "";
  const Activation& activation = *stack.frames()[*caller].activation;
  if (const HostVariable* declared = being_declared(activation)) return std::string(declared->name);
  const std::string name =
      assigned_name(line_of(activation), stack.frames()[*caller - 1].activation->function);
  return name.empty() && activation.returns_pointer ? name_in_caller(stack, *caller) : name;
}

// A helper's own name for what it returns says less than its caller's.
std::string ReceiverFinder::result_name(const CallStack& stack, std::string_view callee, size_t first_frame) {
  const auto frame = stack.user_frame(first_frame);
  if (!frame) return "";
  const Activation& activation = *stack.frames()[*frame].activation;
  const HostVariable* declared = being_declared(activation);
  std::string own =
      declared != nullptr
          ? std::string(declared->name)
          : assigned_name(line_of(activation),
                          *frame > 0 ? stack.frames()[*frame - 1].activation->function : callee);
  // In `cl_mem both[2] = {...}`, the 2 is no index.
  const std::string array = own.substr(0, own.find('['));
  const auto is_array = [&](const HostVariable& each) {
    return each.name == array && each.line == activation.line;
  };
  if (std::ranges::any_of(activation.variables, is_array)) own = array;
  const std::string outer = activation.returns_pointer ? result_name(stack, callee, *frame + 1) : "";
  return outer.empty() ? own : outer;
}

// The variable is on the heap, so it is known only by what points to it.
Receiver ReceiverFinder::find_through_pointers(const CallStack& stack, HostAddress variable) {
  const auto user_frame = stack.user_frame();
  Receiver found;
  for (size_t n = 0; user_frame && n <= *user_frame; ++n) {
    const StackFrame& frame = stack.frames()[n];
    for (const HostVariable& pointer : frame.activation->variables) {
      if (!pointer.type.is_pointer()) continue;
      const HostType target = pointer.type.target();
      if (!target.is_pointer() && !target.is_record()) continue;
      const uint64_t offset_bytes =
          variable - process_.read_value<HostAddress>(frame.base + pointer.position).value_or(0);
      if (offset_bytes >= target.size_bytes()) continue;
      const HostPart part = target.part_at(offset_bytes);
      if (!found.type) found.type = pointee_of(part.type);
      if (n < *user_frame || !part.path.starts_with('.')) continue;
      found.name = member_through(pointer, part.path.substr(1));
    }
  }
  return found;
}

Receiver ReceiverFinder::find(const CallStack& stack, HostAddress variable, std::string_view callee) {
  const std::optional<PlacedVariable> placed = stack.variable_around(variable);
  if (!placed) {
    Receiver found = find_through_pointers(stack, variable);
    if (found.name.empty()) found.name = argument_text(stack, callee);
    if (found.name.starts_with('&')) found.name.erase(0, 1);
    return found;
  }
  const HostPart part = placed->variable->type.part_at(variable - placed->address);
  Receiver found{std::string(placed->variable->name) + part.path, pointee_of(part.type)};
  if (!placed->frame) return found;

  // An allocator's own `p` says less than the name that its result gets.
  const Activation& owner = *stack.frames()[*placed->frame].activation;
  if (owner.source == nullptr || (owner.returns_pointer && part.path.empty())) {
    const std::string better = name_in_caller(stack, *placed->frame);
    if (!better.empty() || owner.source == nullptr) found.name = better;
  } else if (placed->variable->is_parameter) {
    found.parameter_of = owner.function;
  }
  return found;
}

std::string ReceiverFinder::pointer_passed_by_value(const CallStack& stack, HostAddress passed,
                                                    std::string_view callee) {
  const auto user_frame = stack.user_frame();
  if (!user_frame) return "";
  const StackFrame& frame = stack.frames()[*user_frame];
  for (const std::string& name : first_arguments(line_of(*frame.activation), callee)) {
    const auto variable = std::ranges::find(frame.activation->variables, name, &HostVariable::name);
    if (variable == frame.activation->variables.end() || !variable->type.is_pointer()) continue;
    if (variable->type.target().is_number() &&
        process_.read_value<HostAddress>(frame.base + variable->position) == passed)
      return name;
  }
  return "";
}

}  // namespace stridescope::program
