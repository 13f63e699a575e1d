// Finds what the host changed in memory that kernels can reach. It compares with a copy, because protecting
// the pages instead would make system calls on them fail.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

#include "gpu/runtime/channel.h"

namespace stridescope::runtime {

class WatchedMemory {
 public:
  void add(protocol::Span span);
  void remove(uint64_t address) { regions_.erase(address); }
  // As protocol::Action::changes and merge describe.
  void send_changes(protocol::Span within, const Channel& channel);
  void merge(protocol::Span span, const Channel& channel);

 private:
  struct Region {
    uint64_t size_bytes = 0;
    std::unique_ptr<std::byte, decltype(&std::free)> on_device;
  };

  std::map<uint64_t, Region> regions_;
};

}  // namespace stridescope::runtime
