#include "app/command_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "app/progress.h"
#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/utf8.h"

namespace stridescope::app {

namespace {

// A trace, a picture, a page and a capture are made from the steps, so they are kept whatever they take.
Limits limits_for(const Options& options) {
  Limits limits = options.limits;
  const bool only_judges = options.command == Subcommand::check || options.command == Subcommand::fix;
  if (!only_judges || !options.capture_path.empty() || options.format == Format::html)
    limits.kept_upload_bytes = INT64_MAX;
  return limits;
}

Input input_named_by(const Options& options) {
  Input input = open_input(options.inputs, options.run);
  if (!std::holds_alternative<Program>(input) && !options.run.program_arguments.empty())
    throw UserError({options.inputs.front(), 0}, "arguments after -- go to a program, and this runs none");
  return input;
}

Repair try_edits(const Options& options, const RunOptions& run_options, RunControl& control) {
  RepairRequest request{input_named_by(options), run_options, options.engine, limits_for(options)};
  // Every run is to read the same, which only a file can give them.
  auto* program = std::get_if<Program>(&request.input);
  if (program != nullptr && !program->standard_input && run_options.inherit_input &&
      is_regular_file("/dev/stdin"))
    program->standard_input = read_bytes("-", source_limit_bytes);
  Progress progress;
  std::atomic<int> trials = 0;
  request.on_trial = [&](const std::string& summary) {
    progress.show_now_and_then(fmt::format("edit {}: {}", ++trials, printable_line(shortened(summary, 60))));
  };
  progress.show("the first run");
  return repair_input(request, control);
}

}  // namespace

CommandRun::CommandRun(const Options& options) : debugger(options.engine, limits_for(options)) {
  RunOptions run_options = options.run;
  run_options.inherit_input = std::ranges::count(options.inputs, "-") == 0;
  run_options.lists_removed_accesses = options.command == Subcommand::check;
  if (options.command == Subcommand::fix || options.tries_fixes) {
    repair = try_edits(options, run_options, control);
    run = repair.before;
    debugger.select(run);
    return;
  }
  const RunProgress progress(control);
  run = debugger.run(input_named_by(options), run_options, control);
}

LaunchSummary CommandRun::launch(size_t number) const {
  const bool exists = number < run->launches.size();
  if (exists && run->launches[number].ran) return run->launches[number];
  for (const Finding& finding : run->findings) {
    if (prevents_verdict(finding.code) || (exists && finding.step == run->launches[number].step))
      throw UserError(finding.where, fmt::format("launch {} did not run: {}", number, finding.message));
  }
  if (exists) throw UserError(fmt::format("launch {} was refused; `check` says why", number));
  throw UserError(fmt::format("there is no launch {}: launches count from 0, and the run has {}", number,
                              run->launches.size()));
}

}  // namespace stridescope::app
