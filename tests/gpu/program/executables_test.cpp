#include <fmt/core.h>

#include "gpu/base/subprocess.h"
#include "gpu/toolchain/toolkit.h"
#include "tests/gpu/program/checking.h"

namespace stridescope::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Executables : public OnBothEngines {
 protected:
  // The script makes `app`, from a.cu or otherwise.
  void build(const std::string& script) {
    folder_.write("a.cu", read_text(test_program("prebuilt.cu")));
    const ProcessResult result = run_process({.arguments = {"sh", "-ec", script},
                                              .environment = {"NVCC=" + require_toolkit().nvcc},
                                              .working_directory = folder_.path()},
                                             RunControl());
    ASSERT_TRUE(result.succeeded()) << result.standard_error;
  }

  CheckedProgram check(const std::string& script, const RunOptions& options = {}) {
    build(script);
    return check_program(GetParam(), {.sources = {folder_.path() + "/app"}}, options);
  }

  static void expect_overrun(const CheckedProgram& checked, int line = 5) {
    EXPECT_THAT(errors_of(checked), ElementsAre(StartsWith(fmt::format("out-of-bounds at {}:", line))));
    EXPECT_EQ(output_of(checked), "7 on 9.0: cudaSuccess\nchild\n");
  }

  static void expect_no_verdict(const CheckedProgram& checked, const std::string& advice) {
    ASSERT_THAT(errors_of(checked), ElementsAre(StartsWith("unsupported")));
    EXPECT_THAT(checked->findings.front().hint, HasSubstr(advice));
    EXPECT_EQ(checked->verdict, Verdict::none);
  }

  ScratchFolder folder_;
};
RUN_ON_BOTH_ENGINES(Executables);

TEST_P(Executables, AreCheckedWithTheStaticRuntimeUnlessStripped) {
  const CheckedProgram checked = check("$NVCC -lineinfo a.cu -o app");
  expect_overrun(checked);
  EXPECT_THAT(checked->remarks, Contains(HasSubstr("build it with -g")));
  expect_no_verdict(check("strip app"), "-cudart shared");
}

TEST_P(Executables, GiveNamesAndHostLinesWithDebugInformation) {
  const CheckedProgram checked = check(
      "$NVCC -g -lineinfo -cudart shared --compress-mode=speed a.cu -o app || "
      "$NVCC -g -lineinfo -cudart shared a.cu -o app");
  expect_overrun(checked);
  ASSERT_FALSE(checked->findings.empty());
  EXPECT_EQ(checked->findings.front().buffer, "values");
  EXPECT_EQ(checked->findings.front().allocated_at.line, 12);
  EXPECT_THAT(checked->findings.front().where.file, EndsWith("/a.cu"));
  expect_overrun(check("strip app"));
}

TEST_P(Executables, AreCheckedByKernelWithoutLines) {
  const CheckedProgram checked = check("$NVCC a.cu -o app");
  expect_overrun(checked, 0);
  EXPECT_EQ(checked->findings.at(0).where.file, "kernel fill");
  EXPECT_THAT(checked->remarks, Contains(HasSubstr("-lineinfo")));
}

TEST_P(Executables, KeepNamelessBuffersApart) {
  folder_.write("main.c",
                "int cudaMalloc(void**, long), cudaMemset(void*, int, long);\n"
                "int main() {\n"
                "  void *a, *b;\n"
                "  cudaMalloc(&a, 8); cudaMalloc(&b, 8);\n"
                "  cudaMemset(a, 0, 9); cudaMemset(b, 0, 9);\n"
                "}\n");
  EXPECT_THAT(errors_of(check("$NVCC main.c -o app")),
              ElementsAre(StartsWith("copy-out-of-bounds"), StartsWith("copy-out-of-bounds")));
}

TEST_P(Executables, NeedPtx) {
  expect_no_verdict(check("$NVCC -gencode arch=compute_80,code=sm_80 a.cu -o app"), "code=compute_90");
}

TEST_P(Executables, AreFollowedIntoALibraryThatTheyOpen) {
  folder_.write("main.c",
                "#include <dlfcn.h>\n"
                "int main() {\n"
                "  void* library = dlopen(\"libk.so\", RTLD_NOW);\n"
                "  ((int (*)(void))dlsym(library, \"run\"))();\n"
                "  return dlclose(library);\n"
                "}\n");
  expect_overrun(
      check("$NVCC -lineinfo -rdc=true -DLIBRARY -shared -Xcompiler -fPIC a.cu -o libk.so\n"
            "gcc main.c -ldl -Wl,-rpath,\"$PWD\" -o app"));
}

TEST_P(Executables, AreNeverCleanIfNothingWasChecked) {
  folder_.write("main.c", "int part(void);\nint main() { return part(); }\n");
  folder_.write("part.c", "int part(void) { return 0; }\n");
  expect_no_verdict(check("gcc main.c part.c -o app"), "the CUDA program itself");
  const CheckedProgram lost = check("gcc -shared part.c -o libpart.so; gcc main.c -L. -lpart -o app");
  expect_no_verdict(lost, "-L");
  EXPECT_THAT(lost->findings.front().explanation, HasSubstr("libpart.so"));
}

TEST_P(Executables, StopAtALibrarysCall) {
  folder_.write("fft.c", "int cufftPlan1d(int n) { return n * n + n / 3; }\n");
  folder_.write("main.c", "int cufftPlan1d(int);\nint main(int count) {\n  return cufftPlan1d(count);\n}\n");
  for (const char* script :
       {"gcc -shared -s fft.c -o libcufft.so; gcc -g main.c -L. -lcufft -Wl,-rpath,\"$PWD\" -o app",
        "gcc -c fft.c; gcc -g main.c fft.o -o app"}) {
    EXPECT_THAT(errors_of(check(script)),
                ElementsAre(StartsWith("unsupported at 3: cufftPlan1d is part of cuFFT")));
  }
}

TEST_P(Executables, ShowNoSourceThatASandboxDoesNotShare) {
  try {
    const CheckedProgram checked =
        check("$NVCC -lineinfo a.cu -o app", {.scenario = {.compiler = {.sandbox = true}}});
    expect_overrun(checked);
    EXPECT_THAT(checked->sources,
                AllOf(Not(::testing::IsEmpty()), ::testing::Each(::testing::Field(&SourceFile::text, ""))));
  } catch (const UserError& refusal) {
    ASSERT_THAT(refusal.what(), HasSubstr("without bubblewrap"));
    GTEST_SKIP() << refusal.what();
  }
}

}  // namespace
}  // namespace stridescope::testing
