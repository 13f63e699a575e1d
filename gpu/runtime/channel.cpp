#include "gpu/runtime/channel.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace stridescope::runtime {
namespace {

enum class Way : uint8_t { out, in };

// Returns the bytes that were moved, which are all of them unless an address is wild.
uint64_t move_pieces(int socket, Way way, std::span<iovec> pieces) {
  uint64_t moved_bytes = 0;
  while (!pieces.empty()) {
    msghdr message{.msg_iov = pieces.data(), .msg_iovlen = pieces.size()};
    const ssize_t result =
        way == Way::out ? sendmsg(socket, &message, MSG_NOSIGNAL) : recvmsg(socket, &message, 0);
    if (result < 0 && errno == EINTR) continue;
    if (result < 0 && errno == EFAULT) break;
    if (result <= 0) give_up("the debugger is gone");
    auto bytes = static_cast<size_t>(result);
    moved_bytes += bytes;
    for (; !pieces.empty() && bytes >= pieces[0].iov_len; pieces = pieces.subspan(1))
      bytes -= pieces[0].iov_len;
    if (bytes > 0)
      pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + bytes, pieces[0].iov_len - bytes};
  }
  return moved_bytes;
}

void move_filler(int socket, Way way, uint64_t size_bytes) {
  std::array<std::byte, 4096> filler{};
  while (size_bytes > 0) {
    iovec piece{filler.data(), std::min<size_t>(size_bytes, filler.size())};
    size_bytes -= move_pieces(socket, way, {&piece, 1});
  }
}

// Tries it, through the kernel, so that a bad address is an error and not a crash.
bool can_overwrite(uint64_t address) {
  return syscall(SYS_getrandom, pointer_to(address), 1, GRND_NONBLOCK) >= 0 || errno != EFAULT;
}

bool move_area(int socket, Way way, const protocol::Area& area) {
  std::array<iovec, 128> batch;
  const uint64_t rows = area.row_bytes == 0 ? 0 : area.rows * area.slices;
  uint64_t moved_bytes = 0;
  for (uint64_t row = 0; row < rows;) {
    size_t count = 0;
    for (; count < batch.size() && row < rows; ++count, ++row) {
      const uint64_t offset = row / area.rows * area.slice_pitch_bytes + row % area.rows * area.pitch_bytes;
      batch[count] = {pointer_to(area.address + offset), area.row_bytes};
    }
    moved_bytes += move_pieces(socket, way, {batch.data(), count});
    if (moved_bytes < row * area.row_bytes) {
      move_filler(socket, way, area.packed_bytes() - moved_bytes);
      return false;
    }
  }
  return true;
}

}  // namespace

void give_up(const char* reason) {
  dprintf(STDERR_FILENO, "stridescope: %s\n", reason);
  _exit(125);
}

int out_of_the_way(int descriptor) {
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, 200);
  close(descriptor);
  return moved;
}

Channel::Channel() {
  if (getenv(protocol::channel_variable) == nullptr) give_up("only the debugger can start this program");
  unsetenv(protocol::channel_variable);
  constexpr int inherited = 3;
  socket_ = out_of_the_way(inherited);
}

void Channel::send(const void* bytes, size_t size_bytes) const {
  move_area(socket_, Way::out, {address_of(bytes), size_bytes});
}

void Channel::receive(void* bytes, size_t size_bytes) const {
  move_area(socket_, Way::in, {address_of(bytes), size_bytes});
}

bool Channel::send_area(const protocol::Area& area) const { return move_area(socket_, Way::out, area); }

bool Channel::receive_area(const protocol::Area& area) const {
  // Linux keeps the data that it could not deliver to a wild address, but gVisor may not.
  const uint64_t last = area.address + (area.slices - 1) * area.slice_pitch_bytes +
                        (area.rows - 1) * area.pitch_bytes + area.row_bytes - 1;
  if (area.packed_bytes() == 0 || (can_overwrite(area.address) && can_overwrite(last)))
    return move_area(socket_, Way::in, area);
  move_filler(socket_, Way::in, area.packed_bytes());
  return false;
}

}  // namespace stridescope::runtime
