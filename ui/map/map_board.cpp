#include "ui/map/map_board.h"

#include <glm/geometric.hpp>

#include "gpu/base/transformed.h"
#include "ui/map/legend.h"
#include "ui/map/share_room.h"

namespace stridescope::ui {
namespace {

constexpr size_t most_marks = 256;
constexpr size_t most_links = 64;

MapKey key_of(const MapSubject& subject) {
  return {subject.target.space, subject.target.index, subject.part};
}

Vec2 centre_of(const Quad& quad) { return (quad[0] + quad[2]) / 2.F; }

// An arc with an arrowhead at its end. The more there are, the fainter, so that the cells stay in sight.
void draw_link(Canvas& canvas, Vec2 from, Vec2 to, size_t link_count) {
  constexpr int segments = 20;
  const Style& style = canvas.style();
  const Vec2 bend = (from + to) / 2.F + Vec2(0, 0.12F * glm::distance(from, to));
  std::array<Vec2, segments + 1> arc{};
  for (size_t index = 0; index < arc.size(); ++index) {
    const float along = to_float(index) / segments;
    arc.at(index) = from * (1 - along) * (1 - along) + bend * 2.F * along * (1 - along) + to * along * along;
  }
  const Vec2 back = glm::normalize(bend - to) * style.px(9);
  const Vec2 side = Vec2(-back.y, back.x) * 0.4F;
  const float strength = std::clamp(2 / std::sqrt(to_float(link_count)), 0.35F, 1.F);
  if (strength == 1) canvas.stroke(arc, canvas.theme().panel.faded(0.6F), style.px(3.5F), false);
  canvas.stroke(arc, canvas.theme().text.faded(strength), style.scale() * (strength == 1 ? 1.2F : 1), false);
  canvas.fill_shape(std::array{to, to + back - side, to + back + side}, canvas.theme().text);
}

}  // namespace

void MapBoard::draw(Canvas& canvas, const Rect& area, const Inspection& inspection, float unfolded) {
  const std::vector<MapSubject>& subjects = inspection.subjects();
  std::erase_if(views_,
                [&](const auto& entry) { return std::ranges::count(subjects, entry.first, key_of) == 0; });
  shown_.clear();
  for (const MapSubject& subject : subjects) shown_.push_back(&views_[key_of(subject)]);
  if (subjects.empty()) return;

  const std::vector<Rect> areas = share_out(area, inspection, canvas.style());
  for (size_t index = 0; index < subjects.size(); ++index)
    shown_[index]->draw(canvas, areas[index], inspection, subjects[index], orbit_, unfolded,
                        most_cell_pixels(inspection, index, canvas.style()));
  const ScopedClip clip(canvas, area.inset(-canvas.style().px(4)));
  ring_thin_faults(canvas, inspection);
  draw_marks(canvas, inspection);
}

// Equal buffers get equal cells, and none outgrows the one at fault. It goes by the room that each had when
// it was last drawn.
double MapBoard::most_cell_pixels(const Inspection& inspection, size_t index, const Style& style) const {
  const std::vector<MapSubject>& subjects = inspection.subjects();
  const auto cell_count = [&](size_t n) {
    const WorldPoint size = shown_[n]->natural_size(subjects[n], inspection.view().view);
    return size.x * size.y;
  };
  double most = HUGE_VAL;
  for (size_t other = 0; other < subjects.size(); ++other) {
    const double cell_pixels = shown_[other]->camera().room_a_cell_pixels();
    if (other == index) continue;
    if (subjects[other].view.extent == subjects[index].view.extent) {
      most = std::min(most, cell_pixels);
    } else if (inspection.finding_in(subjects[other]) != nullptr &&
               inspection.finding_in(subjects[index]) == nullptr) {
      most = std::min(most, std::max(cell_pixels * std::sqrt(0.7 * cell_count(other) / cell_count(index)),
                                     to_double(style.px(8))));
    }
  }
  return most;
}

LegendSubject MapBoard::legend_subject(const Inspection& inspection) {
  const Buffer* chosen = inspection.chosen_buffer();
  const MapView* main = chosen != nullptr ? view_of(buffer_target(chosen->id)) : nullptr;
  return {inspection, main != nullptr ? main->tile() : nullptr,
          std::ranges::any_of(shown_, &MapView::shows_ghosts), rings_faults_};
}

float MapBoard::legend_height(const Style& style, float width, const Inspection& inspection) {
  return height_of_legend(style, width, legend_subject(inspection));
}

void MapBoard::explain(Canvas& canvas, const Rect& line, const Inspection& inspection) {
  draw_legend(canvas, line, legend_subject(inspection));
}

void MapBoard::ring_thin_faults(Canvas& canvas, const Inspection& inspection) {
  const Style& style = canvas.style();
  rings_faults_ = false;
  for (size_t index = 0; index < shown_.size(); ++index) {
    const MapSubject& subject = inspection.subjects()[index];
    const Finding* finding = inspection.finding_in(subject);
    if (finding == nullptr || !finding->offset_bytes || inspection.playback().accesses_done()) continue;
    const auto quad =
        shown_[index]->quad_at(std::clamp<int64_t>(*finding->offset_bytes, 0, subject.buffer.size_bytes - 1));
    if (!quad || glm::distance((*quad)[0], (*quad)[2]) >= style.px(3)) continue;
    const Rect ring = Rect::around(centre_of(*quad), style.px(22, 22));
    canvas.outline(ring, canvas.theme().panel, ring.width() / 2, style.px(5));
    canvas.outline(ring, canvas.theme().fault, ring.width() / 2, style.px(2));
    rings_faults_ = true;
  }
}

std::vector<Rect> MapBoard::share_out(const Rect& area, const Inspection& inspection,
                                      const Style& style) const {
  const View view = inspection.view().view;
  const Vec2 gap = style.px(18, 8);
  if (view == View::addresses) {
    const auto down = std::max<int64_t>(1, static_cast<int64_t>(area.height() / style.px(110)));
    return grid_of_places(area, shown_.size(), static_cast<size_t>(ceil_div(std::ssize(shown_), down)), gap);
  }
  std::vector<WorldPoint> sizes(shown_.size());
  for (size_t index = 0; index < sizes.size(); ++index)
    sizes[index] = shown_[index]->natural_size(inspection.subjects()[index], view);
  const RoomRules rules{gap, style.px(48, 42), style.px(130), style.px(44)};
  const std::vector<MapSubject>& subjects = inspection.subjects();
  const auto blamed = std::ranges::find_if(
      subjects, [&](const MapSubject& subject) { return inspection.finding_in(subject) != nullptr; });
  if (blamed == subjects.end()) return share_room(area, sizes, rules);
  return share_room_favouring(
      area, sizes,
      transformed(subjects,
                  [&](const MapSubject& subject) { return subject.view.extent == blamed->view.extent; }),
      rules);
}

Viewpoint MapBoard::viewpoint() const {
  Viewpoint viewpoint{orbit_};
  for (const auto& [key, view] : views_) viewpoint.cameras[key] = view.cameras();
  return viewpoint;
}

void MapBoard::take(const Viewpoint& viewpoint) {
  orbit_ = viewpoint.orbit;
  for (auto& [key, view] : views_) {
    if (const auto cameras = viewpoint.cameras.find(key); cameras != viewpoint.cameras.end())
      view.take(cameras->second);
  }
}

MapView* MapBoard::view_of(Target target) {
  const Target plain = plain_target(target);
  const auto found = views_.find({plain.space, plain.index, 0});
  return found == views_.end() ? nullptr : &found->second;
}

MapView* MapBoard::view_of(Target target, int64_t offset_bytes) {
  const auto found = std::ranges::find_if(shown_, [&](const MapView* view) {
    return view->subject().target == plain_target(target) && view->element_at_byte(offset_bytes);
  });
  return found != shown_.end() ? *found : view_of(target);
}

MapView* MapBoard::view_at(Vec2 point) {
  const auto found =
      std::ranges::find_if(shown_, [&](const MapView* view) { return view->area().contains(point); });
  return found == shown_.end() ? nullptr : *found;
}

void MapBoard::fit() {
  for (MapView* view : shown_) view->camera().fit();
}

void MapBoard::mark(Canvas& canvas, Target target, int64_t offset_bytes, Colour colour, float thickness) {
  const MapView* view = view_of(target, offset_bytes);
  std::optional<Quad> quad = view != nullptr ? view->quad_at(offset_bytes) : std::nullopt;
  if (!quad) return;
  const Style& style = canvas.style();
  if (glm::distance((*quad)[0], (*quad)[2]) < style.px(11)) {
    const Rect ring = Rect::around(centre_of(*quad), style.px(8, 8));
    quad = {ring.min, {ring.max.x, ring.min.y}, ring.max, {ring.min.x, ring.max.y}};
  }
  const ScopedClip clip(canvas, view->stage().inset(-style.px(4)));
  canvas.stroke(*quad, canvas.theme().panel, style.scale() * (thickness + 2), true);
  canvas.stroke(*quad, colour, style.scale() * thickness, true);
}

void MapBoard::mark_thread(Canvas& canvas, const Probe& probe, Colour colour) {
  const std::span accesses(probe.trace.accesses);
  for (const TracedAccess& traced : accesses.first(std::min(accesses.size(), most_marks))) {
    mark(canvas, traced.access.target, traced.access.offset_bytes, colour, 1.5F);
  }
  // Last, since a thread often reads the same texel in its own right too.
  for (const TracedAccess& traced : accesses.first(std::min(accesses.size(), most_marks))) {
    if (traced.is_moved)
      mark(canvas, traced.access.target, traced.access.offset_bytes, canvas.theme().note, 3);
  }
}

// What a thread reads leads to what it writes next.
void MapBoard::link_thread(Canvas& canvas, const Probe& probe) {
  std::vector<Vec2> reads;
  std::vector<std::pair<Vec2, Vec2>> links;
  for (const TracedAccess& traced : probe.trace.accesses) {
    const MapView* view = view_of(traced.access.target, traced.access.offset_bytes);
    const std::optional<Quad> quad =
        view != nullptr ? view->quad_at(traced.access.offset_bytes) : std::nullopt;
    if (quad && traced.op == AccessOp::load) reads.push_back(centre_of(*quad));
    if (traced.op == AccessOp::load) continue;
    for (const Vec2 read : std::exchange(reads, {})) {
      if (quad && glm::distance(read, centre_of(*quad)) > 1 && links.size() < most_links)
        links.emplace_back(read, centre_of(*quad));
    }
  }
  for (const auto& [from, to] : links) draw_link(canvas, from, to, links.size());
}

void MapBoard::draw_marks(Canvas& canvas, const Inspection& inspection) {
  const Theme& theme = canvas.theme();
  if (inspection.veiled()) {
    if (const auto& piece = inspection.selection().piece)
      mark(canvas, piece->target, piece->bytes.offset_bytes, theme.text, 2.5F);
    return;
  }
  if (const std::span playing = inspection.playback().current_accesses(); playing.size() <= most_marks) {
    for (const Access& access : playing)
      mark(canvas, access.target, access.offset_bytes, access.fault == Fault::none ? theme.text : theme.fault,
           1.5F);
  }
  if (const Probe* hovered = inspection.hovered()) mark_thread(canvas, *hovered, theme.accent);
  if (const auto& piece = inspection.pointing().pick.piece)
    mark(canvas, piece->target, piece->bytes.offset_bytes, theme.accent, 2);
  const Probe* selected = inspection.selected();
  if (selected != nullptr) {
    mark_thread(canvas, *selected, theme.text);
    link_thread(canvas, *selected);
  }
  if (const auto piece = inspection.selected_piece())
    mark(canvas, piece->target, piece->bytes.offset_bytes, theme.text, 2.5F);
}

}  // namespace stridescope::ui
