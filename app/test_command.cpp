#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "app/commands.h"
#include "app/progress.h"
#include "app/result_pages.h"
#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/debugger/batch/debugger_pool.h"
#include "gpu/debugger/batch/test_inputs.h"
#include "gpu/report/reports.h"
#include "ui/state/lesson_check.h"

namespace stridescope::app {
namespace {

class ArtifactFolder {
 public:
  explicit ArtifactFolder(std::string path) : path_(std::move(path)) {
    if (!path_.empty()) make_folder(path_);
  }

  // A failure to write them is mentioned, and changes no verdict.
  void keep(Debugger& debugger, const std::shared_ptr<const Run>& run, size_t number, TestResult& result) {
    if (path_.empty()) return;
    const std::string stem = fmt::format("{}/{}-{}", path_, number + 1, file_stem_for(result));
    try {
      debugger.save_capture(stem + ".capture");
      result.details += fmt::format("capture: {}.capture\n", printable(stem));
      if (draw(debugger, run, stem + ".png"))
        result.details += fmt::format("picture: {}.png\n", printable(stem));
    } catch (const UserError& error) {
      result.details += problem_text(error);
    }
  }

 private:
  static std::string file_stem_for(const TestResult& result) {
    std::string stem = stem_of(result.name);
    if (!result.submission.empty()) stem = stem_of(result.submission) + "-" + stem;
    std::ranges::replace_if(stem, [](char c) { return !is_name_character(c); }, '-');
    return stem;
  }

  bool draw(Debugger& debugger, const std::shared_ptr<const Run>& run, const std::string& path) {
    const auto faulty = std::ranges::find_if(run->launches, [&](const LaunchSummary& launch) {
      return launch.ran && run->steps[launch.step].faulty;
    });
    const auto shown = faulty != run->launches.end() ? faulty : run->launches.begin();
    if (shown == run->launches.end() || !shown->ran) return false;
    if constexpr (has_gui) {
      const std::scoped_lock one_gl_context_at_a_time(drawing_);
      ui::render_picture(debugger, run, {.path = path, .launch = shown->number});
    }
    return has_gui;
  }

  std::string path_;
  std::mutex drawing_;
};

bool is_lesson(const std::string& path) { return extension_of(path) == ".lesson"; }

void add_failure(TestResult& result, const std::string& sentence) {
  result.verdict = Verdict::faulty;
  result.unmet.push_back(sentence);
  result.failures.push_back(sentence);
}

TestResult test_lesson(Debugger& debugger, const std::string& path, const RunOptions& options) {
  TestResult result{.name = path, .verdict = Verdict::clean};
  const ui::Lesson lesson = ui::read_lesson(path);
  for (const std::string& problem : ui::go_through(debugger, lesson, options)) add_failure(result, problem);
  if (lesson.task.solution.empty())
    result.unchecked.push_back({{path, 0}, "whether the task can be done", "it has no `solution`"});
  return result;
}

struct TestRunner {
  const Options& options;
  size_t tests_a_page;
  ArtifactFolder artifacts;
  std::vector<ui::PackedRun> pages;  // By result.

  // The submission stands in for the code of the scenario, or of the lesson, whose task it must then do.
  TestResult run_input(Debugger& debugger, const TestResult& blank, size_t number,
                       const RunOptions& run_options) {
    const std::optional<ui::Lesson> lesson =
        is_lesson(blank.name) ? std::optional(ui::read_lesson(blank.name)) : std::nullopt;
    const std::string path = lesson ? lesson->subject : blank.name;
    const Input input = lesson && extension_of(path) != ".toml"
                            ? open_test(blank.submission, "", run_options)
                            : open_test(path, blank.submission, run_options);
    const Expectations expected = lesson ? Expectations() : expectations_of(input);
    RunControl control;
    const std::shared_ptr<const Run> run = debugger.run(input, run_options, control);
    TestResult result =
        result_of(blank.name, *run, expected, unmet_expectations(debugger, *run, expected, control));
    result.submission = blank.submission;
    if (lesson && result.verdict == Verdict::clean && !ui::is_done(lesson->task, *run))
      add_failure(result, ui::why_not_done(lesson->task, *run));
    if (result.verdict != Verdict::clean) artifacts.keep(debugger, run, number, result);
    const bool is_marked = !blank.submission.empty();
    ui::RunOnPage how{.name = is_marked ? stem_of(blank.name) : blank.name,
                      .failures = result.unmet,
                      .withheld_file = is_marked ? path : "",
                      .most_steps = 4,
                      .most_bytes = ui::page_limit_bytes / tests_a_page};
    if (lesson && result.verdict == Verdict::clean) {
      if (const auto failure = ui::try_hidden_sizes(debugger, input, run_options, lesson->task, control)) {
        add_failure(result, fmt::format("at {}: {}", failure->sizes, failure->reason));
        how.failures = {result.hidden_failure =
                            "Right at these sizes, but not at others. " + failure->reason};
      }
      debugger.select(run);
    }
    const bool has_page = is_marked ? !options.pages_folder.empty()
                                    : options.format == Format::html && result.verdict != Verdict::clean;
    if (has_page) pages[number] = ui::pack_run(debugger, run, how, control);
    return result;
  }

  TestResult run_test(Debugger& debugger, const TestResult& blank, size_t number) {
    RunOptions run_options = options.run;
    run_options.lists_removed_accesses = true;
    // Whoever is being marked has no say in what counts.
    run_options.muting.obey_comments = blank.submission.empty();
    const double start_seconds = steady_seconds();
    TestResult result = blank;
    try {
      if (was_interrupted()) throw UserError("it was not run, since the command was interrupted");
      result = is_lesson(blank.name) && blank.submission.empty()
                   ? test_lesson(debugger, blank.name, options.run)
                   : run_input(debugger, blank, number, run_options);
    } catch (const UserError& error) {
      result.problem =
          error.where().file.empty() ? UserError({blank.name, error.where().line}, error.what()) : error;
    } catch (const std::bad_alloc&) {
      result.problem = UserError({blank.name, 0}, "this machine ran out of memory; lower --memory or --jobs");
    } catch (const std::exception& error) {
      result.problem = UserError(std::string("internal error: ") + error.what());
    }
    result.seconds = steady_seconds() - start_seconds;
    return result;
  }
};

// What a lesson opens is meant to fail, so it is no test by itself unless it says what to expect.
void take_in_lessons(FoundTests& found, const std::vector<std::string>& named) {
  for (const std::string& path : std::vector(found.left_out)) {
    if (!is_lesson(path)) continue;
    found.tests.push_back(path);
    try {
      const std::string subject = absolute_path(ui::read_lesson(path).subject);
      std::erase_if(found.tests, [&](const std::string& test) {
        return absolute_path(test) == subject && std::ranges::count(named, test) == 0 &&
               !contains(read_text(test), "[expect]");
      });
      std::erase_if(found.left_out, [&](const std::string& file) { return absolute_path(file) == subject; });
    } catch (const UserError&) {
      // Its own test says what is wrong.
      continue;
    }
  }
  std::erase_if(found.left_out, is_lesson);
}

std::vector<TestResult> run_tests(const Options& options, std::vector<ui::PackedRun>& pages) {
  FoundTests found = find_tests(options.inputs, !options.submissions.empty(), options.run);
  take_in_lessons(found, options.inputs);
  const auto& [tests, left_out] = found;
  for (const std::string& path : left_out)
    print_message(
        fmt::format("left out: {} is no scenario and no .cu file with a main, and no scenario uses it\n",
                    printable(path)));
  std::vector<TestResult> results;
  for (const std::string& submission :
       options.submissions.empty() ? std::vector<std::string>(1) : options.submissions) {
    for (const std::string& test : tests) results.push_back({.name = test, .submission = submission});
  }
  constexpr size_t most_runs_a_page = 16;
  TestRunner runner{options, std::min(tests.size(), most_runs_a_page),
                    ArtifactFolder(options.artifacts_folder), std::vector<ui::PackedRun>(results.size())};
  Progress progress;
  std::atomic<int64_t> done = 0;
  std::atomic<int64_t> failed = 0;
  DebuggerPool pool(options.engine, options.limits, results.size());
  share_out(pool.debuggers(), results.size(), [&](Debugger& debugger, size_t number) {
    results[number] = runner.run_test(debugger, results[number], number);
    if (results[number].verdict != Verdict::clean) ++failed;
    progress.show(++done, std::ssize(results), failed);
    return true;
  });
  pages = std::move(runner.pages);
  return results;
}

}  // namespace

Verdict test_command(const Options& options) {
  Output output(options.output_path, options.colour);
  if (!options.pages_folder.empty() && options.submissions.empty())
    throw UserError("--pages is for the submissions of --source; for other tests, use --format html");
  if (!options.pages_folder.empty()) make_folder(options.pages_folder);
  std::vector<ui::PackedRun> pages;
  const std::vector<TestResult> results = run_tests(options, pages);
  switch (options.format) {
    case Format::text: write_text_results(output, results); break;
    case Format::json: write_json_results(output, results); break;
    case Format::sarif: write_sarif(output, results); break;
    case Format::junit: write_junit(output, results); break;
    case Format::csv: write_csv(output, results); break;
    case Format::html: output.write(ui::html_of(results_page(results, pages))); break;
  }
  output.commit();
  if (!options.pages_folder.empty()) write_submission_pages(options.pages_folder, results, pages);
  const OutcomeCounts counts = count_outcomes(results);
  if (options.format != Format::text || !options.output_path.empty())
    print_message(notes_text(results) + outcomes_text(counts) + "\n");
  if (counts.failed > 0) return Verdict::faulty;
  return counts.undecided > 0 ? Verdict::none : Verdict::clean;
}

}  // namespace stridescope::app
