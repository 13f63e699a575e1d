// The numbers that describe our one device, each under its attribute and its member of cudaDeviceProp.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace stridescope::program {

inline constexpr int64_t device_memory_bytes = int64_t{4} << 30;
inline constexpr int64_t multiprocessor_threads = 2048;
inline constexpr int64_t multiprocessor_blocks = 32;
inline constexpr int64_t multiprocessor_shared_bytes = 233472;
// Few enough never to limit a block or the occupancy, since PTX does not tell what hardware would need.
inline constexpr int kernel_registers = 32;

struct DeviceFact {
  int attribute = 0;  // A cudaDeviceAttr; 0 where there is none.
  std::string_view member;
  int64_t value = 0;
  int index = 0;  // Where the member is an array.
};

// What is not listed is zero. `architecture` is 75 for compute capability 7.5.
std::vector<DeviceFact> device_facts(int architecture, int64_t shared_opt_in_bytes);

// The most shared memory that a block can have on a GPU of this architecture.
int64_t shared_opt_in_bytes_of(int architecture);

}  // namespace stridescope::program
