// A line on standard error that counts finished work, if that is a terminal.
#pragma once

#include <cstddef>
#include <mutex>

namespace stridescope::app {

// Safe to use from any thread. The line is wiped at the end.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(size_t done, size_t total, size_t failed);

 private:
  bool on_terminal_;
  std::mutex mutex_;
  double shown_at_seconds_ = 0;
};

}  // namespace stridescope::app
