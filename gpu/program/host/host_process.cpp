#include "gpu/program/host/host_process.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace stridescope::program {
namespace {

Command with_channel(Command command, const FileDescriptor& end) {
  command.channel = end.number();

  return command;
}

}  // namespace

HostProcess::HostProcess(const Command& command, const RunControl& control)
    : HostProcess(command, control, connected_sockets()) {}

HostProcess::HostProcess(const Command& command, const RunControl& control,
                         std::pair<FileDescriptor, FileDescriptor> ends)
    : control_(control), socket_(std::move(ends.first)), child_(with_channel(command, ends.second)) {}

void HostProcess::send_now(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(sent));
    } else if ((errno != EAGAIN && errno != EINTR) || control_.should_stop()) {
      throw RunOver();
    } else {
      pollfd room{socket_.number(), POLLOUT, 0};
      poll(&room, 1, 20);
    }
  }
}

void HostProcess::send(std::span<const std::byte> bytes) {
  constexpr size_t worth_a_system_call_bytes = 16384;
  if (unsent_.size() + bytes.size() < worth_a_system_call_bytes) {
    unsent_.insert(unsent_.end(), bytes.begin(), bytes.end());
    return;
  }
  send_now(unsent_);
  unsent_.clear();
  send_now(bytes);
}

void HostProcess::receive(std::span<std::byte> bytes) {
  bool worth_trying = unsent_.empty();
  send_now(unsent_);
  unsent_.clear();
  while (!bytes.empty()) {
    if (!worth_trying && !child_.wait_for(socket_.number(), control_)) throw RunOver();
    const ssize_t received = recv(socket_.number(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR)) throw RunOver();
    worth_trying = received > 0;
    if (received > 0) bytes = bytes.subspan(static_cast<size_t>(received));
  }
}

template <class Value>
Value HostProcess::receive_value() {
  Value value{};
  receive(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

void HostProcess::order(protocol::Action action, const protocol::Area& area) {
  const protocol::Order message{action, area};
  send(std::as_bytes(std::span(&message, 1)));
}

void HostProcess::await_call() {
  if (control_.should_stop()) throw RunOver();
  receive(std::as_writable_bytes(std::span(&call_, 1)));
  // The program can write over its runtime's memory, so nothing here is trusted.
  call_.name.back() = '\0';
  call_.frame_count = std::min(call_.frame_count, static_cast<uint32_t>(call_.frames.size()));
}

void HostProcess::finish_call(int error, int sticky_error, std::string_view printed) {
  order(protocol::Action::finish, {});
  const protocol::Outcome outcome{error, sticky_error, printed.size()};
  send(std::as_bytes(std::span(&outcome, 1)));
  send(std::as_bytes(std::span(printed)));
}

bool HostProcess::is_on_stack(const protocol::Area& area, uint64_t end) const {
  return area.rows == 1 && area.slices == 1 && area.address >= call_.stack_start && area.address < end &&
         area.row_bytes <= end - area.address && area.address - call_.stack_start < uint64_t{1} << 40;
}

bool HostProcess::read(const protocol::Area& area, std::span<std::byte> packed) {
  if (is_on_stack(area, std::min(call_.stack_end, call_.stack_start + call_.stack_top.size()))) {
    std::memcpy(packed.data(), &call_.stack_top[area.address - call_.stack_start], packed.size());
    return true;
  }
  order(protocol::Action::read, area);
  receive(packed);
  return receive_value<uint64_t>() != 0;
}

bool HostProcess::write(const protocol::Area& area, std::span<const std::byte> packed) {
  const bool sure = is_on_stack(area, call_.stack_end);
  order(sure ? protocol::Action::write_sure : protocol::Action::write, area);
  send(packed);
  return sure || receive_value<uint64_t>() != 0;
}

bool HostProcess::write_code(HostAddress address, std::span<const std::byte> code) {
  order(protocol::Action::write_code, {address, code.size()});
  send(code);
  return receive_value<uint64_t>() != 0;
}

std::string HostProcess::read_string(HostAddress address, size_t longest_bytes) {
  // A piece never crosses a page, so it is readable if its first byte is.
  constexpr uint64_t piece_bytes = 1024;
  std::string text;
  while (text.size() < longest_bytes) {
    const HostAddress next = address + text.size();
    std::string piece(piece_bytes - next % piece_bytes, '\0');
    if (!read({next, piece.size()}, std::as_writable_bytes(std::span(piece)))) break;
    const size_t end = piece.find('\0');
    text.append(piece, 0, end);
    if (end != std::string::npos) break;
  }
  return text;
}

protocol::Span HostProcess::heap_block_around(HostAddress address) {
  order(protocol::Action::heap_block, {address});
  return receive_value<protocol::Span>();
}

bool HostProcess::map(protocol::Span span) {
  order(protocol::Action::map, {span.address, span.size_bytes});
  return receive_value<uint64_t>() != 0;
}

HostAddress HostProcess::allocate(uint64_t size_bytes) {
  order(protocol::Action::allocate, {0, size_bytes});
  return receive_value<HostAddress>();
}

std::vector<HostChange> HostProcess::changes(protocol::Span within) {
  order(protocol::Action::changes, {within.address, within.size_bytes});
  std::vector<HostChange> found;
  for (protocol::Span run; (run = receive_value<protocol::Span>()).size_bytes != 0;)
    receive(found.emplace_back(HostChange{run.address, Bytes(run.size_bytes)}).bytes);
  return found;
}

void HostProcess::guard(protocol::Span memory, std::span<const protocol::Span> read,
                        std::span<const protocol::Span> written) {
  order(protocol::Action::guard, {memory.address, memory.size_bytes});
  const protocol::BusyCounts counts{read.size(), written.size()};
  send(std::as_bytes(std::span(&counts, 1)));
  send(std::as_bytes(read));
  send(std::as_bytes(written));
}

void HostProcess::merge(HostAddress address, std::span<const std::byte> bytes) {
  order(protocol::Action::merge, {address, bytes.size()});
  send(bytes);
}

}  // namespace stridescope::program
