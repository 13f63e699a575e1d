#include "ui/state/line_notes.h"

#include <fmt/core.h>

#include "gpu/debugger/costs.h"
#include "gpu/input/text.h"
#include "ui/state/wording.h"

namespace stridescope::ui {
namespace {

struct LineCounts {
  std::map<AccessOp, int64_t> accesses;
  std::map<Fault, int64_t> faults;
};

std::string traffic_text(const Traffic& traffic, std::string_view unit) {
  if (traffic.requests == 0) return "";
  return fmt::format("{}, {} ({} at best). ", counted(traffic.requests, "request"),
                     counted(traffic.transactions, unit), grouped(traffic.ideal_transactions));
}

void add_counts(std::map<size_t, LineNote>& notes, const SourceText& text, const LaunchRecord& record) {
  std::map<SourceLine, LineCounts> lines;
  const auto site = [&](SiteId id) -> const Site& {
    return record.kernel->sites.at(static_cast<size_t>(id));
  };
  for (const SiteCounts& counts : record.sites)
    lines[innermost(site(counts.site).path)].accesses[site(counts.site).op] += counts.accesses;
  for (const FaultRecord& fault : record.faults)
    lines[innermost(site(fault.site).path)].faults[fault.fault] += fault.count;
  for (const auto& [where, counts] : lines) {
    std::vector<std::string> parts;
    parts.reserve(counts.accesses.size());
    for (const auto& [op, count] : counts.accesses) parts.push_back(counted(count, op_text(op)));
    for (const auto& [fault, count] : counts.faults)
      parts.push_back(fmt::format("{} {}", grouped(count), fault_text(fault)));
    if (const auto line = text.line_of(where))
      notes[*line] = {.where = where, .text = join(parts, ", "), .has_accesses = true};
  }
  for (const LineCost& cost : line_costs(record)) {
    if (const auto line = text.line_of(cost.where))
      notes[*line].tooltip =
          traffic_text(cost.cost.global, "sector") + traffic_text(cost.cost.shared, "wavefront");
  }
}

void add_message(std::map<size_t, LineNote>& notes, const SourceText& text, const SourceLine& where,
                 const std::string& message, Emphasis emphasis) {
  const std::optional<size_t> line = text.line_of(where);
  if (!line) return;
  LineNote& note = notes[*line];
  note.where = where;
  note.emphasis = std::max(note.emphasis, emphasis);
  if (note.text.empty()) note.text = message;
  note.tooltip += (note.tooltip.empty() ? "" : "\n") + message;
}

}  // namespace

std::map<size_t, LineNote> notes_for(const SourceText& text, const Session& session) {
  std::map<size_t, LineNote> notes;
  const bool overtaken = session.running() && session.activity().value_or(Activity()).seconds > 0.2;
  if (session.edited() || overtaken) return notes;
  if (session.problem())
    add_message(notes, text, session.problem()->where(), session.problem()->what(), Emphasis::fault);
  if (session.report() == nullptr) return notes;
  const LaunchSummary* launch = session.inspection().launch();
  if (!session.picture_is_stale() && launch != nullptr && launch->ran)
    add_counts(notes, text, launch->record);
  for (const Finding& finding : session.report()->findings) {
    if (!finding.follows)
      add_message(notes, text, finding.where, finding.message,
                  finding.severity == Severity::error ? Emphasis::fault : Emphasis::note);
  }
  return notes;
}

std::optional<SourceLine> followed_line(const Inspection& inspection) {
  const Playback& playback = inspection.playback();
  if (const std::span playing = playback.current_accesses(); !playing.empty())
    return innermost(playback.log()->site_of(playing.back()).path);
  for (const Probe* probe : {inspection.hovered(), inspection.selected()}) {
    if (probe != nullptr && probe->access) return innermost(probe->access->path);
  }
  const Moment& moment = inspection.moment();
  if (!moment.run || moment.step >= moment.run->steps.size() || inspection.launch() != nullptr)
    return std::nullopt;
  return moment.run->steps[moment.step].where;
}

}  // namespace stridescope::ui
