#include "ui/panels/actions.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "gpu/base/text.h"
#include "ui/editor/editor_keys.h"

namespace stridescope::ui {
namespace {

constexpr Shortcut typed_key(char character) { return {.character = character}; }
constexpr Shortcut plain_key(int key) { return {{key}}; }
constexpr Shortcut control_key(int key) { return {{key, GLFW_MOD_CONTROL}}; }
constexpr Shortcut control_shift_key(int key) { return {{key, GLFW_MOD_CONTROL | GLFW_MOD_SHIFT}}; }

template <class Enum>
void cycle(Enum& value, size_t count, size_t by = 1) {
  value = static_cast<Enum>((static_cast<size_t>(value) + by) % count);
}

void open_clipboard(WindowState& state) {
  const std::string text = clipboard_text();
  if (text.empty()) throw UserError("the clipboard holds no text");
  std::string_view path = trimmed(text);
  if (constexpr std::string_view scheme = "file://"; path.starts_with(scheme))
    path.remove_prefix(scheme.size());
  const bool names_file =
      path.starts_with('/') && !path.starts_with("//") && path.find_first_of("\n*") == std::string::npos;
  state.open(names_file ? Origin{{std::string(path)}} : Origin{.pasted = text});
}

UserAction new_group(UserAction action) {
  action.starts_group = true;
  return action;
}

void choose_next_buffer(Inspection& inspection) {
  const std::vector<Buffer>& buffers = inspection.run()->buffers;
  auto index = static_cast<size_t>(inspection.chosen_buffer()->id);
  do {
    index = (index + 1) % buffers.size();
  } while (!is_shown(buffers[index]));
  inspection.choose_buffer(buffers[index].id);
}

// A clicker has just these two keys: they turn a lesson's pages, and else step through the launch.
void page(WindowState& state, int direction) {
  if (state.lesson) {
    state.turn_lesson_page(direction);
  } else if (can_rerun(state.inspection().launch())) {
    state.inspection().playback().step(direction);
  } else {
    state.inspection().move_step(direction);
  }
}

void escape(WindowState& state) {
  if (state.runner.running() || state.runner.slow_activity()) {
    state.runner.cancel();
  } else if (state.sweep && state.sweep->running()) {
    state.sweep->cancel();
  } else if (state.presenting) {
    state.presenting = false;
  } else if (state.inspection().stepping().active()) {
    state.inspection().stepping().stop();
  } else {
    state.inspection().select({});
  }
}

std::vector<UserAction> file_actions(WindowState& state) {
  const auto show = [&state](Dialog dialog) { return [&state, dialog] { state.dialog = dialog; }; };
  const auto can_save = [&state] {
    return state.runner.document() != nullptr && state.runner.document()->can_save();
  };
  const auto has_map = [&state] { return state.inspection().chosen_buffer() != nullptr; };
  return {
      {"File", "Open…", control_key(GLFW_KEY_O),
       "A scenario, a capture, a lesson, a file of kernels or a program", show(Dialog::open)},
      {"File", "Open the clipboard", control_key(GLFW_KEY_V),
       "Opens copied code, or a copied path. In the editor, add Shift", [&state] { open_clipboard(state); }},
      new_group({"File", "Save", control_key(GLFW_KEY_S), "Writes the scenario and the code",
                 [&state] { state.save(); }, can_save}),
      {"File", "Save as…", control_shift_key(GLFW_KEY_S), "Writes the scenario and the code to another place",
       show(Dialog::save_as), can_save},
      new_group({"File", "Save a capture…", control_key(GLFW_KEY_K),
                 "One file that opens on any machine, with no compiler", show(Dialog::save_capture),
                 has_map}),
      {"File", "Export a picture…", control_key(GLFW_KEY_P),
       "The maps as PNG or SVG, or the playback as a GIF", show(Dialog::export_picture), has_map},
      {"File", "Export a page…", control_key(GLFW_KEY_H),
       "The findings, the code and the maps as one HTML file, which opens anywhere",
       show(Dialog::export_page), has_map},
      new_group({"File", "Quit", control_key(GLFW_KEY_Q), "Closes the window", [&state] { state.quit(); }})};
}

std::vector<UserAction> view_actions(WindowState& state) {
  ViewSettings& view = state.inspection().view();
  const auto always = [] { return true; };
  const auto request = [&state](PanelRequest wanted) { return [&state, wanted] { state.request(wanted); }; };
  const auto toggle = [always](const char* label, Shortcut key, const char* tooltip, bool& flag) {
    return UserAction{
        "View", label, key, tooltip, [&flag] { flag = !flag; }, always, [&flag] { return flag; }};
  };
  const auto zoom = [&state](float by) {
    return [&state, by] { state.settings.zoom = std::clamp(state.settings.zoom + by, 0.75F, 2.F); };
  };
  std::vector<UserAction> actions;
  for (size_t index = 0; index < view_choices.size(); ++index) {
    const auto which = static_cast<View>(index);
    actions.push_back({"View", std::string(view_choices.at(index).label),
                       typed_key(static_cast<char>('1' + index)), std::string(view_choices.at(index).meaning),
                       [&state, &view, which] {
                         view.view = which;
                         state.inspection().show_host(false);
                       },
                       always, [&view, which] { return view.view == which; }});
  }
  actions.insert(
      actions.end(),
      {{"View", "Host", typed_key('4'),
        "A program's variables beside the device's buffers, with an arrow for each pointer",
        [&state] { state.inspection().show_host(true); },
        [&state] { return state.inspection().run() != nullptr && state.inspection().run()->program; },
        [&state] { return state.inspection().diagram_step().has_value(); }},
       new_group({"View", "Next colouring", typed_key('c'), "Changes what the colours stand for",
                  [&view] { cycle(view.colouring, colouring_choices.size()); }}),
       {"View", "Next text in cells", typed_key('i'),
        "Large cells show their value, their index, their thread or nothing",
        [&view] { cycle(view.cell_text, cell_text_choices.size()); }},
       {"View", "Next barrier phase", typed_key('b'), "Shared arrays show what happened between two barriers",
        request(PanelRequest::next_phase)},
       toggle("Padding at true scale", typed_key('t'), "Shows untouched padding whole instead of folding it",
              view.true_scale),
       toggle("Buffers side by side", typed_key('s'),
              "Shows all that the step touched, not only the chosen buffer", view.side_by_side),
       toggle("What was meant", typed_key('o'),
              "Marks the elements that a line with a wrong stride was meant to touch", view.shows_meant),
       {"View", "Views in their own shapes", typed_key('r'), "Or else in place, in their buffers",
        [&state] {
          state.inspection().view().own_shapes = !state.inspection().own_shapes_shown().value_or(false);
        }},
       toggle("Shared arrays by bank", typed_key('k'), "With a column for each bank", view.by_bank),
       toggle("See through a volume", typed_key('h'), "So that faults and gaps inside it show",
              view.see_through),
       new_group({"View", "Fit", typed_key('f'), "Shows the whole of each map", request(PanelRequest::fit)}),
       {"View", "Zoom in", typed_key('+'), "About the selection", request(PanelRequest::zoom_in)},
       {"View", "Zoom out", typed_key('-'), "About the selection", request(PanelRequest::zoom_out)},
       new_group(
           toggle("Code beside the maps", typed_key('v'),
                  "Gives the editor the window's whole height, in place of the controls and the threads",
                  state.settings.code_beside_maps)),
       toggle("Light theme", typed_key('l'), "For projectors and slides", state.settings.light),
       toggle("Present", plain_key(GLFW_KEY_F11),
              "Full screen and large type, with only the map, the launch's shape, the code and the lesson",
              state.presenting),
       {"View", "Larger type", control_key(GLFW_KEY_EQUAL), "Scales the whole window", zoom(0.125F)},
       {"View", "Smaller type", control_key(GLFW_KEY_MINUS), "Scales the whole window", zoom(-0.125F)}});
  return actions;
}

std::vector<UserAction> run_actions(WindowState& state) {
  DocumentRunner& runner = state.runner;
  Playback& playback = state.inspection().playback();
  const auto playable = [&state] { return can_rerun(state.inspection().launch()); };
  const auto can_step = [&state] { return state.can_step(); };
  const auto step_line = [&inspection = state.inspection()](int direction) {
    return [&inspection, direction] {
      inspection.stepping().active() ? inspection.stepping().move(direction) : inspection.start_stepping();
    };
  };
  const auto next_unit = [&playback] {
    PlayUnit unit = playback.unit();
    cycle(unit, play_unit_choices.size());
    playback.set_unit(unit);
  };
  return {
      {"Run", "Run", plain_key(GLFW_KEY_F5), "Compiles and runs. A program's host code starts only this way",
       [&runner] { runner.run(); }, [&runner] { return runner.document() != nullptr; }},
      {"Run", "Cancel, or deselect", plain_key(GLFW_KEY_ESCAPE), "Stops the run if one is under way",
       [&state] { escape(state); }},
      {"Run", "As written", typed_key('w'), "Compiles without optimising, which can merge or remove accesses",
       [&runner] { runner.set_as_written(!runner.as_written()); },
       [&runner] { return runner.document() != nullptr && runner.document()->can_save(); },
       [&runner] { return runner.as_written(); }},
      new_group({"Run", "Pin to compare", typed_key('p'), "Keeps this run beside the next ones",
                 [&state] { state.toggle_pin(); },
                 [&state] { return state.pinned || state.inspection().chosen_buffer() != nullptr; },
                 [&state] { return state.pinned.has_value(); }}),
      {"Run", "Sweep sizes", typed_key('x'), "Tries a scenario at many sizes, and shows which fail",
       [&state] { state.toggle_sweep(); }, [&state] { return state.can_sweep() && !state.presenting; },
       [&state] { return state.sweep.has_value(); }},
      new_group({"Run", "Play or pause", typed_key(' '),
                 "Plays the launch in one of the orders that a GPU may take",
                 [&playback] { playback.toggle_playing(); }, playable}),
      {"Run", "Step back", typed_key(','), "By one block, warp or access", [&playback] { playback.step(-1); },
       playable},
      {"Run", "Step forward", typed_key('.'), "By one block, warp or access",
       [&playback] { playback.step(1); }, playable},
      {"Run", "Back to the start", plain_key(GLFW_KEY_HOME), "Of the launch",
       [&playback] { playback.seek(0); }, playable},
      {"Run", "On to the end", plain_key(GLFW_KEY_END), "Of the launch",
       [&playback] { playback.seek(INT64_MAX); }, playable},
      {"Run", "Next size of step", typed_key('u'), "A block, a warp or an access", next_unit, playable},
      new_group({"Run", "Thread's next line", plain_key(GLFW_KEY_F8),
                 "Steps through the selected thread, with its variables", step_line(1), can_step}),
      {"Run", "Thread's line before", plain_key(GLFW_KEY_F7), "Steps back through the selected thread",
       step_line(-1), can_step}};
}

std::vector<UserAction> go_actions(WindowState& state) {
  Inspection& inspection = state.inspection();
  const auto has_map = [&inspection] { return inspection.chosen_buffer() != nullptr; };
  const auto request = [&state](PanelRequest wanted) { return [&state, wanted] { state.request(wanted); }; };
  const auto go_to_field = [&state](PanelRequest wanted) {
    return [&state, wanted] {
      state.settings.code_beside_maps = false;
      state.sweep.reset();
      state.request(wanted);
    };
  };
  const auto next_finding = [&state] {
    const std::optional<size_t> current = state.inspection().selected_finding();
    state.show_finding(current ? (*current + 1) % state.runner.report()->findings.size() : 0);
  };
  return {
      {"Go", "Element, offset or thread…", typed_key('g'), "Selects it and zooms to it",
       [&state] { state.dialog = Dialog::go_to; }, has_map},
      {"Go", "Next finding", typed_key('n'), "Selects its line, and its first thread and element",
       next_finding,
       [&state] {
         return state.runner.report() != nullptr && !state.runner.report()->findings.empty() &&
                !state.hides_findings();
       }},
      {"Go", "First fault", typed_key('j'), "Steps through its thread, from its line",
       [&state] { state.step_to_finding(state.first_fault().value_or(0)); },
       [&state] { return state.first_fault().has_value(); }},
      {"Go", "Next buffer", typed_key('m'), "In the list of buffers",
       [&inspection] { choose_next_buffer(inspection); }, has_map},
      {"Go", "Earlier in the timeline", typed_key('['), "To the allocation, copy or launch before",
       [&inspection] { inspection.move_step(-1); }, has_map},
      {"Go", "Later in the timeline", typed_key(']'), "To the next allocation, copy or launch",
       [&inspection] { inspection.move_step(1); }, has_map},
      {"Go", "Find in the timeline…", typed_key('/'), "By a name, a line, or the word \"fault\"",
       [&state] { state.dialog = Dialog::find_step; }, has_map},
      new_group({"Go", "Block and grid", control_key(GLFW_KEY_B), "Tab goes from field to field",
                 go_to_field(PanelRequest::edit_block)}),
      {"Go", "Buffer's shape", control_key(GLFW_KEY_U), "Tab goes from field to field",
       go_to_field(PanelRequest::edit_extent), [&state] { return !state.presenting; }},
      {"Go", "Editor", control_key(GLFW_KEY_E), "Esc leaves it again", request(PanelRequest::edit_source)},
      {"Go", "Find in the editor", control_key(GLFW_KEY_F), "Enter finds the next one",
       request(PanelRequest::find)},
      {"Go", "Next tab of the editor", control_key(GLFW_KEY_T), "The code, the scenario and the output",
       request(PanelRequest::next_text)},
      {"Go", "Next panel", plain_key(GLFW_KEY_F6),
       "There the arrow keys go from control to control, Space presses one, and Esc leaves",
       request(PanelRequest::next_panel)},
      {"Go", "Menus", plain_key(GLFW_KEY_F10), "The arrow keys go through them",
       request(PanelRequest::open_menu), [&state] { return !state.presenting; }},
      {"Lessons", "All lessons…", control_key(GLFW_KEY_L), "Short lessons, each with a question and a task",
       [&state] { state.dialog = Dialog::gallery; }},
      new_group({"Lessons", "Next page", plain_key(GLFW_KEY_PAGE_DOWN),
                 "Without a lesson, a step of the playback", [&state] { page(state, 1); }}),
      {"Lessons", "Page before", plain_key(GLFW_KEY_PAGE_UP), "Without a lesson, a step of the playback",
       [&state] { page(state, -1); }},
      {"Help", "Keys…", typed_key('?'), "Lists every key", [&state] { state.dialog = Dialog::keys; }}};
}

}  // namespace

std::string Shortcut::name() const {
  if (character != 0)
    return character == ' ' ? "Space" : std::string(1, static_cast<char>(std::toupper(character)));
  const std::string modifiers = std::string(chord.control() ? "Ctrl+" : "") + (chord.shift() ? "Shift+" : "");
  switch (chord.key) {
    case GLFW_KEY_ESCAPE: return modifiers + "Esc";
    case GLFW_KEY_HOME: return modifiers + "Home";
    case GLFW_KEY_END: return modifiers + "End";
    case GLFW_KEY_PAGE_UP: return modifiers + "Page Up";
    case GLFW_KEY_PAGE_DOWN: return modifiers + "Page Down";
    default: break;
  }
  return modifiers + (chord.key >= GLFW_KEY_F1 ? "F" + std::to_string(chord.key - GLFW_KEY_F1 + 1)
                                               : std::string(1, static_cast<char>(chord.key)));
}

std::vector<UserAction> make_actions(WindowState& state) {
  std::vector<UserAction> actions;
  for (const auto make : {file_actions, view_actions, run_actions, go_actions}) {
    for (UserAction& action : make(state)) actions.push_back(std::move(action));
  }
  return actions;
}

void run_by_keys(const std::vector<UserAction>& actions, Gui& gui, WindowState& state) {
  const auto run_if = [&](auto matches) {
    const auto action = std::ranges::find_if(actions, matches, &UserAction::shortcut);
    if (action == actions.end()) return;
    state.later([&chosen = *action] {
      if (chosen.enabled()) chosen.run();
    });
  };
  for (const char letter : std::exchange(gui.input().typed, "")) {
    if (state.hides_results() && is_digit(letter)) {
      state.lesson->answer(static_cast<size_t>(letter - '1'));
      continue;
    }
    const char wanted =
        letter == '=' ? '+' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    run_if([&](const Shortcut& shortcut) { return shortcut.character == wanted; });
  }
  if (gui.input().key == control_shift_key(GLFW_KEY_V).chord) gui.input().key = control_key(GLFW_KEY_V).chord;
  run_if([&](const Shortcut& shortcut) { return shortcut.character == 0 && gui.take_key(shortcut.chord); });
}

}  // namespace stridescope::ui
