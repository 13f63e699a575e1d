// Notices where a block writes, signals through a lock or a flag, and another block reads that signal: the
// hand-over that a fence would have made safe.
#pragma once

#include <unordered_map>

#include "gpu/analysis/ordering/happens_before.h"

namespace stridescope::analysis {

class SignalWatch {
 public:
  // `is_release` where nothing is made of what the place held, as when a lock is given back.
  void signal(int64_t block, FlagPlace flag, bool is_release) {
    blocks_[block].sent = Event{flag, ++clock_, is_release};
  }
  void receive(int64_t block, FlagPlace flag) { blocks_[block].received = Event{flag, ++clock_}; }
  // A plain write, which no earlier signal can have handed over.
  void write(int64_t block) {
    if (const auto found = blocks_.find(block); found != blocks_.end()) found->second.sent.reset();
  }
  // Taking tickets from a queue looks like signalling too, so a counter hands over only what is then read.
  [[nodiscard]] bool hands_over(int64_t from, int64_t to, bool is_only_read) const {
    const auto sender = blocks_.find(from);
    const auto receiver = blocks_.find(to);
    if (sender == blocks_.end() || receiver == blocks_.end()) return false;
    const std::optional<Event>& sent = sender->second.sent;
    const std::optional<Event>& received = receiver->second.received;
    return sent && received && (sent->is_release || is_only_read) && sent->time < received->time &&
           sent->flag.target == received->flag.target &&
           sent->flag.offset_bytes == received->flag.offset_bytes;
  }

 private:
  struct Event {
    FlagPlace flag;
    int64_t time = 0;
    bool is_release = false;
  };
  struct Block {
    std::optional<Event> sent;
    std::optional<Event> received;
  };

  std::unordered_map<int64_t, Block> blocks_;
  int64_t clock_ = 0;
};

}  // namespace stridescope::analysis
