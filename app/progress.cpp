#include "app/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include "app/report/output.h"
#include "gpu/model/run_control.h"

namespace stridescope::app {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

}  // namespace

Progress::Progress() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (on_terminal_) print_message(wipe_line);
}

void Progress::show(size_t done, size_t total, size_t failed) {
  constexpr double pause_seconds = 0.05;
  const std::lock_guard lock(mutex_);
  if (!on_terminal_ || steady_seconds() < shown_at_seconds_ + pause_seconds) return;
  shown_at_seconds_ = steady_seconds();
  print_message(fmt::format("{}{} of {} done, {} failed", wipe_line, done, total, failed));
}

}  // namespace stridescope::app
