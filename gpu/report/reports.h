// What the commands print, in each format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/debugger/batch/sweep.h"
#include "gpu/model/wording.h"
#include "gpu/repair/repair.h"
#include "gpu/report/output.h"
#include "gpu/report/test_result.h"

namespace stridescope {

// One thing that `doctor` looked for.
struct SetupCheck {
  std::string subject;
  bool usable = false;
  std::string detail;  // What was found, or how to mend it.
};

// The command line that traces a finding's first thread; empty if there is none.
using TraceCommand = std::function<std::string(const Run&, const Finding&)>;

// These are safe to print.
std::string problem_text(const UserError& problem);
std::string finding_text(const Run& run, const Finding& finding, Palette palette,
                         const std::string& trace_command = "");
// Each root with what follows from it. after_root(finding) may add lines, such as a map.
void write_findings(Output& output, const Run& run, const TraceCommand& trace_command,
                    const std::function<std::string(const Finding&)>& after_root = {});
// A line for each of the results' notes, without repeats.
std::string notes_text(const std::vector<TestResult>& results);
std::string verdict_text(const Run& run, Palette palette);
std::string no_verdict_reason(const Run& run);
std::string outcomes_text(const OutcomeCounts& counts);
// A small coloured picture of the finding's buffer. Empty if it has none.
std::string terminal_map(Debugger& debugger, const Run& run, const Finding& finding);

void write_text_report(Output& output, Debugger& debugger, const Run& run, const TraceCommand& trace_command,
                       bool with_lines);
void write_text_trace(Output& output, const Run& run, const LaunchSummary& launch, const Trace& trace,
                      const std::string& subject);
void write_text_lines(Output& output, const Run& run, const LaunchSummary& launch, const LineTrace& trace,
                      Index3 thread);
void write_text_results(Output& output, const std::vector<TestResult>& results);
// The commands are for the combination that is shown.
void write_text_sweep(Output& output, const SweepResult& result, const std::string& open_command,
                      const TraceCommand& trace_command, double seconds);
void write_diff(Output& output, const Repair& repair);
// What became of each finding, and of the run.
std::string repair_text(const Repair& repair, bool is_written);
void write_text_setup(Output& output, const std::vector<SetupCheck>& checks);

// With a repair, each finding has its fixes.
void write_json_report(Output& output, const Run& run, const Repair* repair = nullptr);
void write_json_problem(Output& output, const UserError& problem, EngineChoice engine);
void write_json_trace(Output& output, const Run& run, const Trace& trace);
void write_json_lines(Output& output, const Run& run, const LineTrace& trace);
void write_json_results(Output& output, const std::vector<TestResult>& results);
void write_json_sweep(Output& output, const SweepResult& result, const std::string& command);
void write_json_setup(Output& output, const std::vector<SetupCheck>& checks);

void write_sarif(Output& output, const std::vector<TestResult>& results);
void write_junit(Output& output, const std::vector<TestResult>& results);
void write_csv(Output& output, const std::vector<TestResult>& results);

}  // namespace stridescope
