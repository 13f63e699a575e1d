// Views from their declarations to findings and tiles, and the maps of very large buffers.
#include <fmt/core.h>

#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/scenario/guess/guess_scenario.h"
#include "tests/gpu/debugger/debugging.h"
#include "tests/support/random_views.h"
#include "tests/support/user_errors.h"

namespace stridescope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Views = Debugging;
RUN_ON_BOTH_ENGINES(Views);

// Thread n reads the element `first + n * step` of a pool, through a pointer that has the view.
Scenario gather_through(const ArrayView& view, int64_t first, int64_t step) {
  ViewText text{"a"};
  for (const ViewAxis& axis : view.axes) {
    text.extents.insert(text.extents.begin(), std::to_string(axis.extent));
    text.strides.insert(text.strides.begin(), std::to_string(axis.stride_bytes / 4));
  }
  return parse_scenario(fmt::format(R"toml(format = 1
code = "__global__ void k(const int* a, int* out, int first, int step) {{ out[threadIdx.x] = a[first + (int)threadIdx.x * step]; }}"
buffer = [{{name = "pool", type = "int", extent = [1000], fill = "x"}}, {{name = "out", type = "int", extent = [64]}}]
launch = [{{kernel = "k", block = [64], grid = [1], args = ["pool + {}", "out", {}, {}], views = ["{}"]}}]
)toml",
                                    view.offset_bytes, first, step, text.declaration()),
                        "gather.toml")
      .scenario;
}

TEST_P(Views, CountAndDrawWhatArithmeticSays) {
  RandomViews random(17);
  for (int trial = 0; trial < 60; ++trial) {
    const ArrayView view = random.view(4);
    const int64_t first = random.from(-60, 0);
    const int64_t step = random.from(1, 3);
    const SharedRun result = run(gather_through(view, first, step));
    std::set<int64_t> read;
    for (int64_t thread = 0; thread < 64; ++thread)
      read.insert(view.offset_bytes + 4 * (first + thread * step));
    std::set<int64_t> strays = read;
    for (const auto& [index, offset] : elements_of(view)) strays.erase(offset);
    const auto overrun = std::ranges::find(result->findings, Code::view_overrun, &Finding::code);
    ASSERT_EQ(overrun == result->findings.end() ? 0 : overrun->count, std::ssize(strays)) << trial;
    ASSERT_EQ(result->launches[0].touched.at(0).view, view);

    const Layout section = view.section({});
    const TileRequest all{.buffer = 0, .view = section, .samples = section.extent};
    const std::vector<Cell> drawn = debugger().tile(result->launches[0].step, all, control).samples();
    const TileValues values = debugger().values(result->launches[0].step, all, control);
    const std::map<ViewIndex, int64_t> elements = elements_of(view);
    for (size_t n = 0; n < drawn.size(); ++n) {
      const Index3 at = unflatten(static_cast<int64_t>(n), section.extent);
      const int64_t offset = elements.at({at.x, at.y, at.z});
      int value = 0;
      std::memcpy(&value, &values.elements[4 * n], sizeof value);
      ASSERT_EQ(std::pair(drawn[n].read(), int64_t{value}), std::pair(read.contains(offset), offset / 4))
          << trial;
    }
  }
}

Scenario with_comment(const std::string& view) {
  return scenario_with_body("// stridescope: view " + view + "\nout[threadIdx.x] = 1;");
}

TEST_P(Views, ABadDeclarationIsRefusedAtItsLine) {
  for (const auto& [view, why] :
       std::vector<std::pair<std::string, std::string>>{{"oot[4]", "did you mean `out`"},
                                                        {"out[n]", "`n`"},
                                                        {"out[4", "lacks a ]"},
                                                        {"out", "a[rows][cols]"},
                                                        {"out[4][8] strides 1", "2 extents but 1 stride"},
                                                        {"out[4] stride 1", "`strides`"},
                                                        {"out[-4]", "an extent of -4"},
                                                        {"out[1][1][1][1][1][1][1]", "over 6"},
                                                        {"out[1 << 30][1 << 30]", "farther than any memory"}})
    EXPECT_THAT(error_of([&] { run(with_comment(view)); }), AllOf(HasSubstr("body.toml:4"), HasSubstr(why)))
        << view;
}

TEST_P(Views, FormulasKnowTheLaunchsShape) {
  EXPECT_THAT(codes_of(*run(with_comment("out[blockDim.x * gridDim.x]"))), IsEmpty());
  EXPECT_THAT(codes_of(*run(with_comment("out[blockDim.x < 40 ? 31 : 32] strides 1"))),
              ElementsAre("view-overrun"));
}

TEST_P(Views, RowsSteppedByTheirOwnLengthHaveTheWrongLead) {
  const SharedRun result =
      run(scenario_with_body("// stridescope: view out[4][6] strides 8, 1\nif (threadIdx.x < 6) for (int y = "
                             "0; y < 4; ++y) out[y * 6 + threadIdx.x] = 1;"));
  EXPECT_EQ(result->findings.at(0).cause, Cause::wrong_leading_dimension);
}

TEST_P(Views, PastedCodeKeepsItsDeclaration) {
  const Scenario pasted = guess_scenario(
      "__global__\u00a0void\u00a0k(int*\u00a0a) {\r\n// stridescope: view a[3]\r\na[threadIdx.x] = 1; }",
      "k.cu");
  EXPECT_THAT(codes_of(*run(pasted)), ElementsAre("view-overrun"));
}

TEST_P(Views, OneThatFitsNoKernelIsReported) {
  EXPECT_THAT(run(scenario_with_body("out[threadIdx.x] = 1;"), {.views = {"other[4]"}})->unchecked.at(0).what,
              HasSubstr("other[4]"));
  const SharedRun stray =
      run(scenario_with_body("out[threadIdx.x] = 1; }\n// stridescope: view out[4]\n__device__ void f() {"));
  EXPECT_THAT(codes_of(*stray), IsEmpty());
  EXPECT_THAT(stray->unchecked.at(0).why, HasSubstr("neither in a kernel"));
}

TEST_P(Views, WhatIsCheckedForItsBoundsAloneIsReported) {
  EXPECT_THAT(run(with_comment("out[4][8]"))->unchecked, IsEmpty());
  EXPECT_EQ(run(with_comment("out[2][2][2][4]"))->unchecked.at(0).what,
            "the strides inside the view of `out`");
  const SharedRun local =
      run(scenario_with_body("int m[6][5];\nfor (int i = 0; i < 30; ++i) m[i / 5][i % 5] = i * "
                             "clock();\nout[threadIdx.x] = m[threadIdx.x >> 3][threadIdx.x >> 4];"));
  EXPECT_EQ(local->unchecked.at(0).what, "the rows of the local array `m`");
}

TEST_P(Views, AVeryLargeBufferStartsZeroAndUnwrittenEachTime) {
  ScratchFolder folder;
  const SharedRun result = run(open_input({folder.write("again.cu", R"(#include <cstdio>
__global__ void peek(const int* table, int* sum) { atomicAdd(sum, table[threadIdx.x << 22]); }
int main() {
  int *table, *sum;
  cudaMallocManaged(&sum, 4);
  for (int round = 0; round < 3; ++round) {
    cudaMalloc(&table, 512 << 20);
    peek<<<1, 32>>>(table, sum);
    for (int n = 0; n < 32; ++n) cudaMemset(table + (n << 22), 1, 4096);
    cudaFree(table);
  }
  printf("%d", *sum);
})")}));
  EXPECT_EQ(result->program->standard_output, "0");
  EXPECT_EQ(result->findings.at(0).count, 96);
}

TEST_P(Views, ACaptureKeepsThoseItWasMadeWithAndTakesNewOnes) {
  ScratchFolder folder;
  const CaptureFile capture{folder.path() + "/run.capture"};
  run(scenario_with_body("out[threadIdx.x] = 1;"), {.views = {"out[20]"}});
  debugger().save_capture(capture.path);
  EXPECT_EQ(run(capture)->findings.at(0).count, 12);
  EXPECT_EQ(run(capture, {.views = {"out[30]"}})->findings.at(0).count, 2);
}

TEST_P(Views, AScenariosDenseBufferIsOne) {
  const std::string text = R"toml(format = 1
code = "__global__ void k(const int* in, int* out) { int x = threadIdx.x, y = threadIdx.y; out[y * 8 + x] = in[y * 8 + x + 1]; }"
buffer = [{name = "in", type = "int", extent = [8, 5], pitch = "dense", fill = "x"}, {name = "out", type = "int", extent = [32]}]
launch = [{kernel = "k", block = [8, 4], grid = [1], args = ["in", "out"]}]
)toml";
  const SharedRun result = run(parse_scenario(text, "dense.toml").scenario);
  EXPECT_THAT(codes_of(*result), ElementsAre("view-overrun"));
  EXPECT_EQ(result->verdict, Verdict::faulty);
}

constexpr const char* inferred_program = R"(
__global__ void copy(const float* in, float* out, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[y * w + x] = in[y * w + x];
}
__global__ void wide(float* a, int w) { ((float4*)(a + threadIdx.y * w))[threadIdx.x] = {1, 2, 3, 4}; }
__global__ void scale(float* a, int m, int n, int lda) { if (threadIdx.x < m) a[threadIdx.x + threadIdx.y * lda] = n; }
int main() {
  float *in, *out, *matrix;
  void* pool;
  cudaMalloc(&in, 40000), cudaMalloc(&out, 40000), cudaMalloc(&pool, 24 * 5 * 4), cudaMalloc(&matrix, 40 * 30 * 4);
  cudaMemset(in, 0, 40000);
  copy<<<dim3(7, 7), dim3(16, 16)>>>(in, out, 100, 100);
  wide<<<1, dim3(6, 5)>>>((float*)pool, 24);
  scale<<<1, dim3(16, 7)>>>(matrix + 2 * 40 + 3, 11, 7, 40);
}
)";

TEST_P(Views, AreInferredFromStridesAndArguments) {
  ScratchFolder folder;
  const SharedRun result = run(open_input({folder.write("inferred.cu", inferred_program)}));
  EXPECT_EQ(result->buffer(1).layout.extent, (Index3{100, 100, 1})) << "though the launch leaves it";
  EXPECT_EQ(result->buffer(2).type.name, "float");
  EXPECT_EQ(result->buffer(2).layout.extent, (Index3{24, 5, 1}));
  const ArgumentView block = result->launches[2].views.at(0);
  EXPECT_EQ(block.text.declaration(), "a[m][n] strides 1, lda");
  EXPECT_EQ(block.view, (ArrayView{83 * 4, 4, {{7, 160}, {11, 4}}, false}));
}

std::string product_with(const std::string& more_parameters, const std::string& a, const std::string& b,
                         const std::string& c) {
  return fmt::format(
      R"(__global__ void gemm(int M, int N, int K, const float* A, const float* B, float* C{}) {{
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= M || j >= N) return;
  float sum = 0;
  for (int p = 0; p < K; ++p) sum += A[{}] * B[{}];
  C[{}] = sum;
}})",
      more_parameters, a, b, c);
}

TEST_P(Views, AGuessedProductTellsItsSizesApart) {
  const auto verdict_on = [&](const std::string& code) {
    return run(guess_scenario(code, "gemm.cu"))->verdict;
  };
  const std::string leads = ", int lda, int ldb, int ldc";
  for (const std::string& code : {product_with("", "i * K + p", "p * N + j", "i * N + j"),
                                  product_with("", "i + p * M", "p + j * K", "i + j * M"),
                                  product_with("", "i * K + p", "j * K + p", "i * N + j"),
                                  product_with(leads, "i * lda + p", "p * ldb + j", "i * ldc + j"),
                                  product_with(leads, "i + p * lda", "p + j * ldb", "i + j * ldc")})
    EXPECT_EQ(verdict_on(code), Verdict::clean) << code;
  for (const std::string& code : {product_with("", "i * N + p", "p * N + j", "i * N + j"),
                                  product_with("", "i * K + p", "p * K + j", "i * N + j"),
                                  product_with("", "i * K + p", "p * N + j", "i * M + j"),
                                  product_with(leads, "i * K + p", "p * ldb + j", "i * ldc + j"),
                                  product_with(leads, "i + p * lda", "p + j * lda", "i + j * ldc")})
    EXPECT_EQ(verdict_on(code), Verdict::faulty) << code;
}

TEST_P(Views, AGuessFillsATemplateOfAViewStruct) {
  const std::string code = R"(template <class T> struct PtrStep { T* data; size_t step; };
template <class T> struct PtrStepSz : public PtrStep<T> { int cols, rows; };
__global__ void twice(PtrStepSz<short> image) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < image.cols && y < image.rows) ((short*)((CAST*)image.data + y * image.step))[x] *= 2;
})";
  const SharedRun right = run(guess_scenario(replace_all(code, "CAST", "char"), "twice.cu"));
  EXPECT_EQ(right->verdict, Verdict::clean);
  EXPECT_EQ(right->buffer(0).type.name, "short");
  EXPECT_EQ(run(guess_scenario(replace_all(code, "CAST", "short"), "twice.cu"))->findings.at(0).cause,
            Cause::pitch_as_elements);
}

// Thread n adds to a word at the start of page `spread * n`, and all of its block read the first one's
// neighbour.
constexpr const char* sparse_program = R"(
#include <cstdio>
#include <cstdlib>
__global__ void bump(int* table, size_t spread) {
  size_t n = blockIdx.x * blockDim.x + threadIdx.x;
  table[n * spread * 1024] += table[blockIdx.x * blockDim.x * spread * 1024 + 1] + n;
}
int main(int, char** words) {
  const size_t count = atoi(words[1]), spread = 40;
  int* table;
  cudaMalloc(&table, 600000100);
  cudaMemset2D(table, spread * 4096, 1, 8, count);
  for (int round = 0; round < 2; ++round) bump<<<count / 64, 64>>>(table, spread);
  int last;
  cudaMemcpy(&last, table + (count - 1) * spread * 1024, 4, cudaMemcpyDeviceToHost);
  printf("%d", last - 3 * 0x01010101);
  cudaFree(table);
}
)";

TEST_P(Views, TheMapOfALargeBufferCostsWhatIsTouched) {
  limits.memory_bytes = 900 << 20;  // A whole map would take 2 GB more.
  ScratchFolder folder;
  const Input program = open_input({folder.write("sparse.cu", sparse_program)});
  for (const int64_t count : {128, 3200}) {
    const SharedRun result = run(program, {.program_arguments = {std::to_string(count)}});
    ASSERT_EQ(result->verdict, Verdict::clean);
    EXPECT_EQ(result->engine, GetParam());
    EXPECT_EQ(result->program->standard_output, std::to_string(2 * (count - 1)));
    const LaunchSummary launch = result->launches[1];
    EXPECT_EQ(launch.touched.at(0).elements, (ElementCounts{count + count / 64, count}));
    const int64_t last_bytes = (count - 1) * 40 * 4096;
    EXPECT_EQ(debugger().inspect(launch.step, 0, {last_bytes, 4}, control).cell.thread(), count - 1);
    EXPECT_FALSE(debugger().inspect(launch.step, 0, {last_bytes + 8192, 4}, control).cell.touched());
    const Trace trace = debugger().trace_thread(launch.step, count - 1, 10, control);
    EXPECT_EQ(value_text(trace.accesses.back()), std::to_string(3 * 0x01010101 + 2 * (count - 1)))
        << "a rerun starts from what was saved";
  }
}

}  // namespace
}  // namespace stridescope::testing
