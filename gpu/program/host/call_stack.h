// The functions that led to one call, and their variables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gpu/program/host/debug_info.h"
#include "gpu/runtime/protocol.h"

namespace stridescope::program {

struct StackFrame {
  const Activation* activation = nullptr;
  uint64_t base = 0;  // What its variables' positions are added to.
};

struct PlacedVariable {
  const HostVariable* variable = nullptr;
  uint64_t address = 0;
  std::optional<size_t> frame;  // Into CallStack::frames(); nothing for a static variable.
};

class CallStack {
 public:
  CallStack(DebugInfo& debug_info, const protocol::Call& call);

  // Innermost first. Code with no debug information is left out, and so is a kernel's host stub.
  [[nodiscard]] std::span<const StackFrame> frames() const { return frames_; }
  [[nodiscard]] CallPath path() const;
  // The first frame from `start` outwards that is in the user's own files.
  [[nodiscard]] std::optional<size_t> user_frame(size_t start = 0) const;
  [[nodiscard]] std::optional<PlacedVariable> variable_around(uint64_t address) const;

 private:
  const DebugInfo* debug_info_;
  std::vector<StackFrame> frames_;
};

}  // namespace stridescope::program
