// What findings hold: counts, places and words, each worked out by hand from the scenario.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/gpu/analysis/analysis_fixture.h"

namespace stridescope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// The kernel's body stands on line 5, with x and y at hand; each launch covers `out`, 20 by 12 floats.
std::string image_scenario(const std::string& body, const std::string& buffer_keys = "", int launches = 1) {
  std::string text = fmt::format(R"(format = 1
code = '''
__global__ void paint(float* out, size_t pitch, int width, int height) {{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  {}
}}'''
[[buffer]]
name = "out"
type = "float"
extent = [20, 12]
align = 128
{}
)",
                                 body, buffer_keys);
  for (int n = 0; n < launches; ++n)
    text +=
        "[[launch]]\nkernel = 'paint'\nblock = [8, 8]\ngrid = 'cover(out)'\nargs = ['out', 'out.pitch', 20, "
        "12]\n";
  return text;
}

constexpr const char* stepped_by_width = "if (x < width && y < height) out[y * width + x] = x + y;";

class Reports : public AnalysisFixture {};

// 240 floats in a line fill 7.5 pitches of 32, and 7 of those have 12 floats of padding each.
TEST_P(Reports, AStrayStoreIsCountedPlacedAndExplained) {
  const auto run = run_scenario(image_scenario(stepped_by_width, "output = true"));
  ASSERT_EQ(run->findings.size(), 2U) << listing_of(*run);
  const Finding& root = run->findings[0];
  EXPECT_EQ(root.message, "84 writes land in the padding of out");
  EXPECT_EQ(root.where.line, 5);
  EXPECT_EQ(root.first, "block (0,0) thread (0,1) at out + 80 bytes, where row 0 ends");
  EXPECT_EQ(root.explanation, "rows are stepped by 80 bytes, the width, but lie 128 bytes apart, the pitch");
  EXPECT_THAT(root.hint, HasSubstr("step rows by the pitch"));
  EXPECT_EQ(root.used_stride_bytes, (Index3{4, 80, 0}));
  const Finding& gaps = run->findings[1];
  EXPECT_EQ(gaps.message, "84 elements of out are never written");
  EXPECT_EQ(gaps.follows, 0U);
  EXPECT_EQ(gaps.offset_bytes, 7 * 128 + 16 * 4);
}

TEST_P(Reports, OccurrencesAtOneLineAddUpAcrossSitesAndLaunches) {
  const auto run = run_scenario(
      image_scenario("if (y < height) ((float*)((char*)out + y * pitch))[x] += 1;", "fill = '0'", 3));
  ASSERT_EQ(run->findings.size(), 1U) << listing_of(*run);
  EXPECT_EQ(run->findings[0].message, "144 reads and 144 writes land in the padding of out");
  EXPECT_EQ(run->findings[0].count, 2 * 3 * 4 * 12);
  EXPECT_THAT(run->findings[0].hint, HasSubstr("surplus threads"));
}

TEST_P(Reports, OnlyWantedElementsMustBeWritten) {
  const std::string diagonal = "if (x == y && y < height) ((float*)((char*)out + y * pitch))[x] = 1;";
  EXPECT_THAT(run_scenario(image_scenario(diagonal, "output = 'x == y'\nvalue = '1'"))->findings, IsEmpty());
  const auto run = run_scenario(image_scenario(diagonal, "output = 'x <= y'"));
  ASSERT_THAT(root_errors(*run), ElementsAre("uncovered none"));
  EXPECT_EQ(run->findings[0].count, 11 * 12 / 2);
}

TEST_P(Reports, ValuesAreComparedWithinTheTolerance) {
  const std::string body =
      "if (x < width && y < height) ((float*)((char*)out + y * pitch))[x] = x == 3 ? 100.5f : 100;";
  EXPECT_THAT(run_scenario(image_scenario(body, "value = '100'\ntolerance = 0.01"))->findings, IsEmpty());
  const auto run = run_scenario(image_scenario(body, "value = '100'"));
  ASSERT_THAT(root_errors(*run), ElementsAre("wrong-value none"));
  EXPECT_EQ(run->findings[0].count, 12);
  EXPECT_EQ(run->findings[0].first, "element (3,0) is 100.5 and should be 100.0");
}

TEST_P(Reports, AStoppedLaunchLeavesNoUncovered) {
  const auto run = run_scenario(
      image_scenario("while (*(volatile float*)out == 0) {}", "fill = '0'\nvalue = '1'\noutput = true"), 1);
  EXPECT_THAT(root_errors(*run), ElementsAre("timeout none"));
  EXPECT_EQ(run->findings.size(), 1U) << listing_of(*run);
}

TEST_P(Reports, ABankConflictGetsThePaddingThatEndsIt) {
  // Two rows of 16 threads a warp: with rows of 18 words, their 32 words all differ modulo 32.
  const auto run = run_scenario(R"(format = 1
code = '''
__global__ void turn(float* out) {
  __shared__ float tile[16][16];
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}'''
buffer = [{name = "out", type = "float", extent = [256]}]
launch = [{kernel = "turn", block = [16, 16], grid = [1], args = ["out"]}])");
  ASSERT_EQ(run->findings.size(), 1U) << listing_of(*run);
  EXPECT_EQ(run->verdict, Verdict::clean);
  EXPECT_EQ(run->findings[0].message, "reads of tile take 64 wavefronts where 8 would do");
  EXPECT_THAT(run->findings[0].hint, HasSubstr("pad each by 2 elements"));
}

TEST_P(Reports, ElementsAndRowsAreInferredFromUse) {
  const auto shape_in = [&](const std::string& name) {
    const SharedRun run = run_program("tests/gpu/analysis/programs/flat.cu", {name, "fixed"});
    Buffer buffer;
    for (const Buffer& each : run->buffers) {
      if (each.kind == BufferKind::plain) buffer = each;
    }
    const Index3 extent = buffer.layout.extent;
    return fmt::format("{} {} {}x{}x{} {}", buffer.type.name, buffer.layout.element_bytes, extent.x, extent.y,
                       extent.z, buffer.layout.pitch_bytes());
  };
  EXPECT_EQ(shape_in("no_guard_on_a_matrix"), "float 4 50x35x1 200");
  EXPECT_EQ(shape_in("flat_slices_by_the_width_squared"), "float 4 20x12x7 80");
  EXPECT_EQ(shape_in("rows_padded_by_hand"), "float 4 96x40x1 512");
  EXPECT_EQ(shape_in("one_field_of_each_struct"), " 24 100x1x1 2400");
}

RUN_ON_BOTH_ENGINES(Reports);

}  // namespace
}  // namespace stridescope::testing
