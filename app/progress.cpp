#include "app/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <optional>

#include "gpu/base/run_control.h"
#include "gpu/model/wording.h"
#include "gpu/report/output.h"

namespace stridescope::app {
namespace {

constexpr std::string_view wipe_line = "\r\x1b[K";

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0), shown_at_seconds_(on_terminal_ ? 0 : steady_seconds()) {}

Progress::~Progress() {
  if (on_terminal_) print_message(wipe_line);
}

void Progress::show(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (on_terminal_) print_message(std::string(wipe_line) + text);
}

RunProgress::RunProgress(const RunControl& control) {
  if (isatty(STDERR_FILENO) == 0) return;
  watcher_ = std::jthread([&control](const std::stop_token& stop) {
    constexpr double quiet_seconds = 2;
    const double start_seconds = steady_seconds();
    std::optional<Progress> progress;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(250),
                                                   [&] { return stop.stop_requested(); })) {
      const RunControl::Account account = control.account();
      // A program that has launched nothing yet may be waiting for what is being typed.
      if (steady_seconds() < start_seconds + quiet_seconds ||
          (account.ended_launches == 0 && !account.is_in_launch))
        continue;
      if (!progress) progress.emplace();
      const std::string now =
          account.is_in_launch
              ? fmt::format("launch {} is at {:.0f}%", account.ended_launches, 100 * control.progress())
              : fmt::format("in host code, after {}", counted(account.ended_launches, "launch"));
      progress->show(fmt::format("{:.0f} s: {}", account.seconds, now));
    }
  });
}

void Progress::show(int64_t done, int64_t total, int64_t failed) {
  show_now_and_then(fmt::format("{} of {} done, {} failed", done, total, failed));
}

void Progress::show_now_and_then(const std::string& text) {
  const double pause_seconds = on_terminal_ ? 0.05 : 10;
  const std::scoped_lock lock(mutex_);
  if (steady_seconds() < shown_at_seconds_ + pause_seconds) return;
  shown_at_seconds_ = steady_seconds();
  print_message(on_terminal_ ? std::string(wipe_line) + text : text + "\n");
}

}  // namespace stridescope::app
