// Every limit and every kind of bad scenario, given to the real program under a cap on its memory and its
// time.
#include "gpu/base/text.h"
#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

constexpr std::string_view sound_kernel = R"(const int offset = 0;
__global__ void fill(float* out, size_t pitch, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < w && y < h) ((float*)((char*)out + y * pitch))[x] = x + y + offset;
}
)";

constexpr std::string_view sound_scenario = R"toml(format = 1
source = "fill.cu"
[[buffer]]
name = "out"
type = "float"
extent = [20, 12]
pitch = 128
value = "x + y"
[[launch]]
kernel = "fill"
block = [8, 8]
grid = "cover(out)"
args = ["out", "out.pitch", 20, 12]
)toml";

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  for (size_t n = 0; n < count; ++n) text += piece;
  return text;
}

class Capped : public ::testing::Test {
 protected:
  void SetUp() override { folder.write("fill.cu", sound_kernel); }

  // `cap` is a further option of prlimit.
  ProcessResult capped(Words words, const std::string& cap = "--core=0") {
    words.insert(words.begin() + 1, {"--engine", "cpu"});
    words.insert(words.begin(), {"prlimit", "--cpu=60", cap, stridescope_path()});
    // A sanitizer's shadow memory would count.
    if (!STRIDESCOPE_SANITIZED) words.insert(words.begin() + 1, "--data=1073741824");
    return run_process({.arguments = words,
                        .environment = {"STRIDESCOPE_CACHE=" + folder.path() + "/.cache"},
                        .working_directory = folder.path()},
                       RunControl());
  }

  // All that is printed for the sound scenario with one piece replaced, which must leave no verdict.
  std::string refusal(std::string_view piece, std::string_view replacement, Words options = {}) {
    folder.write("s.toml", replace_all(sound_scenario, piece, replacement));
    options.insert(options.begin(), {"check", "s.toml"});
    const ProcessResult result = capped(options);
    EXPECT_EQ(result.exit_status, 2) << shortened(replacement, 60);
    return result.standard_error + result.standard_output;
  }

  ScratchFolder folder;
};

auto says(const std::string& place, const std::string& cause) {
  return ::testing::AllOf(::testing::StartsWith(place + ": error: "), HasSubstr(cause));
}

TEST_F(Capped, ImpossibleSizesNameTheirLine) {
  EXPECT_THAT(refusal("[20, 12]", "[4294967296, 4294967296]"), says("s.toml:7", "less than a row"));
  EXPECT_THAT(refusal("[20, 12]", "[20, 4294967296, 4294967296]"), says("s.toml:6", "too large"));
  EXPECT_THAT(refusal("[20, 12]", "['9223372036854775807 + 1']"), says("s.toml:6", "overflows"));
  EXPECT_THAT(refusal("[20, 12]", "[0, 12]"), says("s.toml:6", "the width of out is 0"));
  EXPECT_THAT(refusal("[20, 12]", "[20, -1]"), says("s.toml:6", "the height of out is -1"));
  EXPECT_THAT(refusal("= 128", "= 79"), says("s.toml:7", "79 bytes, less than a row"));
}

TEST_F(Capped, MistakesNameTheirLine) {
  EXPECT_THAT(refusal("x + y", "1 / (x - 3)"), says("s.toml:8", "divides by zero at x = 3"));
  EXPECT_THAT(refusal("\"fill\"", "'fil'"), says("s.toml:10", "no kernel `fil`; did you mean `fill`"));
  EXPECT_THAT(refusal(", 20, 12]", ", 20]"), says("s.toml:13", "takes 4 arguments, but `args` has 3"));
  EXPECT_THAT(refusal(", 20, 12]", ", 20, 12, 1]"), says("s.toml:13", "takes 4 arguments, but `args` has 5"));
}

TEST_F(Capped, FilesAndNestingAreLimited) {
  folder.write("large.cu", std::string((16 << 20) + 1, ' '));
  EXPECT_THAT(refusal("fill.cu", "large.cu"), says("large.cu", "limit of 16 MiB"));
  EXPECT_THAT(capped({"check", "large.cu", "fill.cu"}).standard_error, says("large.cu", "limit of 16 MiB"));
  EXPECT_THAT(refusal("[[launch]]", repeated("\n", 1 << 20) + "[[launch]]"),
              says("s.toml", "limit of 1 MiB"));
  for (const std::string& deep : {"'" + repeated("(", 201) + "x" + repeated(")", 201) + "'",
                                  repeated("[", 201) + repeated("]", 201), repeated("{a=", 50'000)})
    EXPECT_THAT(refusal("\"x + y\"", deep), says("s.toml:8", "limit of 200"));
}

TEST_F(Capped, MemoryAndSweepsAreLimited) {
  EXPECT_THAT(refusal("[20, 12]", "[20, 100000]", {"--memory", "1M"}), says("s.toml:3", "--memory"));
  EXPECT_THAT(refusal("[20, 12]", "[20, 100000000000]"), says("s.toml:3", "--memory"));
  folder.write("s.toml", std::string(sound_scenario) + "[params]\na = 1\nb = 1\n");
  const ProcessResult sweep = capped({"sweep", "s.toml", "--vary", "a=1..1000", "b=1..1001"});
  EXPECT_EQ(sweep.exit_status, 2);
  EXPECT_THAT(sweep.standard_error, HasSubstr("1000000 combinations"));
}

TEST_F(Capped, AProgramGoesOnPastTheMemoryLimitWithNoVerdict) {
  folder.write("p.cu",
               "#include <cstdio>\nint main() { char* p; printf(\"got %d\", cudaMalloc(&p, SIZE)); }");
  const ProcessResult ours = capped({"check", "p.cu", "--memory", "1M", "-DSIZE=2097152"});
  EXPECT_EQ(ours.exit_status, 2);
  EXPECT_THAT(ours.standard_output, AllOf(HasSubstr("got 2"), HasSubstr("--memory")));
  // No GPU has a terabyte either, so that refusal changes nothing.
  const ProcessResult anyones = capped({"check", "p.cu", "--memory", "1M", "-DSIZE=1099511627776"});
  EXPECT_THAT(anyones.standard_output, HasSubstr("got 2"));
  EXPECT_NE(anyones.exit_status, 2);
}

TEST_F(Capped, TheTimeLimitEndsKernelsHostCodeAndLongScenarios) {
  folder.write("spin.cu",
               "__global__ void fill(volatile float* out, size_t, int, int) { while (*out == 0) {} }");
  EXPECT_THAT(refusal("fill.cu", "spin.cu", {"--timeout", "1"}), HasSubstr("[timeout]"));
  const std::string launch = "[[launch]]\nkernel='fill'\nblock=1\ngrid=99999\nargs=['out',128,1,1]\n";
  EXPECT_THAT(refusal("[[launch]]\n", repeated(launch, 14'000) + "[[launch]]\n", {"--timeout", "2"}),
              HasSubstr("[timeout]"));
  folder.write("p.cu", "#include <unistd.h>\nint main() { for (;;) pause(); }");
  const ProcessResult program = capped({"check", "p.cu", "--timeout", "0.2"});
  EXPECT_EQ(program.exit_status, 2);
  EXPECT_THAT(program.standard_output, HasSubstr("[timeout]"));
}

TEST_F(Capped, AFailedWriteKeepsTheOldFile) {
  folder.write("s.toml", sound_scenario);
  // No compiler could work within the cap.
  ASSERT_EQ(capped({"check", "s.toml", "--save", "s.capture"}).exit_status, 0);
  for (const auto& [option, name] : {std::pair{"--output", "report.json"}, {"--save", "run.capture"}}) {
    const std::string path = folder.write(std::string("out/") + name, "old");
    const ProcessResult result =
        capped({"check", "s.capture", "--format", "json", option, path}, "--fsize=100");
    EXPECT_EQ(result.exit_status, 2);
    EXPECT_THAT(result.standard_error, says(path, "cannot write this file"));
    EXPECT_EQ(read_text(path), "old");
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path() + "/out"), {}), 2);
}

TEST_F(Capped, AScenarioReadsTheSameHoweverItWasSaved) {
  const auto report_of = [&](std::string_view bytes) {
    folder.write("s.toml", bytes);
    return without_timings(Json::parse(capped({"check", "s.toml", "--format", "json"}).standard_output));
  };
  const Json plain = report_of(sound_scenario);
  EXPECT_EQ(plain["verdict"], "clean");
  EXPECT_EQ(plain["buffers"].size(), 1) << "a constant of the code is no buffer";
  const std::string windows = replace_all(sound_scenario, "\n", "\r\n");
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char c : windows) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& bytes :
       {"\xef\xbb\xbf" + windows, little, big, replace_all(sound_scenario, "[8, 8]", "\"8x8\"")})
    EXPECT_EQ(report_of(bytes), plain);
}

// A shell that saw any of these would make the file `ran`.
TEST_F(Capped, NamesAndSettingsNeverPassThroughAShell) {
  const std::string odd = "a b;$(touch ran)`touch ran`'\"";
  folder.write(odd + "/n.h", "#define N 7\n");
  const std::string head =
      "#include <n.h>\n#include <cstdio>\n__global__ void k() { printf(\"%d %s\", N, TEXT); }\n";
  folder.write(
      odd + ".cu",
      head + "int main(int, char** argv) { k<<<1, 1>>>(); cudaDeviceSynchronize(); puts(argv[1]); }");
  folder.write(odd + "/kernel.cu",
               head + "void host_code() { puts(\"so that nvcc is needed\"); fflush(stdout); }");
  const Words settings{
      "check", "--format=json", "-I", odd, "-L", odd, "-DTEXT=\"$(touch ran), `touch ran`\""};
  const auto report_of = [&](const Words& more) {
    Words words = settings;
    words.insert(words.end(), more.begin(), more.end());
    return Json::parse(capped(words).standard_output);
  };
  const std::string printed = "7 $(touch ran), `touch ran`";
  EXPECT_EQ(report_of({odd + ".cu", "--", odd})["program"]["stdout"], printed + odd + "\n");
  EXPECT_EQ(report_of({odd + "/kernel.cu", "--block=1", "--grid=1"})["printed"], printed);
  EXPECT_EQ(report_of({odd + "/kernel.cu", "--std", "c++17;touch ran"})["verdict"], "none");
  EXPECT_EQ(report_of({odd + ".cu", "-l", "m;touch ran"})["verdict"], "none");
  EXPECT_FALSE(file_exists(folder.path() + "/ran"));
}

}  // namespace
}  // namespace stridescope::testing
