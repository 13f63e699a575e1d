// Finds the user's name for the variable that an allocation's address is written into.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/program/host/call_stack.h"
#include "gpu/program/host/host_process.h"

namespace stridescope::program {

struct Receiver {
  std::string name;                 // "image.pixels"; empty if nothing tells.
  std::optional<ElementType> type;  // What the variable points to.
  // Where the variable is a parameter passed by value, so that the caller never sees the address.
  std::string parameter_of;
};

class ReceiverFinder {
 public:
  explicit ReceiverFinder(HostProcess& process) : process_(process) {}

  // `callee` is how the name of the allocating call starts.
  Receiver find(const CallStack& stack, HostAddress variable, std::string_view callee);
  // The pointer to numbers that the call was handed in place of that pointer's address; empty if it was not.
  std::string pointer_passed_by_value(const CallStack& stack, HostAddress passed, std::string_view callee);
  // The call's first argument as the source has it; empty if its line has several such calls.
  std::string argument_text(const CallStack& stack, std::string_view callee);

  // What the call's result is assigned to or declared as; empty if nothing tells.
  std::string result_name(const CallStack& stack, std::string_view callee, size_t first_frame = 0);

 private:
  std::string_view line_of(const Activation& activation);
  std::string name_in_caller(const CallStack& stack, size_t callee_frame);
  Receiver find_through_pointers(const CallStack& stack, HostAddress variable);

  HostProcess& process_;
  std::map<const SourceFile*, std::vector<std::string_view>> lines_;
};

}  // namespace stridescope::program
