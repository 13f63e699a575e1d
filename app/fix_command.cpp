#include "app/command_run.h"
#include "app/commands.h"
#include "gpu/report/reports.h"

namespace stridescope::app {

Verdict fix_command(const Options& options) {
  if (options.applies_fixes && options.inputs == std::vector<std::string>{"-"})
    throw UserError("--apply writes into files, and standard input is none; without it, the diff is printed");
  Output output(options.output_path, options.colour);
  const CommandRun opened(options);
  const Repair& repair = opened.repair;
  const bool is_written = options.applies_fixes && !was_interrupted();
  if (is_written) write_edited_files(repair.files);
  if (options.format == Format::text) {
    write_diff(output, repair);
    print_message(repair_text(repair, is_written));
  } else if (options.format == Format::json) {
    write_json_report(output, *repair.before, &repair);
  } else {
    write_sarif(output, {result_of(options.inputs.front(), *repair.before, {})});
  }
  output.commit();
  return repair.after->verdict;
}

}  // namespace stridescope::app
