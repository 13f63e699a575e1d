#include "app/result_pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "gpu/base/text.h"
#include "gpu/report/reports.h"

namespace stridescope::app {
namespace {

ui::Page page_of_tests(std::span<const TestResult> results, std::span<const ui::PackedRun> runs,
                       bool is_for_student) {
  ui::Page page{.title = "Tests",
                .summary = outcomes_text(count_outcomes({results.begin(), results.end()})),
                .headings = {"Test", "Outcome", "First failure"}};
  size_t room_bytes = ui::page_limit_bytes;
  for (size_t n = 0; n < results.size(); ++n) {
    const TestResult& result = results[n];
    ui::PageRow& row = page.rows.emplace_back(ui::PageRow{
        {is_for_student ? stem_of(result.name) : result.name, outcome_word(result.verdict),
         is_for_student && !result.hidden_failure.empty() ? result.hidden_failure : headline(result)},
        result.verdict});
    if (n >= runs.size() || runs[n].empty()) continue;
    if (runs[n].size() > room_bytes) {
      row.cells.back() += " (its maps are left out, to keep this page small)";
      continue;
    }
    room_bytes -= runs[n].size();
    row.run = page.runs.size();
    page.runs.push_back(runs[n]);
  }
  return page;
}

ui::Page page_of_submissions(const std::vector<TestResult>& results) {
  ui::Page page{.title = "Marks",
                .summary = outcomes_text(count_outcomes(results)),
                .headings = {"Source", "Passed", "First failure"}};
  for (const std::vector<TestResult>& group : by_submission(results)) {
    const SubmissionMark mark = mark_of(group);
    page.rows.push_back({{group.front().submission, mark.passed, mark.first_failure}, mark.verdict});
  }
  return page;
}

// Students often hand in files of one name, each in a folder of their own.
std::string without_shared_folders(const std::string& path, const std::vector<TestResult>& results) {
  size_t start = 0;
  for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    const auto shares = [&](const TestResult& other) {
      return other.submission.starts_with(path.substr(0, slash + 1));
    };
    if (std::ranges::all_of(results, shares)) start = slash + 1;
  }
  return std::filesystem::path(path.substr(start)).replace_extension();
}

}  // namespace

PageFolder::PageFolder(std::string path) : path_(std::move(path)) { make_folder(path_); }

std::string PageFolder::claim(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return !is_name_character(c) && static_cast<unsigned char>(c) < 0x80; }, '-');
  name = replace_all(with_valid_utf8(shortened(name, 200)), "?", "-");
  std::string file = name + ".html";
  // Some file systems take no notice of case.
  for (int number = 2; !claimed_.insert(lower_case(file)).second; ++number)
    file = fmt::format("{}-{}.html", name, number);
  return file;
}

void PageFolder::write(const std::string& name, const std::string& html) const {
  refuse_to_replace_input(path_ + "/" + name);
  write_atomically(path_ + "/" + name, html);
}

ui::Page results_page(const std::vector<TestResult>& results, const std::vector<ui::PackedRun>& runs) {
  return results.front().submission.empty() ? page_of_tests(results, runs, false)
                                            : page_of_submissions(results);
}

void write_submission_pages(const std::string& folder, const std::vector<TestResult>& results,
                            const std::vector<ui::PackedRun>& runs) {
  PageFolder pages(folder);
  ui::Page table = page_of_submissions(results);
  const size_t tests = results.size() / table.rows.size();
  for (size_t n = 0; n < table.rows.size(); ++n) {
    const std::string name = without_shared_folders(results[n * tests].submission, results);
    ui::Page page = page_of_tests(std::span(results).subspan(n * tests, tests),
                                  std::span(runs).subspan(n * tests, tests), true);
    page.title = name;
    pages.write(table.rows[n].page = pages.claim(name), ui::html_of(page));
  }
  pages.write(PageFolder::index, ui::html_of(table));
}

}  // namespace stridescope::app
