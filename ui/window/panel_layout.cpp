#include "ui/window/panel_layout.h"

#include <utility>

#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

namespace stridescope::ui {
namespace {

constexpr float panel_gap = 8;
// With less room than this, the controls and the threads get a column of their own.
constexpr Vec2 room_for_bottom_row{1400, 800};
constexpr std::array walkable_panels{"Controls", "Sweep", "Map", "Source", "Lesson", "Findings", "Selected"};

}  // namespace

void PanelLayout::draw(Vec2 size) {
  const Style& style = gui_.style();
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(size);
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, style.px(8, 11));
  ImGui::PushStyleVar(ImGuiStyleVar_FrameBorderSize, 0);
  ImGui::Begin("Desk", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground |
                   ImGuiWindowFlags_NoBringToFrontOnFocus | ImGuiWindowFlags_NoScrollWithMouse |
                   (state_.presenting ? 0 : ImGuiWindowFlags_MenuBar));
  Rect area{Vec2(0), size};
  if (!state_.presenting) menu_.draw(area.cut_top(ImGui::GetFrameHeight()).inset(style.px(18, 0)), actions_);
  ImGui::PopStyleVar(2);
  if (state_.take(PanelRequest::fit)) {
    maps_.fit();
    threads_.fit();
  }
  if (state_.presenting) {
    if (status_.has_news()) status_.draw(area.cut_bottom(gui_.px(24)).inset(style.px(18, 0)));
    draw_presenting(area.inset(gui_.px(panel_gap)));
  } else {
    status_.draw(area.cut_bottom(gui_.px(32)).inset(style.px(18, 0)));
    draw_working(area.inset(style.px(panel_gap, 0)));
  }
  ImGui::Dummy(Vec2(0));
  dialogs_.draw(actions_);
  ImGui::End();

  // A key that ended a field or closed a popup in this frame is used up too.
  const bool popup = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopupId | ImGuiPopupFlags_AnyPopupLevel);
  take_keys(std::exchange(typing_, ImGui::GetIO().WantTextInput) || typing_,
            std::exchange(popup_open_, popup) || popup);
  walk_panels();
}

void PanelLayout::draw_working(Rect area) {
  PanelSizes& sizes = state_.settings.panels;
  const bool has_bottom_row =
      !state_.settings.code_beside_maps && area.width() >= gui_.px(room_for_bottom_row.x) &&
      area.height() >= std::max(gui_.px(room_for_bottom_row.y), gui_.content_height("Controls") / 0.6F);
  // On a small screen the side columns give way to the map.
  const float unit = gui_.style().scale() * std::min(1.F, 0.3F + 0.7F * area.width() / gui_.px(1560));
  const auto left_column = [&] {
    return split(area, Side::left, "Left splitter", state_.sweep ? sizes.sweep_width : sizes.left_width, unit,
                 state_.sweep ? 300 : 220, 380);
  };
  draw_right_column(split(area, Side::right, "Right splitter", sizes.right_width, unit, 260, 620));
  if (has_bottom_row) {
    Rect bottom = split_off_code(area, 0.32F);
    source_.draw(split(bottom, Side::left, "Source splitter", sizes.source_share, bottom.width(), 300, 160));
    threads_.draw(bottom);
    draw_controls(left_column());
    draw_maps(area);
    return;
  }
  if (state_.settings.code_beside_maps && !state_.sweep) {
    draw_source_and_maps(area);
    return;
  }
  Rect left = left_column();
  draw_controls(split_to_fit(left, Side::top, "Controls splitter", sizes.controls_share,
                             state_.sweep ? left.width() + gui_.px(140) : gui_.content_height("Controls"),
                             90));
  threads_.draw(left);
  draw_source_and_maps(area);
}

void PanelLayout::draw_controls(const Rect& area) {
  if (state_.sweep && state_.can_sweep()) {
    sweep_.draw(area);
    return;
  }
  const Panel panel(gui_, "Controls", area, Scrolling::vertical);

  launch_.draw();
  add_space(gui_, 0);
  buffers_.draw();
}

void PanelLayout::draw_source_and_maps(Rect area) {
  PanelSizes& sizes = state_.settings.panels;
  source_.draw(state_.settings.code_beside_maps
                   ? split(area, Side::left, "Beside splitter", sizes.beside_share, area.width(), 260, 400)
                   : split_off_code(area, 0.22F));
  draw_maps(area);
}

void PanelLayout::draw_maps(const Rect& area) {
  const ThreadStepping& stepping = state_.inspection().stepping();
  const bool shows_lanes =
      stepping.shows_lanes && stepping.line() != nullptr && state_.inspection().launch() != nullptr;
  shows_lanes ? lanes_.draw(area) : maps_.draw(area);
}

void PanelLayout::draw_selected(const Rect& area) {
  state_.inspection().stepping().active() ? stepping_.draw(area) : selected_.draw(area);
}

void PanelLayout::draw_right_column(Rect area) {
  PanelSizes& sizes = state_.settings.panels;
  const bool selects = !state_.inspection().selection().empty() && !state_.runner.picture_is_stale() &&
                       !state_.hides_results();
  if (state_.lesson) {
    lesson_.draw(split_to_fit(area, Side::top, "Lesson splitter", sizes.lesson_share,
                              std::max(gui_.content_height("Lesson"), gui_.px(280)), 120));
    if (area.height() < gui_.px(600)) {
      selects ? draw_selected(area) : findings_.draw(area);
      return;
    }
  }
  findings_.draw(split_to_fit(area, Side::top, "Findings splitter", sizes.findings_share,
                              std::max(gui_.content_height("Findings"), gui_.px(state_.lesson ? 0 : 160)),
                              std::min(280.F, gui_.content_height("Selected") / gui_.style().scale())));
  draw_selected(area);
}

void PanelLayout::draw_presenting(Rect area) {
  const auto draw_shape = [&](const Rect& place) {
    const Panel panel(gui_, "Shape", place, Scrolling::none);
    launch_.draw_shape();
  };
  const bool has_launch = state_.inspection().nearest_launch().has_value();
  if (state_.lesson) {
    Rect column = area.cut_right(std::round(area.width() * 0.29F));
    area.cut_right(gui_.px(panel_gap));
    if (has_launch) {
      draw_shape(column.cut_bottom(gui_.px(78)));
      column.cut_bottom(gui_.px(panel_gap));
    }
    const LessonStep* step = state_.lesson->step();
    if (step != nullptr && step->aside) {
      lesson_.draw(split_to_fit(column, Side::top, "Lesson splitter", state_.settings.panels.lesson_share,
                                gui_.content_height("Lesson"), 120));
      step->aside == Aside::threads ? threads_.draw(column) : draw_selected(column);
    } else {
      lesson_.draw(column);
    }
  } else if (has_launch) {
    draw_shape(area.cut_top(gui_.px(46)));
    area.cut_top(gui_.px(panel_gap));
  }
  draw_source_and_maps(area);
}

Rect PanelLayout::split_off_code(Rect& area, float least_share) {
  // With no map to show, the code is what there is to work on.
  const bool has_map = state_.inspection().chosen_buffer() != nullptr || state_.inspection().diagram_step() ||
                       state_.runner.running() || state_.runner.document() == nullptr;
  const float liked_height = std::clamp(source_.liked_height(), least_share * area.height(),
                                        (has_map ? 0.38F : 0.8F) * area.height());
  return split_to_fit(area, Side::bottom, "Bottom splitter", state_.settings.panels.bottom_share,
                      liked_height, has_map ? 260 : 130);
}

Rect PanelLayout::split_to_fit(Rect& area, Side side, const char* name, float& share, float liked_height,
                               float least_rest) {
  const float room = area.height();
  const float given = share > 0 ? share : std::ceil(liked_height) / room;
  float dragged = given;
  const Rect panel = split(area, side, name, dragged, room, 70, least_rest);
  if (dragged != given) share = dragged;
  if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) share = 0;
  return panel;
}

Rect PanelLayout::split(Rect& area, Side side, const char* name, float& size, float unit, float least,
                        float least_rest) {
  const int axis = side == Side::left || side == Side::right ? 0 : 1;
  const bool from_start = side == Side::left || side == Side::top;
  const auto cut = std::array{&Rect::cut_left, &Rect::cut_right, &Rect::cut_top, &Rect::cut_bottom}.at(
      static_cast<size_t>(side));
  const Rect whole = area;
  const float room = whole.size()[axis];
  // Where there is no room for both least sizes, both shrink.
  const float squeeze = std::min(1.F, room / gui_.px(least + least_rest + panel_gap));
  const auto limited = [&](float extent) {
    return std::max(std::min(extent, room - gui_.px(least_rest + panel_gap) * squeeze),
                    gui_.px(least) * squeeze);
  };
  const Rect panel = (area.*cut)(std::round(limited(size * unit)));
  const Rect splitter = (area.*cut)(gui_.px(panel_gap));

  place_at(splitter.min);
  ImGui::InvisibleButton(name, {std::max(splitter.width(), 1.F), std::max(splitter.height(), 1.F)});
  explain(gui_, name, "Drag to resize");
  if (ImGui::IsItemHovered() || ImGui::IsItemActive()) {
    ImGui::SetMouseCursor(axis == 0 ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
    gui_.canvas().fill(splitter.inset(gui_.px(3)), gui_.theme().accent, 0);
  }
  if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left, 1)) {
    const float pointer = Vec2(ImGui::GetMousePos())[axis];
    size = limited((from_start ? pointer - whole.min[axis] : whole.max[axis] - pointer) -
                   gui_.px(panel_gap) / 2) /
           unit;
  }
  return panel;
}

void PanelLayout::take_keys(bool was_typing, bool had_popup) {
  FrameInput& input = gui_.input();
  if (!input.dropped.empty()) state_.open({input.dropped});
  if (input.close_requested) state_.quit();
  const bool pastes_over_gallery =
      state_.dialog == Dialog::gallery && input.key == KeyChord{GLFW_KEY_V, GLFW_MOD_CONTROL};
  if (had_popup && !pastes_over_gallery) return;
  if (walked_panel_ && gui_.take_key({GLFW_KEY_ESCAPE}) && !was_typing) walked_panel_.reset();
  if (was_typing || walked_panel_) {
    // Only function keys and commands pass a field or a panel that has the keys.
    input.typed.clear();
    const bool command =
        input.key &&
        (input.key->key >= GLFW_KEY_F1 ||
         (input.key->control() && input.key->key != GLFW_KEY_V && input.key->key < GLFW_KEY_ESCAPE));
    if (!command) input.key.reset();
  }
  maps_.take_keys();
  sweep_.take_keys();
  run_by_keys(actions_, gui_, state_);
}

void PanelLayout::walk_panels() {
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Left) || source_.editor().focused()) walked_panel_.reset();
  if (state_.take(PanelRequest::next_panel)) {
    source_.editor().set_focused(false);
    do {
      walked_panel_ = walked_panel_ ? (*walked_panel_ + 1) % walkable_panels.size() : 0;
    } while (!gui_.landmarks().contains(std::string("panel ") + walkable_panels.at(*walked_panel_)));
    gui_.focus_first_control(walkable_panels.at(*walked_panel_));
  }
  const auto walked = walked_panel_
                          ? gui_.landmarks().find(std::string("panel ") + walkable_panels.at(*walked_panel_))
                          : gui_.landmarks().end();
  if (walked != gui_.landmarks().end()) {
    ImGui::GetForegroundDrawList()->AddRect(walked->second.min, walked->second.max,
                                            packed(gui_.theme().accent), gui_.px(6));
  }
  ImGuiConfigFlags& flags = ImGui::GetIO().ConfigFlags;
  flags = walked_panel_ || popup_open_ ? flags | ImGuiConfigFlags_NavEnableKeyboard
                                       : flags & ~ImGuiConfigFlags_NavEnableKeyboard;
}

}  // namespace stridescope::ui
