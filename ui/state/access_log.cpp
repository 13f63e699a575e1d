#include "ui/state/access_log.h"

#include <algorithm>

namespace stridescope::ui {
namespace {

constexpr size_t most_logged_accesses = 400'000;

class LogWriter final : public Observer {
 public:
  explicit LogWriter(AccessLog& log) : log_(&log) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    log_->cut_short = log_->accesses.size() >= most_logged_accesses;
    if (log_->cut_short) return;
    for_each_lane(place.lanes,
                  [&](int lane) { log_->accesses.push_back(accesses.at(static_cast<size_t>(lane))); });
  }
  [[nodiscard]] bool satisfied() const override { return log_->cut_short; }

 private:
  AccessLog* log_;
};

}  // namespace

bool LogFilter::admits(const AccessLog& log, const Access& access) const {
  if (block && access.thread / log.shape.block_threads() != *block) return false;
  if (phase && access.phase != *phase) return false;
  const CallPath& path = log.site_of(access).path;
  return !line || std::ranges::find(path, *line) != path.end();
}

AccessLog record_accesses(Debugger& debugger, const LaunchSummary& launch, const BlockSelection& blocks,
                          RunControl& control) {
  AccessLog log{launch.record.kernel, launch.record.shape};
  LogWriter writer(log);
  debugger.observe(launch.step, blocks, writer, control);
  return log;
}

}  // namespace stridescope::ui
