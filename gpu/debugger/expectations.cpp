#include "gpu/debugger/expectations.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/input/text.h"

namespace stridescope {
namespace {

std::string quoted_output_line(const std::vector<std::string_view>& lines, size_t index) {
  constexpr size_t longest = 100;
  if (index >= lines.size()) return "nothing";
  return fmt::format("\"{}{}\"", lines[index].substr(0, longest), lines[index].size() > longest ? "..." : "");
}

// A line end after the last line is not held against either side.
std::vector<std::string_view> output_lines(std::string_view text) {
  if (text.empty()) return {};
  if (text.ends_with('\n')) text.remove_suffix(1);
  return split(text, '\n');
}

void compare_output(const Run& run, const Expectations& expected, std::vector<std::string>& unmet) {
  const std::string& printed = run.program ? run.program->standard_output : run.printed;
  if (expected.standard_output) {
    const std::vector<std::string_view> got = output_lines(printed);
    const std::vector<std::string_view> wanted = output_lines(*expected.standard_output);
    const auto index = static_cast<size_t>(std::ranges::mismatch(got, wanted).in1 - got.begin());
    if (got != wanted) {
      unmet.push_back(fmt::format("line {} of the output is {}, where {} is expected", index + 1,
                                  quoted_output_line(got, index), quoted_output_line(wanted, index)));
    }
  }
  if (expected.standard_output_contains && !contains(printed, *expected.standard_output_contains))
    unmet.push_back(fmt::format("the output does not contain \"{}\"", *expected.standard_output_contains));
  if (run.program && expected.exit_status && run.program->exit_status != *expected.exit_status) {
    unmet.push_back(fmt::format("the program ended with status {}, where {} is expected",
                                run.program->exit_status, *expected.exit_status));
  }
}

}  // namespace

bool is_expected(const Run& run, const Finding& finding, const Expectations& expected) {
  const Finding* link = &finding;
  for (size_t hops = 0; hops <= run.findings.size(); ++hops) {
    if (std::ranges::count(expected.findings, link->code) > 0) return true;
    if (!link->follows) break;
    link = &run.findings[*link->follows];
  }
  return false;
}

std::vector<std::string> unmet_expectations(Debugger& /*debugger*/, const Run& run,
                                            const Expectations& expected, RunControl& /*control*/) {
  std::vector<std::string> unmet;
  for (const Code code : expected.findings) {
    if (std::ranges::count(run.findings, code, &Finding::code) == 0)
      unmet.push_back(fmt::format("{} is expected, and did not occur", name_of(code)));
  }
  compare_output(run, expected, unmet);
  return unmet;
}

}  // namespace stridescope
