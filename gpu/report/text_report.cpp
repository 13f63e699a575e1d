#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/base/text.h"
#include "gpu/debugger/queries/costs.h"
#include "gpu/model/wording.h"
#include "gpu/report/reports.h"
#include "gpu/report/table.h"

namespace stridescope {
namespace {

std::string ended_line(std::string_view text) {
  return printable(text) + (text.empty() || text.ends_with('\n') ? "" : "\n");
}

// Launches of one kernel in one shape, added up.
struct LaunchGroup {
  std::string label;
  size_t count = 0;
  Cost cost;
  std::map<SourceLine, Cost> lines;
};

std::vector<LaunchGroup> group_launches(const Run& run) {
  std::vector<LaunchGroup> groups;
  std::map<std::string, size_t> by_label;
  for (const LaunchSummary& launch : run.launches) {
    if (!launch.ran) continue;
    const std::string label = run.steps[launch.step].label;
    const auto [place, is_new] = by_label.emplace(label, groups.size());
    LaunchGroup& group = is_new ? groups.emplace_back(LaunchGroup{.label = label}) : groups[place->second];
    ++group.count;
    for (const LineCost& line : line_costs(launch.record)) {
      group.cost += line.cost;
      group.lines[line.where] += line.cost;
    }
  }
  return groups;
}

void write_launches(Output& output, const Run& run, bool with_lines) {
  constexpr size_t most_groups = 8;
  const std::vector<LaunchGroup> groups = group_launches(run);
  const size_t shown = with_lines ? groups.size() : std::min(groups.size(), most_groups);
  Table table;
  const auto add = [&](const std::string& label, const Cost& cost) {
    std::vector<std::string> parts{traffic_text(cost.global, "sector"),
                                   traffic_text(cost.shared, "wavefront")};
    std::erase(parts, "");
    table.add({{label}, {join(parts, ", "), Ink::dim}});
  };
  for (size_t index = 0; index < shown; ++index) {
    const LaunchGroup& group = groups[index];
    add(group.count == 1 ? group.label : fmt::format("{}, {} times", group.label, group.count), group.cost);
    if (!with_lines) continue;
    for (const auto& [where, cost] : group.lines) add("  " + location_text(where), cost);
  }
  if (shown < groups.size())
    table.add({{fmt::format("and {} more; --costs lists all", groups.size() - shown), Ink::dim}});
  table.write(output);
}

// Neighbours with the same reason share it.
void write_unchecked(Output& output, const std::vector<Unchecked>& unchecked) {
  for (size_t index = 0; index < unchecked.size(); ++index) {
    output.write(output.palette()(Ink::dim, "unchecked: ") +
                 ended_line(located(unchecked[index].where, unchecked[index].what)));
    if (index + 1 == unchecked.size() || unchecked[index + 1].why != unchecked[index].why)
      output.write(output.palette()(Ink::dim, "  why:   ") + ended_line(unchecked[index].why) + "\n");
  }
}

}  // namespace

std::string verdict_text(const Run& run, Palette palette) {
  std::string text;
  switch (run.verdict) {
    case Verdict::clean: text = palette(Ink::good, "No errors"); break;
    case Verdict::faulty: text = palette(Ink::fault, counted(root_error_count(run), "error")); break;
    case Verdict::none: text = palette(Ink::note, "No verdict: ") + no_verdict_reason(run); break;
  }
  const std::string engine = fmt::format("({} engine)", run.engine == EngineKind::cpu ? "CPU" : "CUDA");
  const std::string gaps =
      run.unchecked.empty() ? "" : ", " + counted(std::ssize(run.unchecked), "part") + " unchecked";
  return text + consequences_and_notes_text(run) + gaps + " " + palette(Ink::dim, engine);
}

std::string no_verdict_reason(const Run& run) {
  if (has_finding(run, Code::compile_error)) return "it does not compile";
  if (has_finding(run, Code::unsupported)) return "it uses something that is not supported";
  if (has_finding(run, Code::timeout))
    return was_interrupted() ? "it was interrupted" : "it did not end in time";
  if (run.changed_by_limit) return "the memory limit changed what the program did (--memory)";
  if (run.program && run.program->exit_status != 0)
    return fmt::format("the program ended with status {}, and no error was found to explain that",
                       run.program->exit_status);
  return "the recorded run was stopped early";
}

void write_text_report(Output& output, Debugger& debugger, const Run& run, const TraceCommand& trace_command,
                       bool with_lines) {
  const Palette palette = output.palette();
  if (run.program) print_message(ended_line(run.program->standard_error));
  const std::string& printed = run.program ? run.program->standard_output : run.printed;
  if (!printed.empty()) output.write(ended_line(printed) + "\n");

  for (const std::string& remark : run.remarks)
    output.write(palette(Ink::dim, "remark: ") + ended_line(remark));
  if (!run.remarks.empty()) output.write("\n");

  // A map may mean running a program's steps again.
  int maps_left = palette.coloured && run.verdict == Verdict::faulty ? 3 : 0;
  write_findings(output, run, trace_command, [&](const Finding& finding) {
    const std::string map =
        maps_left > 0 && finding.severity == Severity::error ? terminal_map(debugger, run, finding) : "";
    if (!map.empty()) --maps_left;
    return map;
  });
  write_unchecked(output, run.unchecked);
  write_launches(output, run, with_lines);
  output.write(verdict_text(run, palette) + "\n");
}

void write_text_setup(Output& output, const std::vector<SetupCheck>& checks) {
  for (const SetupCheck& check : checks) {
    output.write(fmt::format(
        "{:12} {} {}\n", check.subject,
        check.usable ? output.palette()(Ink::good, "ok     ") : output.palette()(Ink::note, "missing"),
        replace_all(printable(trimmed(check.detail)), "\n", fmt::format("\n{:21}", ""))));
  }
}

}  // namespace stridescope
