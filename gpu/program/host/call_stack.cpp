#include "gpu/program/host/call_stack.h"

#include "gpu/base/text.h"

namespace stridescope::program {

CallStack::CallStack(DebugInfo& debug_info, const protocol::Call& call) : debug_info_(&debug_info) {
  // <<<>>> calls a function that bears the kernel's name and line, and that calls a __device_stub.
  size_t generated = 0;
  for (size_t n = 0; n < call.frame_count; ++n) {
    const uint64_t base = n + 1 < call.frame_count ? call.frames[n + 1].stack_pointer : 0;
    for (const Activation& activation : debug_info.activations_at(call.frames[n].instruction)) {
      frames_.push_back({&activation, base});
      if (contains(activation.function, "__device_stub")) generated = frames_.size() + 1;
    }
  }
  frames_.erase(frames_.begin(),
                frames_.begin() + static_cast<ptrdiff_t>(std::min(generated, frames_.size())));
}

CallPath CallStack::path() const {
  CallPath lines;
  for (const StackFrame& frame : frames_) {
    if (frame.activation->source == nullptr) continue;
    SourceLine line{frame.activation->source->name, frame.activation->line};
    if (lines.empty() || lines.back() != line) lines.push_back(std::move(line));
  }
  return lines;
}

std::optional<size_t> CallStack::user_frame(size_t start) const {
  for (size_t n = start; n < frames_.size(); ++n) {
    if (frames_[n].activation->source != nullptr) return n;
  }
  return std::nullopt;
}

std::optional<PlacedVariable> CallStack::variable_around(uint64_t address) const {
  if (const HostVariable* variable = debug_info_->static_variable_around(address))
    return PlacedVariable{variable, variable->position};
  // In optimised code variables can share a place. The one that reaches furthest can never be too strict.
  std::optional<PlacedVariable> best;
  uint64_t best_end = 0;
  for (size_t n = 0; n < frames_.size(); ++n) {
    for (const HostVariable& variable : frames_[n].activation->variables) {
      const uint64_t start = frames_[n].base + variable.position;
      if (address - start >= variable.size_bytes || start + variable.size_bytes < best_end) continue;
      best = {&variable, start, n};
      best_end = start + variable.size_bytes;
    }
  }
  return best;
}

}  // namespace stridescope::program
