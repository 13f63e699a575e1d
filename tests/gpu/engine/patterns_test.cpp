// Both engines take short cuts for lanes that lie side by side or on one address, and for cells that many
// blocks read. Whatever the pattern, the maps and costs are those that plain counting gives.
#include <map>
#include <random>
#include <set>

#include "gpu/cuda/device/device_state.h"
#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {
namespace {

struct ReadPattern {
  int size;
  int share;
  int stride;
  int reads;

  [[nodiscard]] int index(int thread, int turn) const { return (thread / share * stride + turn * 7) % size; }
};

struct CountedReads {
  std::vector<int> sums;
  std::vector<uint64_t> times;
  std::vector<int> first_reader;
  int64_t sectors = 0;
  int64_t ideal_sectors = 0;
};

CountedReads count_reads(const ReadPattern& pattern, int threads) {
  const auto size = static_cast<size_t>(pattern.size);
  CountedReads counted{std::vector<int>(static_cast<size_t>(threads)), std::vector<uint64_t>(size),
                       std::vector<int>(size, threads)};
  for (int request = 0; request < threads / 32 * pattern.reads; ++request) {
    std::set<int> indices;
    std::set<int> sectors;
    for (int lane = 0; lane < 32; ++lane) {
      const int thread = request / pattern.reads * 32 + lane;
      const int index = pattern.index(thread, request % pattern.reads);
      counted.sums[static_cast<size_t>(thread)] += index;
      ++counted.times[static_cast<size_t>(index)];
      int& first = counted.first_reader[static_cast<size_t>(index)];
      first = std::min(first, thread);
      indices.insert(index);
      sectors.insert(index / 8);
    }
    counted.sectors += std::ssize(sectors);
    counted.ideal_sectors += (std::ssize(indices) + 7) / 8;
  }
  return counted;
}

TEST_P(Engines, MapAnyPatternOfReads) {
  constexpr int threads = 4096;
  for (const ReadPattern pattern : std::initializer_list<ReadPattern>{{16, 1, 1, 3},
                                                                      {3000, 16, 2999, 4},
                                                                      {300, 1, 1, 12},
                                                                      {2500, 1, 1, 12},
                                                                      {5000, 16, 33, 6},
                                                                      {700, 3, 1, 9},
                                                                      {1100, 1, 1099, 5}}) {
    const Buffer& in = ints(ints_from(pattern.size, [](int n) { return n; }));
    const Buffer& out = unwritten_ints(threads);
    const LaunchRecord record = run("read_widely", line_of(threads / 64, 64), out, in, pattern.size,
                                    pattern.share, pattern.stride, pattern.reads);
    const CountedReads counted = count_reads(pattern, threads);
    SCOPED_TRACE(pattern.size);
    EXPECT_EQ(values_of(out), counted.sums);
    EXPECT_THAT(record.sites, ::testing::Contains(::testing::FieldsAre(
                                  ::testing::_, Space::global, threads * pattern.reads,
                                  threads / 32 * pattern.reads, counted.sectors, counted.ideal_sectors)));
    EXPECT_EQ(engine->count_elements(in.id, in.layout).read,
              pattern.size - std::ranges::count(counted.times, 0));
    for (size_t n = 0; const Cell cell : cells_of(in)) {
      ASSERT_EQ(cell.count(), std::min(counted.times[n], Cell::count_limit)) << n;
      ASSERT_EQ(cell.touched() ? cell.thread() : threads, counted.first_reader[n]) << n;
      ++n;
    }
  }
}

TEST_P(Engines, CountTheBankConflictsOfAnyStride) {
  std::mt19937 random(11);
  const Buffer& out = unwritten_ints(96);
  for (int trial = 0; trial < 40; ++trial) {
    const int stride = trial < 34 ? trial : static_cast<int>(random() % 200);
    const int modulus = trial % 2 == 0 ? 1024 : 1 + static_cast<int>(random() % 1024);
    std::map<int, std::set<int>> banks;
    size_t busiest = 0;
    for (int lane = 0; lane < 32; ++lane) {
      std::set<int>& words = banks[lane * stride % modulus % 32];
      words.insert(lane * stride % modulus);
      busiest = std::max(busiest, words.size());
    }
    const LaunchRecord record = run("permute_in_shared", line_of(3, 32), out, stride, modulus);
    EXPECT_EQ(values_of(out), ints_from(96, [&](int n) { return 3 * (n % 32 * stride % modulus); }));
    EXPECT_FALSE(record.shared_conflict);
    EXPECT_THAT(record.sites,
                ::testing::Contains(::testing::FieldsAre(::testing::_, Space::shared, 96, 3, 3 * busiest, 3)))
        << stride << ' ' << modulus;
  }
}

// Earlier blocks repeat the pattern with no fault, so the last meets its own on whatever path they have
// warmed.
TEST_P(Engines, FindAFaultThatOnlyTheLastBlockHas) {
  const Buffer& out = unwritten_ints(256);
  const auto run_with = [&](int write_shift, int write_share, int read_shift) {
    return run("stray_in_last_block", line_of(4, 64), out, write_shift, write_share, read_shift);
  };
  EXPECT_THAT(run_with(0, 1, 0).faults, ::testing::IsEmpty());
  EXPECT_FALSE(run_with(0, 1, 0).shared_conflict);
  EXPECT_THAT(run_with(0, 1, 1).faults,
              ::testing::ElementsAre(is_fault({Space::shared, 0}, Fault::unwritten, 1, 255, 256)));
  EXPECT_THAT(run_with(0, 1, -1).faults,
              ::testing::ElementsAre(is_fault({Space::shared, 0}, Fault::out_of_bounds, 1, 192, -4)));
  EXPECT_THAT(run_with(33, 1, 32).faults,
              ::testing::Contains(is_fault({Space::shared, 0}, Fault::out_of_bounds, 1, 255, 384)));
  EXPECT_TRUE(run_with(0, 2, 0).shared_conflict);
}

TEST(NearBuffers, AdmitJustTheAccessesThatHaveNoFault) {
  std::mt19937_64 random(2);
  const auto below = [&](int64_t limit) {
    return static_cast<int64_t>(random() % static_cast<uint64_t>(limit));
  };
  int admitted = 0;
  for (int trial = 0; trial < 200'000; ++trial) {
    const int64_t row_bytes = 16 + below(int64_t{1} << (1 + below(29)));
    const int64_t pitch_bytes = trial % 2 == 0 ? round_up(row_bytes + 1, 512) : row_bytes + below(40);
    const int64_t rows = 1 + below(INT32_MAX / pitch_bytes);
    const BufferRule rule{.address = address_map::heap_start,
                          .size_bytes = rows * pitch_bytes,
                          .row_bytes = row_bytes,
                          .pitch_bytes = pitch_bytes > row_bytes ? pitch_bytes : 0,
                          .read_only = below(8) == 0};
    const SiteRule site{.size_bytes = static_cast<uint8_t>(1 << below(5)),
                        .op = static_cast<AccessOp>(below(3))};
    const int64_t row = std::array{int64_t{0}, rows - 1, rows, below(rows)}.at(static_cast<size_t>(below(4)));
    const int64_t offset = row * pitch_bytes + below(2) * row_bytes + below(40) - 20;
    const bool admits = cuda::NearBuffer::of({rule}, 0).admits(rule.address + static_cast<uint64_t>(offset),
                                                               site.size_bytes, site.op);
    ASSERT_EQ(admits, buffer_fault(rule, site, offset) == Fault::none) << trial;
    admitted += admits ? 1 : 0;
  }
  EXPECT_GT(admitted, 10'000);
}

}  // namespace
}  // namespace stridescope::testing
