#include "gpu/base/bulk_bytes.h"

#include <sys/mman.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <utility>

namespace stridescope {

void for_each_piece_in_parallel(int64_t size_bytes, const std::function<void(ByteRange)>& act) {
  constexpr int64_t piece_bytes = 512 << 10;
  tbb::parallel_for(int64_t{0}, (size_bytes + piece_bytes - 1) / piece_bytes, [&](int64_t piece) {
    const int64_t start = piece * piece_bytes;
    act({start, std::min(piece_bytes, size_bytes - start)});
  });
}

Bytes zeroed_bulk(int64_t size_bytes) {
  constexpr int64_t huge_page_bytes = 2 << 20;
  Bytes bytes;
  bytes.reserve(static_cast<size_t>(size_bytes));
  const auto skipped_bytes =
      static_cast<int64_t>(-reinterpret_cast<uintptr_t>(bytes.data()) % huge_page_bytes);
  if (const int64_t pages = (size_bytes - skipped_bytes) / huge_page_bytes; pages > 1) {
    std::byte* first = bytes.data() + skipped_bytes;
    madvise(first, static_cast<size_t>(pages * huge_page_bytes), MADV_HUGEPAGE);
    tbb::parallel_for(int64_t{0}, pages, [&](int64_t page) {
      madvise(first + page * huge_page_bytes, huge_page_bytes, MADV_POPULATE_WRITE);
    });
  }
  bytes.resize(static_cast<size_t>(size_bytes));
  return bytes;
}

std::shared_ptr<Bytes> BulkRecycler::take(int64_t size_bytes) {
  if (size_bytes < bulk_from_bytes) return std::make_shared<Bytes>(size_bytes);
  auto bytes = std::make_unique<Bytes>();
  {
    const std::scoped_lock lock(spare_->mutex);
    bytes->swap(spare_->bytes);
  }
  if (std::cmp_less(bytes->capacity(), size_bytes)) {
    *bytes = Bytes();
    *bytes = zeroed_bulk(size_bytes);
  }
  bytes->resize(static_cast<size_t>(size_bytes));
  return {bytes.release(), [home = std::weak_ptr(spare_)](Bytes* given) {
            const std::unique_ptr<Bytes> used(given);
            const std::shared_ptr<Spare> spare = home.lock();
            if (!spare) return;
            const std::scoped_lock lock(spare->mutex);
            if (used->capacity() > spare->bytes.capacity()) spare->bytes.swap(*used);
          }};
}

}  // namespace stridescope
