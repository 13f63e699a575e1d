#include <fmt/core.h>

#include <algorithm>

#include "tests/gpu/program/checking.h"

namespace stridescope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class RecordedPrograms : public OnBothEngines {
 protected:
  static CheckedProgram run(const std::string& program, const std::string& name) {
    return check_program(GetParam(), {.sources = {test_program(program + ".cu")}, .args = {name}});
  }

  // Each case prints what it did on a GPU, and has the one error that a comment gives it, or none.
  static void expect_as_recorded(const std::string& program, size_t cases) {
    const std::string source = read_text(test_program(program + ".cu"));
    const std::map<std::string, std::string> answers = recorded_answers(program + ".hardware.txt");
    ASSERT_EQ(answers.size(), cases);
    for (const auto& [name, printed] : answers) {
      SCOPED_TRACE(name);
      const CheckedProgram checked = run(program, name);
      EXPECT_EQ(output_of(checked), printed);
      const std::string mark = fmt::format("// blamed: {} ", name);
      const size_t at = source.find(mark);
      if (at == std::string::npos) {
        EXPECT_THAT(errors_of(checked), IsEmpty());
        continue;
      }
      const std::string code = source.substr(at + mark.size(), source.find('\n', at) - at - mark.size());
      const auto line = std::ranges::count(source.substr(0, at), '\n') + 1;
      EXPECT_EQ(root_error_count(*checked), 1);
      EXPECT_THAT(errors_of(checked).at(0), StartsWith(fmt::format("{} at {}:", code, line)));
    }
  }
};
RUN_ON_BOTH_ENGINES(RecordedPrograms);

TEST_P(RecordedPrograms, Graphs) {
  expect_as_recorded("graphs", 16);
  const CheckedProgram checked = run("graphs", "no-edge");
  ASSERT_THAT(errors_of(checked), ElementsAre(HasSubstr("add in branch 1 of plan reads")));
  EXPECT_THAT(checked->findings.front().hint, HasSubstr("dependencies"));
}

TEST_P(RecordedPrograms, WideInstructions) {
  expect_as_recorded("wide", 21);
  EXPECT_EQ(run("wide", "texture-pitch")->findings.at(0).cause, Cause::pitch_ignored);
  EXPECT_EQ(run("wide", "texture-size-in-elements")->findings.at(0).cause, Cause::size_in_elements);
  // 8 of each row's 32 threads lie past its 24 texels.
  EXPECT_EQ(run("wide", "surface-unguarded")->findings.at(0).count, 80);
  EXPECT_THAT(errors_of(run("wide", "bulk-expects-more")), ElementsAre(HasSubstr("never ends")));
}

// One line for each probe: its name, and what it gave.
class RecordedProbes : public OnBothEngines {
 protected:
  static void expect_as_recorded(const std::string& program) {
    const CheckedProgram checked =
        check_program(GetParam(), {.sources = {test_program(program + ".cu")}}, {}, {.timeout_seconds = 240});
    const std::string printed = output_of(checked);
    const std::string recorded = read_text(test_program(program + ".h100.txt"));
    EXPECT_THAT(split(printed, '\n'), ::testing::ElementsAreArray(split(recorded, '\n')));
  }
};
RUN_ON_BOTH_ENGINES(RecordedProbes);

TEST_P(RecordedProbes, Textures) { expect_as_recorded("textures"); }
TEST_P(RecordedProbes, TensorCoresAndCopies) { expect_as_recorded("tensor"); }

TEST_P(RecordedPrograms, Libraries) {
  expect_as_recorded("libraries", 10);
  EXPECT_EQ(run("libraries", "row-major")->findings.at(0).cause, Cause::axes_swapped);
  EXPECT_THAT(run("libraries", "too-long")->findings.at(0).explanation, HasSubstr("`n` (161)"));
  EXPECT_THAT(run("libraries", "packed-upload")->findings.at(0).message, HasSubstr("columns 64 bytes apart"));
  EXPECT_THAT(run("libraries", "random-numbers")->remarks,
              ::testing::Contains(HasSubstr("another sequence")));
}

}  // namespace
}  // namespace stridescope::testing
