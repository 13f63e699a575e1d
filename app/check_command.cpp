#include "app/command_run.h"
#include "app/commands.h"
#include "app/ready_command.h"
#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/report/reports.h"
#include "ui/page/page.h"

namespace stridescope::app {
namespace {

void save_buffers(Debugger& debugger, const Run& run, const std::string& folder) {
  make_folder(folder);
  RunControl control;
  for (const Buffer& buffer : run.buffers) {
    if (!is_shown(buffer) || buffer.freed) continue;
    const Bytes bytes = debugger.contents(run.steps.size() - 1, buffer.id, control);
    const std::string path = folder + "/" + replace_all(buffer.name, "/", "_") + ".bin";
    refuse_to_replace_input(path);
    write_atomically(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
}

}  // namespace

Verdict check_command(const Options& options) {
  if (!options.capture_path.empty() && extension_of(options.capture_path) != ".capture")
    throw UserError({options.capture_path, 0},
                    "a capture's name must end in .capture, which is how it is recognised");
  Output output(options.output_path, options.colour);
  const double start_seconds = steady_seconds();
  CommandRun opened(options);
  const Run& run = *opened.run;
  if (!options.capture_path.empty()) {
    opened.debugger.save_capture(options.capture_path);
    note_input(options.capture_path);
  }
  if (!options.buffers_folder.empty()) save_buffers(opened.debugger, run, options.buffers_folder);

  if (options.format == Format::text) {
    write_text_report(output, opened.debugger, run, trace_command_for(options), options.line_costs);
  } else if (options.format == Format::json) {
    write_json_report(output, run, options.tries_fixes ? &opened.repair : nullptr);
  } else if (options.format == Format::html) {
    RunControl control;
    output.write(ui::html_of({.title = file_name_of(options.inputs.front()),
                              .runs = {ui::pack_run(opened.debugger, opened.run, {}, control)}}));
  } else {
    TestResult result = result_of(options.inputs.front(), run, {});
    result.seconds = steady_seconds() - start_seconds;
    (options.format == Format::sarif ? write_sarif : write_junit)(output, {result});
  }
  output.commit();
  return run.verdict;
}

}  // namespace stridescope::app
