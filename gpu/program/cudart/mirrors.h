// Keeps the memory that host and device share in step between the program and the engine.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "gpu/program/cudart/call_context.h"

namespace stridescope::program {

inline constexpr int64_t page_bytes = 4096;

// Finding the host's changes means comparing the memory before each launch. Most pinned memory only stages
// copies, so it is left out until its address has been seen on its way to the device.
class Mirrors {
 public:
  explicit Mirrors(CallContext& context) : context_(context) {}

  // Managed and pinned memory, which the program uses at its device address. False if it cannot be mapped.
  [[nodiscard]] bool map(const Buffer& buffer);
  // Memory that the program had before, as with cudaHostRegister.
  void adopt(const Buffer& buffer, HostAddress host);
  void remove(const Buffer& buffer);

  // The mirrored buffer whose host memory holds the address; null if there is none.
  [[nodiscard]] const Buffer* buffer_at_host(HostAddress address) const;
  // Registered memory has an address on either side. Any other address stays as it is.
  [[nodiscard]] uint64_t on_device(uint64_t address) const;
  // Of a mirrored buffer's first byte.
  [[nodiscard]] HostAddress host_address(const Buffer& buffer) const { return host_addresses_.at(buffer.id); }

  void notice_addresses_in(std::span<const std::byte> bytes_for_device);
  // Turns the host's changes into steps.
  void push_all();
  void push(const Buffer& buffer, ByteRange range);
  // Brings back what the device changed. Other buffers are ignored.
  void pull(const Buffer& buffer, ByteRange range);
  // The same for what the last launch wrote.
  void pull_written(const Buffer& buffer);

  // Has the program report its accesses to the bytes that are busy now.
  void guard_busy_bytes();

 private:
  struct Mirror {
    const Buffer* buffer = nullptr;
    bool watched = false;
  };

  void watch(const Buffer& buffer);
  void push_changes(protocol::Span within);

  CallContext& context_;
  std::map<HostAddress, Mirror> mirrors_;
  std::map<BufferId, HostAddress> host_addresses_;
  size_t watched_count_ = 0;
};

}  // namespace stridescope::program
