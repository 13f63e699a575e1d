// Whole programs are mended, and then judged by a calculation of their own, at other sizes too.
#include <gmock/gmock.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/repair.h"
#include "tests/support/diff_examples.h"

namespace stridescope::testing {
namespace {

std::string name_of_example(const ::testing::TestParamInfo<DiffExample>& info) {
  return replace_all(replace_all(info.param.heading, " ", "_"), "-", "_");
}

class Mistakes : public ::testing::TestWithParam<DiffExample> {
 protected:
  std::string file_with(const std::string& code) {
    folder_.write("mistakes.cuh", read_text("tests/gpu/repair/mistakes.cuh"));
    return folder_.write("main.cu", "#include \"mistakes.cuh\"\n" + code);
  }

  // Empty unless the run is clean.
  std::string output_of(const std::string& path, const std::vector<std::string>& arguments) {
    const auto run = debugger_.run(open_input({path}), {.program_arguments = arguments}, control);
    return run->verdict == Verdict::clean ? run->program->standard_output : "";
  }

  RunControl control;

 private:
  ScratchFolder folder_;
  Debugger debugger_{EngineChoice::automatic, {}};
};

TEST_P(Mistakes, AreCuredAtAnySizeOrLeftToTheUser) {
  const std::string path = file_with(GetParam().faulty);
  const Repair repair = repair_input({open_input({path})}, control);
  ASSERT_NE(repair.before->verdict, Verdict::clean);
  if (GetParam().heading.ends_with("undecided")) {
    EXPECT_EQ(repair.diff, "");
    EXPECT_EQ(
        std::ranges::count(repair.fixes, false, [](const TriedFix& each) { return each.fix.is_applied; }), 2);
    return;
  }
  write_edited_files(repair.files);
  EXPECT_EQ(output_of(path, {}), "same\n") << repair.diff;
  EXPECT_EQ(output_of(path, {"more"}), "same\n") << repair.diff;
}

INSTANTIATE_TEST_SUITE_P(Programs, Mistakes,
                         ::testing::ValuesIn(diff_examples("tests/gpu/repair/mistakes.diff")),
                         name_of_example);

std::vector<DiffExample> examples_of_causes() {
  std::vector<DiffExample> examples = diff_examples("docs/findings.md");
  std::erase_if(examples, [](const DiffExample& example) { return example.section != "Causes"; });
  return examples;
}

using CausesOnThePage = Mistakes;

TEST_P(CausesOnThePage, ShowTheDiffThatFixWrites) {
  ScratchFolder folder;
  const Repair repair = repair_input({open_input({folder.write("example.cu", GetParam().faulty)})}, control);
  EXPECT_EQ(repair.files.at(0).text, GetParam().mended);
}

INSTANTIATE_TEST_SUITE_P(Findings, CausesOnThePage, ::testing::ValuesIn(examples_of_causes()),
                         name_of_example);

}  // namespace
}  // namespace stridescope::testing
