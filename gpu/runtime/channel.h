// The socket from the user's program to the debugger.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/runtime/protocol.h"

namespace stridescope::runtime {

// The debugger speaks of the program's memory in numbers.
inline std::byte* pointer_to(uint64_t address) { return reinterpret_cast<std::byte*>(address); }
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// Ends the program if the debugger is gone.
class Channel {
 public:
  Channel();

  void send(const void* bytes, size_t size_bytes) const;
  void receive(void* bytes, size_t size_bytes) const;
  // These survive a wild address: they return false, and still move the full number of bytes.
  [[nodiscard]] bool send_area(const protocol::Area& area) const;
  [[nodiscard]] bool receive_area(const protocol::Area& area) const;

  template <class Value>
  void send(const Value& value) const {
    send(&value, sizeof value);
  }
  template <class Value>
  [[nodiscard]] Value receive() const {
    Value value;
    receive(&value, sizeof value);
    return value;
  }

 private:
  int socket_ = -1;
};

// Says why on standard error, and ends the program.
[[noreturn]] void give_up(const char* reason);

// Gives the descriptor a number apart from the program's own files, closed to the programs that it starts.
int out_of_the_way(int descriptor);

}  // namespace stridescope::runtime
