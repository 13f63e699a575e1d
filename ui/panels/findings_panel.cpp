#include "ui/panels/findings_panel.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_listed_findings = 200;

// A frame round whatever is added to the panel while it lives.
class Card {
 public:
  Card(Gui& gui, std::optional<Colour> border) : gui_(gui), border_(border), area_(free_area()) {
    ImGui::GetWindowDrawList()->ChannelsSplit(2);
    ImGui::GetWindowDrawList()->ChannelsSetCurrent(1);
    add_space(gui_, border_ ? 4 : 0);
  }
  Card(const Card&) = delete;
  Card& operator=(const Card&) = delete;
  ~Card() {
    add_space(gui_, border_ ? 3 : 0);
    ImGui::GetWindowDrawList()->ChannelsSetCurrent(0);
    if (border_) {
      const Rect frame{area_.min - gui_.style().px(10, 0),
                       {area_.max.x + gui_.px(10), ImGui::GetItemRectMax().y}};
      // It reaches into the panel's margin.
      ImDrawList& list = *ImGui::GetWindowDrawList();
      list.PushClipRect({frame.min.x - 2, list.GetClipRectMin().y},
                        {frame.max.x + 2, list.GetClipRectMax().y});
      gui_.canvas().fill(frame, gui_.theme().field, gui_.px(6));
      gui_.canvas().outline(frame, *border_, gui_.px(6), gui_.px(1));
      list.PopClipRect();
    }
    ImGui::GetWindowDrawList()->ChannelsMerge();
  }

 private:
  Gui& gui_;
  std::optional<Colour> border_;
  Rect area_;
};

// Links follow each other on a line for as long as they fit.
bool flowing_link(Gui& gui, bool first, const std::string& label, const std::string& tooltip) {
  const float room = free_area().max.x - ImGui::GetItemRectMax().x - gui.px(16);
  if (!first && tab_width(gui, label) - gui.px(16) <= room) same_line(gui, 16);
  return link(gui, label, tooltip);
}

}  // namespace

void FindingsPanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Findings", rect, Scrolling::vertical, 20);
  if (!state_.fixes.can_undo(state_.runner)) {
    heading(gui_, "FINDINGS");
  } else if (heading_with_link(gui_, "FINDINGS", "Undo the edit",
                               "Puts the text back as it was before Apply")) {
    state_.later([this] { state_.fixes.undo(state_.runner); });
  }
  const Run* run = state_.runner.report();
  if (state_.hides_findings() && !state_.runner.problem()) {
    paragraph(gui_, Font::small, gui_.theme().dim, "They show once you have made your prediction.");
    return;
  }
  if (state_.runner.problem()) draw_problem(*state_.runner.problem());
  if (!state_.runner.problem() && (run == nullptr || run->findings.empty())) draw_without_findings();
  if (run == nullptr) return;

  if (std::exchange(listed_, run) != run) open_ = 0;
  const size_t was_open = open_;
  if (run == state_.inspection().run()) open_ = state_.inspection().selected_finding().value_or(open_);
  scroll_to_open_ = open_ != was_open;
  const size_t count = std::min(run->findings.size(), most_listed_findings);
  for (size_t root = 0; root < count; ++root) {
    if (run->findings[root].follows) continue;
    draw_finding(*run, root, root == open_);
    for (size_t index = root + 1; index < count; ++index) {
      if (run->findings[index].follows == root) draw_finding(*run, index, index == open_);
    }
  }
  if (count < run->findings.size()) {
    paragraph(gui_, Font::small, gui_.theme().dim,
              fmt::format("{} more; `stridescope check` lists them all.", run->findings.size() - count));
  }
  draw_unchecked(*run);
  for (const std::string& remark : run->remarks)
    paragraph(gui_, Font::small, gui_.theme().note, as_sentence(remark));
}

void FindingsPanel::draw_unchecked(const Run& run) {
  const std::vector<Unchecked> unchecked = state_.runner.removed_accesses().unchecked_in(run);
  if (unchecked.empty()) return;
  paragraph(gui_, Font::bold, gui_.theme().note, "Not checked");
  for (size_t index = 0; index < std::min(unchecked.size(), most_listed_findings); ++index) {
    const Unchecked& part = unchecked[index];
    paragraph(gui_, Font::small, gui_.theme().dim, as_sentence(part.what + ": " + part.why));
    if (part.where.line > 0 &&
        link(gui_, fmt::format("{}##unchecked{}", short_location_text(part.where), index), "Shows that line"))
      state_.line_to_show = part.where;
  }
}

void FindingsPanel::draw_without_findings() {
  const Theme& theme = gui_.theme();
  const Run* run = state_.runner.report();
  if (run == nullptr) {
    paragraph(gui_, Font::small, theme.dim,
              "Whatever a run shows to be wrong is listed here, with its cause and the change to make.");
  } else if (run->verdict == Verdict::clean) {
    const bool is_whole = state_.runner.removed_accesses().unchecked_in(*run).empty();
    paragraph(gui_, Font::bold, theme.good,
              is_whole ? "Nothing is wrong" : "Nothing is wrong in what was checked");
    paragraph(gui_, Font::small, theme.dim,
              "No stray access, race or gap showed at this size. Many mistakes hide where sizes divide "
              "evenly.");
    if (state_.can_sweep() && !state_.sweep && link(gui_, "Try many sizes", "Shows which of them fail (X)"))
      state_.later([this] { state_.toggle_sweep(); });
  } else {
    paragraph(gui_, Font::bold, theme.note, "No verdict");
    paragraph(
        gui_, Font::small, theme.dim,
        run->changed_by_limit
            ? "The memory limit changed what the program did."
            : "The program failed, though no mistake in its use of the GPU showed. Its output may say why.");
  }
}

void FindingsPanel::draw_problem(const UserError& problem) {
  const Card card(gui_, gui_.theme().fault);
  paragraph(gui_, Font::bold, gui_.theme().text,
            state_.runner.document() != nullptr ? "There is no result" : "This cannot be opened");
  paragraph(gui_, Font::text, gui_.theme().text, as_sentence(problem.what()));
  if (problem.where().line > 0 && state_.runner.document() != nullptr) {
    if (link(gui_, short_location_text(problem.where()) + "##problem", "Shows that line"))
      state_.line_to_show = problem.where();
  } else {
    paragraph(gui_, Font::small, gui_.theme().dim, short_location_text(problem.where()));
  }
}

void FindingsPanel::draw_finding(const Run& run, size_t index, bool open) {
  const Theme& theme = gui_.theme();
  const Finding& finding = run.findings[index];
  const Colour colour = finding.severity == Severity::error ? theme.fault : theme.note;
  if (open && scroll_to_open_)
    ImGui::SetScrollFromPosY(free_area().min.y - ImGui::GetWindowPos().y - gui_.px(10), 0);
  const Card card(gui_, open ? std::optional(colour) : std::nullopt);
  const Rect area = free_area();
  paragraph(gui_, finding.follows ? Font::text : Font::bold, theme.text,
            as_sentence(finding.message, finding.buffer));
  const std::string place =
      finding.follows ? "follows from the one above" : short_location_text(finding.where);
  paragraph(gui_, Font::small, open || finding.follows ? theme.dim : colour,
            place + (place.empty() ? "" : " · ") + std::string(name_of(finding.code)));

  const Press press =
      pressable(gui_, fmt::format("Finding {}", index), {area.min, {area.max.x, ImGui::GetItemRectMax().y}},
                "Selects its line, and its first thread and element");
  if (press.hovered && &run == state_.inspection().run() &&
      finding.step == state_.inspection().moment().step) {
    state_.inspection().point_at({.pick = state_.inspection().pick_of(finding)});
  }
  if (press.clicked) {
    open_ = index;
    state_.show_finding(index);
  }
  if (open) draw_details(finding, index);
}

void FindingsPanel::draw_details(const Finding& finding, size_t index) {
  const Theme& theme = gui_.theme();
  add_space(gui_, 0);
  paragraph(gui_, Font::text, theme.text,
            as_sentence(finding.explanation.empty() ? finding.first : finding.explanation, finding.buffer));
  if (!state_.hides_fixes() || prevents_verdict(finding.code)) draw_advice(finding);
  draw_links(finding, index);
}

void FindingsPanel::draw_advice(const Finding& finding) {
  const Theme& theme = gui_.theme();
  FixSearch& search = state_.fixes;
  const std::vector<const TriedFix*> fixes = search.fixes_for(finding);
  for (size_t number = 0; number < fixes.size(); ++number) draw_fix(*fixes[number], number);
  if (!fixes.empty()) return;
  paragraph(gui_, Font::small, theme.dim, as_sentence(replace_all(finding.hint, "\n", " ")));
  if (finding.follows || !may_have_fix(finding) || state_.hides_fixes()) return;
  if (search.running()) {
    if (link(gui_, "Trying edits… Stop##fixes", "Each edit is compiled and run")) search.cancel();
  } else if (search.has_ended()) {
    paragraph(gui_, Font::small, theme.faint, "No edit was found that mends it.");
  } else if (search.can_start(state_.runner) &&
             link(gui_, "Try fixes",
                  "Runs this again for each edit that might mend it, host code included")) {
    state_.later([this] { state_.fixes.start(state_.runner); });
  }
}

void FindingsPanel::draw_fix(const TriedFix& tried, size_t number) {
  const Theme& theme = gui_.theme();
  add_space(gui_, 0);
  paragraph(gui_, Font::small, theme.dim,
            as_sentence((tried.fix.is_applied ? "" : "maybe ") + fix_text(tried.fix)));
  for (const std::string_view line : split(tried.fix.diff, '\n'))
    paragraph(gui_, Font::mono_small, line.starts_with('+') ? theme.good : theme.dim, line);
  if (flowing_link(gui_, true, fmt::format("Apply##{}", number),
                   "Puts the edit into the editor, and runs it"))
    state_.later([this, tried] { state_.fixes.apply(tried, state_.runner); });
  if (state_.inspection().run() == state_.runner.report() &&
      flowing_link(gui_, false, fmt::format("Before and after##{}", number),
                   "Shows the maps without and with the edit"))
    state_.later([this, tried] { state_.compare_with(tried); });
}

void FindingsPanel::draw_links(const Finding& finding, size_t index) {
  bool first = true;
  const auto offer = [&](const std::string& label, const std::string& tooltip) {
    return flowing_link(gui_, std::exchange(first, false), label, tooltip);
  };
  const bool has_thread = finding.first_thread && state_.runner.report() == state_.inspection().run();
  if (has_thread && offer("Show first thread",
                          finding.first.empty() ? "Selects the first thread that did this" : finding.first))
    state_.show_finding(index);
  if (has_thread &&
      offer("Step to it", "Goes through that thread's lines, with its variables, from this one"))
    state_.later([this, index] { state_.step_to_finding(index); });
  const Lesson* lesson = state_.lesson ? nullptr : lesson_about(state_.lessons(), finding);
  if (lesson != nullptr && offer("Open the lesson", lesson->title)) state_.open_lesson(*lesson);
  for (size_t related = 0; related < finding.related.size(); ++related) {
    const RelatedLine& line = finding.related[related];
    const std::string label =
        gui_.style().fitted(Font::small, as_sentence(line.role, finding.buffer), free_area().width());
    if (offer(fmt::format("{}##{}", label, related), "Shows " + short_location_text(line.where)))
      state_.line_to_show = line.where;
  }
}

}  // namespace stridescope::ui
