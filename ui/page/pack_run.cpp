// A run as a page holds it: the findings, the sources, the timeline, and the steps that tell most.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/report/reports.h"
#include "ui/editor/syntax.h"
#include "ui/page/page.h"
#include "ui/page/step_view.h"

namespace stridescope::ui {
namespace {

// A page that comes out too large is made again with a quarter of this, and so on.
constexpr PageBudget whole_budget{.samples = 500'000, .accesses = 120'000, .text_bytes = 4'000'000};
constexpr size_t most_listed_steps = 400;
constexpr size_t most_listed_findings = 200;

Json place_json(const SourceLine& where) {
  return {{"file", where.file},
          {"line", where.line},
          {"text", where.file.empty() ? "" : short_location_text(where)}};
}

// A scenario's one text of many lines is its code.
std::vector<SyntaxKind> kinds_in(const SourceFile& source) {
  if (extension_of(source.name) != ".toml") return classify_bytes(source.text, Language::cuda);
  std::vector<SyntaxKind> kinds = classify_bytes(source.text, Language::toml);
  const std::string_view text = source.text;
  if (const size_t start = text.find("'''\n"); start != std::string_view::npos)
    std::ranges::copy(
        classify_bytes(text.substr(start + 3, text.find("'''", start + 3) - start - 3), Language::cuda),
        kinds.begin() + static_cast<ptrdiff_t>(start) + 3);
  return kinds;
}

// Each line is a list of pieces, with the number of each one's SyntaxKind.
Json source_json(const SourceFile& source) {
  const std::vector<SyntaxKind> kinds = kinds_in(source);
  Json lines = Json::array();
  size_t start = 0;
  for (const std::string_view line : split(source.text, '\n')) {
    Json pieces = Json::array();
    for (size_t at = 0, end = 0; at < line.size(); at = end) {
      while (end < line.size() && kinds[start + end] == kinds[start + at]) ++end;
      pieces.push_back({static_cast<int>(kinds[start + at]), printable(line.substr(at, end - at))});
    }
    lines.push_back(std::move(pieces));
    start += line.size() + 1;
  }
  return {{"name", source.name}, {"label", file_name_of(source.name)}, {"lines", std::move(lines)}};
}

class RunPacker {
 public:
  RunPacker(Debugger& debugger, const Inspection& opening, const RunOnPage& how, int64_t shrink,
            RunControl& control)
      : debugger_(debugger),
        opening_(opening),
        run_(*opening.run()),
        how_(how),
        control_(control),
        budget_{whole_budget.samples / shrink, whole_budget.accesses / shrink,
                whole_budget.text_bytes / shrink},
        most_bytes_a_text_(static_cast<size_t>(budget_.text_bytes / 40)),
        remarks_(run_.remarks) {}

  Json json() {
    if (opening_.moment().step < run_.steps.size()) add_view(opening_);
    Json findings = findings_json();
    Json steps = steps_json();
    Json sources = sources_json();
    for (const Unchecked& part : run_.unchecked)
      remarks_.push_back(fmt::format("Unchecked: {}: {}", located(part.where, part.what), part.why));
    const std::optional<ThreadId>& thread = opening_.selection().thread;
    return {{"name", how_.name},
            {"verdict", name_of(run_.verdict == Verdict::clean && !how_.failures.empty() ? Verdict::faulty
                                                                                         : run_.verdict)},
            {"summary", run_.verdict == Verdict::clean && !how_.failures.empty() ? "It does not pass"
                                                                                 : verdict_text(run_, {})},
            {"failures", how_.failures},
            {"findings", std::move(findings)},
            {"steps", std::move(steps)},
            {"sources", std::move(sources)},
            {"remarks", transformed(remarks_, [&](const std::string& remark) { return brief(remark); })},
            {"output", brief(run_.program ? run_.program->standard_output + run_.program->standard_error
                                          : run_.printed)},
            {"opening",
             {{"step", opening_.moment().step},
              {"thread", thread ? Json(*thread) : Json()},
              {"plays", how_.play.has_value()},
              {"colouring", colouring_choices.at(static_cast<size_t>(opening_.view().colouring)).name}}}};
  }

 private:
  [[nodiscard]] std::string brief(std::string_view text) const {
    return printable(shortened(text, most_bytes_a_text_));
  }

  void add_view(const Inspection& inspection) {
    const size_t step = inspection.moment().step;
    if (views_.contains(step) || views_.size() >= how_.most_steps || control_.should_stop()) return;
    try {
      views_[step] =
          step_view_json(debugger_, inspection, how_.play.value_or(PlayUnit::warp), budget_, control_);
    } catch (const UserError& error) {
      remarks_.push_back(fmt::format("{} has no maps: {}", run_.steps[step].label, error.what()));
      views_[step] = {};
    }
  }

  Json finding_json(size_t index) {
    const Finding& finding = run_.findings[index];
    Inspection inspection = opening_;
    inspection.select_finding(index);
    const bool has_step = finding.step && inspection.moment().step < run_.steps.size();
    if (has_step) add_view(inspection);
    const std::optional<ThreadId> thread = inspection.selection().thread;
    const auto fix_json = [](const Fix& fix) {
      return Json{{"text", as_sentence(fix_text(fix))}, {"diff", fix.diff}};
    };
    const auto related_json = [](const RelatedLine& related) {
      return Json{{"where", place_json(related.where)}, {"role", related.role}};
    };
    return {{"code", name_of(finding.code)},
            {"severity", name_of(finding.severity)},
            {"follows", finding.follows.has_value()},
            {"message", brief(finding.message)},
            {"where", place_json(finding.where)},
            {"first", finding.first},
            {"cause", as_sentence(finding.explanation, finding.buffer)},
            {"hint", as_sentence(finding.hint, finding.buffer)},
            {"fixes", transformed(index < how_.fixes.size() ? how_.fixes[index] : finding.fixes, fix_json)},
            {"related", transformed(finding.related, related_json)},
            {"step", has_step ? Json(inspection.moment().step) : Json()},
            {"thread", thread ? Json(*thread) : Json()}};
  }

  // Each root is followed by what follows from it.
  Json findings_json() {
    Json list = Json::array();
    for (size_t root = 0; root < run_.findings.size() && list.size() < most_listed_findings; ++root) {
      if (run_.findings[root].follows) continue;
      list.push_back(finding_json(root));
      for (size_t other = 0; other < run_.findings.size() && list.size() < most_listed_findings; ++other) {
        if (run_.findings[other].follows == root) list.push_back(finding_json(other));
      }
    }
    if (list.size() < run_.findings.size())
      remarks_.push_back(fmt::format("Only {} of {} are listed.", list.size(),
                                     counted(std::ssize(run_.findings), "finding")));
    return list;
  }

  Json steps_json() {
    Json list = Json::array();
    Inspection inspection = opening_;
    size_t shown = 0;
    for (size_t index = 0; index < run_.steps.size(); ++index) {
      const StepSummary step = run_.steps[index];
      if (!views_.contains(index) && (!worth_showing(step) || ++shown > most_listed_steps)) continue;
      if (!views_.contains(index) && views_.size() < how_.most_steps) {
        inspection.go_to_step(index);
        add_view(inspection);
      }
      const auto view = views_.find(index);
      list.push_back({{"index", index},
                      {"label", step.label},
                      {"faulty", step.faulty},
                      {"where", place_json(step.where)},
                      {"view", view != views_.end() ? std::move(view->second) : Json()}});
    }
    if (shown > most_listed_steps)
      remarks_.push_back(fmt::format("The timeline leaves out {} with no finding.",
                                     counted(static_cast<int64_t>(shown - most_listed_steps), "later step")));
    return list;
  }

  Json sources_json() {
    Json list = Json::array();
    for (const SourceFile& source : run_.sources) {
      if (source.name == how_.withheld_file) continue;
      if (std::ssize(source.text) > budget_.text_bytes) {
        remarks_.push_back(source.name + " is left out, to keep this page small.");
        continue;
      }
      budget_.text_bytes -= std::ssize(source.text);
      list.push_back(source_json(source));
    }
    return list;
  }

  Debugger& debugger_;
  const Inspection& opening_;
  const Run& run_;
  const RunOnPage& how_;
  RunControl& control_;
  PageBudget budget_;
  size_t most_bytes_a_text_;
  std::vector<std::string> remarks_;
  std::map<size_t, Json> views_;
};

}  // namespace

PackedRun pack_run(Debugger& debugger, const Inspection& inspection, const RunOnPage& how,
                   RunControl& control) {
  constexpr int64_t most_shrink = 1024;
  for (int64_t shrink = 1;; shrink *= 4) {
    PackedRun text = packed(RunPacker(debugger, inspection, how, shrink, control).json());
    if (text.size() <= how.most_bytes || shrink == most_shrink) return text;
  }
}

PackedRun pack_run(Debugger& debugger, std::shared_ptr<const Run> run, const RunOnPage& how,
                   RunControl& control, std::optional<size_t> step) {
  Asker asker(debugger);
  Inspection inspection(asker);
  inspection.show(std::move(run));
  if (step && step != inspection.moment().step) inspection.go_to_step(*step);
  return pack_run(debugger, inspection, how, control);
}

}  // namespace stridescope::ui
