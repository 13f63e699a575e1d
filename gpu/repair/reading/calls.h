// The run's allocations, copies and launches, each with the expressions that the source gives it.
#pragma once

#include <vector>

#include "gpu/debugger/run.h"
#include "gpu/repair/reading/values.h"

namespace stridescope::repair {

// Each lead is null where the call has no such part.
struct CallSide {
  BufferId buffer = no_buffer;
  Lead pointer;
  Lead pitch;
  Lead rows;    // Of a slice.
  Lead column;  // Where it starts.
};

struct Call {
  size_t index = 0;  // Of its step.
  Step step;
  Lead call;    // Null in a scenario.
  CallSide to;  // Of an allocation too.
  CallSide from;
  Lead width;  // In bytes. Of a flat call, its size.
  Lead height;
  Lead depth;
  const DescribeKernel* described = nullptr;

  template <class Action>
  [[nodiscard]] const Action* as() const {
    return std::get_if<Action>(&step.action);
  }
  [[nodiscard]] bool is_transfer() const { return as<Copy>() != nullptr || as<Fill>() != nullptr; }
  [[nodiscard]] bool touches(BufferId buffer) const {
    return buffer != no_buffer && (to.buffer == buffer || from.buffer == buffer);
  }
  // Of a copy or fill.
  [[nodiscard]] Index3 extent() const {
    return as<Copy>() != nullptr ? as<Copy>()->extent : as<Fill>()->extent;
  }
  [[nodiscard]] CopyForm form() const { return as<Copy>() != nullptr ? as<Copy>()->form : as<Fill>()->form; }
  // Of a launch: 0 is the grid, 1 the block, 2 the shared bytes and 3 the stream.
  [[nodiscard]] Lead setting(size_t place) const {
    return call ? call.at(call->kid(1).argument(place)) : Lead();
  }
};

struct RunCalls {
  std::vector<Call> calls;  // The first from each place, and the ones that were asked for.
  std::deque<DescribeKernel> kernels;
};

RunCalls read_calls(const Run& run, const syntax::SourceTree& tree, const std::vector<size_t>& wanted_steps);
// Of a launch, only what the host gives it.
void learn_from(const Call& call, Values& values);
// The calls that lead to the path's innermost line, the outermost first.
Nodes calls_along(const syntax::SourceTree& tree, const CallPath& path);

// Whether a CUDA or C call takes it as a number of bytes.
bool is_given_as_bytes(const Node& argument);
// The call on that line whose name starts so; null if there is none.
const Node* call_on(const syntax::SourceTree& tree, const SourceLine& where, std::string_view prefix);

constexpr std::string_view axis_member(int axis) {
  return std::string_view("xyz").substr(static_cast<size_t>(axis), 1);
}

}  // namespace stridescope::repair
