#include <algorithm>
#include <cstring>

#include "gpu/debugger/queries/costs.h"
#include "tests/gpu/debugger/debugging.h"

namespace stridescope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Running : public Debugging {};
RUN_ON_BOTH_ENGINES(Running);

// 240 floats in a row fill 7.5 pitches of 32: each of 7 rows has 12 in its padding.
TEST_P(Running, BrightenWritesIntoThePadding) {
  const SharedRun result = run(sample_scenario("brighten"));
  EXPECT_EQ(result->verdict, Verdict::faulty);
  ASSERT_THAT(codes_of(*result), ElementsAre("padding-access", "uncovered"));
  EXPECT_EQ(result->findings[0].count, 7 * 12);
  EXPECT_EQ(result->launches.at(0).touched.at(0).elements.written, 240 - 7 * 12);
  const StepSummary step = result->steps[result->launches[0].step];
  EXPECT_EQ(step.label, "brighten<<<(3,2), (8,8)>>>");
  EXPECT_TRUE(step.faulty);
  EXPECT_EQ(std::ranges::count_if(cells(result->launches[0].step, result->buffers[0]), &Cell::faulty),
            7 * 12);
}

TEST_P(Running, TransposeIsRightOnlyForSquareBlocks) {
  EXPECT_EQ(run(sample_scenario("volume"))->verdict, Verdict::clean);
  EXPECT_EQ(run(sample_scenario("transpose"))->verdict, Verdict::clean);
  EXPECT_EQ(run(sample_scenario("transpose"), with_block({16, 8, 1}))->verdict, Verdict::faulty);
}

TEST_P(Running, OutlivesAnEndlessKernelAWildPointerAndACompileError) {
  const Scenario endless = scenario_with_body("while (((volatile int*)out)[threadIdx.x] == 0) {}");
  EXPECT_THAT(codes_of(*run(scenario_with_body("*(int*)0x1234500 = 1;"))), ElementsAre("out-of-bounds"));
  const SharedRun broken = run(scenario_with_body("out[0] = nothing;"));
  EXPECT_EQ(broken->verdict, Verdict::none);
  EXPECT_EQ(source_text(*broken, broken->findings.at(0).where), "out[0] = nothing;");

  Debugger hurried(choice(), {.timeout_seconds = 1});
  const SharedRun stopped = hurried.run(endless, {.muting = {.allowed = {Code::timeout}}}, control);
  EXPECT_THAT(codes_of(*stopped), ElementsAre("timeout"));
  EXPECT_EQ(stopped->verdict, Verdict::none);
  EXPECT_EQ(run(scenario_with_body("out[threadIdx.x] = 1;"))->verdict, Verdict::clean);
}

// The second of two runs goes on from the first one's uploads, so the first launch must be undone.
TEST_P(Running, AReshapedLaunchStartsFromTheSameMemory) {
  const Scenario adding = scenario_with_body("out[threadIdx.x] += 1;");
  for (const int64_t threads : {32, 5, 2000, 17, 17}) {
    const SharedRun result = run(adding, with_block({threads, 1, 1}));
    const int64_t ran = threads <= device_limits::block_threads ? threads : 0;
    const Buffer& out = result->buffers.at(0);
    const TileValues values = debugger().values(
        result->steps.size() - 1, {.buffer = out.id, .view = out.layout, .samples = {32, 1, 1}}, control);
    std::vector<int> seen(32);
    std::memcpy(seen.data(), values.elements.data(), values.elements.size());
    std::vector<int> wanted(32);
    std::fill_n(wanted.begin(), ran, 1);
    EXPECT_EQ(seen, wanted) << threads << " threads";
    EXPECT_EQ(std::ranges::count(codes_of(*result), "invalid-launch"), ran == 0 ? 1 : 0);
  }
}

TEST_P(Running, EveryLaunchOfALongRunCanBeLookedAt) {
  constexpr int64_t launches = 1500;
  constexpr int64_t faulty = 300;
  Scenario scenario = scenario_with_body("out[threadIdx.x] = blockDim.x;");
  const auto threads_of = [](int64_t launch) { return launch == faulty ? 33 : 1 + launch % 32; };
  const LaunchSpec first = scenario.launches.front();
  scenario.launches.assign(launches, first);
  for (int64_t n = 0; LaunchSpec & launch : scenario.launches)
    launch.block[0].text = std::to_string(threads_of(n++));
  const SharedRun result = run(scenario);

  ASSERT_EQ(result->launches.size(), launches);
  for (int64_t n = launches; n-- > 0;) {
    const LaunchSummary launch = result->launches[static_cast<size_t>(n)];
    EXPECT_EQ(launch_at(*result, launch.step)->number, n);
    EXPECT_EQ(launch.record.kernel->display_name, "k");
    EXPECT_EQ(launch.record.sites.at(0).accesses, threads_of(n));
    EXPECT_EQ(launch.record.faults.size(), n == faulty ? 1 : 0);
    EXPECT_EQ(result->steps[launch.step].label, "k<<<1, " + std::to_string(threads_of(n)) + ">>>");
    EXPECT_EQ(result->steps[launch.step].faulty, n == faulty);
  }
  EXPECT_EQ(std::ranges::count_if(cells(result->launches[260].step, result->buffers[0]), &Cell::written), 5);
}

TEST_P(Running, AReshapedRunEqualsAFreshOne) {
  run(sample_scenario("transpose"));
  const SharedRun resumed = run(sample_scenario("transpose"), with_block({16, 8, 1}));
  const SharedRun fresh =
      Debugger(choice(), {}).run(sample_scenario("transpose"), with_block({16, 8, 1}), control);
  EXPECT_EQ(codes_of(*resumed), codes_of(*fresh));
  EXPECT_EQ(resumed->steps.size(), fresh->steps.size());
  EXPECT_EQ(resumed->launches.at(0).record.faults, fresh->launches.at(0).record.faults);
  EXPECT_THAT(codes_of(*run(sample_scenario("transpose"))), IsEmpty());
}

TEST_P(Running, WhatFollowedFromAnAllowedFindingStillCounts) {
  const SharedRun one = run(sample_scenario("brighten"), {.muting = {.allowed = {Code::padding_access}}});
  ASSERT_THAT(codes_of(*one), ElementsAre("uncovered"));
  EXPECT_EQ(one->findings[0].follows, std::nullopt);
  EXPECT_EQ(run(sample_scenario("brighten"), {.muting = {.allowed = {Code::padding_access, Code::uncovered}}})
                ->verdict,
            Verdict::clean);
  EXPECT_THAT(codes_of(*run(sample_scenario("transpose"), {.muting = {.denied = {Code::bank_conflict}}})),
              ElementsAre("bank-conflict"));
}

TEST_P(Running, ACommentMutesOneCodeOnItsLine) {
  const Scenario muted = scenario_with_body(
      "if (threadIdx.x == 0) out[40] = 1;  // stridescope: allow race, out-of-bounds on purpose\n"
      "if (threadIdx.x == 1) out[50] = 1;  // stridescope: allow padding-access");
  const SharedRun result = run(muted);
  ASSERT_THAT(codes_of(*result), ElementsAre("out-of-bounds"));
  EXPECT_EQ(result->findings[0].offset_bytes, 50 * 4);
  EXPECT_EQ(codes_of(*run(muted, {.muting = {.obey_comments = false}})).size(), 2);
}

// 32 ints in a row are 4 sectors; every eighth int has a sector to itself.
TEST_P(Running, CostsAreTotalledByLine) {
  const SharedRun result = run(scenario_with_body(
      "int v = ((volatile int*)out)[threadIdx.x];\nif (threadIdx.x < 3) out[threadIdx.x * 8] = v + 1;"));
  const LaunchRecord record = result->launches.at(0).record;
  const std::vector<LineCost> lines = line_costs(record);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0].cost.global.transactions, 4);
  EXPECT_EQ(lines[1].cost.global.transactions, 3);
  EXPECT_EQ(lines[1].cost.global.ideal_transactions, 1);
  EXPECT_EQ(total_cost(record).global.transactions, 7);
}

// A GPU that takes uploads, and fails at the first launch.
class FailingGpu : public Engine {
 public:
  FailingGpu() : Engine(int64_t{1} << 30, [](const ptx::Instruction& /*instruction*/) { return true; }) {}
  [[nodiscard]] EngineKind kind() const override { return EngineKind::cuda; }
  [[nodiscard]] std::string description() const override { return "failing"; }
  [[nodiscard]] int64_t pitch_alignment_bytes() const override {
    return device_limits::pitch_alignment_bytes;
  }
  void write(BufferId /*buffer*/, const Layout& /*where*/, std::span<const std::byte> /*bytes*/) override {}
  void fill(BufferId /*buffer*/, const Layout& /*where*/, uint8_t /*value*/) override { fail(); }
  void copy(BufferId /*to*/, const Layout& /*to_where*/, BufferId /*from*/,
            const Layout& /*from_where*/) override {
    fail();
  }
  void read(BufferId /*buffer*/, const Layout& /*where*/, std::span<std::byte> /*bytes*/) const override {
    fail();
  }
  [[nodiscard]] PlaneBits read_plane(BufferId /*buffer*/, Plane /*plane*/) const override { fail(); }
  void undo_launch() override { fail(); }
  void execute_again(const BlockSelection& /*blocks*/, Observer& /*observer*/, RunControl& /*control*/,
                     const StandInKernel* /*stand_in*/) const override {
    fail();
  }
  [[nodiscard]] ElementCounts count_elements(BufferId /*buffer*/, const Layout& /*view*/) const override {
    fail();
  }
  [[nodiscard]] Tile tile(const TileRequest& /*request*/) const override { fail(); }
  void mark_faults(BufferId /*buffer*/, std::span<const ByteRange> /*ranges*/) override { fail(); }
  void mark_conflicts(BufferId /*buffer*/) override { fail(); }

 private:
  [[noreturn]] static void fail() { throw EngineLost("it fell off the bus"); }
  void create_storage(const Buffer& /*buffer*/) override {}
  void destroy_storage(const Buffer& /*buffer*/) override {}
  void destroy_all_storage() override {}
  LaunchRecord execute(const std::shared_ptr<const ptx::Kernel>& /*kernel*/, const Launch& /*launch*/,
                       MapPlan& /*plan*/, RunControl& /*control*/) override {
    fail();
  }
};

// The scenario checks its values, so it is clean only if the uploads were played again.
TEST(LostGpu, TheCpuEngineTakesOverInMidRun) {
  Debugger debugger(std::make_unique<FailingGpu>(), {});
  RunControl control;
  const SharedRun result = debugger.run(sample_scenario("volume"), {}, control);
  EXPECT_EQ(result->verdict, Verdict::clean);
  EXPECT_EQ(result->engine, EngineKind::cpu);
  EXPECT_THAT(result->remarks, Contains(HasSubstr("it fell off the bus")));
}

}  // namespace
}  // namespace stridescope::testing
