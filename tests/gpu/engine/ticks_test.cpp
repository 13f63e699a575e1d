// The short cuts for patterns and ticks, against plain sets of bytes, and what becomes of a launch that they
// do not fit.
#include <bit>
#include <map>
#include <random>
#include <set>

#include "gpu/model/request_cost.h"
#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {
namespace {

constexpr int block_threads = 128;
constexpr int threads = 32 * block_threads;

// For each thread, one of so many pieces. All warps have one pattern, or else each lane goes its own way.
std::vector<int> random_pieces(std::mt19937& random, int count) {
  const auto below = [&](int limit) { return static_cast<int>(random() % static_cast<unsigned>(limit)); };
  const auto one_of = [&](std::initializer_list<int> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  };
  const int width = one_of({32, 32, 16, 16, 8, 2, 5});
  const int step = one_of({1, 1, 1, 0, 2, 3, -1});
  const int row_step = one_of({0, 1, 16, 17, 32});
  const uint32_t busy = std::array{~0U, ~0U, 0xfffffffeU, 0xffU, 0x55aa55aaU}.at(random() % 5);
  const bool is_scattered = below(4) == 0;
  int start = 0;
  return ints_from(threads, [&](int thread) {
    const int lane = thread % 32;
    if (lane == 0 || is_scattered) start = below(count / 8) * one_of({1, 8});
    const int piece = (count + start + lane / width * row_step + lane % width * step) % count;
    return (busy >> lane & 1) != 0 ? piece : idle;
  });
}

std::vector<int> random_ints(std::mt19937& random, int count) {
  return ints_from(count, [&](int) { return static_cast<int>(random()); });
}

std::span<const std::byte> piece_of(const std::vector<int>& values, int offset_bytes, int size_bytes) {
  return std::as_bytes(std::span(values))
      .subspan(static_cast<size_t>(offset_bytes), static_cast<size_t>(size_bytes));
}

// Of all loads, or all stores, in that space.
int64_t transactions(const LaunchRecord& record, Space space, AccessOp op) {
  int64_t sum = 0;
  for (const SiteCounts& counts : record.sites)
    sum += counts.space == space && record.kernel->site(counts.site).op == op ? counts.transactions : 0;
  return sum;
}

// Thread n is at offset_of(n), unless it is idle.
template <class OffsetOf>
int64_t sectors_of(const std::vector<int>& pieces, OffsetOf offset_of) {
  std::set<std::pair<size_t, int>> sectors;
  for (size_t n = 0; n < pieces.size(); ++n) {
    if (pieces[n] != idle) sectors.emplace(n / 32, offset_of(n) / 32);
  }
  return std::ssize(sectors);
}

std::set<int> touched_bytes(const Engine& engine, const Buffer& buffer) {
  std::set<int> bytes;
  const TileRequest each{
      buffer.id, Layout::flat({0, buffer.size_bytes}), {}, {1, 1, 1}, {buffer.size_bytes, 1, 1}};
  for (int byte = 0; const Cell cell : engine.tile(each).samples()) {
    if (cell.touched()) bytes.insert(byte);
    ++byte;
  }
  return bytes;
}

TEST_P(Engines, TickWhatAnyPatternTouches) {
  std::mt19937 random(20);
  detail = MapDetail::touches;
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    const int size = 1 << trial % 5;
    const std::vector<int> pieces = random_pieces(random, 2048);
    const auto from = ints_from(threads, [&](int n) {
      return pieces[static_cast<size_t>(n)] == idle ? idle : pieces[static_cast<size_t>(n)] * size;
    });
    const auto to = ints_from(
        threads, [&](int n) { return (trial % 3 == 0 ? n * 2731 % threads : (n + trial) % threads) * size; });
    const std::vector<int> before = random_ints(random, 2048 * size / 4);
    const Buffer& in = ints(before);
    const Buffer& out = unwritten_ints(threads * size / 4);
    const LaunchRecord record =
        run("copy_pieces", line_of(32, block_threads), out, in, ints(to), ints(from), size);

    std::set<int> read;
    std::set<int> written;
    std::set<int> read_elements;
    const std::vector<int> after = values_of(out);
    for (size_t n = 0; n < threads; ++n) {
      for (int byte = 0; byte < size && from[n] != idle; ++byte) {
        read.insert(from[n] + byte);
        written.insert(to[n] + byte);
        read_elements.insert((from[n] + byte) / 4);
      }
      ASSERT_TRUE(from[n] == idle ||
                  std::ranges::equal(piece_of(after, to[n], size), piece_of(before, from[n], size)));
    }
    EXPECT_THAT(record.faults, ::testing::IsEmpty());
    EXPECT_EQ(touched_bytes(*engine, in), read);
    EXPECT_EQ(touched_bytes(*engine, out), written);
    EXPECT_EQ(engine->count_elements(in.id, in.layout), (ElementCounts{std::ssize(read_elements), 0}));
    EXPECT_EQ(engine->count_elements(out.id, Layout::flat({0, out.size_bytes})),
              (ElementCounts{0, std::ssize(written)}));
    const PlaneBits plane = engine->read_plane(out.id, Plane::written);
    EXPECT_EQ(
        std::transform_reduce(plane.begin(), plane.end(), size_t{0}, std::plus(), std::popcount<uint64_t>),
        written.size());
    if (as_written()) continue;
    EXPECT_EQ(engine->map_detail(), MapDetail::touches);
    EXPECT_EQ(transactions(record, Space::global, AccessOp::store),
              sectors_of(from, [&](size_t n) { return to[n]; }));
    const int64_t for_scripts =
        threads / 8 + sectors_of(from, [](size_t n) { return static_cast<int>(4 * n); });
    EXPECT_EQ(transactions(record, Space::global, AccessOp::load),
              for_scripts + sectors_of(from, [&](size_t n) { return from[n]; }));
  }
}

// One thread in the middle of the launch strays.
TEST_P(Engines, LoseNoFaultOrRaceToTicks) {
  constexpr size_t stray = 2500;
  const std::vector<int> in_order = ints_from(threads, [](int n) { return n / 120 * 512 + n % 120 * 4; });
  const Layout rows = Layout::pitched(4, {120, 40, 1}, 512);
  const std::map<Fault, int> places{{Fault::out_of_bounds, -4},
                                    {Fault::misaligned, 6},
                                    {Fault::padding, 480},
                                    {Fault::unwritten, 39 * 512},
                                    {Fault::none, in_order[7]}};
  for (const bool stores : {false, true}) {
    for (const auto& [kind, offset] : places) {
      SCOPED_TRACE(::testing::Message() << stores << " " << offset);
      start({.jobs = 3});
      detail = MapDetail::touches;
      const Buffer& in = allocate(rows, BufferKind::pitched);
      const Buffer& out = allocate(rows, BufferKind::pitched);
      engine->fill(in.id, Layout::pitched(4, {120, 39, 1}, 512), 1);
      std::vector<int> astray = in_order;
      astray[stray] = offset;
      const LaunchRecord record = run("copy_pieces", line_of(32, block_threads), out, in,
                                      ints(stores ? astray : in_order), ints(stores ? in_order : astray), 4);
      if (kind == Fault::none || (stores && kind == Fault::unwritten)) {
        EXPECT_THAT(record.faults, ::testing::IsEmpty());
      } else {
        EXPECT_THAT(record.faults, ::testing::ElementsAre(is_fault({Space::global, (stores ? out : in).id},
                                                                   kind, 1, stray, offset)));
      }
      EXPECT_EQ(std::ranges::any_of(record.buffers, &BufferUse::conflict), stores && kind == Fault::none);
    }
  }
}

TEST_P(Engines, SeeAStoreToABufferThatSeemedOnlyRead) {
  detail = MapDetail::touches;
  const std::vector<int> before = ints_from(65, [](int n) { return n; });
  const Buffer& in = ints(before);
  const Buffer& pointers = ints({static_cast<int>(in.address), static_cast<int>(in.address >> 32)});
  const LaunchRecord record = run("store_through_loaded_pointer", line_of(1, 64), pointers, in);
  EXPECT_TRUE(record.buffers.at(0).conflict);
  engine->undo_launch();
  EXPECT_EQ(values_of(in), before);
}

TEST_P(Engines, GatherFromSharedMemoryInAnyPattern) {
  std::mt19937 random(21);
  for (int trial = 0; trial < 48; ++trial) {
    SCOPED_TRACE(trial);
    const int size = std::array{1, 4, 8, 16}.at(static_cast<size_t>(trial % 4));
    const std::vector<int> from = random_pieces(random, block_threads);
    const std::vector<int> before = random_ints(random, threads * size / 4);
    const Buffer& out = unwritten_ints(threads * size / 4);
    const auto gather = [&](int waits) {
      return run("gather_" + std::to_string(size), line_of(32, block_threads, block_threads * size), out,
                 ints(before), ints(from), waits);
    };
    const LaunchRecord record = gather(1);
    EXPECT_THAT(record.faults, ::testing::IsEmpty());
    EXPECT_FALSE(record.shared_conflict);
    const std::vector<int> after = values_of(out);
    int64_t wavefronts = 0;
    for (int warp = 0; warp < threads; warp += 32) {
      std::array<uint64_t, warp_lanes> addresses{};
      LaneMask lanes = 0;
      for (int lane = 0; lane < 32; ++lane) {
        const int piece = from[static_cast<size_t>(warp) + static_cast<size_t>(lane)];
        if (piece == idle) continue;
        lanes |= 1U << lane;
        addresses.at(static_cast<size_t>(lane)) = static_cast<uint64_t>(piece) * static_cast<uint64_t>(size);
        const int source = warp / block_threads * block_threads + piece;
        ASSERT_TRUE(std::ranges::equal(piece_of(after, (warp + lane) * size, size),
                                       piece_of(before, source * size, size)));
      }
      wavefronts += request_cost(Space::shared, size, lanes, addresses).transactions;
    }
    EXPECT_TRUE(as_written() || transactions(record, Space::shared, AccessOp::load) == wavefronts)
        << wavefronts;
    EXPECT_TRUE(gather(0).shared_conflict);
  }
}

// Sums of floats this unlike depend on their order, which on the CPU is that of the threads.
TEST_P(Engines, AddScatteredFloatsInOneOrderWithAnyWorkers) {
  constexpr int count = 40 * 1024;
  const bool has_one_order = engine->kind() == EngineKind::cpu;
  std::mt19937 random(22);
  const std::vector<int> which = ints_from(count, [&](int) { return static_cast<int>(random() % 1500); });
  const std::vector<int> amounts = ints_from(count, [&](int) {
    return std::bit_cast<int>(static_cast<float>(random() % 100) *
                              (has_one_order ? static_cast<float>(random()) : 1));
  });
  std::vector<int> expected(2000);
  for (size_t n = 0; n < count; ++n) {
    int& bin = expected[static_cast<size_t>(which[n])];
    bin = std::bit_cast<int>(std::bit_cast<float>(bin) + std::bit_cast<float>(amounts[n]));
  }
  for (const int jobs : {1, 2, 5}) {
    start({.jobs = jobs});
    detail = MapDetail::touches;
    const Buffer& bins = ints(std::vector<int>(expected.size()));
    run("add_to_bins", line_of(count / 256, 256), bins, ints(which), ints(amounts));
    EXPECT_EQ(values_of(bins), expected) << jobs;
    EXPECT_EQ(engine->count_elements(bins.id, bins.layout), (ElementCounts{1500, 1500}));
    engine->undo_launch();
    EXPECT_EQ(values_of(bins), std::vector<int>(expected.size()));
  }
  const Buffer& unset = unwritten_ints(2000);
  EXPECT_THAT(
      run("add_to_bins", line_of(count / 256, 256), unset, ints(which), ints(amounts)).faults,
      ::testing::ElementsAre(is_fault({Space::global, unset.id}, Fault::unwritten, count, 0, 4 * which[0])));
}

TEST_P(Engines, MoveLongRunsOfBytesWhole) {
  std::mt19937 random(23);
  const std::vector<int> values = random_ints(random, (5 << 20) + 3);
  EXPECT_TRUE(values_of(ints(values)) == values);
  const std::vector<int> even(values.begin() + 1, values.end());
  EXPECT_TRUE(values_of(ints(even)) == even);
}

}  // namespace
}  // namespace stridescope::testing
