#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>

#include "gpu/base/files.h"
#include "gpu/base/subprocess.h"
#include "gpu/base/text.h"
#include "tests/gpu/program/checking.h"

namespace stridescope::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

// Most of these programs are plain C or C++, which builds several times as fast as CUDA.
class ProgramBuilding : public ::testing::Test {
 protected:
  static CheckedProgram check(const Program& spec, const RunOptions& options = {}) {
    return check_program(EngineKind::cpu, spec, options);
  }

  ScratchFolder folder_;
};

class ProgramLinking : public OnBothEngines {};
RUN_ON_BOTH_ENGINES(ProgramLinking);

TEST_F(ProgramBuilding, SkipsTheCompilerUntilAHeaderChanges) {
  // A host compiler that counts its runs.
  const std::string runs = folder_.path() + "/runs";
  const std::string compiler =
      folder_.write("g++", fmt::format("#!/bin/sh\necho >> '{}'\nexec g++ \"$@\"\n", runs));
  chmod(compiler.c_str(), S_IRWXU);
  folder_.write("value.h", "#define VALUE 1\n");
  Program spec{.sources = {folder_.write("main.cpp", "#include \"value.h\"\nint main() { return VALUE; }\n")},
               .compiler = {.nvcc_flags = {"-ccbin", compiler}}};
  const auto status = [&] { return check(spec)->program.value_or(ProgramOutcome{-1}).exit_status; };
  EXPECT_EQ(status(), 1);
  const std::string runs_so_far = read_text(runs);
  EXPECT_EQ(status(), 1);
  EXPECT_EQ(read_text(runs), runs_so_far);
  folder_.write("value.h", "#define VALUE 2\n");
  EXPECT_EQ(status(), 2);
  spec.texts = {{.name = folder_.path() + "/value.h", .text = "#define VALUE 3\n"}};
  EXPECT_EQ(status(), 3);
}

TEST_F(ProgramBuilding, KeepsPathsAndMacrosFromTheShell) {
  folder_.write("in $(clude)/it's.h", "#include <stdio.h>\n");
  RunOptions options;
  options.scenario.compiler = {.defines = {R"(TEXT="a, $HOME `b` \"c\"")"},
                               .include_dirs = {folder_.path() + "/in $(clude)"}};
  const std::string source =
      folder_.write("a \"b\"; $c.c", "#include \"it's.h\"\nint main() { puts(TEXT); }\n");
  EXPECT_EQ(output_of(check({.sources = {source}}, options)), "a, $HOME `b` \"c\"\n");
}

TEST_F(ProgramBuilding, LinksAHostLibraryAndNoticesItsChange) {
  const Program spec{
      .sources = {folder_.write("main.c", "int answer(void);\nint main() { return answer(); }\n")},
      .compiler = {.library_dirs = {folder_.path()}, .libraries = {"answer"}}};
  for (const int answer : {4, 5}) {
    folder_.write("answer.c", fmt::format("int answer(void) {{ return {}; }}\n", answer));
    const Command build{.arguments = {"sh", "-c", "gcc -c answer.c && ar rcs libanswer.a answer.o"},
                        .working_directory = folder_.path()};
    ASSERT_TRUE(run_process(build, RunControl()).succeeded());
    EXPECT_EQ(check(spec)->program.value_or(ProgramOutcome{}).exit_status, answer);
  }
}

TEST_F(ProgramBuilding, RefusesALibraryOnlyWhenItIsCalled) {
  const std::string source =
      folder_.write("main.c",
                    "int cublasStrsm_v2(void*), nppiAdd_8u_C1R(void), cudaFree(void*);\n"
                    "int main(int count, char** words) {\n"
                    "  if (count == 1) return 0;\n"
                    "  cudaFree(words);\n"
                    "  if (count == 2) cublasStrsm_v2(0);\n"
                    "  nppiAdd_8u_C1R();\n"
                    "}\n");
  const auto with = [&](const std::vector<std::string>& arguments) {
    return check({.sources = {source}, .args = arguments, .compiler = {.libraries = {"cublas", "nppial"}}});
  };
  EXPECT_EQ(with({})->verdict, Verdict::clean);
  EXPECT_THAT(errors_of(with({"a", "b"})),
              Contains(StartsWith("unsupported at 6: nppiAdd_8u_C1R is part of NPP")));
  const CheckedProgram checked = with({"a"});
  EXPECT_THAT(errors_of(checked),
              ::testing::UnorderedElementsAre(StartsWith("invalid-free at 4"),
                                              StartsWith("unsupported at 5: cublasStrsm is part of cuBLAS")));
}

TEST_F(ProgramBuilding, LeavesAFileOfOpenClToTheProgram) {
  const std::string kernels = folder_.write("k.cl", "kernel void k(global int* a) { *a = 1; }\n");
  EXPECT_THAT(errors_of(check({.sources = {folder_.write("main.c", "int main() {}\n"), kernels}})),
              ::testing::IsEmpty());
}

TEST_F(ProgramBuilding, BlamesACompileErrorOnItsHeader) {
  folder_.write("broken.h", "\nint broken = missing;\n");
  const CheckedProgram checked =
      check({.sources = {folder_.write("main.c", "#include \"broken.h\"\nint main() {}\n")}});
  ASSERT_THAT(errors_of(checked), ElementsAre(StartsWith("compile-error at 2")));
  EXPECT_THAT(checked->findings.front().where.file, EndsWith("broken.h"));
  EXPECT_FALSE(checked->program);
}

TEST_F(ProgramBuilding, ASandboxSharesOnlyTheProgramsOwnFiles) {
  const std::string secret = folder_.write("secret.txt", "secret");
  folder_.write("own.h", "#include <net/if.h>\n#include <stdio.h>\n#include <stdlib.h>\n");
  const std::string source = folder_.write("main.c", R"(#include "own.h"
int main(int count, char** paths) {
  int networks = 0;
  for (struct if_nameindex* next = if_nameindex(); next && next->if_name; ++next) networks += next->if_name[0] == 'e';
  printf("%d %d %d %d", !!fopen(paths[1], "r"), !!fopen(paths[2], "w"), !!fopen("scratch", "w"), networks);
})");
  const RunOptions confined{.scenario = {.compiler = {.sandbox = true}}};
  const Program spec{.sources = {source}, .args = {secret, folder_.path() + "/own.h"}};
  try {
    EXPECT_EQ(output_of(check(spec, confined)), "0 0 1 0");
  } catch (const UserError& refusal) {
    ASSERT_THAT(refusal.what(), HasSubstr("without bubblewrap"));
    GTEST_SKIP() << refusal.what();
  }
  EXPECT_FALSE(file_exists("scratch"));
  const Program prying{.sources = {folder_.write("prying.c", "#include \"secret.txt\"\n")}};
  EXPECT_THAT(errors_of(check(prying, confined)), ElementsAre(HasSubstr("No such file")));
  EXPECT_THROW(check({.sources = {source}, .compiler = {.nvcc_flags = {"-ccbin=/bin/echo"}}}, confined),
               UserError);
}

TEST_F(ProgramBuilding, MendsOnlyTheFilesThatFailAsTheyAre) {
  // The first would be mended too, for its call of system().
  const Program program{.sources = {folder_.write("sound.cpp",
                                                  "#include <cstdlib>\nint part();\nint main(int n, char**) "
                                                  "{ if (n > 1) system(\"pause\"); return part(); }\n"),
                                    folder_.write("pasted.cpp", "int part() { return 9 \u2013 2; }\n")}};
  for (const char* build : {"compiled", "from the cache"}) {
    const CheckedProgram checked = check(program);
    EXPECT_EQ(checked->program.value_or(ProgramOutcome{}).exit_status, 7) << build;
    EXPECT_THAT(checked->remarks, Contains(HasSubstr("Mended")).Times(1)) << build;
    EXPECT_FALSE(checked->sources.at(0).needs_mending) << build;
    EXPECT_TRUE(checked->sources.at(1).needs_mending) << build;
  }
}

TEST_F(ProgramBuilding, PrintsALatin1StringAsItsOwnBytes) {
  const std::string source = folder_.write("main.cpp",
                                           "#include <cstdio>\n// Gr\xF6\xDF"
                                           "e\nint main() { puts(\"\xE9\"); }\n");
  EXPECT_EQ(output_of(check({.sources = {source}})), "\xE9\n");
}

TEST_F(ProgramBuilding, ShowsAnEmptiedKernelAsWritten) {
  const std::string source =
      folder_.write("unused.cu", R"(__global__ void look(int* values) { int unused = values[4]; }
int main() {
  int* values;
  cudaMallocManaged(&values, 16);
  look<<<1, 1>>>(values);
})");
  const CheckedProgram checked = check({.sources = {source}});
  EXPECT_THAT(errors_of(checked), ElementsAre(StartsWith("out-of-bounds at 1")));
  EXPECT_THAT(checked->remarks, Contains(HasSubstr("as written")));
}

TEST_P(ProgramLinking, DeviceCodeSpansFilesAndFindingsNameTheirCallers) {
  // Optimised and with a default stream for each thread, which changes both the frames and the calls' names.
  const Program spec{
      .sources = {test_program("linked_main.cu"), test_program("linked_part.cu")},
      .compiler = {.nvcc_flags = {"-rdc=true", "-arch", "sm_80", "-O2", "--default-stream=per-thread"}}};
  const CheckedProgram checked = check_program(GetParam(), spec);
  EXPECT_EQ(output_of(checked), "21 on 8\n");
  ASSERT_THAT(errors_of(checked), ElementsAre(StartsWith("invalid-launch at 9")));
  EXPECT_THAT(checked->findings.front().where.file, EndsWith("linked.h"));
  EXPECT_THAT(checked->findings.front().related,
              Contains(::testing::Field(&RelatedLine::where, SourceLine{spec.sources[0], 15})));
  EXPECT_THAT(checked->remarks, IsEmpty());
  EXPECT_EQ(checked->sources.size(), 3U);  // The toolkit's headers are not the user's.
}

}  // namespace
}  // namespace stridescope::testing
