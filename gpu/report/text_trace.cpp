#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/report/reports.h"
#include "gpu/report/table.h"

namespace stridescope {
namespace {

std::string triple_text(Index3 at) { return "(" + coordinates_text(at) + ")"; }

std::string address_text(const TracedAccess& traced) {
  const int64_t offset = traced.access.offset_bytes;
  if (traced.target_name.empty()) return fmt::format("{:#x}", static_cast<uint64_t>(offset));
  return fmt::format("{} {} {}", traced.target_name, offset < 0 ? '-' : '+', offset < 0 ? -offset : offset);
}

std::string element_text(const TracedAccess& traced) {
  if (traced.target_name.empty()) return "";
  return triple_text(traced.location.element) + (traced.is_moved ? " moved" : "");
}

}  // namespace

void write_text_trace(Output& output, const Run& run, const LaunchSummary& launch, const Trace& trace,
                      const std::string& subject) {
  const int64_t count = std::ssize(trace.accesses);
  output.write(output.palette()(Ink::strong, fmt::format("{}{} {} in {}", trace.cut_short ? "The first " : "",
                                                         counted(count, "access"), subject,
                                                         run.steps[launch.step].label)) +
               "\n");
  if (count == 0) return;
  Table table({"line", "block", "thread", "op", "bytes", "address", "element", "value", "fault"});
  for (const TracedAccess& traced : trace.accesses) {
    table.add({{location_text(innermost(traced.path)) + ":"},
               {triple_text(traced.place.block)},
               {triple_text(traced.place.thread)},
               {std::string(name_of(traced.op))},
               {std::to_string(traced.size_bytes)},
               {address_text(traced)},
               {element_text(traced)},
               {value_text(traced)},
               {std::string(name_of(traced.access.fault)), Ink::fault}});
  }
  table.write(output);
}

void write_text_lines(Output& output, const Run& run, const LaunchSummary& launch, const LineTrace& trace,
                      Index3 thread) {
  constexpr size_t widest_code = 60;
  output.write(
      output.palette()(Ink::strong,
                       fmt::format("{}{} run by thread {} in {}", trace.cut_short ? "The first " : "",
                                   counted(std::ssize(trace.lines), "line"), coordinates_text(thread),
                                   run.steps[launch.step].label)) +
      "\n");
  if (trace.lines.empty()) return;
  Table table({"line", "code", "fault", "sets"});
  for (const TracedLine& line : trace.lines) {
    const std::string code = source_text(run, line.visit.where).value_or("");
    table.add(
        {{location_text(line.visit.where) + ":"},
         {std::string(2 * static_cast<size_t>(line.depth), ' ') + shortened(trimmed(code), widest_code)},
         {line.fault ? std::string(name_of(line.fault->access.fault)) : "", Ink::fault},
         {variables_text(line.changes())}});
  }
  table.write(output);
}

}  // namespace stridescope
