// Runs of bytes so long that one core would be slow to move them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "gpu/base/bytes.h"

namespace stridescope {

inline constexpr int64_t bulk_from_bytes = 4 << 20;

// Calls act for pieces that cover so many bytes, side by side.
void for_each_piece_in_parallel(int64_t size_bytes, const std::function<void(ByteRange)>& act);

// As Bytes(size_bytes), most of whose time goes to faulting pages in.
Bytes zeroed_bulk(int64_t size_bytes);

// Hands out the last long run again once all have let go of it, which saves faulting in and clearing another.
class BulkRecycler {
 public:
  // They may hold anything.
  std::shared_ptr<Bytes> take(int64_t size_bytes);

 private:
  struct Spare {
    std::mutex mutex;
    Bytes bytes;
  };

  std::shared_ptr<Spare> spare_ = std::make_shared<Spare>();
};

}  // namespace stridescope
