#include "ui/panels/map_toolbar.h"

#include <fmt/core.h>

#include "ui/toolkit/fields.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

float width_of_tabs(const Gui& gui, std::span<const Choice> choices) {
  float width = 0;
  for (const Choice& choice : choices) width += tab_width(gui, choice.label);
  return width;
}

}  // namespace

void MapToolbar::draw(Rect& area, int64_t& first_slice) {
  ViewSettings& view = state_.inspection().view();
  Rect line = area.cut_top(gui_.px(24));
  area.cut_top(gui_.px(6));
  place_at(line.cut_left(width_of_tabs(gui_, view_choices)).min);
  Inspection& inspection = state_.inspection();
  const bool shows_host = inspection.diagram_step().has_value();
  if (const auto chosen = tabs(gui_, view_choices,
                               shows_host ? view_choices.size() : static_cast<size_t>(view.view), "view")) {
    view.view = static_cast<View>(*chosen);
    inspection.show_host(false);
  }
  if (inspection.run()->program) {
    place_at(line.cut_left(tab_width(gui_, "Host")).min);
    if (tab(gui_, "Host##view", shows_host,
            "The host's variables beside the device's buffers, with an arrow for each pointer"))
      inspection.show_host(true);
  }
  if (shows_host) return;

  const auto active = static_cast<size_t>(view.colouring);
  const bool offers_meant =
      inspection.knows_what_was_meant() && view.colouring < Colouring::value && !state_.hides_findings();
  const bool roomy =
      width_of_tabs(gui_, colouring_choices) + gui_.px(offers_meant ? 160 : 84) <= line.width();
  place_at(line.cut_right(roomy ? width_of_tabs(gui_, colouring_choices)
                                : tab_width(gui_, colouring_choices.at(active).label) + gui_.px(14))
               .min);
  const auto chosen =
      roomy ? tabs(gui_, colouring_choices, active, "Colour by")
            : dropdown(gui_, "Colour by", colouring_choices, active, "What the colours stand for (C)");
  if (chosen) view.colouring = static_cast<Colouring>(*chosen);
  if (offers_meant) {
    place_at(line.cut_left(gui_.px(76)).min + gui_.style().px(10, 0));
    if (checkbox(gui_, "Meant", view.shows_meant,
                 "Marks the elements that the faulty line was meant to touch (O)"))
      view.shows_meant = !view.shows_meant;
  }
  if (line.width() > gui_.px(76))
    gui_.canvas().text({line.max.x - gui_.px(8), line.centre().y}, anchor::right, Font::small,
                       gui_.theme().faint, "Colour by");

  line.cut_right(gui_.px(76));
  if (view.view == View::volume) draw_slice_control(line, area, first_slice);
  draw_phase_control(line, area);
  if (view.view != View::addresses) draw_shape_controls(line, area);
}

// In what is left of the line, or else on a new one. Returns true when it is clicked.
bool MapToolbar::switch_in(Rect& line, Rect& area, const std::string& label, bool checked,
                           std::string_view tooltip) {
  const float width = tab_width(gui_, label) + gui_.px(18);
  if (line.width() < width) line = area.cut_top(gui_.px(24));
  place_at(line.cut_left(width).min + gui_.style().px(8, 0));
  return checkbox(gui_, label, checked, tooltip);
}

void MapToolbar::draw_shape_controls(Rect& line, Rect& area) {
  Inspection& inspection = state_.inspection();
  ViewSettings& view = inspection.view();
  const std::vector<MapSubject>& subjects = inspection.subjects();
  if (std::ranges::any_of(subjects, [](const MapSubject& subject) { return subject.shared != nullptr; }) &&
      switch_in(line, area, "By bank", view.by_bank,
                "Gives shared arrays a column for each bank, in place of their own rows (K)"))
    view.by_bank = !view.by_bank;
  const std::optional<bool> own_shapes = inspection.own_shapes_shown();
  if (own_shapes && switch_in(line, area, "Own shapes", *own_shapes,
                              "Draws each view by itself, and not in place in its buffer (R)"))
    view.own_shapes = !*own_shapes;
  for (const MapSubject& subject : subjects) {
    if (subject.shared || !subject.view.is_section) continue;
    const std::vector<ArgumentView> views = inspection.views_in(inspection.run()->buffer(subject.buffer.id));
    if (subject.part < views.size() && views[subject.part].view.axes.size() > 3)
      draw_axis_picker(area, views[subject.part]);
  }
}

void MapToolbar::draw_axis_picker(Rect& area, const ArgumentView& argument) {
  static constexpr std::array<Choice, 4> places{
      {{"", "Across", "This index runs from left to right"},
       {"", "Down", "This index runs from top to bottom"},
       {"", "Slices", "This index runs from slice to slice"},
       {"", "At", "This index stands still, at the number beside it"}}};
  const std::string& pointer = argument.text.pointer;
  SectionChoice& choice = state_.inspection().section_of(pointer);
  const size_t rank = argument.view.axes.size();
  Rect line;
  for (size_t axis = rank; axis-- > 0;) {
    const auto place = static_cast<size_t>(std::ranges::find(choice.shown, axis) - choice.shown.begin());
    const std::string extent = rank == argument.text.extents.size()
                                   ? argument.text.extents[rank - 1 - axis]
                                   : std::to_string(argument.view.axes[axis].extent);
    const std::string label = gui_.style().fitted(
        Font::mono_small, (axis + 1 == rank ? pointer : "") + "[" + extent + "]", gui_.px(150));
    const float label_width = gui_.style().width_of(Font::mono_small, label) + gui_.px(14);
    const float picker = tab_width(gui_, places.at(place).label) + gui_.px(18);
    const float box = place == 3 ? gui_.px(48) : 0;
    if (line.width() < label_width + picker + box) line = area.cut_top(gui_.px(28));
    const Rect text = line.cut_left(label_width);
    gui_.canvas().text({text.max.x - gui_.px(4), text.min.y + gui_.px(12)}, anchor::right, Font::mono_small,
                       gui_.theme().dim, label);
    place_at(line.cut_left(picker).min);
    const std::string name = fmt::format("{} axis {}", pointer, rank - 1 - axis);
    if (const auto wanted = dropdown(gui_, name, places, place, "Where this index is shown"))
      choice.show(axis, *wanted);
    if (place < 3) continue;
    place_at(line.cut_left(box).min);
    const int64_t last = argument.view.axes[axis].extent - 1;
    int64_t& fixed = choice.fixed.at(axis);
    fixed = std::min(
        number_box(gui_, name + " at", std::min(fixed, last), 0, box, fmt::format("From 0 to {}", last))
            .value_or(fixed),
        last);
  }
}

Rect MapToolbar::room_for_slider(Rect& line, Rect& area) const {
  const float width = gui_.px(290);
  if (line.width() < width) line = area.cut_top(gui_.px(24));
  return line.cut_left(std::min(width, line.width())).inset(gui_.style().px(8, 0));
}

std::optional<int64_t> MapToolbar::labelled_slider(Rect room, const std::string& name,
                                                   const std::string& label, int64_t value, int64_t most,
                                                   std::string_view tooltip) {
  const Rect text = room.cut_left(gui_.px(156));
  gui_.canvas().text({text.max.x - gui_.px(8), text.centre().y}, anchor::right, Font::small, gui_.theme().dim,
                     label);
  return slider(gui_, name, room, value, 0, most, tooltip);
}

void MapToolbar::draw_slice_control(Rect& line, Rect& area, int64_t& first_slice) {
  int64_t depth = 1;
  for (const MapSubject& subject : state_.inspection().subjects())
    depth = std::max(depth, subject.view.extent.z);
  first_slice = std::min(first_slice, depth - 1);
  if (depth == 1) return;
  Inspection& inspection = state_.inspection();
  if (std::ranges::any_of(inspection.subjects(),
                          [&](const MapSubject& subject) { return inspection.sees_into(subject, true); })) {
    bool& see_through = inspection.view().see_through;
    if (switch_in(line, area, "See through", see_through,
                  "Shrinks the sound elements to dots, so that faults and gaps inside show (H)"))
      see_through = !see_through;
  }
  first_slice = labelled_slider(room_for_slider(line, area), "Slice",
                                fmt::format("From slice {}", first_slice), first_slice, depth - 1,
                                "Cuts away the slices in front of this one (Shift+Up and Shift+Down)")
                    .value_or(first_slice);
}

void MapToolbar::draw_phase_control(Rect& line, Rect& area) {
  Inspection& inspection = state_.inspection();
  const bool next = state_.take(PanelRequest::next_phase);
  const auto shared = std::ranges::find_if(
      inspection.subjects(), [](const MapSubject& subject) { return subject.shared != nullptr; });
  if (shared == inspection.subjects().end() || shared->shared->phase_count < 2) return;
  const int64_t count = shared->shared->phase_count;
  const int64_t shown = shared->phase ? *shared->phase + 1 : 0;  // 0 stands for all.
  const std::string label = shown == 0 ? fmt::format("All {} barrier phases", count)
                                       : fmt::format("Barrier phase {} of {}", shown, count);
  std::optional<int64_t> wanted = labelled_slider(
      room_for_slider(line, area), "Phase", label, shown, count,
      "Shared arrays show only what happened between two barriers (B). Select a thread to see its block");
  if (next) wanted = (shown + 1) % (count + 1);
  if (wanted)
    inspection.choose_phase(*wanted == 0 ? std::nullopt : std::optional(static_cast<uint32_t>(*wanted - 1)));
}

}  // namespace stridescope::ui
