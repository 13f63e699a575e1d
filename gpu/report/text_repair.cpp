// What `fix` prints: the diff alone on its output, so that it can be piped, and the rest as messages.
#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/base/utf8.h"
#include "gpu/model/wording.h"
#include "gpu/report/reports.h"

namespace stridescope {
namespace {

std::string finding_with_fixes(const Finding& finding, bool is_gone) {
  std::string text =
      printable_line(located(finding.where, fmt::format("{} [{}]", finding.message, name_of(finding.code)))) +
      "\n";
  if (finding.fixes.empty() && is_gone) text += "  goes with the other edits\n";
  if (finding.fixes.empty() && !is_gone)
    text += printable(fmt::format("  no edit was found that mends it{}{}\n", finding.hint.empty() ? "" : "; ",
                                  replace_all(finding.hint, "\n", " ")));
  for (const Fix& fix : finding.fixes) {
    text += printable(fmt::format("  {} {}\n", fix.is_applied ? "fix:" : "maybe:", fix_text(fix)));
    if (!fix.is_applied) text += printable("    " + replace_all(fix.diff, "\n", "\n    ") + "\n");
  }
  return text;
}

}  // namespace

void write_diff(Output& output, const Repair& repair) {
  const Palette palette = output.palette();
  if (!palette.coloured) {
    output.write(repair.diff);
    return;
  }
  for (const std::string_view line : split(trimmed(repair.diff), '\n')) {
    const Ink ink = line.starts_with('+') ? Ink::good : (line.starts_with('-') ? Ink::fault : Ink::dim);
    if (!line.empty()) output.write(palette(ink, line) + "\n");
  }
}

std::string repair_text(const Repair& repair, bool is_written) {
  std::string text;
  const bool is_gone = !repair.files.empty() && repair.after->verdict == Verdict::clean;
  for (const Finding& finding : repair.before->findings) {
    if (finding.follows || (finding.severity == Severity::note && finding.fixes.empty())) continue;
    text += finding_with_fixes(finding, is_gone);
  }
  if (repair.was_cut_short) text += "The search was stopped before all edits had been tried.\n";
  if (repair.files.empty())
    return text + (repair.before->verdict == Verdict::clean ? "No errors, so nothing to mend.\n"
                                                            : "Nothing was changed.\n");
  const std::string names = list_in_words(
      transformed(repair.files, [](const EditedFile& file) { return printable_line(file.name); }));
  return text + (is_written ? fmt::format("Wrote {}.\n", names)
                            : fmt::format("--apply writes this into {}.\n", names));
}

}  // namespace stridescope
