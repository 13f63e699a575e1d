// Keeps docs/findings.md true: each example shows what its heading names, and its fix mends it.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "tests/gpu/analysis/analysis_fixture.h"
#include "tests/support/diff_examples.h"

namespace stridescope::testing {
namespace {

std::vector<DiffExample> page_examples() { return diff_examples("docs/findings.md"); }

bool is_scenario(const DiffExample& example) { return example.faulty.starts_with("format"); }

// All the programs as one, to be compiled once. Its argument is twice an example's number, plus 1 if mended.
std::string joined_program(const std::vector<DiffExample>& examples) {
  std::string text = "#include <cuda_pipeline.h>\n#include <cassert>\n#include <cstdlib>\n";
  std::string choices;
  for (size_t n = 0; n < 2 * examples.size(); ++n) {
    if (is_scenario(examples[n / 2])) continue;
    std::string code = n % 2 == 0 ? examples[n / 2].faulty : examples[n / 2].mended;
    code.replace(code.find("int main"), std::string_view("int main").size(), "void run");
    text += fmt::format("namespace example{} {{\n{}}}\n", n, code);
    choices += fmt::format("  if (atoi(argv[1]) == {0}) example{0}::run();\n", n);
  }
  return fmt::format("{}int main(int, char** argv) {{\n{}}}\n", text, choices);
}

bool shows(const Run& run, const std::string& code_or_cause) {
  return std::ranges::any_of(run.findings, [&](const Finding& finding) {
    return !finding.follows && (name_of(finding.code) == code_or_cause ||
                                (finding.cause && name_of(*finding.cause) == code_or_cause));
  });
}

TEST(FindingsPageHeadings, NameEveryCodeAndCause) {
  std::vector<std::string> headings;
  for (const DiffExample& example : page_examples()) headings.push_back(example.heading);
  std::vector<std::string> names;
  for (const std::string_view name : code_names()) names.emplace_back(name);
  for (const std::string& name : cause_names()) names.push_back(name);
  EXPECT_THAT(headings, ::testing::UnorderedElementsAreArray(names));
}

class FindingsPage : public AnalysisFixture {};

TEST_P(FindingsPage, ExamplesShowTheirFindingAndFixesMendIt) {
  const std::vector<DiffExample> examples = page_examples();
  ScratchFolder folder;
  const std::string program = folder.write("examples.cu", joined_program(examples));
  for (size_t n = 0; n < examples.size(); ++n) {
    const DiffExample& example = examples[n];
    SCOPED_TRACE(example.heading);
    const auto mended = is_scenario(example) ? run_scenario(example.mended)
                                             : run_program(program, {std::to_string(2 * n + 1)});
    EXPECT_EQ(mended->verdict, Verdict::clean) << listing_of(*mended);
    EXPECT_FALSE(shows(*mended, example.heading)) << listing_of(*mended);
    const auto faulty = is_scenario(example)
                            ? run_scenario(example.faulty, example.heading == "timeout" ? 1 : 60)
                            : run_program(program, {std::to_string(2 * n)});
    EXPECT_TRUE(shows(*faulty, example.heading)) << listing_of(*faulty);
    EXPECT_LE(root_errors(*faulty).size(), 1U) << listing_of(*faulty);
  }
}

RUN_ON_BOTH_ENGINES(FindingsPage);

}  // namespace
}  // namespace stridescope::testing
