// The running program as the debugger sees it: a source of calls, and memory to read and write.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/subprocess.h"
#include "gpu/model/step.h"
#include "gpu/runtime/protocol.h"

namespace stridescope::program {

using HostAddress = uint64_t;

// The program ended, or must be ended, in the middle of a call.
class RunOver : public std::runtime_error {
 public:
  RunOver() : std::runtime_error("the program's run is over") {}
};

struct HostChange {
  HostAddress address = 0;
  Bytes bytes;
};

// Memory is reached through the program's own runtime, which needs no permission to trace it. Where we have
// that, long runs are moved directly. All that waits for the program throws RunOver.
class HostProcess {
 public:
  HostProcess(const Command& command, const RunControl& control);

  void await_call();
  [[nodiscard]] const protocol::Call& call() const { return call_; }
  void finish_call(int error, int sticky_error, std::string_view printed);

  // False where some of the memory does not exist, or may not be written.
  [[nodiscard]] bool read(const protocol::Area& area, std::span<std::byte> packed);
  [[nodiscard]] bool write(const protocol::Area& area, std::span<const std::byte> packed);

  template <class Value>
  std::optional<Value> read_value(HostAddress address) {
    Value value{};
    if (!read({address, sizeof value}, std::as_writable_bytes(std::span(&value, 1)))) return std::nullopt;
    return value;
  }
  template <class Value>
  [[nodiscard]] bool write_value(HostAddress address, const Value& value) {
    return write({address, sizeof value}, std::as_bytes(std::span(&value, 1)));
  }
  // For memory that is known to be writable, which saves waiting for the answer.
  template <class Value>
  void write_sure(HostAddress address, const Value& value) {
    order(protocol::Action::write_sure, {address, sizeof value});
    send(std::as_bytes(std::span(&value, 1)));
  }
  [[nodiscard]] bool write_code(HostAddress address, std::span<const std::byte> code);
  std::string read_string(HostAddress address, size_t longest_bytes = size_t{1} << 20);

  // Empty where the address is in none.
  protocol::Span heap_block_around(HostAddress address) { return heap_blocks_around({&address, 1}).front(); }
  std::vector<protocol::Span> heap_blocks_around(std::span<const HostAddress> addresses);

  // As protocol::Action describes.
  [[nodiscard]] bool map(protocol::Span span);
  [[nodiscard]] HostAddress allocate(uint64_t size_bytes);
  void release(protocol::Span span) { order(protocol::Action::release, {span.address, span.size_bytes}); }
  void unmap(protocol::Span span) { order(protocol::Action::unmap, {span.address, span.size_bytes}); }
  void watch(protocol::Span span) { order(protocol::Action::watch, {span.address, span.size_bytes}); }
  void unwatch(HostAddress address) { order(protocol::Action::unwatch, {address}); }
  void guard_end(protocol::Span span) { order(protocol::Action::guard_end, {span.address, span.size_bytes}); }
  void guard(protocol::Span memory, std::span<const protocol::Span> read,
             std::span<const protocol::Span> written);
  void unguard(HostAddress address) { order(protocol::Action::unguard, {address}); }
  std::vector<HostChange> changes(protocol::Span within);
  void merge(HostAddress address, std::span<const std::byte> bytes);

  ProcessResult finish() { return child_.finish(control_); }
  ProcessResult stop() { return child_.stop(); }

 private:
  HostProcess(const Command& command, const RunControl& control,
              std::pair<FileDescriptor, FileDescriptor> ends);

  [[nodiscard]] bool is_on_stack(const protocol::Area& area, uint64_t end) const;
  [[nodiscard]] bool move_directly(const protocol::Area& area, const std::byte* packed, bool writes);
  pid_t ask_for_process();
  void order(protocol::Action action, const protocol::Area& area);
  void send(std::span<const std::byte> bytes);
  void send_now(std::span<const std::byte> bytes);
  void receive(std::span<std::byte> bytes);
  template <class Value>
  Value receive_value();

  const RunControl& control_;
  FileDescriptor socket_;
  Subprocess child_;
  protocol::Call call_;
  Bytes unsent_;  // Small messages wait here until an answer is needed, so most calls take one exchange.
};

}  // namespace stridescope::program
