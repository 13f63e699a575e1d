#include <fmt/core.h>

#include <csignal>
#include <map>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "tests/gpu/program/checking.h"

namespace stridescope::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class ProgramCalls : public OnBothEngines {
 protected:
  static CheckedProgram run(const std::string& program, const std::string& argument) {
    return check_program(GetParam(), {.sources = {test_program(program)}, .args = {argument}});
  }
  static void expect_clean_output(const std::string& feature, const std::string& output,
                                  const std::string& program = "features.cu") {
    const CheckedProgram checked = run(program, feature);
    EXPECT_EQ(output_of(checked), output);
    EXPECT_THAT(errors_of(checked), IsEmpty());
  }
};
RUN_ON_BOTH_ENGINES(ProgramCalls);

TEST_P(ProgramCalls, GetTheAnswersThatAnH100Gave) {
  const std::map<std::string, std::string> answers = recorded_answers("answers.h100.txt");
  ASSERT_EQ(answers.size(), 21U);
  for (const auto& [group, expected] : answers) {
    // CUDA 12 has another error for a block or a grid that is too large.
    EXPECT_EQ(replace_all(output_of(run("answers.cu", group)), "InvalidConfiguration", "InvalidValue"),
              expected);
  }
}

TEST_P(ProgramCalls, ManagedMemoryFollowsBothSides) { expect_clean_output("managed", "11 0 77 14 10\n"); }

TEST_P(ProgramCalls, LargeManagedMemoryMissesNoWrite) {
  expect_clean_output("managed", "10 11 12 13 14 15 0 17 14\n20 21 22 23 24 25 0 27 24\n0 1 2 3 4 5 0 7 4\n",
                      "bulk.cu");
  expect_clean_output("scattered_pages", "1000 2000 0 ", "bulk.cu");
}

TEST_P(ProgramCalls, LargeCopiesMoveJustTheirBytes) {
  expect_clean_output("copies", "-1 1 -1\n", "bulk.cu");
  for (const char* name : {"hole_in_source", "hole_in_target"})
    EXPECT_THAT(errors_of(run("bulk.cu", name)), ElementsAre(HasSubstr(" at 40: "))) << name;
}

TEST_P(ProgramCalls, ManagedVariablesStartWithTheirValues) {
  expect_clean_output("managed_variables", "48 8\n");
}

TEST_P(ProgramCalls, KernelsReachPinnedAndRegisteredMemory) {
  expect_clean_output("pinned", "11 21 32, types 1 2 0\n");
}

TEST_P(ProgramCalls, SymbolsAreCopiedAndAddressed) { expect_clean_output("symbols", "119 24\n"); }

TEST_P(ProgramCalls, ABoxIsCopiedOutOfAVolume) { expect_clean_output("volumes", "32 38 58 0\n"); }

TEST_P(ProgramCalls, EveryFormOfLaunchPassesItsArguments) {
  expect_clean_output("launches", "8589934625.5 8589934625.5 8589934625.5\n9\n");
}

TEST_P(ProgramCalls, TheDeviceDescribesItself) {
  expect_clean_output("device", "9.0 32 65535 49152, 64 9 256\n");
}

TEST_P(ProgramCalls, ThreadsTakeTurnsAndKeepTheirOwnErrors) {
  expect_clean_output("threads", "50 50 50 50 cudaSuccess\n");
}

TEST_P(ProgramCalls, SmallManagedBuffersShareMappings) { expect_clean_output("many_managed", "3\n"); }

TEST_P(ProgramCalls, KernelsPrintWhenTheHostWaits) {
  const CheckedProgram checked = run("features.cu", "printing");
  EXPECT_EQ(output_of(checked), "host 1\nkernel 1\nhost 2\nkernel 2\ncallback\ntime passed\n");
  EXPECT_THAT(checked->remarks, Contains(HasSubstr("cudaDeviceSynchronize")));
}

TEST_P(ProgramCalls, BuffersHaveTheNamesAndTypesOfTheirVariables) {
  std::vector<std::string> buffers;
  const CheckedProgram checked = run("features.cu", "names");
  buffers.reserve(checked->buffers.size());
  for (const Buffer& buffer : checked->buffers)
    buffers.push_back(fmt::format("{} {}", buffer.name, buffer.type.size_bytes()));
  EXPECT_THAT(buffers,
              ElementsAre("plain 4", "image.pixels 4", "pixels 4", "planes[0] 2", "planes[1] 2", "made 4",
                          "also 4", "also#2 4", "global_table 8", "volume 1", "list[1] 4", "made#2 4"));
}

TEST_P(ProgramCalls, InputOutputAndStatusArePassedOn) {
  const CheckedProgram checked = check_program(
      GetParam(), {.sources = {test_program("features.cu")}, .args = {"echo"}, .standard_input = "one\ntwo"});
  ASSERT_TRUE(checked->program);
  EXPECT_EQ(checked->program->standard_error, "one\ntwo");
  EXPECT_EQ(checked->program->exit_status, 3);
  EXPECT_THAT(checked->remarks, Contains(HasSubstr("launched no kernel")));
}

TEST_P(ProgramCalls, AHangIsEndedWithAllItsChildren) {
  const CheckedProgram checked = check_program(
      GetParam(), {.sources = {test_program("features.cu")}, .args = {"hang"}}, {}, {.timeout_seconds = 2});
  EXPECT_THAT(errors_of(checked), ElementsAre(StartsWith("timeout")));
  EXPECT_EQ(checked->verdict, Verdict::none);
  EXPECT_NE(kill(std::stoi(output_of(checked)), 0), 0);
}

TEST_P(ProgramCalls, EachMistakeIsFoundAtItsLine) {
  const std::string source = read_text(test_program("mistakes.cu"));
  int line_number = 0;
  int tried = 0;
  for (const std::string_view line : split(source, '\n')) {
    ++line_number;
    if (!line.starts_with("    case ") || !contains(line, "// ")) continue;
    SCOPED_TRACE(line);
    const std::string_view label = line.substr(line.find("// ") + 3);
    const CheckedProgram checked = run("mistakes.cu", std::to_string(++tried));
    ASSERT_THAT(errors_of(checked), ElementsAre(HasSubstr(fmt::format(" at {}:", line_number))));
    const Finding& found = checked->findings.front();
    const std::string cause = found.cause ? fmt::format("/{}", name_of(*found.cause)) : "";
    EXPECT_EQ(std::string(name_of(found.code)) + cause, label.substr(0, label.find(':')));
    EXPECT_THAT(join({found.message, found.explanation, found.hint}, "\n"),
                HasSubstr(std::string(label.substr(label.find(':') + 2))));
  }
  EXPECT_EQ(tried, 39);
}

TEST_P(ProgramCalls, AFailedAssertSticksUntilTheReset) {
  const CheckedProgram checked = run("mistakes.cu", "-1");
  EXPECT_EQ(output_of(checked), "cudaSuccess cudaErrorAssert cudaErrorAssert cudaSuccess");
  EXPECT_THAT(errors_of(checked), ElementsAre(StartsWith("device-assert")));
}

TEST_P(ProgramCalls, AnyOtherCrashIsPlacedAndGivesNoVerdict) {
  const CheckedProgram checked = run("mistakes.cu", "-2");
  EXPECT_EQ(checked->verdict, Verdict::none);
  EXPECT_THAT(checked->remarks,
              Contains(::testing::ContainsRegex("SIGSEGV at .*mistakes.cu:[0-9]+: .* null pointer")));
}

}  // namespace
}  // namespace stridescope::testing
