#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/report/reports.h"

namespace stridescope {
namespace {

std::string heading_text(const SourceLine& where, Severity severity, Palette palette) {
  const std::string place = where.file.empty() ? "stridescope" : location_text(where);
  return fmt::format(
      "{} {} ", palette(Ink::strong, printable_line(place) + ":"),
      palette(severity == Severity::error ? Ink::fault : Ink::note, std::string(name_of(severity)) + ":"));
}

// A hint's further lines are code, and stand under its first.
std::string labelled_text(std::string_view label, std::string_view text, Palette palette) {
  if (text.empty()) return "";
  std::string shown;
  for (const std::string_view line : split(text, '\n')) {
    shown += shown.empty()
                 ? fmt::format("  {} {}\n", palette(Ink::dim, fmt::format("{:6}", label)), printable(line))
                 : fmt::format("{:9}{}\n", "", palette(Ink::code, line));
  }
  return shown;
}

std::string quoted_source(const Run& run, const SourceLine& where, Palette palette) {
  constexpr size_t longest_line = 200;
  std::string line = source_text(run, where).value_or("");
  if (line.empty()) return "";
  if (line.size() > longest_line) line = line.substr(0, longest_line) + " ...";
  return fmt::format("{} {}\n", palette(Ink::dim, fmt::format("{:5} |", where.line)), printable(line));
}

}  // namespace

std::string problem_text(const UserError& problem) {
  return heading_text(problem.where(), Severity::error, {}) + printable(problem.what()) + "\n";
}

std::string finding_text(const Run& run, const Finding& finding, Palette palette,
                         const std::string& trace_command) {
  const size_t line_end = std::min(finding.message.find('\n'), finding.message.size());
  const std::string first_line = finding.message.substr(0, line_end);
  const std::string code = palette(Ink::dim, fmt::format("[{}]", name_of(finding.code)));
  if (finding.follows) {
    return fmt::format("  {} {} {}\n", palette(Ink::dim, "then: "),
                       printable_line(located(finding.where, first_line)), code);
  }
  std::string text =
      fmt::format("{}{} {}{}\n", heading_text(finding.where, finding.severity, palette),
                  palette(Ink::strong, first_line), code, printable(finding.message.substr(line_end)));
  text += quoted_source(run, finding.where, palette);
  text += labelled_text("first:", finding.first, palette);
  text += labelled_text("cause:", finding.explanation, palette);
  if (finding.fixes.empty()) text += labelled_text("fix:", finding.hint, palette);
  for (const Fix& fix : finding.fixes)
    text += labelled_text(fix.is_applied ? "fix:" : "maybe:", fix_text(fix) + "\n" + fix.diff, palette);
  for (const RelatedLine& related : finding.related)
    text += labelled_text("see:", location_text(related.where) + ": " + related.role, palette);
  return text + labelled_text("trace:", trace_command, palette);
}

void write_findings(Output& output, const Run& run, const TraceCommand& trace_command,
                    const std::function<std::string(const Finding&)>& after_root) {
  for (size_t index = 0; index < run.findings.size(); ++index) {
    const Finding& root = run.findings[index];
    if (root.follows) continue;
    output.write(finding_text(run, root, output.palette(), trace_command(run, root)));
    for (const Finding& finding : run.findings) {
      if (finding.follows == index) output.write(finding_text(run, finding, output.palette()));
    }
    if (after_root) output.write(after_root(root));
    output.write("\n");
  }
}

}  // namespace stridescope
