#include "ui/dialogs/dialog_host.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/base/files.h"
#include "gpu/model/wording.h"
#include "ui/dialogs/reference_dialogs.h"
#include "ui/state/go_to.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

struct DialogFrame {
  const char* title;
  float width;
};

// By Dialog.
constexpr std::array<DialogFrame, 12> dialog_frames{{{"", 0},
                                                     {"Open", 560},
                                                     {"Save as", 560},
                                                     {"Save a capture", 560},
                                                     {"Export a picture", 560},
                                                     {"Export a page", 560},
                                                     {"Save your changes?", 460},
                                                     {"Unsaved work was found", 460},
                                                     {"Keys", 1180},
                                                     {"Lessons", 1220},
                                                     {"Go to", 460},
                                                     {"Find a step", 640}}};

constexpr std::array<Choice, 3> picture_formats{{{".png", "PNG", "The maps as they are now"},
                                                 {".svg", "SVG", "The same, sharp at any size, for slides"},
                                                 {".gif", "Animated GIF", "The launch's playback"}}};

}  // namespace

void DialogHost::draw(const std::vector<UserAction>& actions) {
  const bool changed = std::exchange(shown_, state_.dialog) != state_.dialog;
  if (shown_ == Dialog::none) return;
  const DialogFrame& frame = dialog_frames.at(static_cast<size_t>(shown_));
  if (changed) start();
  if (!ImGui::IsPopupOpen(frame.title)) ImGui::OpenPopup(frame.title);
  const Vec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos(screen / 2.F, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(gui_.px(frame.width), screen.x - gui_.px(32)), 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, gui_.style().px(22, 18));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 1);
  const bool open =
      ImGui::BeginPopupModal(frame.title, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar(2);
  if (!open) return;
  gui_.mark("panel Dialog", Rect::sized(ImGui::GetWindowPos(), ImGui::GetWindowSize()));
  paragraph(gui_, Font::title, gui_.theme().text, frame.title);
  draw_content(actions);
  if (gui_.take_key({GLFW_KEY_ESCAPE})) state_.close_dialog();
  if (state_.dialog != shown_) {
    ImGui::CloseCurrentPopup();
    shown_ = Dialog::none;
  }
  ImGui::EndPopup();
  if (changed || state_.dialog != shown_) gui_.settle();
}

void DialogHost::start() {
  const Document* document = state_.runner.document();
  const bool placed = document != nullptr && !document->origin().paths.empty();
  const std::string folder = placed ? folder_of(document->origin().paths.front()) : ".";
  const std::string stem = document != nullptr ? stem_of(document->title()) : "";
  if (shown_ == Dialog::open)
    files_.start(folder, "", {".toml", ".cu", ".cuh", ".cpp", ".c", ".cl", ".ptx", ".capture", ".lesson"},
                 false);
  if (shown_ == Dialog::save_as)
    files_.start(folder, document->suggested_name(), {extension_of(document->suggested_name())}, true);
  if (shown_ == Dialog::save_capture) files_.start(folder, stem + ".capture", {".capture"}, true);
  if (shown_ == Dialog::export_picture) files_.start(folder, stem + ".png", {".png", ".svg", ".gif"}, true);
  if (shown_ == Dialog::export_page) files_.start(folder, stem + ".html", {".html"}, true);
  place_.clear();
  complaint_.clear();
}

void DialogHost::draw_content(const std::vector<UserAction>& actions) {
  switch (shown_) {
    case Dialog::unsaved: draw_unsaved(); break;
    case Dialog::recover: draw_recovery(); break;
    case Dialog::go_to: draw_go_to(); break;
    case Dialog::find_step: draw_step_search(); break;
    case Dialog::keys:
      draw_key_list(gui_, actions);
      draw_closer("Close");
      break;
    case Dialog::gallery:
      draw_gallery(gui_, state_);
      draw_closer("Close");
      break;
    default: draw_file_choice();
  }
}

// Enter presses it, unless the arrow keys have chosen a button.
bool DialogHost::default_button(const std::string& label, std::string_view tooltip) {
  return button(gui_, label, tooltip, true) ||
         (!ImGui::GetIO().NavVisible && gui_.take_key({GLFW_KEY_ENTER}));
}

void DialogHost::draw_closer(const std::string& label) {
  if (button(gui_, label + "##dialog", "Esc")) state_.close_dialog();
}

void DialogHost::draw_file_choice() {
  if (shown_ == Dialog::export_picture) files_.offer_formats(picture_formats);
  if (const std::optional<std::string> path = files_.draw()) {
    state_.dialog = Dialog::none;
    if (shown_ == Dialog::open) state_.open({{*path}});
    if (shown_ == Dialog::save_as) state_.save_as(*path);
    if (shown_ == Dialog::save_capture) state_.save_capture(*path);
    if (shown_ == Dialog::export_picture) state_.picture_to_export = *path;
    if (shown_ == Dialog::export_page) state_.page_to_export = *path;
  }
  same_line(gui_, 8);
  draw_closer("Cancel");
}

void DialogHost::draw_unsaved() {
  paragraph(gui_, Font::text, gui_.theme().dim,
            state_.runner.document()->modified()
                ? state_.runner.document()->title() + " has changes that are in no file yet."
                : "The code that you pasted is in no file yet.");
  add_space(gui_, 4);
  if (default_button("Save##dialog", "Saves, then goes on (Enter)")) {
    state_.dialog = Dialog::none;
    state_.save();
  }
  same_line(gui_, 8);
  if (button(gui_, "Discard", "Goes on without them")) state_.proceed();
  same_line(gui_, 8);
  draw_closer("Cancel");
}

void DialogHost::draw_recovery() {
  const UnsavedWork work = *state_.abandoned;
  paragraph(gui_, Font::text, gui_.theme().dim,
            "The window ended while " + work.title + " had changes that were in no file.");
  add_space(gui_, 4);
  if (default_button("Restore", "Opens it with those changes (Enter)")) state_.restore(work);
  same_line(gui_, 8);
  if (button(gui_, "Discard", "Deletes those changes for good")) {
    StateStore::discard(work);
    state_.abandoned.reset();
    state_.close_dialog();
  }
  same_line(gui_, 8);
  draw_closer("Ask next time");
}

bool DialogHost::draw_place_field() {
  if (!ImGui::IsAnyItemActive() && !ImGui::IsMouseDown(ImGuiMouseButton_Left)) ImGui::SetKeyboardFocusHere();
  ImGui::PushFont(gui_.style().font(Font::mono));
  ImGui::SetNextItemWidth(free_area().width());
  const bool entered = ImGui::InputText("##place", &place_, ImGuiInputTextFlags_EnterReturnsTrue);
  ImGui::PopFont();
  explain(gui_, "Place", "Enter goes there, and Esc closes this");
  return entered;
}

void DialogHost::draw_step_search() {
  constexpr size_t most_listed = 10;
  Inspection& inspection = state_.inspection();
  const std::shared_ptr<const Run> run = inspection.moment().run;
  paragraph(gui_, Font::text, gui_.theme().dim, "Part of a name, a line such as :12, or the word fault.");
  entered_ = draw_place_field() || entered_;
  const auto found = run == nullptr
                         ? nullptr
                         : found_steps_.current(inspection.asker(), {run, 0}, place_,
                                                [run, words = place_](Debugger&, RunControl& control) {
                                                  return find_steps(*run, words, most_listed, control);
                                                });
  if (!found) return;
  bool is_chosen = std::exchange(entered_, false);
  for (const size_t index : found->first_few) {
    const StepSummary step = run->steps[index];
    is_chosen = list_row(gui_, fmt::format("{}##found {}", step.label, index),
                         short_location_text(step.where), index == inspection.moment().step, "") ||
                is_chosen;
    if (!std::exchange(is_chosen, false)) continue;
    state_.later([&inspection, index] { inspection.go_to_step(index); });
    state_.line_to_show = step.where;
    state_.close_dialog();
  }
  paragraph(gui_, Font::small, gui_.theme().dim, counted(found->count, "step") + " found");
}

void DialogHost::draw_go_to() {
  const Buffer* buffer = state_.inspection().chosen_buffer();
  if (buffer == nullptr) {
    state_.close_dialog();
    return;
  }
  paragraph(gui_, Font::text, gui_.theme().dim,
            "An element of " + buffer->name +
                " such as 3,1; a byte offset such as +348; or a thread such as thread 7,4.");
  const bool entered = draw_place_field();
  paragraph(gui_, Font::small, gui_.theme().note, complaint_);
  if (!entered) return;
  try {
    state_.inspection().select(pick_from_text(place_, state_.inspection()));
    state_.request(PanelRequest::close_in);
    state_.close_dialog();
  } catch (const UserError& error) {
    complaint_ = error.what();
  }
}

}  // namespace stridescope::ui
