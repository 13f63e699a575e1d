#include "ui/panels/map_panel.h"

#include <fmt/core.h>

#include <utility>

#include "ui/panels/stage_input.h"
#include "ui/toolkit/imgui_compat.h"
#include "ui/toolkit/widgets.h"

#include "gpu/model/wording.h"
#include "ui/map/comparison_frame.h"
#include "ui/map/pointer_picture.h"

namespace stridescope::ui {
namespace {

constexpr float fold_seconds = 1.1F;

}  // namespace

void MapPanel::draw(const Rect& rect) {
  const Panel panel(gui_, "Map", rect, Scrolling::none);
  Rect area = free_area();
  const Inspection& inspection = state_.inspection();
  const std::optional<size_t> diagram_step = inspection.diagram_step();
  if (inspection.run() == nullptr || (inspection.chosen_buffer() == nullptr && !diagram_step)) {
    draw_empty(area);
    return;
  }
  toolbar_.draw(area, board_.orbit().first_slice);
  const Rect step_line = area.cut_bottom(gui_.px(24));
  area.cut_bottom(gui_.px(8));
  timeline_.draw(area.cut_bottom(timeline_.height()));
  area.cut_bottom(gui_.px(8));
  animate_fold();
  if (diagram_step) {
    draw_pointer_legend(gui_.canvas(), step_line);
    draw_pointers(area, *diagram_step);
    return;
  }
  const Rect legend = area.cut_bottom(board_.legend_height(gui_.style(), area.width(), inspection));
  area.cut_bottom(gui_.px(6));
  if (inspection.veiled()) {
    board_.draw(gui_.canvas(), area, inspection, unfolded_);
    gui_.canvas().text(legend.centre(), anchor::centre, Font::small, gui_.theme().accent,
                       "Make your prediction, and the map will fill in");
    return;
  }
  step_bar_.draw(step_line);
  if (state_.pinned) draw_comparison(area);
  if (inspection.subjects().empty()) placeholder(gui_, area, "This buffer holds no bytes.");
  board_.draw(gui_.canvas(), area, inspection, unfolded_);
  draw_legend_or_banner(legend);
  follow_pointer(area);
  follow_selection();
}

void MapPanel::draw_pointers(const Rect& area, size_t step) {
  const Moment moment{state_.inspection().moment().run, step};
  const auto diagram = diagram_query_.current(state_.inspection().asker(), moment, true,
                                              [moment](Debugger& /*debugger*/, RunControl& /*control*/) {
                                                return pointer_diagram(*moment.run, moment.step);
                                              });
  if (!diagram) return;
  if (!*diagram) {
    placeholder(gui_, area,
                "The host's pointers are kept for the first 200 allocations, copies and launches. Choose one "
                "of those in the timeline.");
    return;
  }
  place_at(area.min);
  begin_region("pointers", area.size());
  take_line(draw_pointer_picture(
      gui_.canvas(), Rect::sized(free_area().min, {free_area().width(), area.height() - gui_.px(2)}),
      **diagram));
  ImGui::EndChild();
}

void MapPanel::draw_empty(const Rect& area) {
  const DocumentRunner& runner = state_.runner;
  const Document* document = runner.document();
  if (runner.running()) {
    placeholder(gui_, area, "Compiling and running…");
  } else if (document == nullptr) {
    placeholder(gui_, area, "Drop or paste a CUDA file here, or open one of the examples in the File menu.");
  } else if (runner.report() == nullptr && !runner.problem()) {
    placeholder(
        gui_, area,
        document->is_program()
            ? "This is a whole program. Its host code runs with your rights, so nothing starts until you "
              "click Run."
            : "This scenario hands the compiler folders of its own, so nothing starts until you click Run.");
    place_at(area.centre() + gui_.style().px(-26, 36));
    if (button(gui_, "Run##first", "Compiles and runs it (F5)", true)) state_.runner.run();
  } else {
    placeholder(gui_, area,
                state_.inspection().run() != nullptr
                    ? "This run allocated no device memory, so there is nothing to draw."
                    : "The maps appear once this runs. The findings say what is in the way.");
  }
}

// Where the two have the same layout, they zoom and pan together.
void MapPanel::draw_comparison(Rect& area) {
  ComparisonPlaces places =
      state_.pinned_is_edit ? draw_comparison_frame(gui_.canvas(), area, state_.inspection(), *state_.pinned,
                                                    {"Before", "After"})
                            : draw_comparison_frame(gui_.canvas(), area, *state_.pinned, state_.inspection());
  if (state_.pinned_is_edit) std::swap(places.pinned, places.current);
  area = places.current;
  place_at(places.control.min);
  if (link(gui_, state_.pinned_is_edit ? "Close" : "Unpin", "Ends the comparison (P)"))
    state_.later([this] { state_.toggle_pin(); });
  pinned_board_.take(board_.viewpoint());
  pinned_board_.draw(gui_.canvas(), places.pinned, *state_.pinned, unfolded_);
  const StageInput input(gui_, "Pinned maps", places.pinned);
  steer(pinned_board_, input);
  if (input.grabbed || input.zoom != 1) board_.take(pinned_board_.viewpoint());
}

void MapPanel::steer(MapBoard& board, const StageInput& input) {
  if (MapView* view = input.grabbed ? board.view_at(*input.grabbed) : nullptr) {
    const bool turns = state_.inspection().view().view == View::volume && !ImGui::GetIO().KeyShift;
    if (turns) board.orbit().turn(input.drag / gui_.px(140));
    if (!turns && !(view->on_overview(*input.grabbed) && view->jump_by_overview(ImGui::GetMousePos())))
      view->camera().pan(input.drag);
  }
  MapView* view = input.pointer ? board.view_at(*input.pointer) : nullptr;
  if (view != nullptr && input.zoom != 1) view->camera().zoom_at(*input.pointer, input.zoom);
}

void MapPanel::draw_legend_or_banner(const Rect& line) {
  const DocumentRunner& runner = state_.runner;
  const Inspection& inspection = runner.inspection();
  std::string text;
  if (const auto where = inspection.singled_out_line())
    text = fmt::format("Only the accesses of line {}", where->line);
  const bool behind = runner.edited() && runner.document()->is_program() && !runner.running();
  if (behind) text = "From before your edits. Run brings it up to date";
  if (runner.picture_is_stale()) text = "The last good picture";
  if (text.empty()) board_.explain(gui_.canvas(), line, inspection);
  gui_.canvas().text(line.centre(), anchor::centre, Font::small,
                     behind || runner.picture_is_stale() ? gui_.theme().note : gui_.theme().accent, text);
}

void MapPanel::animate_fold() {
  const View view = state_.inspection().view().view;
  const float target = view == View::addresses ? 1 : 0;
  if (view == View::volume || last_view_ == View::volume) unfolded_ = target;
  // After a rest, the time since the last frame is no part of the movement.
  const float stride =
      std::exchange(last_view_, view) != view ? 0.01F : ImGui::GetIO().DeltaTime / fold_seconds;
  unfolded_ += std::clamp(target - unfolded_, -stride, stride);
  if (unfolded_ != target) gui_.redraw_in(0);
}

void MapPanel::follow_pointer(const Rect& area) {
  Inspection& inspection = state_.inspection();
  const StageInput input(gui_, "Maps", area);
  steer(board_, input);
  MapView* view = input.pointer ? board_.view_at(*input.pointer) : nullptr;
  if (view == nullptr) return;
  const std::optional<Piece> piece = view->piece_at(*input.pointer);
  if (input.clicked && !view->jump_by_overview(*input.pointer)) {
    inspection.select({.piece = piece});
    revealed_ = piece;
  }
  if (!piece) return;
  inspection.point_at({.pick = {.piece = piece}});
  describe(*piece);
}

void MapPanel::describe(const Piece& piece) {
  const Inspection& inspection = state_.inspection();
  const MapSubject* subject = inspection.subject_for(piece.target);
  if (subject == nullptr) return;
  const Buffer& buffer =
      piece.target.is_buffer() ? inspection.run()->buffer(piece.target.index) : subject->buffer;
  std::string text = offset_text(buffer.name, piece.bytes.offset_bytes) + ": " +
                     whereabouts(buffer, piece.bytes.offset_bytes);
  for (const ArgumentView& argument : inspection.views_in(buffer)) {
    if (const std::string element = argument.element_text(piece.bytes.offset_bytes); !element.empty())
      text += "\n" + element;
  }
  if (const Probe* probe = inspection.hovered(); probe != nullptr && probe->piece == piece) {
    const char* verb = probe->detail.cell.written() ? "written" : "read";
    if (probe->thread) {
      const LaunchShape& shape = inspection.launch()->record.shape;
      text += fmt::format("\n{} by {}", verb, thread_text(shape, shape.place_of(*probe->thread)));
    }
    const std::optional<Bytes>& value = probe->detail.value;
    if (!value) text += "\nnever written";
    if (value && std::ssize(*value) == buffer.type.size_bytes())
      text += "\nholds " + format_element(buffer.type, *value);
  }
  show_tooltip(gui_, text);
}

void MapPanel::follow_selection() {
  const std::optional<Piece> piece = state_.inspection().selected_piece();
  MapView* view = piece ? board_.view_of(piece->target, piece->bytes.offset_bytes) : nullptr;
  const bool close_in = view != nullptr && state_.take(PanelRequest::close_in);
  if (view != nullptr && (std::exchange(revealed_, piece) != piece || close_in)) {
    view->reveal(piece->bytes.offset_bytes, close_in ? gui_.px(12) : 0);
    gui_.redraw_in(0);
  }
  const bool zoom_in = state_.take(PanelRequest::zoom_in);
  if (!zoom_in && !state_.take(PanelRequest::zoom_out)) return;
  for (MapView* shown : board_.shown()) {
    const std::optional<Quad> quad = shown == view ? view->quad_at(piece->bytes.offset_bytes) : std::nullopt;
    shown->camera().zoom_at(quad ? quad->front() : shown->camera().stage().centre(), zoom_in ? 1.5 : 1 / 1.5);
  }
}

void MapPanel::fit() {
  board_.fit();
  pinned_board_.fit();
}

void MapPanel::take_keys() {
  if (state_.hides_results()) return;
  for (const auto& [key, by] : arrow_keys) {
    if (gui_.take_key({key})) move_selection({by.x, by.y, 0});
    if (gui_.take_key({key, GLFW_MOD_CONTROL})) board_.orbit().turn(Vec2(by.x, by.y) * 0.15F);
    if (!gui_.take_key({key, GLFW_MOD_SHIFT})) continue;
    board_.orbit().first_slice = std::max<int64_t>(0, board_.orbit().first_slice + by.y);
    move_selection({0, 0, by.y});
  }
}

void MapPanel::move_selection(Index3 by) {
  Inspection& inspection = state_.inspection();
  if (inspection.subjects().empty()) return;
  const std::optional<Piece> piece = inspection.selected_piece();
  const MapView* map = piece ? board_.view_of(piece->target, piece->bytes.offset_bytes) : nullptr;
  const MapSubject* subject = map != nullptr ? &map->subject() : nullptr;
  Index3 element;
  if (subject != nullptr) {
    const Layout& view = subject->view;
    element = view.locate(std::clamp<int64_t>(piece->bytes.offset_bytes, 0, subject->buffer.size_bytes - 1))
                  .element;
    element = {std::clamp<int64_t>(element.x + by.x, 0, view.columns() - 1),
               std::clamp<int64_t>(element.y + by.y, 0, view.extent.y - 1),
               std::clamp<int64_t>(element.z + by.z, 0, view.extent.z - 1)};
  } else {
    subject = inspection.subject_for(buffer_target(inspection.chosen_buffer()->id));
  }
  if (const auto moved = subject != nullptr ? subject->piece_at(subject->view, element) : std::nullopt)
    inspection.select({.piece = moved});
}

}  // namespace stridescope::ui
