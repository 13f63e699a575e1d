#include "gpu/program/host/host_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>

#include "gpu/base/bulk_bytes.h"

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

// As Linux vouches for it, and as we would name it from outside any sandbox. 0 if it does not.
pid_t HostProcess::ask_for_process() {
  const auto pass_credentials = [&](int wanted) {
    setsockopt(socket_.number(), SOL_SOCKET, SO_PASSCRED, &wanted, sizeof wanted);
  };
  pass_credentials(1);
  order(protocol::Action::read, {});
  receive({});
  if (!child_.wait_for(socket_.number(), control_)) throw RunOver();
  alignas(cmsghdr) std::array<std::byte, CMSG_SPACE(sizeof(ucred))> room{};
  std::byte first{};
  iovec piece{&first, sizeof first};
  msghdr message{
      .msg_iov = &piece, .msg_iovlen = 1, .msg_control = room.data(), .msg_controllen = room.size()};
  ucred sender{};
  if (recvmsg(socket_.number(), &message, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) > 0 &&
      message.msg_controllen > 0) {
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header->cmsg_type == SCM_CREDENTIALS) std::memcpy(&sender, CMSG_DATA(header), sizeof sender);
  }
  pass_credentials(0);
  receive_value<uint64_t>();
  return sender.pid;
}

// False where that is not allowed, or some page is closed or missing.
bool HostProcess::move_directly(const protocol::Area& area, const std::byte* packed, bool writes) {
  const auto size_bytes = static_cast<int64_t>(area.row_bytes);
  if (area.rows != 1 || area.slices != 1 || size_bytes < bulk_from_bytes) return false;
  const pid_t process = ask_for_process();
  std::atomic<bool> moved = process > 0;
  for_each_piece_in_parallel(size_bytes, [&](ByteRange piece) {
    const auto piece_bytes = static_cast<size_t>(piece.size_bytes);
    const iovec ours{const_cast<std::byte*>(packed + piece.offset_bytes), piece_bytes};
    const iovec theirs{std::bit_cast<void*>(area.address + static_cast<uint64_t>(piece.offset_bytes)),
                       piece_bytes};
    if (moved &&
        (writes ? process_vm_writev : process_vm_readv)(process, &ours, 1, &theirs, 1, 0) != piece.size_bytes)
      moved = false;
  });
  return moved;
}

bool HostProcess::read(const protocol::Area& area, std::span<std::byte> packed) {
  if (is_on_stack(area, std::min(call_.stack_end, call_.stack_start + call_.stack_top.size()))) {
    std::memcpy(packed.data(), &call_.stack_top[area.address - call_.stack_start], packed.size());
    return true;
  }
  if (move_directly(area, packed.data(), false)) return true;
  order(protocol::Action::read, area);
  receive(packed);
  return receive_value<uint64_t>() != 0;
}

bool HostProcess::write(const protocol::Area& area, std::span<const std::byte> packed) {
  if (move_directly(area, packed.data(), true)) return true;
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

std::vector<protocol::Span> HostProcess::heap_blocks_around(std::span<const HostAddress> addresses) {
  for (const HostAddress address : addresses) order(protocol::Action::heap_block, {address});
  std::vector<protocol::Span> blocks(addresses.size());
  receive(std::as_writable_bytes(std::span(blocks)));
  return blocks;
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
