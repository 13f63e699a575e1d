// Kernels compute what C++ says they do.
#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {

INSTANTIATE_TEST_SUITE_P(, Engines,
                         ::testing::Combine(::testing::Values(EngineKind::cpu, EngineKind::cuda),
                                            ::testing::Bool()),
                         [](const auto& instance) {
                           return std::string(std::get<bool>(instance.param) ? "as_written_" : "optimised_") +
                                  (std::get<EngineKind>(instance.param) == EngineKind::cpu ? "cpu" : "cuda");
                         });

namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_P(Engines, GiveEachThreadWhatFollowsFromItsOwnIndices) {
  const LaunchShape shape{{3, 4, 3}, {20, 5, 1}};
  for (const auto& [kernel, terms] : {std::pair{"mix_few_indices", 3U}, {"mix_many_indices", 300U}}) {
    const Buffer& out = unwritten_ints(shape.thread_count());
    run(kernel, shape, out);
    const auto expected = [count = terms](int number) {
      const auto thread = static_cast<unsigned>(number % 100);
      const auto block = static_cast<unsigned>(number / 100);
      unsigned sum = thread % 20;
      for (unsigned n = 0; n < count; ++n)
        sum = (sum ^ (1000 + n)) * (thread / 20 + 7 * (block / 3 % 4) + 100 * (block / 12));
      return static_cast<int>(sum + block % 3);
    };
    EXPECT_EQ(values_of(out), ints_from(3600, expected)) << kernel;
  }
}

TEST_P(Engines, NumberThreadsInThreeDimensions) {
  const LaunchShape shape{{5, 3, 4}, {7, 3, 2}};
  const Buffer& out = unwritten_ints(2520);
  const LaunchRecord record = run("number_threads", shape, out);
  EXPECT_EQ(values_of(out), ints_from(2520, [](int n) { return n; }));
  EXPECT_EQ(record.busy_threads, 2520);
  uint64_t thread = 0;
  for (const Cell cell : cells_of(out)) ASSERT_EQ(cell.thread(), thread++);
}

TEST_P(Engines, IndexALargeArgumentWithinItsBounds) {
  std::array<int, 1000> table{};
  std::iota(table.begin(), table.end(), 7);
  const Buffer& out = unwritten_ints(32);
  const LaunchRecord record = run("large_argument", line_of(1, 32), out, table, 33);
  EXPECT_EQ(values_of(out), ints_from(32, [](int n) { return n < 31 ? 33 * n + 7 : 0; }));
  EXPECT_THAT(record.faults, ElementsAre(is_fault({Space::local, 4000}, Fault::out_of_bounds, 1, 31, 4092)));
}

TEST_P(Engines, BringLanesTogetherAfterALoop) {
  const Buffer& out = unwritten_ints(128);
  const LaunchRecord record = run("collatz", line_of(2, 64), out);
  EXPECT_EQ(values_of(out), ints_from(128, [](int n) {
              int steps = 0;
              for (++n; n != 1; ++steps) n = n % 2 != 0 ? 3 * n + 1 : n / 2;
              return steps;
            }));
  EXPECT_THAT(record.sites, ElementsAre(::testing::FieldsAre(::testing::_, Space::global, 128, 4, 16, 16)));
}

TEST_P(Engines, BringLanesTogetherInEachTurnOfALoop) {
  const LaunchRecord record =
      run("uneven_loop", line_of(1, 64), ints(std::vector<int>(65)), ints(std::vector<int>(32)));
  const auto requests = [](int64_t count) { return ::testing::Field(&SiteCounts::requests, count); };
  // A turn has the branch if the first lane from `turn` on that takes it is in the warp.
  int64_t branches = 0;
  for (int warp = 0; warp < 2; ++warp) {
    for (int turn = 0; turn < 32; ++turn)
      branches += turn + (3 - (2 * turn + 32 * warp) % 3) % 3 < 32 ? 1 : 0;
  }
  EXPECT_THAT(record.sites, ElementsAre(requests(branches), requests(64), requests(2)));
}

TEST_P(Engines, KeepLanesTogetherPastAFault) {
  const LaunchRecord record = run("gather", line_of(8, 64), unwritten_ints(512), ints({1, 2, 3}), 5L, 0L);
  EXPECT_THAT(record.sites, Each(::testing::Field(&SiteCounts::requests, 16)));
}

TEST_P(Engines, LoadAHaloInBranchesBeforeABarrier) {
  const Buffer& out = unwritten_ints(256);
  const LaunchRecord record =
      run("halo_corners", {{1, 1, 1}, {16, 16, 1}}, out, ints(ints_from(324, [](int n) { return n; })));
  EXPECT_THAT(record.faults, IsEmpty());
  EXPECT_EQ(values_of(out), ints_from(256, [](int n) { return 4 * (n / 16 * 18 + n % 16) + 76; }));
  EXPECT_EQ(record.sites.back().requests, 8);
}

TEST_P(Engines, ShareMemoryAcrossABarrier) {
  const Buffer& data = ints(ints_from(3000, [](int n) { return n; }));
  const LaunchRecord record = run("reverse_in_block", line_of(3, 1000, 4000), data);
  EXPECT_EQ(values_of(data), ints_from(3000, [](int n) { return n / 1000 * 1000 + 999 - n % 1000; }));
  EXPECT_THAT(record.faults, IsEmpty());
  EXPECT_FALSE(record.shared_conflict || record.uneven_barrier || record.buffers.at(0).conflict);
}

TEST_P(Engines, HoldTheLargestSharedArray) {
  const Buffer& out = unwritten_ints(1536);
  EXPECT_THAT(run("large_tile", {{2, 3, 1}, {256, 1, 1}}, out).faults, IsEmpty());
  EXPECT_EQ(values_of(out), ints_from(1536, [](int n) { return (49151 - n % 256) % 251 + n / 512 + 3; }));
}

TEST_P(Engines, VoteAtBarriers) {
  const Buffer& out = unwritten_ints(101);
  run("count_votes", line_of(1, 101), out);
  EXPECT_THAT(values_of(out), Each(1050));
}

TEST_P(Engines, Shuffle) {
  const Buffer& out = unwritten_ints(64);
  run("warp_sums", line_of(1, 64), out);
  EXPECT_EQ(values_of(out), ints_from(64, [](int n) { return n < 32 ? 496 : 1520; }));
  const Buffer& swapped = unwritten_ints(32);
  run("swap_across_branches", line_of(1, 32), swapped);
  EXPECT_EQ(values_of(swapped), ints_from(32, [](int n) { return n < 16 ? 216 + n : -(84 + n); }));
}

TEST_P(Engines, AddAtomically) {
  const Buffer& bins = ints(std::vector<int>(7));
  const LaunchRecord record = run("histogram", line_of(70, 100), bins);
  EXPECT_THAT(values_of(bins), Each(1000));
  EXPECT_FALSE(record.buffers.at(0).conflict);
  EXPECT_FALSE(record.kernel->order_sensitive) << "nothing uses what the atomic returns";
}

TEST_P(Engines, LetSpinningLanesAndBlocksMakeProgress) {
  const Buffer& total = ints({0});
  EXPECT_EQ(run("locked_count", line_of(3, 40), ints({0}), total).end, LaunchEnd::finished);
  EXPECT_THAT(values_of(total), ElementsAre(120));
  const Buffer& out = unwritten_ints(640);
  run("wait_for_last_block", line_of(10, 64), ints({0}), out);
  EXPECT_THAT(values_of(out), Each(5));
}

TEST_P(Engines, EndAnEndlessKernelAndGoOn) {
  const Buffer& flag = ints({0});
  run("endless", line_of(1, 1), ints({1}));
  control.limit_time(0.05);
  EXPECT_EQ(run("endless", line_of(40, 64), flag).end, LaunchEnd::stopped);
  control.limit_time(600);
  run("put_at_byte", line_of(1, 1), flag, 0L);
  EXPECT_THAT(values_of(flag), ElementsAre(7));
}

TEST_P(Engines, RecurseAndCallVirtually) {
  const Buffer& out = unwritten_ints(14);
  run("recurse", line_of(1, 14), out);
  EXPECT_THAT(values_of(out), ElementsAre(0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 0, 1));
  EXPECT_THAT(run("virtual_calls", line_of(1, 14), out).faults, IsEmpty());
  EXPECT_EQ(values_of(out), ints_from(14, [](int n) { return n % 2 != 0 ? n * n : n; }));
}

TEST_P(Engines, StopBottomlessRecursion) {
  EXPECT_EQ(run("overflow_stack", line_of(1, 1), ints({0})).end, LaunchEnd::stack_overflow);
}

TEST_P(Engines, IndexAStructArgument) {
  struct Table {
    char tag;
    double scale;
    std::array<short, 6> values;
  };
  const Buffer& out = unwritten_ints(6);
  run("struct_argument", line_of(1, 6), out, Table{3, 0.5, {2, -4, 6, -8, 10, 12}});
  EXPECT_THAT(values_of(out), ElementsAre(4, 1, 6, -1, 8, 9));
}

TEST_P(Engines, FollowPointersInMemory) {
  const Buffer& out = unwritten_ints(4);
  EXPECT_THAT(run("read_symbols", line_of(1, 4), out).faults, IsEmpty());
  EXPECT_THAT(values_of(out), ElementsAre(18, 27, 45, 63));
  const Buffer& pointer = ints({static_cast<int>(out.address), static_cast<int>(out.address >> 32)});
  run("follow_pointer", line_of(1, 3), pointer);
  EXPECT_THAT(values_of(out), ElementsAre(3, 3, 3, 63));
}

TEST_P(Engines, PrintInTheOrderOfThreads) {
  EXPECT_EQ(run("greet", line_of(2, 2), 26).printed,
            "0.0 ha  6.50 -5000000000 0x1a 100%\n0.1 hb  6.50 -5000000000 0x1a 100%\n"
            "1.0 ha  6.50 -5000000000 0x1a 100%\n1.1 hb  6.50 -5000000000 0x1a 100%\n");
}

TEST_P(Engines, EndOnlyTheThreadsThatFailAnAssert) {
  const Buffer& out = unwritten_ints(8);
  EXPECT_THAT(run("assert_small", line_of(1, 8), out).stops,
              ElementsAre(StopRecord{0, true, "threadIdx.x < 5", 3, 5}));
  EXPECT_THAT(values_of(out), ElementsAre(1, 1, 1, 1, 1, 0, 0, 0));
}

TEST_P(Engines, AllocateInKernels) {
  const Buffer& out = unwritten_ints(40);
  const LaunchRecord record = run("use_heap", line_of(1, 40), out);
  EXPECT_THAT(record.faults, IsEmpty());
  EXPECT_EQ(values_of(out), ints_from(40, [](int n) { return n + 10; }));
  EXPECT_EQ(run("exhaust_heap", line_of(1, 1), out).end, LaunchEnd::heap_full);
}

TEST_P(Engines, NeverRunWhatTheyDoNotKnow) {
  EXPECT_THAT(engine->kernel(0, "ask_texture")->unsupported.at(0).what, HasSubstr("txq"));
  EXPECT_THROW(run("ask_texture", line_of(1, 1), ints({0}), 0L), UserError);
  EXPECT_EQ(engine->kernel(0, "no_such_kernel"), nullptr);
}

}  // namespace
}  // namespace stridescope::testing
