// OpenCL programs and kernels. What is right comes from PoCL and from the specification.
#include <regex>

#include "gpu/base/text.h"
#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

constexpr std::string_view opencl_fixtures = "tests/e2e/fixtures/opencl/";

class Opencl : public CommandTest {
 protected:
  static std::string fixture(std::string_view name) { return std::string(opencl_fixtures).append(name); }

  std::string copy_of(const std::string& name) { return folder.write(name, read_text(fixture(name))); }

  // As its user would build it, against the system's loader.
  std::string built(const std::string& name) {
    std::string path = folder.path() + "/program";
    const ProcessResult result =
        run_process({.arguments = {"cc", "-g", fixture(name), "-o", path, "-lOpenCL", "-lm"}}, RunControl());
    EXPECT_TRUE(result.succeeded()) << result.standard_error;
    return path;
  }

  std::string on_pocl(const Words& words) {
    const ProcessResult result = run_process(
        {.arguments = words,
         .environment = {"POCL_CACHE_DIR=" + folder.path() + "/pocl", "OCL_ICD_VENDORS=pocl.icd"}},
        RunControl());
    EXPECT_TRUE(result.succeeded()) << result.standard_output << result.standard_error;
    return result.standard_output;
  }

  static std::vector<Json> root_errors(const Json& result) {
    std::vector<Json> roots;
    for (const Json& finding : result["findings"]) {
      if (finding["severity"] == "error" && finding["follows"].is_null()) roots.push_back(finding);
    }
    return roots;
  }
};
RUN_ON_BOTH_ENGINES(Opencl);

TEST_P(Opencl, EachKindOfCallGivesWhatPoclGivesFromSourceAndAsAnExecutable) {
  const std::string executable = built("calls.c");
  const std::string expected = on_pocl({executable});
  EXPECT_THAT(expected, HasSubstr("said 1.50 1"));
  for (const std::string& input : {fixture("calls.c"), executable})
    EXPECT_EQ(report({"check", input}, 0)["program"]["stdout"], expected);
}

TEST_P(Opencl, BuiltInFunctionsAgreeWithPocl) {
  if (STRIDESCOPE_SANITIZED) GTEST_SKIP() << "its time goes to the two compilers";
  const std::string executable = built("built_ins.c");
  const std::string record = folder.path() + "/record";
  on_pocl({executable, "record", record});
  EXPECT_EQ(
      report({"check", executable, "--timeout", "200", "--", "compare", record}, 0)["program"]["stdout"],
      "0 of 572 differ\n");
}

TEST_P(Opencl, RefusedCallsGiveTheErrorsThatTheSpecificationNames) {
  EXPECT_EQ(report({"check", fixture("errors.c")}, 1)["program"]["stdout"], "45 calls\n");
}

TEST_P(Opencl, EachMistakeIsOneFindingOnItsLineInOpenclsWords) {
  struct Mistake {
    std::string name;
    std::string code;
    std::string says;
  };
  const std::vector<Mistake> mistakes{
      {"handle", "invalid-argument", "pointer-not-address"},
      {"size", "invalid-argument", "size of the handle"},
      {"host-pointer", "invalid-argument", "the host's own data `host`"},
      {"host-array", "invalid-argument", "the host's own data"},
      {"number", "invalid-argument", "the int `whole`"},
      {"unset", "invalid-argument", "`float by`, was never set"},
      {"released", "use-after-free", "`data`, which has been released"},
      {"mapped", "invalid-argument", "still mapped"},
      {"local-size", "out-of-bounds", "size-in-elements"},
      {"sub-buffer", "view-overrun", "data"},
      {"barrier", "race", "missing-barrier"},
      {"atomic", "race", "atomic_add"},
      {"image", "out-of-bounds", "outside the image"},
      {"queues", "stream-race", "missing-synchronize"},
      {"early-read", "stream-race", "host code reads"},
      {"early-write", "stream-race", "host code changes"},
      {"no-wait", "stream-race", "never waits"},
      {"other-call", "unsupported", "clCreateProgramWithBinary"},
  };
  const std::string text = read_text(fixture("mistakes.c"));
  report({"check", fixture("mistakes.c")}, 0);
  for (const Mistake& mistake : mistakes) {
    SCOPED_TRACE(mistake.name);
    std::vector<Json> roots = root_errors(
        report({"check", fixture("mistakes.c"), "--", mistake.name}, mistake.code == "unsupported" ? 2 : 1));
    ASSERT_EQ(roots.size(), 1);
    Json& finding = roots.front();
    EXPECT_EQ(finding["code"], mistake.code);
    EXPECT_THAT(finding.dump(), HasSubstr(mistake.says));
    const std::string_view line = split(text, '\n').at(finding["line"].get<size_t>() - 1);
    EXPECT_THAT(line.substr(line.find("//") + 1), HasSubstr(" " + mistake.name));
    const std::string words =
        finding["message"].get<std::string>() + " " + finding["hint"].get<std::string>();
    EXPECT_FALSE(std::regex_search(words, std::regex("thread|\\bblocks?\\b|cuda|CUDA|shared|stream")))
        << words;
  }
}

TEST_P(Opencl, EditsGoIntoTheHostsCallsAndIntoItsStrings) {
  copy_of("setup.h");
  const std::vector<std::pair<std::string, std::string>> cures{
      {"handle", "+    clSetKernelArg(kernel, 0, sizeof(cl_mem), (void*)&data);"},
      {"size", "+    clSetKernelArg(kernel, 0, sizeof(data), &data);"},
      {"local-size", "+    clSetKernelArg(kernel, 2, 64 * sizeof(float), NULL);"},
      {"barrier", "+    \"  barrier(CLK_LOCAL_MEM_FENCE);\\n\"\n"},
      {"atomic", "+    \"  atomic_add(&total[0], get_global_id(0));"},
      {"early-read", "+    clEnqueueReadBuffer(queue, data, CL_TRUE,"}};
  for (const auto& [name, edit] : cures) {
    const ProcessResult result = command({"fix", copy_of("mistakes.c"), "--", name});
    EXPECT_EQ(result.exit_status, 0) << name;
    EXPECT_THAT(result.standard_output, HasSubstr(edit));
  }
}

TEST_P(Opencl, AFindingAndItsEditLieInTheFileThatTheProgramReads) {
  const std::string code = copy_of("reverse.cl");
  copy_of("reverse.cc");
  const std::string scenario =
      folder.write("run.toml", "format = 1\n[program]\nsources = [\"reverse.cc\"]\n");
  const std::vector<Json> roots = root_errors(report({"check", scenario}, 1));
  ASSERT_EQ(roots.size(), 1);
  EXPECT_EQ(roots[0]["file"], code);
  EXPECT_EQ(roots[0]["line"], 5);
  EXPECT_EQ(roots[0]["buffer"], "scratch");
  EXPECT_EQ(command({"fix", scenario, "--apply"}).exit_status, 0);
  EXPECT_THAT(read_text(code), HasSubstr("  barrier(CLK_LOCAL_MEM_FENCE);\n"));
  const std::string capture = folder.path() + "/run.capture";
  const Json cured = report({"check", scenario, "--save", capture}, 0);
  EXPECT_EQ(cured["program"]["stdout"], "252 259\n");
  EXPECT_EQ(without_timings(report({"check", capture}, 0))["launches"], without_timings(cured)["launches"]);
}

TEST_P(Opencl, AFileOfKernelsOpensByItselfAndInAScenario) {
  EXPECT_EQ(root_errors(report({"check", fixture("reverse.cl")}, 1)).at(0)["line"], 5);
  folder.write("reverse.cl", replace_all(read_text(fixture("reverse.cl")), "  const int other",
                                         "  barrier(CLK_LOCAL_MEM_FENCE); const int other"));
  const std::string scenario = folder.write("reverse.toml", R"(format = 1
source = "reverse.cl"
params = {bytes = "16 * block.x"}
[[buffer]]
name = "data"
type = "float4"
extent = [32]
fill = "x"
value = "x / 16 * 16 + 15 - x % 16"
[[launch]]
kernel = "reverse"
block = [16]
grid = [2]
args = ["data", "bytes", 32]
)");
  report({"check", scenario}, 0);
  EXPECT_EQ(root_errors(report({"check", scenario, "--set", "bytes=16"}, 1)).at(0)["cause"],
            "size-in-elements");
  const Json lines = report({"trace", scenario, "--thread", "19,0,0", "--lines"}, 0)["lines"];
  EXPECT_EQ(lines.back()["variables"]["other"], 12);
}

TEST_P(Opencl, AKernelThatDoesNotCompileIsNamedByTheHostsLineAndInTheLog) {
  copy_of("setup.h");
  const Json result = report(
      {"check", folder.write("broken.c", replace_all(read_text(fixture("mistakes.c")), "*= by;", "*= bye;"))},
      2);
  EXPECT_EQ(result["findings"][0]["code"], "compile-error");
  EXPECT_EQ(result["findings"][0]["line"], 6);
  EXPECT_THAT(result["program"]["stdout"].get<std::string>(), HasSubstr("undeclared identifier 'bye'"));
  EXPECT_THAT(command({"check", fixture("reverse.cl")}, {"STRIDESCOPE_LIBCLC=/none"}).standard_error,
              HasSubstr("libclc-19"));
}

TEST_P(Opencl, PtxIsAnInputWithItsOwnLines) {
  const std::string ptx = folder.write("fill.ptx", R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 out, .param .b32 value)
{
  .reg .b32 %r<3>; .reg .b64 %rd<5>;
  ld.param.u64 %rd1, [out];
  cvta.to.global.u64 %rd2, %rd1;
  ld.param.b32 %r2, [value];
  mov.u32 %r1, %tid.x;
  mul.wide.u32 %rd3, %r1, 4;
  add.s64 %rd4, %rd2, %rd3;
  st.global.b32 [%rd4], { %r2 };
  ret;
}
)");
  EXPECT_EQ(report({"check", ptx}, 0)["launches"][0]["sites"][0]["line"], 13);
  const std::string scenario = folder.write("fill.toml", R"(format = 1
source = "fill.ptx"
[[buffer]]
name = "data"
type = "float"
extent = [8]
value = "2.5"
[[launch]]
kernel = "fill"
block = [8]
grid = [1]
args = ["data", "2.5"]
)");
  report({"check", scenario}, 0);
  EXPECT_EQ(report({"check", scenario, "--block", "9"}, 1)["findings"][0]["line"], 13);
  folder.write("fill.ptx", replace_all(read_text(ptx), "[out]", "[out"));
  EXPECT_EQ(report({"check", scenario}, 2)["findings"][0]["line"], 7);
}

}  // namespace
}  // namespace stridescope::testing
