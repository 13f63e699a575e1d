#include <fmt/core.h>

#include <cstring>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "tests/gpu/scenario/stage.h"
#include "tests/support/user_errors.h"

namespace stridescope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* scaling_scenario = R"toml(code = '''
template <class T>
__global__ void scale(T* out, size_t pitch, unsigned short width, float by) {
  out[threadIdx.x] *= by;
}
'''
[params]
width = 5
height = "width - 2"
[[buffer]]
name = "out"
type = "int"
extent = ["width", "height"]
align = 32
fill = "10 * y + x"
output = "x > 0"
value = "60 / x"
[[launch]]
kernel = "scale<int>"
block = [2, 2]
grid = "cover(out)"
args = ["out + out.pitch", "out.pitch", "width", 2]
)toml";

Scenario scaling(const std::string& from = "\n", const std::string& to = "\n") {
  return parse_scenario(replace_all(scaling_scenario, from, to), "s.toml").scenario;
}

Scenario launching(const std::string& code, const std::string& args, const std::string& rest = "") {
  return parse_scenario("code = '''\n" + code +
                            "'''\n[[launch]]\nkernel = 'k'\nblock = 4\ngrid = 1\nargs = " + args + "\n" +
                            rest,
                        "s.toml")
      .scenario;
}

template <class Type>
Type value_at(const Bytes& bytes, size_t offset_bytes) {
  Type value{};
  EXPECT_LE(offset_bytes + sizeof value, bytes.size());
  std::memcpy(&value, &bytes.at(offset_bytes), sizeof value);
  return value;
}

TEST(PlayScenario, MakesTheStepsOfTheScenario) {
  Stage stage;
  stage.play(scaling());
  const Buffer& out = stage.engine().memory().buffers().back();
  EXPECT_EQ(out.layout, Layout::pitched(4, {5, 3, 1}, 32));
  EXPECT_THAT(out.allocated_at, ElementsAre(SourceLine{"s.toml", 10}));
  const Copy upload = stage.all<Copy>().at(0);
  EXPECT_EQ(upload.extent, (Index3{20, 3, 1}));
  EXPECT_EQ(upload.to.pitch_bytes, 32);
  EXPECT_EQ(value_at<int>(*upload.uploaded, 44), 21);

  const Launch launch = stage.all<Launch>().at(0);
  EXPECT_EQ(launch.shape, (LaunchShape{{3, 2, 1}, {2, 2, 1}}));
  EXPECT_EQ(value_at<uint64_t>(launch.arguments, 0), out.address + 32);
  EXPECT_EQ(value_at<uint64_t>(launch.arguments, 8), 32U);
  EXPECT_EQ(value_at<uint16_t>(launch.arguments, 16), 5);
  EXPECT_EQ(value_at<float>(launch.arguments, 20), 2.0F);
  EXPECT_THAT(stage.engine().kernel(0, launch.kernel)->sites.at(0).path,
              ElementsAre(SourceLine{"s.toml", 4}));

  const Verify verify = stage.all<Verify>().at(0);
  EXPECT_EQ(value_at<uint16_t>(*verify.wanted, 5), 0x0100);
  EXPECT_EQ(value_at<int>(*verify.expected, 12), 20);
}

TEST(PlayScenario, FollowsTheControlsAndKeepsItsData) {
  Stage stage;
  stage.play(scaling());
  const SharedBytes first = stage.all<Copy>().at(0).uploaded;
  stage.play(scaling(), {.shape = ShapeOverride{.block = Index3{4, 1, 1}}});
  EXPECT_EQ(stage.all<Launch>().at(0).shape.grid, (Index3{2, 3, 1}));
  EXPECT_EQ(stage.all<Copy>().at(0).uploaded, first);
  stage.play(scaling("align = 32", "upload = 'flat'\ndownload = 'flat'"), {.params = {{"width", {"9"}}}});
  EXPECT_EQ(stage.all<Allocate>().at(0).layout, Layout::pitched(4, {9, 7, 1}, 512));
  for (const size_t index : {0U, 1U}) EXPECT_EQ(stage.all<Copy>().at(index).extent, (Index3{252, 1, 1}));
  EXPECT_TRUE(stage.all<Verify>().at(0).read_flat);
}

TEST(PlayScenario, EvaluatesBoundsAsTheLastRunLeftTheNames) {
  const Scenario scenario =
      parse_scenario(std::string(scaling_scenario) +
                         "[expect]\nmax_writes = {out = 2}\nmax_sectors = 'out.height * block.x'",
                     "s.toml")
          .scenario;
  Stage stage;
  stage.play(scenario, {.params = {{"width", {"9"}}}});
  EXPECT_EQ(stage.player.evaluate(scenario.expect.max_sectors.at(0)), 14);
  EXPECT_EQ(stage.player.evaluate(scenario.expect.max_writes.at(0).value), 2);
}

TEST(PlayScenario, NamesTheLineAndTheCause) {
  Stage stage;
  const auto refusal = [&](const std::string& from, const std::string& to) {
    return error_of([&] { stage.play(scaling(from, to)); });
  };
  EXPECT_EQ(refusal("width = 5", "width = 2"),
            "s.toml:13: the height of out is 0 (from `height`), but must be at least 1");
  EXPECT_EQ(refusal("width = 5", "width = -1"),
            "s.toml:13: the width of out is -1 (from `width`), but must be at least 1");
  EXPECT_THAT(refusal("width = 5", "width = 5.5"), HasSubstr("must be a whole number"));
  EXPECT_THAT(refusal("width = 5", "width = 4294967296"), HasSubstr(":13: out is too large"));
  EXPECT_THAT(refusal("width = 5", "width = 60000"),
              ::testing::AllOf(HasSubstr(":10: "), HasSubstr("memory")));
  EXPECT_EQ(refusal("width = 5", "width = 'height'"), "s.toml:9: height depends on itself, through width");
  EXPECT_EQ(refusal("align = 32", "pitch = 5"),
            "s.toml:14: the pitch of out is 5 bytes, less than a row: 5 elements of 4 bytes take 20");
  EXPECT_EQ(refusal("x > 0", "true"), "s.toml:17: `60 / x` divides by zero at x = 0, y = 0, z = 0");
  EXPECT_EQ(refusal("[2, 2]", "[2, 0]"), "s.toml:20: block.y is 0, but must be at least 1");
  EXPECT_THAT(refusal("cover(out)", "cover(otu)"), HasSubstr("did you mean `out`?"));
  EXPECT_THAT(refusal("fill = \"10 * y + x\"", "fill_file = 'no.npy'"),
              HasSubstr("cannot use no.npy for out: there is no such file"));
  EXPECT_EQ(refusal("\"width\", 2]", "\"width\"]"),
            "s.toml:22: scale<int>(int* out, unsigned long pitch, unsigned short width, float by) takes 4 "
            "arguments, but `args` has 3");
  EXPECT_EQ(refusal("\"width\", 2]", "65536, 2]"),
            "s.toml:22: argument 3 of scale<int>: `unsigned short width` cannot hold 65536");
  EXPECT_THAT(refusal("\"width\", 2]", "-1, 2]"), HasSubstr("cannot hold -1"));
  EXPECT_THAT(refusal("\"width\", 2]", "1.5, 2]"), HasSubstr("cannot hold 1.5"));
  EXPECT_THAT(refusal("\"width\", 2]", "\"out\", 2]"), HasSubstr("takes a number, but `out` is an address"));
  EXPECT_THAT(refusal("out + out.pitch", "width"), HasSubstr("takes a buffer, but `width` is a number"));
  EXPECT_THAT(error_of([&] { stage.play(scaling(), {.params = {{"widht", {"1"}}}}); }),
              HasSubstr("did you mean `width`?"));
}

TEST(PlayScenario, NamesWhatTheCodeLacks) {
  Stage stage;
  const auto refusal = [&](const std::string& from, const std::string& to) {
    return error_of([&] { stage.play(scaling(from, to)); });
  };
  EXPECT_EQ(refusal("scale<int>", "scael"), "s.toml:19: there is no kernel `scael`; did you mean `scale`?");
  EXPECT_THAT(refusal("scale<int>", "scale"), HasSubstr("is a template"));
  EXPECT_THAT(refusal("\"int\"", "\"flaot\""),
              ::testing::AllOf(HasSubstr("s.toml:12: "), HasSubstr("did you mean `float`?")));
}

// The host's compiler lays out the same struct, for reference.
#define MIXED_STRUCT                         \
  struct Base {                              \
    char tag;                                \
  };                                         \
  struct Mixed : Base {                      \
    double scale;                            \
    short taps[2][2];                        \
    unsigned low : 3;                        \
    int high : 5;                            \
    enum class Mode : char { off, on } mode; \
    alignas(16) float last;                  \
  };
#define TEXT_OF(...) #__VA_ARGS__
#define EXPANDED_TEXT_OF(...) TEXT_OF(__VA_ARGS__)
MIXED_STRUCT

TEST(PlayScenario, FillsStructsAsTheCompilerLaysThemOut) {
  const std::string code = EXPANDED_TEXT_OF(
      MIXED_STRUCT) "\n__global__ void k(Mixed m, cudaPitchedPtr v, dim3 d) { *(float*)v.ptr = m.last; }";
  const std::string volume = "[[buffer]]\nname = 'v'\ntype = 'float'\nextent = [3, 4, 5]";
  Stage stage;
  stage.play(launching(code, "[[7, 0.5, [[1, 2], [3, -4]], 5, -9, 1, 8], 'v', [6, 7]]", volume));
  const Bytes arguments = stage.all<Launch>().at(0).arguments;
  const auto mixed = value_at<Mixed>(arguments, 0);
  EXPECT_EQ(mixed.tag, 7);
  EXPECT_EQ(mixed.scale, 0.5);
  EXPECT_EQ(mixed.taps[1][1], -4);
  EXPECT_EQ(mixed.low, 5U);
  EXPECT_EQ(mixed.high, -9);
  EXPECT_EQ(mixed.mode, Mixed::Mode::on);
  EXPECT_EQ(mixed.last, 8.0F);
  EXPECT_THAT((value_at<std::array<uint64_t, 4>>(arguments, sizeof mixed)),
              ElementsAre(stage.engine().memory().buffers().back().address, 512, 12, 4));
  EXPECT_THAT((value_at<std::array<int, 3>>(arguments, sizeof mixed + 32)), ElementsAre(6, 7, 1));
  EXPECT_THAT(error_of([&] { stage.play(launching(code, "[[7, 0.5], 'v', 1]", volume)); }),
              HasSubstr("takes a list of 7 fields (char tag, double scale, short[2][2] taps"));
}

TEST(PlayScenario, TakesSymbolsAndTypesFromTheCode) {
  Stage stage;
  stage.play(
      launching("__constant__ short mask[3][5];\nstruct Body { float at[3], mass; };\nstruct Odd { char a; "
                "double b; };\n"
                "__global__ void k(Body* b) { b->mass = mask[1][1]; }",
                "['b']",
                "[[buffer]]\nsymbol = 'mask'\nfill = 'x'\n[[buffer]]\nname = 'b'\ntype = 'Body'\nextent = 2\n"
                "[[buffer]]\nname = 'odd'\ntype = 'Odd'\nextent = 2"));
  EXPECT_EQ(stage.all<DescribeSymbol>().at(0).layout, Layout::dense(2, {5, 3, 1}));
  EXPECT_EQ(stage.all<Copy>().at(0).to.address, stage.all<DescribeSymbol>().at(0).address);
  EXPECT_EQ(stage.all<Allocate>().at(0).type, (ElementType{"Body", ScalarKind::floating, 4, 4}));
  EXPECT_EQ(stage.all<Allocate>().at(1).type, ElementType::opaque(16));
  EXPECT_EQ(stage.engine().memory().buffers().size(), 3U)
      << "the module has variables that are not the user's";
}

TEST(PlayScenario, CompilesAgainWhenADefineFollowsTheBlock) {
  Scenario scenario = launching(
      "__global__ void k(T* p) { __shared__ T t[TILE]; t[threadIdx.x] = 1; __syncthreads(); *p = t[1]; }",
      "[0]");
  scenario.defines = {{"TILE", {"block.x + 1"}}, {"T", {"double"}}};
  Stage stage;
  for (const int64_t side : {4, 9}) {
    stage.play(scenario, {.shape = ShapeOverride{.block = Index3{side, 1, 1}}});
    EXPECT_EQ(stage.engine().kernel(0, stage.all<Launch>().at(0).kernel)->static_shared_bytes,
              8 * (side + 1));
  }
}

TEST(PlayScenario, RaisesTheSharedMemoryLimitOnlyWhenAsked) {
  Stage stage;
  stage.play(scaling());
  EXPECT_EQ(stage.all<Launch>().at(0).shared_limit_bytes, 48 * 1024);
  stage.play(scaling("block =", "shared_opt_in = true\nblock ="));
  EXPECT_EQ(stage.all<Launch>().at(0).shared_limit_bytes, 227 * 1024);
}

TEST(PlayScenario, ShowsAnEmptiedKernelAsWritten) {
  Stage stage;
  stage.play(launching("__global__ void k(int* p) { int unused = p[9]; }", "[0]"));
  EXPECT_THAT(stage.remarks, ElementsAre(HasSubstr("shown as written")));
  EXPECT_EQ(stage.engine().kernel(0, stage.all<Launch>().at(0).kernel)->sites.size(), 1U);
}

TEST(PlayScenario, PicksAnOlderArchitectureOnlyWhereNeeded) {
  Stage stage;
  stage.play(scaling());
  EXPECT_THAT(stage.all<LoadModule>().at(0).ptx.at(0), HasSubstr(".target sm_90"));
  stage.play(
      launching("__device__ void atomicAdd(float2* p, float2 v) { *p = v; } __global__ void k(int* p) { "
                "atomicAdd((float2*)p, float2{}); }",
                "[0]"));
  EXPECT_THAT(stage.all<LoadModule>().at(0).ptx.at(0), HasSubstr(".target sm_75"));
}

TEST(PlayScenario, StopsACompilerThatWouldNeverFinish) {
  std::string doubling = "#define M0\n";
  for (int level = 1; level <= 60; ++level)
    doubling += fmt::format("#define M{0} M{1} M{1}\n", level, level - 1);
  Stage stage;
  stage.play(launching(doubling + "__global__ void k() { M60 }", "[]"), {}, 0.2);
  EXPECT_EQ(stage.all<Report>().at(0).finding.code, Code::timeout);
}

TEST(PlayScenario, RefusesWhatNvccRefuses) {
  Stage stage;
  stage.play(launching("int twice(int a) { return 2 * a; }\n__global__ void k(int* p) {\n *p = twice(*p);\n}",
                       "[0]"));
  const Finding finding = stage.all<Report>().at(0).finding;
  EXPECT_EQ(finding.code, Code::compile_error);
  EXPECT_EQ(finding.where, (SourceLine{"s.toml", 4}));
  EXPECT_THAT(finding.hint, HasSubstr("__host__ __device__"));
  EXPECT_THAT(stage.all<Launch>(), ::testing::IsEmpty());
}

TEST(PlayScenario, KeepsOtherFilesFromASandboxedCompiler) {
  ScratchFolder folder;
  const std::string answer = folder.write("teacher/answer.h", "#define ANSWER 42");
  folder.write("student/own.h", "#define OWN 1");
  Scenario scenario = launching(
      "#include \"own.h\"\n#if __has_include(\"" + answer + "\")\n#include \"" + answer +
          "\"\n#error seen\n#endif\n__global__ void k(int* p) {\n#line 1 \"" + answer + "\"\n*p = OWN; }",
      "[0]");
  scenario.path = folder.path() + "/student/s.toml";
  const ScenarioOptions confined{.compiler = {.sandbox = true}};
  Stage stage;
  stage.play(scenario);
  EXPECT_THAT(stage.all<Report>().at(0).finding.message, HasSubstr("seen"));
  const std::string refusal = error_of([&] { stage.play(scenario, confined); });
  if (contains(refusal, "without bubblewrap")) GTEST_SKIP() << refusal;
  EXPECT_EQ(stage.all<Launch>().size(), 1U);
  EXPECT_THAT(stage.all<LoadModule>().at(0).sources,
              ElementsAre(::testing::_, ::testing::Field(&SourceFile::text, "#define OWN 1"),
                          ::testing::Field(&SourceFile::text, "")));
  scenario.include_dirs = {"../teacher"};
  EXPECT_THAT(error_of([&] { stage.play(scenario, confined); }), HasSubstr("outside its folder"));
}

// Host code takes it to nvcc, which hands its arguments to a shell.
TEST(PlayScenario, FollowsHeadersInAnOddlyNamedFolder) {
  ScratchFolder folder;
  const std::string inside = "a $HOME `b` \xC3\xA9/";
  const std::string header =
      folder.write(inside + "put.h", "#include <cstdint>\n__device__ void put(int* p) {\n *p = 1;\n}");
  const std::string source = folder.write(
      inside + "k.cu",
      "#include \"put.h\"\n__global__ void k(int* p) { put(p); }\nvoid run() { k<<<1, 1>>>(0); }");
  const Scenario scenario =
      read_scenario(
          folder.write(inside + "s.toml",
                       "source = 'k.cu'\n[[launch]]\nkernel = 'k'\nblock = 1\ngrid = 1\nargs = [0]"))
          .scenario;
  Stage stage;
  const auto path_of_store = [&] {
    stage.play(scenario);
    return stage.engine().kernel(0, stage.all<Launch>().at(0).kernel)->sites.at(0).path;
  };
  EXPECT_THAT(path_of_store(), ElementsAre(SourceLine{header, 3}, SourceLine{source, 2}));
  EXPECT_EQ(stage.all<LoadModule>().at(0).sources.size(), 2U);
  write_atomically(header, "__device__ void put(int* p) { *p = 2; }");
  EXPECT_THAT(path_of_store(), ElementsAre(SourceLine{header, 1}, SourceLine{source, 2}));
}

}  // namespace
}  // namespace stridescope::testing
