// One HTML file that shows runs as the window does, with no network and no server.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/report/test_result.h"
#include "ui/lessons/lesson.h"
#include "ui/state/inspection.h"

namespace stridescope::ui {

// Less what the script, the style and a table take.
inline constexpr size_t page_limit_bytes = 4'700'000;

struct RunOnPage {
  std::string name;
  std::vector<std::vector<Fix>> fixes;  // By finding, where they are not in the findings.
  std::vector<std::string> failures;    // What else keeps it from passing.
  std::string withheld_file;            // A source that the reader is not to see.
  size_t most_steps = 40;               // That get maps.
  size_t most_bytes = page_limit_bytes;
  std::optional<PlayUnit> play;  // It is played once it is shown.
};

// A run, compressed and ready to stand in a page.
using PackedRun = std::string;

// It opens at the inspection's step, with its colouring and its selection. That must ask `debugger` directly.
PackedRun pack_run(Debugger& debugger, const Inspection& inspection, const RunOnPage& how,
                   RunControl& control);
// It opens at that step, or else where the window would.
PackedRun pack_run(Debugger& debugger, std::shared_ptr<const Run> run, const RunOnPage& how,
                   RunControl& control, std::optional<size_t> step = std::nullopt);

struct PageRow {
  std::vector<std::string> cells;
  Verdict verdict = Verdict::clean;
  std::string page;           // The name of a file beside this one, which the first cell leads to;
  std::optional<size_t> run;  // or one of this page's runs.
};

struct Page {
  std::string title;
  std::string summary;
  std::vector<std::string> headings;
  std::vector<PageRow> rows;
  std::vector<PackedRun> runs;
  const Lesson* lesson = nullptr;  // Its runs are those of its steps, of its task, and of the solution.
  std::string index;               // The file that lists it.
};

std::string html_of(const Page& page);

// Runs the lesson, host code too. Throws UserError.
std::string lesson_html(Debugger& debugger, const Lesson& lesson, const RunOptions& options,
                        const std::string& index);

}  // namespace stridescope::ui
