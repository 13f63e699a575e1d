// The memory that a launch started from, wherever it is kept.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/model/buffer.h"

namespace stridescope::cpu {

class LaunchOrigin {
 public:
  virtual ~LaunchOrigin() = default;

  // The range starts at a multiple of 64 bytes. `written` takes one bit for each byte.
  virtual void read(BufferId buffer, ByteRange range, std::byte* data, uint64_t* written) = 0;
  [[nodiscard]] virtual int cell_shift(BufferId buffer) const = 0;
};

}  // namespace stridescope::cpu
