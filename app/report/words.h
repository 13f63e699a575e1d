// The words that all formats use for the parts of an access.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "gpu/debugger/answers.h"
#include "gpu/debugger/run.h"

namespace stridescope::app {

constexpr std::string_view word_for(EngineKind engine) { return engine == EngineKind::cpu ? "cpu" : "cuda"; }

constexpr std::string_view word_for(Space space) {
  return std::to_array<std::string_view>({"global", "shared", "constant", "local", "generic"})
      .at(static_cast<size_t>(space));
}

constexpr std::string_view word_for(AccessOp op) {
  return std::to_array<std::string_view>({"load", "store", "atomic"}).at(static_cast<size_t>(op));
}

constexpr std::string_view word_for(Region region) {
  return std::to_array<std::string_view>({"data", "padding", "outside"}).at(static_cast<size_t>(region));
}

constexpr std::string_view word_for(Fault fault) {
  return std::to_array<std::string_view>(
             {"", "wild", "freed", "out of bounds", "misaligned", "read-only", "padding", "unwritten"})
      .at(static_cast<size_t>(fault));
}

// What was read or written: "11.0", or "3 -> 4" for an atomic. Empty for an access that was dropped.
std::string value_text(const Run& run, const LaunchSummary& launch, const TracedAccess& traced);

}  // namespace stridescope::app
