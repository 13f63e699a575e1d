#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

class ChoosingLaunches : public CommandTest {
 protected:
  // The second launch of `fill` overruns `a`, and `copy` overruns `b`.
  Words check_with(Words options) {
    options.insert(options.begin(), {"check", folder.write("a.cu", R"(#include <cstdio>
__global__ void fill(int* p) { p[threadIdx.x] = 3; }
__global__ void copy(int* to, const int* from) { to[threadIdx.x] = from[0]; }
int main(int count, char**) {
  int *a, *b, first;
  cudaMalloc(&a, 32); cudaMalloc(&b, 32);
  for (int threads : {8, 9, 8}) fill<<<1, threads>>>(count > 1 ? nullptr : a);
  copy<<<1, 9>>>(b, a);
  cudaMemcpy(&first, b, 4, cudaMemcpyDeviceToHost);
  printf("%d", first);
})")});
    return options;
  }

  Words buffers_at_fault(const Words& options, int exit_status) {
    const Json checked = report(check_with(options), exit_status);
    EXPECT_EQ(checked["program"]["stdout"], "3");
    EXPECT_EQ(checked["unchecked"].empty(), options.empty());
    Words buffers;
    for (const Json& finding : checked["findings"]) {
      if (finding["severity"] == "error") buffers.push_back(finding["buffer"]);
    }
    return buffers;
  }
};
RUN_ON_BOTH_ENGINES(ChoosingLaunches);

TEST_P(ChoosingLaunches, ChecksOnlyThoseAndRunsTheOthers) {
  EXPECT_THAT(buffers_at_fault({}, 1), ElementsAre("a", "b"));
  EXPECT_THAT(buffers_at_fault({"--kernel", "^co"}, 1), ElementsAre("b"));
  EXPECT_THAT(buffers_at_fault({"--launch-skip", "2"}, 1), ElementsAre("b"));
  EXPECT_THAT(buffers_at_fault({"--launch-skip", "1", "--launch-count", "1"}, 1), ElementsAre("a"));
  EXPECT_THAT(buffers_at_fault({"--launch-count", "1"}, 0), ElementsAre());
  EXPECT_THAT(buffers_at_fault({"--kernel", "ill", "--launch-skip", "2"}, 0), ElementsAre());

  // A fault that breaks the rest of the run is told in any launch.
  EXPECT_THAT(command(check_with({"--kernel", "copy", "--", "null"})).standard_output, HasSubstr("a.cu:2"));
  for (const Words& options : {Words{"--kernel", "nothing"}, {"--launch-skip", "4"}, {"--kernel", "("}}) {
    const ProcessResult refused = command(check_with(options));
    EXPECT_EQ(refused.exit_status, 2);
    EXPECT_THAT(refused.standard_error, HasSubstr("--kernel takes"));
  }
}

}  // namespace
}  // namespace stridescope::testing
