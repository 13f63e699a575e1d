// The pages of `test`: the teacher's table, and one for each submission.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ui/page/page.h"

namespace stridescope::app {

class PageFolder {
 public:
  static constexpr const char* index = "index.html";

  explicit PageFolder(std::string path);

  // A file's name that is like `name`, is safe anywhere, and has not been given out.
  std::string claim(std::string name);
  void write(const std::string& name, const std::string& html) const;

 private:
  std::string path_;
  std::set<std::string> claimed_{index};
};

// A row for each test, with those of `runs` that there are and that fit; or a row for each submission.
ui::Page results_page(const std::vector<TestResult>& results, const std::vector<ui::PackedRun>& runs);
// `runs` has an entry for each result, which is empty where it could not be run.
void write_submission_pages(const std::string& folder, const std::vector<TestResult>& results,
                            const std::vector<ui::PackedRun>& runs);

}  // namespace stridescope::app
