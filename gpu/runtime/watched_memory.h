// Finds what the host changed in memory that kernels can reach. It compares with a copy: pages are closed
// only while they must be, since a system call that we do not stand in front of fails on them. Of a large
// region, it compares only the pages that were written, where Linux can tell.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>

#include "gpu/runtime/channel.h"

namespace stridescope::runtime {

class WatchedMemory {
 public:
  void add(protocol::Span span);
  void remove(uint64_t address) { regions_.erase(address); }
  void for_each_in(protocol::Span within, const std::function<void(protocol::Span)>& visit) const;
  // As protocol::Action::changes and merge describe.
  void send_changes(protocol::Span within, const Channel& channel);
  void merge(protocol::Span span, const Channel& channel);

 private:
  struct Region {
    uint64_t size_bytes = 0;
    std::unique_ptr<std::byte, decltype(&std::free)> on_device;
    bool is_followed = false;
  };

  std::map<uint64_t, Region> regions_;
};

}  // namespace stridescope::runtime
