#include <algorithm>
#include <csignal>
#include <exception>
#include <new>
#include <span>
#include <string>

#include "app/command_line.h"
#include "app/commands.h"
#include "app/result_pages.h"
#include "gpu/base/files.h"
#include "gpu/base/run_control.h"
#include "gpu/report/reports.h"

namespace stridescope::app {
namespace {

void note_inputs(const Options& options) {
  for (const auto* paths : {&options.inputs, &options.submissions, &options.run.program_arguments})
    std::ranges::for_each(*paths, note_input);
}

Verdict dispatch(const Options& options) {
  note_inputs(options);
  if (options.command != Subcommand::window) stop_runs_on_interrupt();
  switch (options.command) {
    case Subcommand::window: return window_command(options);
    case Subcommand::check: return check_command(options);
    case Subcommand::fix: return fix_command(options);
    case Subcommand::trace: return trace_command(options);
    case Subcommand::render: return render_command(options);
    case Subcommand::test: return test_command(options);
    case Subcommand::sweep: return sweep_command(options);
    case Subcommand::export_lessons: return export_command(options);
    case Subcommand::doctor: return doctor_command(options);
  }
  return Verdict::none;
}

// Whoever reads the report's format or file must not find it empty or stale.
void report_problem(const Options& options, const UserError& problem) {
  print_message(problem_text(problem));
  if (options.format == Format::text && options.output_path.empty()) return;
  try {
    note_inputs(options);
    Output output(options.output_path, options.colour);
    const std::vector<TestResult> results{
        {.name = options.inputs.empty() ? "stridescope" : options.inputs.front(), .problem = problem}};
    switch (options.format) {
      case Format::text: output.write(problem_text(problem)); break;
      case Format::json: write_json_problem(output, problem, options.engine); break;
      case Format::sarif: write_sarif(output, results); break;
      case Format::junit: write_junit(output, results); break;
      case Format::csv: write_csv(output, results); break;
      case Format::html: output.write(ui::html_of(results_page(results, {}))); break;
    }
    output.commit();
  } catch (const UserError& error) {
    if (error.where() != problem.where()) print_message(problem_text(error));
  }
}

Verdict run_command_line(std::span<char*> words) {
  Options options;
  try {
    return read_command_line(words, options) ? dispatch(options) : Verdict::clean;
  } catch (const UserError& error) {
    report_problem(options, error);
  } catch (const std::bad_alloc&) {
    report_problem(options,
                   UserError("this machine ran out of memory; a lower --memory gives a clearer answer"));
  } catch (const std::exception& error) {
    report_problem(options, UserError(std::string("internal error: ") + error.what()));
  }
  return Verdict::none;
}

}  // namespace
}  // namespace stridescope::app

int main(int argc, char** argv) try {
  using stridescope::Verdict;
  // A limit on the size of files is then reported as a full disk is.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const Verdict verdict = stridescope::app::run_command_line({argv, static_cast<size_t>(argc)});
  stridescope::end_if_interrupted();
  if (verdict == Verdict::none) return 2;
  return verdict == Verdict::clean ? 0 : 1;
} catch (...) {
  // Even reporting the problem failed.
  return 2;
}
