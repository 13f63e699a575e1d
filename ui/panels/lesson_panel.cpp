#include "ui/panels/lesson_panel.h"

#include <fmt/core.h>

#include "gpu/input/text.h"
#include "ui/look/widgets.h"
#include "ui/platform/imgui_compat.h"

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
  LessonProgress& progress = *bench_.lesson;
  const Rect top = free_area();
  heading(gui_, progress.step() != nullptr ? "LESSON" : "YOUR TASK");
  const Vec2 below = free_area().min;
  place_at({top.max.x - gui_.style().width_of(Font::small, "Leave"), top.min.y});
  if (link(gui_, "Leave", "Leaves the lesson, and keeps its code open"))
    bench_.later([this] { bench_.lesson.reset(); });

  Rect area{below, top.max};
  const Rect navigation = area.cut_bottom(gui_.px(28));
  place_at(area.min);
  begin_region(fmt::format("page {}", progress.page).c_str(), area.size() - gui_.style().px(0, 6));
  paragraph(gui_, Font::bold, gui_.theme().text, progress.lesson.title);
  if (const LessonStep* step = progress.step()) {
    draw_prose(gui_, step->text);
    if (!step->answers.empty()) draw_question(progress);
  } else {
    draw_task(progress.lesson);
  }
  ImGui::EndChild();
  draw_navigation(progress, navigation);
}

void LessonPanel::draw_question(LessonProgress& progress) {
  const Theme& theme = gui_.theme();
  const LessonStep& step = *progress.step();
  std::optional<size_t>& chosen = progress.chosen[progress.page];
  for (size_t index = 0; index < step.answers.size(); ++index) {
    if (chosen && index != *chosen && index != step.correct) continue;
    const Rect row = Rect::sized(free_area().min, {free_area().width(), gui_.px(28)});
    const Press press =
        chosen ? Press() : pressable(gui_, fmt::format("Answer {}", index), row, "This is my prediction");
    if (chosen) take_line(row.height());
    gui_.canvas().fill(row, press.hovered ? theme.chosen : theme.raised, gui_.px(5));
    if (chosen)
      gui_.canvas().outline(row, index == step.correct ? theme.good : theme.note, gui_.px(5), gui_.px(1));
    const std::string label = (chosen && index == step.correct ? "✓ " : "") + step.answers[index];
    gui_.canvas().text({row.min.x + gui_.px(10), row.centre().y}, anchor::left, Font::text, theme.text,
                       gui_.style().fitted(Font::text, label, row.width() - gui_.px(16)));
    if (press.clicked) bench_.later([&chosen, index] { chosen = index; });
  }
  if (chosen) draw_prose(gui_, step.reveal);
}

void LessonPanel::draw_task(const Lesson& lesson) {
  draw_prose(gui_, lesson.task.text);
  add_space(gui_, 2);
  if (bench_.lesson_is_done()) {
    paragraph(gui_, Font::bold, gui_.theme().good, "Done");
    draw_prose(gui_, lesson.task.praise);
    return;
  }
  const bool by_hand = bench_.session.document()->is_program();
  paragraph(gui_, Font::small, gui_.theme().note,
            by_hand ? "Not yet. Each click on Run checks it." : "Not yet. Each change is checked at once.");
  if (!lesson.task.solution.empty() &&
      link(gui_, "Show me", "Puts a solution into the code; Ctrl+Z there takes it back")) {
    bench_.later([this] {
      if (!apply_solution(bench_.lesson->lesson.task, *bench_.session.document())) {
        throw UserError("the solution no longer fits the code; undo your edits, or start the lesson again");
      }
    });
  }
}

void LessonPanel::draw_navigation(LessonProgress& progress, Rect line) {
  const size_t pages = progress.lesson.steps.size() + 1;
  for (size_t page = 0; page < pages; ++page) {
    const Vec2 centre{line.min.x + gui_.px(4) + gui_.px(13) * to_float(page), line.centre().y};
    gui_.canvas().fill(Rect::around(centre, gui_.style().px(7, 7)),
                       page <= progress.page ? gui_.theme().accent : gui_.theme().border, gui_.px(4));
  }
  const auto right_button = [&](const std::string& label, std::string_view tooltip, bool primary) {
    place_at(line.cut_right(gui_.style().width_of(Font::text, label) + gui_.px(24)).min);
    line.cut_right(gui_.px(6));
    return button(gui_, label, tooltip, primary);
  };
  const std::vector<Lesson>& lessons = bench_.lessons();
  const auto current = std::ranges::find(lessons, progress.lesson.name, &Lesson::name);
  if (progress.step() != nullptr) {
    if (right_button(progress.awaits_answer() ? "Reveal" : "Next", "Page Down", !progress.awaits_answer()))
      progress.turn_page(1);
  } else if (bench_.lesson_is_done() && lessons.end() - current > 1) {
    if (right_button("Next lesson", std::next(current)->title, true)) bench_.open_lesson(*std::next(current));
  }
  if (progress.page > 0 && right_button("Back", "Page Up", false)) progress.turn_page(-1);
}

}  // namespace stridescope::ui
