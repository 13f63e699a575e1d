#include <gmock/gmock.h>

#include "gpu/base/bulk_bytes.h"
#include "gpu/base/spool.h"

namespace stridescope::testing {
namespace {

TEST(BulkRecycler, HandsOutOnlyWhatNobodyHolds) {
  BulkRecycler recycler;
  std::shared_ptr<Bytes> first = recycler.take(2 * bulk_from_bytes);
  const std::byte* place = first->data();
  const std::shared_ptr<Bytes> second = recycler.take(bulk_from_bytes);
  EXPECT_NE(second->data(), place);
  first.reset();
  const std::shared_ptr<Bytes> third = recycler.take(bulk_from_bytes + 1);
  EXPECT_EQ(third->data(), place);
  EXPECT_EQ(std::ssize(*third), bulk_from_bytes + 1);
}

TEST(Spool, KeepsWhatComesBeforeAndAfterALargeRun) {
  const Bytes before(3, std::byte{1});
  const Bytes after(1 << 20, std::byte{3});
  Bytes large(size_t{33} << 20);
  large.front() = large.back() = std::byte{2};
  Spool spool;
  const ByteRange first = spool.append(before);
  const ByteRange second = spool.append(std::make_shared<const Bytes>(large));
  const ByteRange third = spool.append(before);
  const ByteRange fourth = spool.append(after);
  EXPECT_TRUE(spool.read(second) == large);
  EXPECT_EQ(spool.read(first), before);
  EXPECT_EQ(spool.read(third), before);
  EXPECT_TRUE(spool.read(fourth) == after);
}

}  // namespace
}  // namespace stridescope::testing
