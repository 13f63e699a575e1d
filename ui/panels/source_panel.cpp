#include "ui/panels/source_panel.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/scenario/guess/wiring.h"
#include "gpu/source/mend/text_kind.h"
#include "ui/editor/editor_keys.h"
#include "ui/state/line_notes.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {

void SourcePanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Source", rect, Scrolling::none);
  Document* document = state_.runner.document();
  if (document == nullptr || document->texts().empty()) {
    heading(gui_, "SOURCE");
    placeholder(gui_, free_area(), "The code of whatever is open shows here, ready to edit.");
    editor_.set_focused(false);
    return;
  }
  follow_output();
  reveal_main_line(*document);
  follow_requests(*document);
  open_if_pasted_whole(*document);
  Rect area = free_area();
  Rect line = area.cut_top(gui_.px(24));
  if (document->can_save() && !searching_) draw_run_controls(line);
  SourceText& text = tab_ < document->texts().size() ? document->texts()[tab_] : output_;
  if (state_.take(PanelRequest::find)) {
    searching_ = true;
    editor_.set_focused(false);
    ImGui::SetWindowFocus();
  }
  searching_ ? draw_search(text.buffer, line) : draw_tabs(*document, line);
  place_at(area.min + gui_.style().px(0, 6));
  // A clicker's keys go on turning the pages after an edit.
  const int key = gui_.input().key.value_or(KeyChord()).key;
  if (state_.presenting && (key == GLFW_KEY_PAGE_UP || key == GLFW_KEY_PAGE_DOWN)) editor_.set_focused(false);

  std::map<size_t, LineNote> notes =
      state_.hides_findings() ? std::map<size_t, LineNote>() : notes_for(text, state_.runner);
  // A line that has a note was compiled.
  for (const int dropped : document->dropped_lines_of(text, state_.runner.options()))
    notes.try_emplace(static_cast<size_t>(dropped - 1),
                      LineNote{.tooltip = "The preprocessor drops this line", .is_dropped = true});
  const bool follows =
      followed_ && !state_.hides_results() && !state_.runner.edited() && !state_.runner.picture_is_stale();
  if (const LineNote* note = editor_.draw(text, notes, follows ? text.line_of(*followed_) : std::nullopt)) {
    if (note->has_accesses) state_.inspection().point_at({.line = note->where});
    show_tooltip(gui_, note->tooltip.empty() ? note->text : note->tooltip, TooltipPlace::clear_of_text);
  }
}

float SourcePanel::liked_height() const {
  const Document* document = state_.runner.document();
  if (document == nullptr || document->texts().empty()) return 0;
  return gui_.px(52) +
         gui_.px(CodeEditor::line_pixels) * to_float(document->texts().front().lines_when_opened + 1);
}

void SourcePanel::follow_requests(Document& document) {
  const size_t tab_count = document.texts().size() + (output_.buffer.text().empty() ? 0 : 1);
  if (std::exchange(title_, document.title()) != document.title() || tab_ >= tab_count) tab_ = 0;
  if (state_.take(PanelRequest::next_text)) tab_ = (tab_ + 1) % tab_count;
  if (state_.take(PanelRequest::edit_source)) {
    ImGui::SetWindowFocus();
    editor_.set_focused(true);
  }
  if (state_.dialog != Dialog::none) editor_.set_focused(false);

  // Mere pointing and typing must not move the text about.
  const Inspection& inspection = state_.inspection();
  const std::optional<SourceLine> followed = followed_line(inspection);
  const Probe* selected = inspection.selected();
  const Pick pick = selected != nullptr ? selected->asked : Pick();
  const bool picked = std::exchange(picked_, pick) != pick;
  const bool changed = std::exchange(followed_, followed) != followed;
  if (changed && followed && inspection.stepping().line() != nullptr && !editor_.focused())
    show_line(document, *followed);
  const bool moved = (picked || (changed && inspection.hovered() == nullptr)) && !editor_.focused();
  if (moved && followed && inspection.playback().accesses_done()) show_line(document, *followed);
  if (moved && followed && tab_ < document.texts().size()) {
    if (const auto line = document.texts()[tab_].line_of(*followed)) editor_.scroll_to(*line);
  }
  if (const auto wanted = std::exchange(state_.line_to_show, std::nullopt)) show_line(document, *wanted);
}

// The caret goes there too, so that the editor's key leads straight to the line to mend.
void SourcePanel::show_line(Document& document, const SourceLine& where) {
  for (size_t index = 0; index < document.texts().size(); ++index) {
    SourceText& text = document.texts()[index];
    const std::optional<size_t> line = text.line_of(where);
    if (!line) continue;
    tab_ = index;
    editor_.scroll_to(*line);
    text.buffer.move_to(text.buffer.line_start(*line), false);
    text.buffer.move(Motion::line_start, false);
    return;
  }
}

void SourcePanel::draw_search(TextBuffer& buffer, Rect line) {
  const Rect label = line.cut_left(gui_.px(70));
  gui_.canvas().text({label.min.x, label.centre().y}, anchor::left, Font::small,
                     found_ ? gui_.theme().dim : gui_.theme().note, found_ ? "Find" : "Not found");
  place_at(line.min - gui_.style().px(0, 1));

  if (gui_.take_key({GLFW_KEY_ESCAPE}) || ImGui::IsMouseClicked(ImGuiMouseButton_Left)) {
    searching_ = false;
    editor_.set_focused(true);
    gui_.leave_field();
    return;
  }
  if (!ImGui::IsAnyItemActive()) ImGui::SetKeyboardFocusHere();
  ImGui::PushFont(gui_.style().font(Font::mono));
  ImGui::SetNextItemWidth(std::min(line.width(), gui_.px(280)));
  const bool typed = ImGui::InputText("##sought", &sought_, ImGuiInputTextFlags_AutoSelectAll);
  ImGui::PopFont();
  explain(gui_, "Find", "Enter finds the next, Shift+Enter the one before, and Esc goes to the editor");
  const bool backwards = gui_.take_key({GLFW_KEY_ENTER, GLFW_MOD_SHIFT});
  const bool moves = typed || backwards || gui_.take_key({GLFW_KEY_ENTER});
  if (typed) buffer.move_to(buffer.selection_start(), false);
  if (moves) found_ = buffer.find(sought_, backwards) || sought_.empty();
  editor_.show_selection(moves);
}

void SourcePanel::draw_tabs(Document& document, Rect line) {
  std::vector<std::pair<std::string, std::string>> labels;
  for (const SourceText& text : document.texts()) {
    const bool inline_code = text.path.empty() && text.language == Language::cuda && !text.read_only;
    const char* meaning =
        text.language == Language::toml ? "The scenario: buffers, their data and the launches" : "The code";
    labels.emplace_back(inline_code ? "Code" : file_name_of(text.name),
                        text.read_only ? text.name + ", which cannot be edited here" : meaning);
  }
  if (!output_.buffer.text().empty()) labels.emplace_back("Output", "What the run printed");
  line.min.x -= gui_.px(6);
  // Where there are more tabs than room, those from the current one on are shown.
  float needed = 0;
  size_t first = tab_ + 1;
  while (first > 0 && (needed += tab_width(gui_, labels[first - 1].first)) <= line.width()) --first;
  for (size_t index = std::min(first, tab_); index < labels.size(); ++index) {
    const std::string label =
        gui_.style().fitted(Font::small, labels[index].first, line.width() - gui_.px(16));
    if (label != labels[index].first && index != tab_) break;
    place_at(line.cut_left(tab_width(gui_, label)).min);
    if (tab(gui_, fmt::format("{}##text {}", label, index), index == tab_, labels[index].second))
      tab_ = index;
  }
}

void SourcePanel::draw_run_controls(Rect& line) {
  DocumentRunner& runner = state_.runner;
  if (runner.document()->needs_consent()) {
    place_at(line.cut_right(gui_.px(54)).min - gui_.style().px(-2, 1));
    if (button(gui_, "Run", "Compiles it and runs it, host code and all, with your rights (F5)",
               runner.edited() || runner.report() == nullptr))
      runner.run();
    line.cut_right(gui_.px(10));
  }
  place_at(line.cut_right(gui_.style().width_of(Font::small, "As written") + gui_.px(22)).min);
  if (checkbox(gui_, "As written", runner.as_written(),
               "Compiles without optimising, which can merge or remove accesses")) {
    state_.later([&runner] { runner.set_as_written(!runner.as_written()); });
  }
  line.cut_right(gui_.px(8));
}

// Code that is pasted over all of an example is meant to be checked by itself, not with the example's launch.
// In the user's own work it is an edit like any other.
void SourcePanel::open_if_pasted_whole(const Document& document) {
  if (!editor_.focused() || gui_.input().key != KeyChord{GLFW_KEY_V, GLFW_MOD_CONTROL}) return;
  const TextBuffer& code = document.texts().front().buffer;
  if (tab_ != 0 || code.selection() != code.text()) return;
  const std::string pasted = clipboard_text();
  const Scenario* scenario = document.scenario();
  const TextKind kind = classify_text(pasted);
  const bool fits = scenario == nullptr ? kind == TextKind::program
                                        : kind == TextKind::kernels && !scenario->launches.empty() &&
                                              signature_of(pasted, scenario->launches.front().kernel);
  if (fits || kind == TextKind::other) return;
  const Origin& origin = document.origin();
  if (document.modified() || state_.lesson || !origin.paths.empty() || origin.is_new()) {
    state_.tell("Pasted into " + document.title() + ". To check it by itself instead, press Ctrl+Shift+V");
    return;
  }
  gui_.input().key.reset();
  state_.open({.pasted = pasted});
}

// With nothing wrong, the kernel is what there is to see.
void SourcePanel::reveal_main_line(Document& document) {
  const Run* run = state_.runner.report();
  if (run == nullptr) return;
  const LaunchSummary* launch = state_.inspection().launch();
  SourceLine where =
      launch != nullptr && launch->record.kernel ? launch->record.kernel->defined_at : SourceLine();
  if (!run->findings.empty() && !state_.hides_findings()) where = run->findings.front().where;
  const bool is_news = std::exchange(revealed_, where) != where;
  // PTX is seldom what the user wrote.
  const SourceText& first = document.texts().front();
  const bool may_go_there = first.line_of(where) || extension_of(first.name) == ".ptx";
  if (is_news && !editor_.focused() && tab_ == 0 && may_go_there) show_line(document, where);
}

void SourcePanel::follow_output() {
  const Run* run = state_.runner.report();
  if (std::exchange(reported_, run) == run) return;
  std::string text = run != nullptr ? run->printed : "";
  if (run != nullptr && run->program) {
    text = run->program->standard_output + run->program->standard_error;
    text += fmt::format("{}[exit status {}]", text.empty() || text.ends_with('\n') ? "" : "\n",
                        run->program->exit_status);
  }
  output_.buffer = TextBuffer(text);
}

}  // namespace stridescope::ui
