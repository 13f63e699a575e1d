// What is kept and what is not, and edits to scenarios.
#include "gpu/repair/repair.h"

#include <gmock/gmock.h>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "tests/support/engines.h"
#include "tests/support/user_errors.h"

namespace stridescope::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class Repairs : public OnBothEngines {
 protected:
  Repair repair_of(const std::string& name, const std::string& text) {
    RunControl control;
    return repair_input({open_input({folder.write(name, text)}),
                         {},
                         GetParam() == EngineKind::cpu ? EngineChoice::cpu : EngineChoice::cuda},
                        control);
  }

  ScratchFolder folder;
};
RUN_ON_BOTH_ENGINES(Repairs);

std::string image_scenario(const std::string& parameters, const std::string& body, const std::string& launch,
                           const std::string& buffer = "") {
  return "format = 1\ncode = '''\n__global__ void k(float* out, " + parameters +
         ") {\n  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;\n "
         " " +
         body +
         "\n}\n'''\n\n[params]\nw = 20  # columns\nh = 12\n\n[[buffer]]\nname = 'out'\ntype = "
         "'float'\nextent = ['w', 'h']\noutput = true\nvalue = 'x + y'\n" +
         buffer + "\n[[launch]]\nkernel = 'k'\nblock = [8, 8]\n" + launch + "\n";
}

constexpr const char* sound_body = "if (x < w && y < h) ((float*)((char*)out + y * pitch))[x] = x + y;";

TEST_P(Repairs, AScenariosKernelIsGivenThePitchThatItLacks) {
  const Repair repair =
      repair_of("a.toml", image_scenario("int w, int h", "if (x < w && y < h) out[y * w + x] = x + y;",
                                         "grid = 'cover(out)'\nargs = ['out', 'w', 'h']"));
  EXPECT_EQ(repair.after->verdict, Verdict::clean);
  EXPECT_THAT(repair.files.at(0).text, AllOf(HasSubstr(sound_body), HasSubstr("size_t pitch)"),
                                             HasSubstr("out.pitch"), HasSubstr("# columns")));
  EXPECT_THAT(repair.fixes.at(0).fix.tried, HasSubstr("8 other sizes"));
}

TEST_P(Repairs, AScenariosOwnTablesAreMendedOneAfterTheOther) {
  const Repair repair =
      repair_of("a.toml", image_scenario("size_t pitch, int w, int h", sound_body,
                                         "grid = [2, 2]\nargs = ['out', 'out.pitch', 'w', 'h']",
                                         "download = 'flat'\n"));
  EXPECT_EQ(repair.after->verdict, Verdict::clean);
  EXPECT_THAT(repair.files.at(0).text, AllOf(HasSubstr("cover(out)"), Not(HasSubstr("flat"))));
}

TEST_P(Repairs, AnEditThatHoldsAtOneSizeAloneIsNotKept) {
  // `across` happens to be the width, and is no size of the buffer's.
  const Repair repair =
      repair_of("a.toml", image_scenario("size_t pitch, int across, int h",
                                         "if (y < h) ((float*)((char*)out + y * pitch))[x] = x + y;",
                                         "grid = 'cover(out)'\nargs = ['out', 'out.pitch', 20, 'h']"));
  EXPECT_EQ(repair.before->verdict, Verdict::faulty);
  EXPECT_THAT(repair.fixes, IsEmpty());
}

std::string unguarded_program(const std::string& out_size, const std::string& ending) {
  return R"(#include <cstdio>
__global__ void copy(const int* in, int* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}
int main() {
  int n = 100, *in, *out;
  cudaMallocManaged(&in, n * sizeof(int));
  cudaMallocManaged(&out, )" +
         out_size + R"( * sizeof(int));
  copy<<<2, 64>>>(in, out, n);
  cudaDeviceSynchronize();
  )" + ending +
         "\n}\n";
}

TEST_P(Repairs, AGuardThatLosesRealElementsIsNotKept) {
  EXPECT_THAT(repair_of("a.cu", unguarded_program("n", R"(puts("0 wrong");)")).diff,
              HasSubstr("+  if (i >= n) return;"));
  EXPECT_THAT(repair_of("a.cu", unguarded_program("128", "")).diff, Not(HasSubstr("return")));
}

TEST_P(Repairs, NothingIsAppliedWhileTheProgramSaysThatItFails) {
  for (const auto& [ending, tried] : {std::pair(R"(puts("Test FAILED");)", "prints `Test FAILED`"),
                                      std::pair("return 4;", "ends with status 4")}) {
    const Repair repair = repair_of("a.cu", unguarded_program("n", ending));
    EXPECT_THAT(repair.files, IsEmpty());
    EXPECT_FALSE(repair.fixes.at(0).fix.is_applied);
    EXPECT_THAT(repair.fixes.at(0).fix.tried, HasSubstr(tried));
  }
}

TEST_P(Repairs, PaddingIsOfferedWithItsCountAndNotApplied) {
  const Repair repair = repair_of("a.cu", R"(__global__ void turn(float* out) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
int main() { float* out; cudaMallocManaged(&out, 4096); turn<<<1, dim3(32, 32)>>>(out); })");
  EXPECT_THAT(repair.files, IsEmpty());
  // Each of 32 warps writes a row in one wavefront, and reads a column in 32 or, padded, in one.
  EXPECT_THAT(repair.fixes.at(0).fix.tried, HasSubstr("64 wavefronts in place of 1056"));
  EXPECT_THAT(repair.fixes.at(0).fix.diff, HasSubstr("tile[32][32 + 1]"));
}

TEST_P(Repairs, FilesAreWrittenAllOrNone) {
  const std::string first = folder.write("first.cu", "a\n");
  const std::string second = folder.write("second.cu", "changed\n");
  EXPECT_THAT(error_of([&] { write_edited_files({{first, "a\n", "b\n"}, {second, "a\n", "b\n"}}); }),
              AllOf(HasSubstr("second.cu"), HasSubstr("nothing was written")));
  EXPECT_EQ(read_text(first) + read_text(second), "a\nchanged\n");
}

}  // namespace
}  // namespace stridescope::testing
