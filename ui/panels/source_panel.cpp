#include "ui/panels/source_panel.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/input/files.h"
#include "gpu/input/paste/text_kind.h"
#include "gpu/input/text.h"
#include "ui/look/widgets.h"
#include "ui/panels/editor_keys.h"
#include "ui/platform/imgui_compat.h"

namespace stridescope::ui {

void SourcePanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Source", rect, Scrolling::none);
  Document* document = bench_.session.document();
  if (document == nullptr || document->texts().empty()) {
    heading(gui_, "SOURCE");
    placeholder(gui_, free_area(), "The code of whatever is open shows here, ready to edit.");
    editor_.set_focused(false);
    return;
  }
  follow_report(*document);
  follow_requests(*document);
  open_if_pasted_whole(*document);
  Rect area = free_area();
  Rect line = area.cut_top(gui_.px(24));
  if (document->can_save()) draw_run_controls(line);
  draw_tabs(*document, line);
  place_at(area.min + gui_.style().px(0, 6));

  if (tab_ >= document->texts().size()) {
    editor_.draw(output_, {}, std::nullopt);
    return;
  }
  SourceText& text = document->texts()[tab_];
  const bool hidden = bench_.hides_results();
  const std::map<size_t, LineNote> notes =
      hidden ? std::map<size_t, LineNote>() : notes_for(text, bench_.session);
  const bool follows = followed_ && !hidden && !bench_.session.edited() && !bench_.session.picture_is_stale();
  if (const LineNote* note = editor_.draw(text, notes, follows ? text.line_of(*followed_) : std::nullopt)) {
    if (note->has_accesses) bench_.inspection().point_at({.line = note->where});
    show_tooltip(gui_, note->tooltip.empty() ? note->text : note->tooltip);
  }
}

void SourcePanel::follow_requests(Document& document) {
  const size_t tab_count = document.texts().size() + (output_.buffer.text().empty() ? 0 : 1);
  if (std::exchange(title_, document.title()) != document.title() || tab_ >= tab_count) tab_ = 0;
  if (bench_.take(Request::next_text)) tab_ = (tab_ + 1) % tab_count;
  if (bench_.take(Request::edit_source)) {
    ImGui::SetWindowFocus();
    editor_.set_focused(true);
  }
  if (bench_.dialog != Dialog::none) editor_.set_focused(false);

  // Mere pointing and typing must not move the text about.
  const Inspection& inspection = bench_.inspection();
  const std::optional<SourceLine> followed = followed_line(inspection);
  const bool moved =
      std::exchange(followed_, followed) != followed && inspection.hovered() == nullptr && !editor_.focused();
  if (moved && followed && tab_ < document.texts().size()) {
    if (const auto line = document.texts()[tab_].line_of(*followed)) editor_.scroll_to(*line);
  }
  const std::optional<SourceLine> wanted = std::exchange(bench_.line_to_show, std::nullopt);
  for (size_t index = 0; wanted && index < document.texts().size(); ++index) {
    const std::optional<size_t> line = document.texts()[index].line_of(*wanted);
    if (!line) continue;
    tab_ = index;
    editor_.scroll_to(*line);
    break;
  }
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
  Session& session = bench_.session;
  if (session.document()->needs_consent()) {
    place_at(line.cut_right(gui_.px(54)).min - gui_.style().px(-2, 1));
    if (button(gui_, "Run", "Compiles it and runs it, host code and all, with your rights (F5)",
               session.edited() || session.report() == nullptr))
      session.run();
    line.cut_right(gui_.px(10));
  }
  place_at(line.cut_right(gui_.style().width_of(Font::small, "As written") + gui_.px(22)).min);
  if (checkbox(gui_, "As written", session.as_written(),
               "Compiles without optimising, which can merge or remove accesses")) {
    bench_.later([&session] { session.set_as_written(!session.as_written()); });
  }
  line.cut_right(gui_.px(8));
}

// Other code pasted over all of a scenario's is meant to be checked by itself, not with that scenario's
// launch.
void SourcePanel::open_if_pasted_whole(const Document& document) {
  const Scenario* scenario = document.scenario();
  if (!editor_.focused() || gui_.input().key != KeyChord{GLFW_KEY_V, GLFW_MOD_CONTROL}) return;
  const TextBuffer& code = document.texts().front().buffer;
  if (tab_ != 0 || scenario == nullptr || scenario->launches.empty() || code.selection() != code.text())
    return;
  const std::string pasted = clipboard_text();
  const std::string& kernel = scenario->launches.front().kernel;
  const TextKind kind = classify_text(pasted);
  if (kind == TextKind::other ||
      (kind == TextKind::kernels && contains(pasted, kernel.substr(0, kernel.find('<')))))
    return;
  gui_.input().key.reset();
  bench_.open({.pasted = pasted});
}

void SourcePanel::follow_report(const Document& document) {
  const Run* run = bench_.session.report();
  if (std::exchange(reported_, run) == run) return;
  if (run != nullptr && !run->findings.empty() && !editor_.focused() && tab_ == 0) {
    if (const auto line = document.texts().front().line_of(run->findings.front().where))
      editor_.scroll_to(*line);
  }
  std::string text = run != nullptr ? run->printed : "";
  if (run != nullptr && run->program) {
    text = run->program->standard_output + run->program->standard_error;
    text += fmt::format("{}[exit status {}]", text.empty() || text.ends_with('\n') ? "" : "\n",
                        run->program->exit_status);
  }
  output_.buffer = TextBuffer(text);
}

}  // namespace stridescope::ui
