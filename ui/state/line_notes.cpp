#include "ui/state/line_notes.h"

#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/debugger/queries/costs.h"
#include "gpu/model/wording.h"

namespace stridescope::ui {
namespace {

struct LineCounts {
  std::map<AccessOp, int64_t> accesses;
  std::map<Fault, int64_t> faults;
};

std::string requests_text(const Traffic& traffic, std::string_view unit) {
  return traffic.requests == 0
             ? ""
             : fmt::format("{}, {}. ", counted(traffic.requests, "request"), traffic_text(traffic, unit));
}

void add_counts(std::map<size_t, LineNote>& notes, const SourceText& text, const LaunchRecord& record) {
  std::map<SourceLine, LineCounts> lines;
  const KernelInfo& kernel = *record.kernel;
  for (const SiteCounts& counts : record.sites)
    lines[innermost(kernel.site(counts.site).path)].accesses[kernel.site(counts.site).op] += counts.accesses;
  for (const FaultRecord& fault : record.faults)
    lines[innermost(kernel.site(fault.site).path)].faults[fault.fault] += fault.count;
  for (const auto& [where, counts] : lines) {
    std::vector<std::string> parts;
    parts.reserve(counts.accesses.size());
    for (const auto& [op, count] : counts.accesses) parts.push_back(counted_grouped(count, name_of(op)));
    std::vector<std::string> faults;
    faults.reserve(counts.faults.size());
    for (const auto& [fault, count] : counts.faults)
      faults.push_back(fmt::format("{} {}", grouped(count), fault_phrase(fault)));
    parts.insert(parts.end(), faults.begin(), faults.end());
    if (const auto line = text.line_of(where))
      notes.try_emplace(
          *line,
          LineNote{
              .where = where, .text = join(parts, ", "), .brief = join(faults, ", "), .has_accesses = true});
  }
  for (const LineCost& cost : line_costs(record)) {
    if (const auto line = text.line_of(cost.where))
      notes[*line].tooltip = notes[*line].text + "\n" + requests_text(cost.cost.global, "sector") +
                             requests_text(cost.cost.shared, "wavefront");
  }
}

void add_removed(std::map<size_t, LineNote>& notes, const SourceText& text,
                 const std::set<SourceLine>& lines) {
  for (const SourceLine& where : lines) {
    const std::optional<size_t> line = text.line_of(where);
    if (!line) continue;
    notes[*line] = {.where = where,
                    .text = "optimised away",
                    .brief = "gone",
                    .tooltip =
                        "The optimiser removed this line's accesses, or merged them with another line's. As "
                        "written (W) checks them as they stand"};
  }
}

void add_message(std::map<size_t, LineNote>& notes, const SourceText& text, const SourceLine& where,
                 const std::string& message, std::string_view brief, Emphasis emphasis) {
  const std::optional<size_t> line = text.line_of(where);
  if (!line) return;
  LineNote& note = notes[*line];
  note.where = where;
  note.emphasis = std::max(note.emphasis, emphasis);
  if (note.text.empty()) note.text = message;
  if (note.brief.empty()) note.brief = brief;
  note.tooltip += (note.tooltip.empty() ? "" : "\n") + message;
}

// What each line set when the thread last ran it.
std::map<size_t, LineNote> stepping_notes(const SourceText& text, const LineTrace& trace, size_t index) {
  std::map<size_t, LineNote> notes;
  for (size_t n = index + 1; n-- > 0;) {
    const TracedLine& traced = trace.lines[n];
    const std::optional<size_t> line = text.line_of(traced.visit.where);
    if (!line || notes.contains(*line)) continue;
    const Variables changes = traced.changes();
    LineNote& note =
        notes[*line] = {.where = traced.visit.where, .text = variables_text(changes), .shows_values = true};
    if (!changes.empty()) note.brief = variables_text({changes.back()});
    if (traced.fault) {
      note.brief = fmt::format("{} {}", name_of(traced.fault->op), fault_phrase(traced.fault->access.fault));
      note.text += (note.text.empty() ? "" : "; ") + note.brief;
      note.emphasis = Emphasis::fault;
    }
    note.tooltip = note.text;
  }
  std::erase_if(notes, [](const auto& entry) { return entry.second.text.empty(); });
  return notes;
}

}  // namespace

std::map<size_t, LineNote> notes_for(const SourceText& text, const DocumentRunner& runner) {
  std::map<size_t, LineNote> notes;
  const bool overtaken = runner.running() && runner.slow_activity();
  if (runner.edited() || overtaken) return notes;
  const ThreadStepping& stepping = runner.inspection().stepping();
  if (stepping.trace() != nullptr && !runner.picture_is_stale())
    return stepping_notes(text, *stepping.trace(), stepping.index());
  if (runner.problem())
    add_message(notes, text, runner.problem()->where(), runner.problem()->what(), "error", Emphasis::fault);
  if (runner.report() == nullptr) return notes;
  for (const size_t line :
       text.solved_revision == text.buffer.revision() ? text.solved_lines : std::vector<size_t>())
    add_message(notes, text, {text.name, text.first_line + static_cast<int>(line)}, "the solution",
                "solution", Emphasis::note);
  const LaunchSummary* launch = runner.inspection().launch();
  if (!runner.picture_is_stale() && launch != nullptr && launch->ran) {
    add_removed(notes, text, runner.removed_accesses().of(*launch));
    add_counts(notes, text, launch->record);
  }
  for (const Finding& finding : runner.report()->findings) {
    if (!finding.follows)
      add_message(notes, text, finding.where, finding.message, name_of(finding.code),
                  finding.severity == Severity::error ? Emphasis::fault : Emphasis::note);
  }
  return notes;
}

std::optional<SourceLine> followed_line(const Inspection& inspection) {
  if (const TracedLine* line = inspection.stepping().line()) return line->visit.where;
  const Playback& playback = inspection.playback();
  if (const std::span playing = playback.current_accesses(); !playing.empty())
    return innermost(inspection.launch()->record.kernel->site(playing.back().site).path);
  for (const Probe* probe : {inspection.hovered(), inspection.selected()}) {
    if (probe != nullptr && probe->access) return innermost(probe->access->path);
  }
  const Moment& moment = inspection.moment();
  if (!moment.run || moment.step >= moment.run->steps.size() || inspection.launch() != nullptr)
    return std::nullopt;
  return moment.run->steps[moment.step].where;
}

}  // namespace stridescope::ui
