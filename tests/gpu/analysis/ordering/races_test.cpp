// Racy kernels beside correct ones that look like them.
#include <gmock/gmock.h>

#include "tests/gpu/analysis/ordering/kernel_trial.h"

namespace stridescope::testing {
namespace {

using ::testing::HasSubstr;

class Races : public OrderingTest {};
RUN_ON_BOTH_ENGINES(Races);

TEST_P(Races, BarrierOrdersABlock) {
  EXPECT_EQ(outcome_either_way({"s[t] = t;\n a[t] = s[63 - t];"}), "race s 1 missing-barrier");
  EXPECT_EQ(outcome_either_way({"s[t] = t; __syncthreads();\n a[t] = s[63 - t];"}), "");
  EXPECT_EQ(outcome({"b[i] = t;\n a[i] = b[i ^ 32];", 3}), "race b 1 missing-barrier");
  EXPECT_EQ(outcome({"b[i] = t; __syncthreads();\n a[i] = b[i ^ 32];", 3}), "");
  EXPECT_EQ(outcome({"b[i] = t; __syncthreads();\n a[i] = b[i ^ 64];", 2}), "race b 1");
}

TEST_P(Races, BothSidesAreNamed) {
  const std::vector<Finding> found = findings({"if (t == 35) b[7] = 1;\n if (t == 2) a[0] = b[7];"});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].first, "block 0 thread 35 writes b[7], and block 0 thread 2 reads it at line 2");
  EXPECT_EQ(found[0].count, 1);
  EXPECT_EQ(found[0].offset_bytes, 28);
  EXPECT_EQ(found[0].ranges, (std::vector<ByteRange>{{28, 4}}));
  ASSERT_EQ(found[0].related.size(), 1);
  EXPECT_EQ(found[0].related[0].where.line, 2);
  EXPECT_THAT(found[0].hint, HasSubstr("__syncthreads() between line 1 and line 2"));
}

TEST_P(Races, TiledLoopNeedsItsSecondBarrier) {
  const std::string rounds =
      "for (int k = 0; k < n; ++k) {\n s[t] = k; __syncthreads();\n a[t] += s[63 - t];";
  EXPECT_EQ(outcome({rounds + "}"}), "race s 2 missing-barrier");
  EXPECT_EQ(outcome({rounds + "__syncthreads(); }"}), "");
  // Double buffering does with one.
  EXPECT_EQ(outcome({"for (int k = 0; k < n; ++k) { s[k % 2 * 64 + t] = k; __syncthreads(); a[t] += s[k % 2 "
                     "* 64 + 63 - t]; }"}),
            "");
}

TEST_P(Races, CellPhasesThatWrapRoundAreNoRace) {
  EXPECT_EQ(outcome({"a[t] = t; for (int k = 8; k < n; ++k) __syncthreads(); b[t] = a[63 - t];"}), "");
}

TEST_P(Races, UpdatesLackAnAtomic) {
  EXPECT_EQ(outcome_either_way({"a[i % 7]++;", 4}), "race a 1 missing-atomic");
  EXPECT_EQ(outcome({"atomicAdd(&a[i % 7], 1);", 4}), "");
  EXPECT_EQ(outcome({"s[t] = 0; __syncthreads();\n s[t % 5] += t;\n __syncthreads(); a[t] = s[t];"}),
            "race s 2 missing-atomic");
  EXPECT_EQ(outcome({"int old = a[0];\n if (t == 0 && 9 - i > old) a[0] = 9 - i;", 3, 1}),
            "race a 2 missing-atomic");
  EXPECT_EQ(outcome({"if (a[0] < i)\n atomicMax(a, i);", 2}), "note a 1");
  EXPECT_EQ(outcome({"b[i] = a[0];\n atomicMax(a, i);", 2}), "race a 1");
}

TEST_P(Races, UpdatesOfOwnElementsLackABarrier) {
  const std::string start = "s[t] = t * 37 % 64; __syncthreads();\n";
  const std::string end = "\n __syncthreads(); a[t] = s[t];";
  EXPECT_EQ(outcome({start + "for (int d = 32; d > 0; d /= 2) if (t < d) s[t] += s[t + d];" + end}),
            "race s 2 missing-barrier");
  EXPECT_EQ(
      outcome({start + "for (int d = 1; d < n; d *= 2) { if (t >= d) s[t] += s[t - d]; __syncthreads(); }" +
               end}),
      "race s 2 missing-barrier");
  EXPECT_EQ(outcome({start +
                     "for (int k = 0; k < n; ++k) { int j = 2 * t + k % 2; if (j < 63 && s[j] > s[j + 1]) { "
                     "int v = s[j]; s[j] = s[j + 1]; s[j + 1] = v; } }" +
                     end}),
            "race s 2 missing-barrier");
}

TEST_P(Races, InPlaceStencilHasNeitherCause) {
  EXPECT_EQ(outcome({"a[i + 1] = a[i] + a[i + 1] + a[i + 2] + i;", 4}), "race a 1");
}

TEST_P(Races, BytesOfOneWordAreApart) {
  EXPECT_EQ(outcome({"((char*)s)[t] = t; __syncthreads(); ((char*)a)[i] = ((char*)s)[t ^ 1];", 3, 62}), "");
  EXPECT_EQ(outcome({"if (t == 0) ((char*)a)[5] = 1;\n if (t == 40) b[0] = ((short*)a)[3];"}), "");
  EXPECT_EQ(outcome({"if (t == 0) ((char*)a)[13] = 1;\n if (t == 40) ((int4*)b)[0] = ((int4*)a)[0];"}),
            "race a 1 missing-barrier");
}

TEST_P(Races, EqualWritesAreOnlyANote) {
  EXPECT_EQ(outcome({"if (t % 3 == 0) a[0] = 1;", 3}), "note a 1");
  EXPECT_EQ(outcome({"a[0] = i == 100 ? 2 : 1;", 3}), "race a 1");
  EXPECT_EQ(outcome({"if (t == 0) a[0] = 1;\n if (i == 70) b[0] = a[0];", 3}), "race a 1");
  EXPECT_EQ(outcome({"a[0] = 1;\n __syncthreads(); b[t] = a[0];"}), "note a 1");
}

TEST_P(Races, VolatileExcusesOnlyOneWarp) {
  const std::string start = "volatile int* v = s; v[t] = t; __syncthreads();\n";
  EXPECT_EQ(outcome({start + "if (t < 16) { v[t] += v[t + 16]; v[t] += v[t + 8]; }"}), "note s 2");
  EXPECT_EQ(outcome({start + "if (t < 48) v[t] += v[t + 16];"}), "race s 2 missing-barrier");
}

TEST_P(Races, SyncwarpOrdersItsOwnLanes) {
  EXPECT_EQ(outcome_either_way({"s[t] = t; __syncwarp();\n a[t] = s[t ^ 1];", 1, 80}), "");
  EXPECT_EQ(outcome({"s[t] = t; __syncwarp();\n a[t] = s[t ^ 32];"}), "race s 1 missing-barrier");
  const std::string halves = "s[t] = t; __syncwarp(t & 16 ? 0xffff0000 : 0xffff);\n";
  EXPECT_EQ(outcome({halves + "a[t] = s[t ^ 8];"}), "");
  EXPECT_EQ(outcome({halves + "a[t] = s[t ^ 16];"}), "race s 1 missing-barrier");
  EXPECT_EQ(outcome({"a[t] = b[0]; __syncwarp();\n if (t == 32) b[0] = 1;"}), "race b 2 missing-barrier");
  EXPECT_EQ(outcome({"if (t == 0) b[0] = 1; if (t < 2) __syncwarp(3); if (t == 1 || t == 2) __syncwarp(6); "
                     "if (t == 2) a[0] = b[0];"}),
            "");
}

std::string locked_sum(const std::string& before_unlock, const std::string& who = "t == 0") {
  return "if (" + who + ") { while (atomicCAS(b, 0, 1) != 0) {}\n *(volatile int*)a += 1;\n" + before_unlock +
         " atomicExch(b, 0); }";
}

TEST_P(Races, LockNeedsItsFence) {
  EXPECT_EQ(outcome_either_way({locked_sum("__threadfence();"), 9}), "");
  EXPECT_EQ(outcome({locked_sum("__threadfence();", "t % 5 == 0"), 5}), "");
  EXPECT_EQ(outcome({locked_sum(""), 9}), "race a 2 missing-fence");
  EXPECT_EQ(outcome({locked_sum("__threadfence_block();"), 9}), "race a 2 missing-fence");
  EXPECT_EQ(outcome({locked_sum("__threadfence_block();", "t % 32 == 0"), 1, 128}), "");
}

// The loop is that of the CUDA programming guide's atomicAdd for doubles.
TEST_P(Races, ACompareAndSwapLoopMayStartFromAPlainRead) {
  const std::string loop =
      "int old = *a, assumed;\n do { assumed = old; old = atomicCAS(a, assumed, assumed * 3 + t); } while "
      "(old != assumed);";
  EXPECT_EQ(outcome_either_way({loop, 3}), "");
  EXPECT_THAT(outcome({"int old = *a;\n atomicCAS(a, old, old * 3 + t);", 3}),
              ::testing::StartsWith("race a"));
  EXPECT_THAT(outcome({loop + "\n if (i == 70) *a = 0;", 3}), ::testing::StartsWith("race a"));
}

TEST_P(Races, DifferentLocksOrderNothing) {
  EXPECT_EQ(outcome({"int* lock = b + i % 2; while (atomicCAS(lock, 0, 1) != 0) {}\n *(volatile int*)a += "
                     "1;\n __threadfence(); atomicExch(lock, 0);",
                     6, 1}),
            "race a 2 missing-atomic");
}

std::string last_block(const std::string& publish) {
  return publish +
         "\n if (t == 0) s[0] = atomicAdd(b, 1) == gridDim.x - 1; __syncthreads();\n"
         "if (s[0]) { for (int k = t; k < gridDim.x * 64; k += 64) b[1 + t] += ((volatile int*)a)[k]; if (t "
         "== 0) b[0] = 0; }";
}

TEST_P(Races, LastBlockSeesWhatWasFenced) {
  EXPECT_EQ(outcome_either_way({last_block("a[i] = i; __threadfence(); __syncthreads();"), 7}), "");
  EXPECT_EQ(outcome({last_block("a[i] = i; __syncthreads(); if (t == 0) __threadfence();"), 7}), "");
  EXPECT_EQ(outcome({last_block("a[i] = i; __threadfence();"), 7}), "race a 1");
  EXPECT_EQ(outcome({last_block("__threadfence(); ((volatile int*)a)[i] = i; __syncthreads();"), 7}),
            "race a 1 missing-fence");
  EXPECT_THAT(outcome({last_block("a[i] = i; __syncthreads();"), 7}), HasSubstr("race a 1"));
}

TEST_P(Races, AnAtomicWhoseResultIsDroppedAcquiresNothing) {
  EXPECT_EQ(outcome({"a[i] = 1; __threadfence(); atomicAdd(b, 1);\n if (i > 0) b[i] = a[i - 1];", 3, 1}),
            "race a 1");
}

TEST_P(Races, OrderIsTransitive) {
  EXPECT_EQ(outcome({"if (i == 0) { a[0] = 5; __threadfence(); }\n"
                     "else { while (atomicAdd(&b[i - 1], 0) == 0) {} a[i] = ((volatile int*)a)[0]; }\n"
                     "atomicExch(&b[i], 1);",
                     300, 1}),
            "");
}

TEST_P(Races, PolledFlagNeedsAFence) {
  const auto handover = [](const std::string& fence) {
    return "volatile int* flag = b; if (i == 1) { a[0] = 5;\n" + fence +
           " *flag = 1; }\n if (i == 0) { while (*flag == 0) {} __threadfence(); a[1] = a[0]; }";
  };
  EXPECT_EQ(outcome_either_way({handover("__threadfence();"), 2, 1}), "");
  EXPECT_EQ(outcome({handover(""), 2, 1}), "race a 1 missing-fence; note b 2");
}

TEST_P(Races, EachOfManyFlagsCoversOnlyWhatCameBeforeIt) {
  const auto handover = [](const std::string& flag, const std::string& read) {
    return KernelTrial{
        "for (int k = t; k < 3000; k += 64) {"
        "if (blockIdx.x == 0) { a[k] = k; __threadfence(); atomicExch(&b[" +
            flag +
            "], 1); }\n"
            "else { while (atomicAdd(&b[" +
            flag + "], 0) == 0) {} __threadfence(); b[4000 + k] = a[" + read + "]; } }",
        2};
  };
  EXPECT_EQ(outcome(handover("k", "k")), "");
  EXPECT_EQ(outcome(handover("2999 - k", "k")), "");
  EXPECT_EQ(outcome(handover("k", "k < 64 ? k : k - 64")), "");
  EXPECT_THAT(outcome(handover("k", "k == 2500 ? k + 64 : k")), ::testing::StartsWith("race a 1"));
}

TEST_P(Races, TheReadersMissingFenceIsANote) {
  const auto locked = [](const std::string& fence) {
    return "while (atomicCAS(b, 0, 1) != 0) {} " + fence + "\n *a += 1;\n __threadfence(); atomicExch(b, 0);";
  };
  EXPECT_EQ(outcome_either_way({locked(""), 4, 1}), "note a 2 missing-fence");
  EXPECT_EQ(outcome_either_way({locked("__threadfence();"), 4, 1}), "");
}

TEST_P(Races, AcquireAndRelease) {
  const auto handover = [](const std::string& store) {
    return "if (i == 0) { a[0] = 5; asm volatile(\"" + store + R"(.u32 [%0], 1;" :: "l"(b) : "memory"); }
      for (int seen = 0; i == 1 && !seen;) { asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(b) : "memory"); if (seen) a[1] = a[0]; })";
  };
  EXPECT_EQ(outcome({handover("st.release.gpu"), 2, 1}), "");
  EXPECT_EQ(outcome({handover("st.relaxed.gpu"), 2, 1}), "race a 1 missing-fence");
}

TEST_P(Races, BlockScopedAtomicsAreNotAtomicToOtherBlocks) {
  EXPECT_EQ(outcome({"atomicAdd_block(&a[blockIdx.x], 1);", 3}), "");
  EXPECT_EQ(outcome({"atomicAdd_block(a, 1);", 3}), "race a 1");
}

TEST_P(Races, LittleMemoryTakesMoreRerunsAndMissesNothing) {
  // The first only packs its pages.
  for (const OrderingEffort& scant :
       {OrderingEffort{.footprints = 500}, {.footprints = 500, .packed_bytes = 4000}}) {
    EXPECT_EQ(outcome({"a[i / 2] = i / 2;", 64}, scant), "note a 1");
    EXPECT_EQ(outcome({"a[i % 2048] = i % 2048 * 3;", 64}, scant), "note a 1");
    EXPECT_EQ(outcome({"a[i % 2048] = i == 4000;", 64}, scant), "race a 1");
    EXPECT_EQ(outcome({"a[i % 2048] = i;\n if (i > 4093) a[9000] = i;", 64}, scant), "race a 1; race a 2");
  }
}

TEST_P(Races, PackedPagesKeepEachThreadsOwnFence) {
  const auto last_block_reads = [&](const std::string& fences) {
    return outcome(
        {"__shared__ bool last; a[64 + i] = i + 1; if (" + fences +
             ") __threadfence(); __syncthreads();"
             "if (threadIdx.x == 0) last = atomicAdd(a, 1) == 63; __syncthreads(); __threadfence();"
             "if (last) { int sum = 0; for (int k = threadIdx.x; k < 4096; k += 64) sum += a[64 + k];"
             "atomicAdd(a + 1, sum); }",
         64},
        {.footprints = 500});
  };
  EXPECT_EQ(last_block_reads("true"), "");
  EXPECT_EQ(last_block_reads("i != 1234"), "race a 1 missing-fence");
  EXPECT_EQ(last_block_reads("i / 32 != 37"), "race a 1 missing-fence");
}

TEST_P(Races, ALaunchLikeAnEarlierOneNeedsNoRerun) {
  LoadedTrial trial = load({"a[0] = i;"});
  OrderingCheck check;
  const auto count_findings = [&](bool may_rerun) {
    RunControl control;
    const LaunchRecord record = trial.engine->launch(trial.launch, control);
    if (!may_rerun) control.cancel();
    return check.judge(*trial.engine, {}, record, control).findings.size();
  };
  EXPECT_EQ(count_findings(false), 0);
  EXPECT_EQ(count_findings(true), 1);
  EXPECT_EQ(count_findings(false), 1);
  trial.launch.shape.grid.x = 2;
  EXPECT_EQ(count_findings(false), 0);
}

TEST_P(Races, StoppingEarlyIsSaid) {
  const KernelTrial trial{"a[0] = i;", 200};
  EXPECT_EQ(findings(trial).at(0).count, 200 * 64 - 1);
  EXPECT_THAT(findings(trial, {.quiet_accesses = 100}).at(0).message, HasSubstr("at least"));
  EXPECT_EQ(outcome({"a[0] = i;\n if (i > 12797) b[0] = i;", 200}, {.quiet_accesses = 100}),
            "race a 1; race b 2");
}

TEST_P(Races, InALargeLaunchAreJudgedUntilOnlyCountsAreLeft) {
  const OrderingEffort brief{.brief_accesses = 100, .counted_accesses = 10000};
  const Finding cut = findings({"a[0] = i;", 200}, brief).at(0);
  EXPECT_LT(cut.count, 1000);
  EXPECT_THAT(cut.message, HasSubstr("at least"));
  EXPECT_TRUE(cut.marks_conflicts);
  EXPECT_FALSE(findings({"a[0] = i;\n __syncwarp();", 200}, brief).at(0).marks_conflicts);

  const Finding small = findings({"a[0] = i;", 100}, brief).at(0);
  EXPECT_EQ(small.count, 100 * 64 - 1);
  EXPECT_FALSE(small.marks_conflicts);

  EXPECT_EQ(findings({"a[min(i, 8000)] = i;", 200}, brief).at(0).count, 200 * 64 - 8001);

  // The second line runs from the start, but races only at the end.
  const char* late_line = "a[0] = i;\n a[1 + min(i, 12790)] = i;";
  EXPECT_EQ(findings({late_line, 200}, brief).size(), 2);
  // Only the last block reads another's element, which no barrier would order.
  const char* late_block = "a[i] = i;\n b[i] = a[i == 12799 ? 0 : i ^ 1];";
  EXPECT_EQ(findings({late_block, 200}, brief).at(0).cause, std::nullopt);
}

}  // namespace
}  // namespace stridescope::testing
