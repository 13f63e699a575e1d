// The first accesses of a launch in one order that a GPU may take. Playback and shared arrays are drawn from
// it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "gpu/debugger/debugger.h"

namespace stridescope::ui {

struct AccessLog {
  std::shared_ptr<const KernelInfo> kernel;
  LaunchShape shape;
  std::vector<Access> accesses;
  bool cut_short = false;

  [[nodiscard]] const Site& site_of(const Access& access) const {
    return kernel->sites.at(static_cast<size_t>(access.site));
  }
};

// Which part of a log a picture shows.
struct LogFilter {
  size_t end = SIZE_MAX;
  std::optional<SourceLine> line;
  std::optional<int64_t> block;
  std::optional<uint32_t> phase;

  [[nodiscard]] bool admits(const AccessLog& log, const Access& access) const;
  friend bool operator==(const LogFilter&, const LogFilter&) = default;
};

AccessLog record_accesses(Debugger& debugger, const LaunchSummary& launch, const BlockSelection& blocks,
                          RunControl& control);

// Whether it is worth running again for detail: one that had to be stopped would only run on.
constexpr bool can_rerun(const LaunchSummary* launch) {
  return launch != nullptr && launch->ran && launch->record.end != LaunchEnd::stopped;
}

}  // namespace stridescope::ui
