#include <fmt/core.h>

#include <algorithm>

#include "tests/gpu/program/checking.h"

namespace stridescope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class ProgramGraphs : public OnBothEngines {
 protected:
  static CheckedProgram run(const std::string& name) {
    return check_program(GetParam(), {.sources = {test_program("graphs.cu")}, .args = {name}});
  }
};
RUN_ON_BOTH_ENGINES(ProgramGraphs);

TEST_P(ProgramGraphs, PrintWhatAGpuDidAndBlameOneLineForEachMistake) {
  const std::string source = read_text(test_program("graphs.cu"));
  const std::map<std::string, std::string> answers = recorded_answers("graphs.hardware.txt");
  ASSERT_EQ(answers.size(), 16U);
  for (const auto& [name, printed] : answers) {
    SCOPED_TRACE(name);
    const CheckedProgram checked = run(name);
    EXPECT_EQ(output_of(checked), printed);
    const size_t mark = source.find(fmt::format("// blamed: {}\n", name));
    if (mark == std::string::npos) {
      EXPECT_THAT(errors_of(checked), IsEmpty());
      continue;
    }
    const bool is_race = is_one_of(name, "no-edge joined-late unawaited");
    EXPECT_THAT(errors_of(checked),
                ElementsAre(StartsWith(fmt::format("{} at {}:", is_race ? "stream-race" : "invalid-argument",
                                                   std::ranges::count(source.substr(0, mark), '\n') + 1))));
  }
}

TEST_P(ProgramGraphs, AdviseAnEdgeAndNotAWait) {
  const CheckedProgram checked = run("no-edge");
  ASSERT_THAT(errors_of(checked), ElementsAre(HasSubstr("add in branch 1 of plan reads")));
  EXPECT_THAT(checked->findings.front().hint, HasSubstr("dependencies"));
}

}  // namespace
}  // namespace stridescope::testing
