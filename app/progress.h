// Says on standard error how far a long command has come: a counter on a terminal, and a line now and then in
// a log.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "gpu/base/run_control.h"

namespace stridescope::app {

// Safe to use from any thread. The counter is wiped at the end.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(int64_t done, int64_t total, int64_t failed);

  void show_now_and_then(const std::string& text);
  // Only on a terminal.
  void show(const std::string& text);

 private:
  bool on_terminal_;
  std::mutex mutex_;
  double shown_at_seconds_;
};

// While it lives, a run that takes more than a moment is shown on a terminal.
class RunProgress {
 public:
  explicit RunProgress(const RunControl& control);

 private:
  std::jthread watcher_;
};

}  // namespace stridescope::app
