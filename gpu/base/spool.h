// Bytes that are kept on disk instead of in memory, in a file that has no name and so cannot be left behind.
#pragma once

#include <cstdint>
#include <future>
#include <span>

#include "gpu/base/bytes.h"
#include "gpu/base/subprocess.h"

namespace stridescope {

// Small appends are gathered first, so a short run never touches the disk. Throws UserError for a full one.
class Spool {
 public:
  ByteRange append(std::span<const std::byte> bytes);
  // Many are written while the caller goes on, and a full disk is then told by the next call.
  ByteRange append(const SharedBytes& bytes);
  // `range` must be one that append() returned.
  [[nodiscard]] Bytes read(ByteRange range) const;

 private:
  void write_out(std::span<const std::byte> bytes);

  FileDescriptor file_;
  int64_t written_bytes_ = 0;
  Bytes gathered_;
  std::shared_future<void> writing_;
};

}  // namespace stridescope
