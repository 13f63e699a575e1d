// Hands a finished tile from CUDA to a GL buffer without crossing the host.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "gpu/model/tile.h"

namespace stridescope {

// A GL buffer registered with CUDA. Make, use and destroy it on the GL thread, with the context current, and
// destroy it before the buffer's storage is replaced.
class InteropBuffer {
 public:
  // Null where interop does not work, with the reason in `problem`.
  static std::unique_ptr<InteropBuffer> attach(unsigned gl_buffer, std::string& problem);

  virtual ~InteropBuffer() = default;
  // Copies to the start of the buffer, which must be large enough. False where that failed.
  virtual bool receive(const DeviceSamples& samples, size_t size_bytes) = 0;
};

}  // namespace stridescope
