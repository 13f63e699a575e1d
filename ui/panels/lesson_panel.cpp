#include "ui/panels/lesson_panel.h"

#include <fmt/core.h>

#include "gpu/base/text.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

// Each line is a paragraph, and one that starts with spaces is code.
void draw_prose(Gui& gui, std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    const bool code = line.starts_with("  ");
    paragraph(gui, code ? Font::mono_small : Font::text, code ? gui.theme().accent : gui.theme().text,
              trimmed(line));
  }
}

}  // namespace

void LessonPanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Lesson", rect, Scrolling::none);
  const LessonProgress& progress = *state_.lesson;
  if (heading_with_link(gui_, progress.step() != nullptr ? "LESSON" : "YOUR TASK", "Leave",
                        "Leaves the lesson, and keeps its code open"))
    state_.later([this] { state_.leave_lesson(); });

  Rect area = free_area();
  const Rect navigation = area.cut_bottom(gui_.px(26));
  area.cut_bottom(gui_.px(4));
  ImGui::SetNextWindowContentSize({area.width() - gui_.px(4), 0});
  begin_region(fmt::format("page {}", progress.page()).c_str(), area.size() + gui_.style().px(6, 0));
  paragraph(gui_, Font::bold, gui_.theme().text, progress.lesson().title);
  if (const LessonStep* step = progress.step()) {
    draw_prose(gui_, step->text);
    if (!step->answers.empty()) draw_question(progress);
  } else {
    draw_task(progress);
  }
  gui_.note_content_height("Lesson", ImGui::GetCursorPosY() + rect.height() - area.height());
  ImGui::EndChild();
  draw_navigation(progress, navigation);
}

void LessonPanel::draw_question(const LessonProgress& progress) {
  const LessonStep& step = *progress.step();
  const std::optional<size_t> chosen = progress.chosen_answer();
  add_space(gui_, 0);
  for (size_t index = 0; index < step.answers.size(); ++index) {
    if (!chosen || index == *chosen || index == step.correct) draw_answer(progress, index);
  }
  if (chosen) draw_prose(gui_, step.reveal);
}

void LessonPanel::draw_answer(const LessonProgress& progress, size_t index) {
  const Theme& theme = gui_.theme();
  const Style& style = gui_.style();
  const bool open = progress.awaits_answer();
  const bool right = index == progress.step()->correct;
  const std::vector<std::string_view> lines =
      style.wrapped(Font::text, progress.step()->answers[index], free_area().width() - gui_.px(38));
  const Rect row =
      Rect::sized(free_area().min, {free_area().width(), gui_.px(8) + gui_.px(20) * to_float(lines.size())});
  const Press press = open ? pressable(gui_, fmt::format("Answer {}", index), row,
                                       "This is my prediction. Its number is its key")
                           : Press();
  if (!open) take_line(row.height());
  const Colour colour = open ? theme.dim : (right ? theme.good : theme.note);
  gui_.canvas().fill(row, press.hovered ? theme.chosen : theme.raised, gui_.px(5));
  if (!open) gui_.canvas().outline(row, colour, gui_.px(5), gui_.px(1));
  gui_.canvas().text(row.min + style.px(15, 14), anchor::centre, Font::text, colour,
                     open ? std::to_string(index + 1) : (right ? "✓" : "×"));
  for (size_t line = 0; line < lines.size(); ++line)
    gui_.canvas().text(row.min + style.px(30, 14 + 20 * to_float(line)), anchor::left, Font::text, theme.text,
                       lines[line]);
  if (press.clicked) state_.later([this, index] { state_.lesson->answer(index); });
}

void LessonPanel::draw_task(const LessonProgress& progress) {
  const LessonTask& task = progress.lesson().task;
  draw_prose(gui_, task.text);
  add_space(gui_, 2);
  if (progress.done()) {
    paragraph(gui_, Font::bold, progress.earns_tick() ? gui_.theme().good : gui_.theme().note,
              progress.earns_tick() ? "Done" : "Shown. The tick is for doing it yourself");
    draw_prose(gui_, task.praise);
    return;
  }
  for (size_t hint = 0; hint < progress.hints_shown(); ++hint) draw_prose(gui_, "Hint: " + task.hints[hint]);
  std::string progress_text = state_.runner.document()->is_program()
                                  ? "Not yet. Each click on Run checks it."
                                  : "Not yet. Each change is checked at once.";
  if (const std::optional<Fixture> changed = progress.to_put_back())
    progress_text = fmt::format("That only hides it. Put {} back, and mend the code.",
                                fixture_choices.at(static_cast<size_t>(*changed)).label);
  if (!progress.hidden_failure().empty())
    progress_text = "Right at these sizes, but not at others. " + progress.hidden_failure();
  paragraph(gui_, Font::small, gui_.theme().note, progress_text);
  if (progress.hints_shown() < task.hints.size()) {
    if (link(gui_, "Hint", "One more step towards it")) state_.later([this] { state_.lesson->take_hint(); });
    if (!task.solution.empty()) same_line(gui_, 16);
  }
  if (!task.solution.empty() &&
      link(gui_, "Show me", "Puts a solution into the code, and earns no tick; Ctrl+Z there takes it back"))
    state_.later([this] { state_.show_solution(); });
}

void LessonPanel::draw_navigation(const LessonProgress& progress, Rect line) {
  const auto right_button = [&](const std::string& label, std::string_view tooltip, bool primary,
                                int direction) {
    place_at(line.cut_right(gui_.style().width_of(Font::text, label) + gui_.px(24)).min);
    line.cut_right(gui_.px(6));
    if (button(gui_, label, tooltip, primary))
      state_.later([this, direction] { state_.turn_lesson_page(direction); });
  };
  if (progress.step() != nullptr) {
    right_button(progress.awaits_answer() ? "Reveal" : "Next", "Page Down", !progress.awaits_answer(), 1);
  } else if (progress.done() && state_.next_lesson() != nullptr) {
    right_button("Next lesson", state_.next_lesson()->title, true, 1);
  }
  if (progress.page() > 0) right_button("Back", "Page Up", false, -1);

  const size_t pages = progress.lesson().steps.size() + 1;
  const float spacing = std::min(gui_.px(13), line.width() / to_float(pages));
  for (size_t page = 0; page < pages; ++page) {
    const Vec2 centre{line.min.x + gui_.px(4) + spacing * to_float(page), line.centre().y};
    gui_.canvas().fill(Rect::around(centre, gui_.style().px(7, 7)),
                       page <= progress.page() ? gui_.theme().accent : gui_.theme().border, gui_.px(4));
  }
}

}  // namespace stridescope::ui
