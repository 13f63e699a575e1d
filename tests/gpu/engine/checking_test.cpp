// Faults, costs and suspicions are those worked out by hand.
#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Target global(const Buffer& buffer) { return {Space::global, buffer.id}; }

SiteCounts last_load(const LaunchRecord& record, Space space) {
  SiteCounts found;
  for (const SiteCounts& counts : record.sites) {
    if (counts.space == space && record.kernel->sites[static_cast<size_t>(counts.site)].op == AccessOp::load)
      found = counts;
  }
  return found;
}

TEST_P(Engines, GiveZeroForReadsOutOfBounds) {
  const Buffer& out = unwritten_ints(6);
  const Buffer& in = ints({10, 20, 30});
  const LaunchRecord record = run("gather", line_of(2, 3), out, in, 1L, -1L);
  EXPECT_THAT(values_of(out), ElementsAre(1, 11, 21, 31, 1, 1));
  ASSERT_THAT(record.faults, ElementsAre(is_fault(global(in), Fault::out_of_bounds, 3, 0, -4)));
  EXPECT_EQ(record.faults[0].lowest_offset_bytes, -4);
  EXPECT_EQ(record.faults[0].highest_offset_bytes, 16);
}

TEST_P(Engines, BlameAStrayWriteAndDropIt) {
  const Buffer& out = ints({1, 2});
  const auto faults_at = [&](uint64_t base, int64_t offset) {
    return run("put_at_byte", line_of(1, 1), base, offset).faults;
  };
  constexpr int64_t unsigned_minus_one = 4 * int64_t{0xffffffff};
  EXPECT_THAT(faults_at(out.address, unsigned_minus_one),
              ElementsAre(is_fault(global(out), Fault::out_of_bounds, 1, 0, unsigned_minus_one)));
  EXPECT_THAT(faults_at(0, 16), ElementsAre(is_fault({Space::global, -1}, Fault::wild, 1, 0, 16)));
  EXPECT_THAT(faults_at(out.address, 2), ElementsAre(is_fault(global(out), Fault::misaligned, 1, 0, 2)));
  EXPECT_TRUE(cells_of(out)[0].faulty());
  EXPECT_THAT(values_of(out), ElementsAre(1, 2));
  engine->free(out.id);
  EXPECT_THAT(faults_at(out.address, 4), ElementsAre(is_fault(global(out), Fault::freed, 1, 0, 4)));
}

TEST_P(Engines, BlameTheNearestOfManyBuffers) {
  std::vector<const Buffer*> buffers(200);
  for (const Buffer*& buffer : buffers) buffer = &unwritten_ints(4);
  const Buffer& middle = *buffers[180];
  EXPECT_THAT(run("put_at_byte", line_of(1, 1), middle, 12L).faults, IsEmpty());
  EXPECT_THAT(run("put_at_byte", line_of(1, 1), middle, 16L).faults,
              ElementsAre(is_fault(global(middle), Fault::out_of_bounds, 1, 0, 16)));
  EXPECT_THAT(run("put_at_byte", line_of(1, 1), middle, -4L).faults,
              ElementsAre(is_fault(global(middle), Fault::out_of_bounds, 1, 0, -4)));
  EXPECT_THAT(values_of(middle), ElementsAre(0, 0, 0, 7));
}

TEST_P(Engines, CarryOutAndMarkWritesToPadding) {
  const Buffer& out = allocate(Layout::pitched(4, {20, 12, 1}, 128), BufferKind::pitched);
  const LaunchRecord record = run("number_threads", line_of(3, 80), out);
  EXPECT_THAT(record.faults, ElementsAre(is_fault(global(out), Fault::padding, 84, 20, 80)));
  EXPECT_EQ(engine->count_elements(out.id, out.layout), (ElementCounts{0, 156}));
  EXPECT_EQ(values_of(out)[21], 21);
  const std::vector<Cell> cells = cells_of(out);
  for (size_t n = 0; n < cells.size(); ++n) ASSERT_EQ(cells[n].faulty(), n < 240 && n % 32 >= 20) << n;
}

TEST_P(Engines, FindReadsOfUnwrittenBytes) {
  const Buffer& in = unwritten_ints(100);
  engine->fill(in.id, Layout::flat({0, 161}), 0);
  EXPECT_THAT(run("gather", line_of(1, 100), unwritten_ints(100), in, 1L, 0L).faults,
              ElementsAre(is_fault(global(in), Fault::unwritten, 60, 40, 160)));
  const Buffer& bins = unwritten_ints(7);
  EXPECT_THAT(run("histogram", line_of(70, 100), bins).faults,
              ElementsAre(is_fault(global(bins), Fault::unwritten, 7000, 0, 0)));
}

TEST_P(Engines, LetAStructsPaddingBeCarriedAlong) {
  const Buffer& in = unwritten_ints(16);
  run("set_fields", line_of(1, 3), in);
  EXPECT_THAT(run("copy_records", line_of(1, 3), unwritten_ints(16), in).faults, IsEmpty());
  EXPECT_THAT(run("copy_records", line_of(1, 4), unwritten_ints(16), in).faults,
              Contains(is_fault(global(in), Fault::unwritten, 1, 3, 48)));
}

TEST_P(Engines, CheckSharedConstantAndLocalMemory) {
  const Buffer& data = ints(std::vector<int>(64));
  EXPECT_THAT(run("reverse_in_block", line_of(1, 64, 240), data).faults,
              ElementsAre(is_fault({Space::shared, 0}, Fault::out_of_bounds, 4, 60, 240),
                          is_fault({Space::shared, 0}, Fault::out_of_bounds, 4, 0, 252)));
  const LaunchRecord constant = run("read_symbols", line_of(1, 5), data);
  ASSERT_THAT(constant.faults,
              ElementsAre(is_fault(constant.faults.at(0).target, Fault::out_of_bounds, 1, 4, 16)));
  EXPECT_EQ(constant.faults[0].target.index, engine->symbol(0, "primes"));
  EXPECT_THAT(run("local_array", line_of(1, 1), data, 7).faults, IsEmpty());
  EXPECT_EQ(values_of(data)[0], 49);
  EXPECT_THAT(run("local_array", line_of(1, 1), data, 8).faults,
              ElementsAre(is_fault({Space::local, 32}, Fault::out_of_bounds, 1, 0, 32)));
}

TEST_P(Engines, SuspectRacesAndUnevenBarriers) {
  EXPECT_TRUE(run("racy_count", line_of(2, 1), ints({0})).buffers.at(0).conflict);
  EXPECT_TRUE(run("racy_count", line_of(1, 2), ints({0})).buffers.at(0).conflict);
  EXPECT_FALSE(run("racy_count", line_of(1, 1), ints({0})).buffers.at(0).conflict);
  EXPECT_TRUE(run("no_barrier", line_of(1, 64), unwritten_ints(64)).shared_conflict);
  EXPECT_TRUE(run("some_skip_the_barrier", line_of(1, 64), unwritten_ints(64)).uneven_barrier);
  EXPECT_FALSE(run("some_skip_the_barrier", line_of(1, 32), unwritten_ints(64)).uneven_barrier);
}

// The figures are Nsight Compute's, from an H100.
TEST_P(Engines, CountSectorsAndWavefrontsAsHardwareDoes) {
  const Buffer& data = ints(std::vector<int>(2048));
  const Buffer& out = unwritten_ints(128);
  for (const auto& [stride, offset, sectors] :
       {std::tuple{1L, 0L, 16}, {1L, 1L, 20}, {2L, 0L, 32}, {8L, 0L, 128}, {-1L, 127L, 16}, {0L, 0L, 4}}) {
    EXPECT_EQ(
        last_load(run("gather", line_of(1, 128), out, data, stride, offset), Space::global).transactions,
        sectors)
        << stride;
  }
  for (const auto& [stride, wavefronts] : {std::pair{1, 1}, {2, 2}, {3, 1}, {32, 32}, {33, 1}, {0, 1}}) {
    EXPECT_EQ(last_load(run("read_floats", line_of(1, 32), data, stride), Space::shared).transactions,
              wavefronts)
        << stride;
  }
  EXPECT_EQ(last_load(run("read_doubles", line_of(1, 32), data, 1), Space::shared).transactions, 2);
  EXPECT_EQ(last_load(run("read_doubles", line_of(1, 32), data, 2), Space::shared).transactions, 4);
}

}  // namespace
}  // namespace stridescope::testing
