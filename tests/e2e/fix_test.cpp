// `fix` and `check --fixes`, as a user types them.
#include "gpu/base/text.h"
#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

using Fixing = CommandTest;
RUN_ON_BOTH_ENGINES(Fixing);

constexpr const char* kernel =
    "__global__ void k(int* out, int n) {\n\tint i = blockIdx.x * blockDim.x + threadIdx.x;\n\t/* é */ if (i "
    "<= n) out[i] = 1;\n}\n";

std::string main_with(const std::string& start) {
  return "#include <cstdio>\nint main() {\n\tint n = 50, *out;\n\t" + start +
         "\n\tcudaMalloc(&out, n * sizeof(int));\n\tk<<<2, 32>>>(out, n);\n\tcudaFree(out);\n}";
}

TEST_P(Fixing, PrintsADiffAndWritesOnlyWhenAsked) {
  // With a byte-order mark, Windows line ends, a byte that is no UTF-8, and no last line end.
  const std::string before = "\xef\xbb\xbf// \xe9\r\n" + replace_all(kernel + main_with(""), "\n", "\r\n");
  const std::string path = folder.write("a.cu", before);
  const ProcessResult shown = command({"fix", path});
  EXPECT_EQ(shown.exit_status, 0);
  EXPECT_THAT(shown.standard_output,
              ::testing::AllOf(::testing::StartsWith("--- "), HasSubstr("+\t/* é */ if (i < n)")));
  EXPECT_THAT(shown.standard_error, HasSubstr("tried: the run is then clean"));
  EXPECT_EQ(read_bytes(path, source_limit_bytes), before);
  EXPECT_EQ(command({"fix", path, "--apply"}).exit_status, 0);
  EXPECT_EQ(read_bytes(path, source_limit_bytes), replace_all(before, "<=", "<"));
}

TEST_P(Fixing, EditsAHeaderAndCountsColumnsInCharacters) {
  const std::string header = folder.write("k.cuh", kernel);
  const std::string path = folder.write("a.cu", "#include \"k.cuh\"\n" + main_with(""));
  const Json fix = report({"check", path, "--fixes"}, 1)["findings"][0]["fixes"][0];
  EXPECT_EQ(fix["edits"], Json::array({{{"file", header},
                                        {"line", 3},
                                        {"column", 16},
                                        {"end_line", 3},
                                        {"end_column", 18},
                                        {"text", "<"}}}));
  EXPECT_EQ(report({"fix", path}, 0)["verdict_after_fixes"], "clean");
  const Json sarif = Json::parse(command({"check", path, "--fixes", "--format", "sarif"}).standard_output);
  const Json replacement =
      sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"][0];
  EXPECT_EQ(replacement["deletedRegion"]["startColumn"], 16);
  EXPECT_EQ(replacement["insertedContent"]["text"], "<");
  EXPECT_THAT(command({"check", path, "--fixes"}).standard_output, HasSubstr("+ /* é */ if (i < n)"));
}

TEST_P(Fixing, RunsTheProgramAgainOnlyWhenAsked) {
  const std::string log = folder.path() + "/runs";
  const std::string path = folder.write(
      "a.cu", kernel + main_with("FILE* f = fopen(\"" + log + R"(", "a"); fputs("x", f); fclose(f);)"));
  EXPECT_FALSE(report({"check", path}, 1)["findings"][0].contains("fixes"));
  EXPECT_EQ(read_text(log), "x");
  command({"check", path, "--fixes"});
  EXPECT_EQ(read_text(log), "xxx");
}

TEST_P(Fixing, RefusesAFileThatChangedMeanwhile) {
  const std::string path = folder.path() + "/a.cu";
  folder.write("a.cu",
               kernel + main_with("FILE* f = fopen(\"" + path + R"(", "a"); fputs(" ", f); fclose(f);)"));
  const ProcessResult result = command({"fix", path, "--apply"});
  EXPECT_EQ(result.exit_status, 2);
  EXPECT_THAT(result.standard_error, HasSubstr("nothing was written"));
  EXPECT_THAT(read_text(path), HasSubstr("i <= n"));
}

TEST_P(Fixing, SaysWhatItCannotDo) {
  const ProcessResult stuck = command(
      {"fix",
       folder.write("a.cu", "__global__ void k() { *(int*)16 = 1; }\nint main() { k<<<1, 1>>>(); }\n")});
  EXPECT_EQ(stuck.exit_status, 1);
  EXPECT_EQ(stuck.standard_output, "");
  EXPECT_THAT(stuck.standard_error, HasSubstr("no edit was found"));
  EXPECT_THAT(command({"fix", "tests/e2e/fixtures/format2.capture"}).standard_error,
              HasSubstr("give its sources"));
  EXPECT_THAT(command({"fix", "-", "--apply"}).standard_error, HasSubstr("standard input"));
}

TEST_P(Fixing, TheReadmesExampleIsWhatItPrints) {
  const std::string printed = command({"check", "--fixes", "assets/examples/brighten.toml"}).standard_output;
  EXPECT_THAT(read_text("README.md"), HasSubstr(printed.substr(0, printed.find("  see:")) + "```"));
}

}  // namespace
}  // namespace stridescope::testing
