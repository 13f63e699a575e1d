#include "ui/map/rows_projection.h"

#include <fmt/core.h>

#include <cmath>

#include "gpu/model/wording.h"

namespace stridescope::ui {
namespace {

constexpr float caption_height = 22;
constexpr float ruler_height = 19;
constexpr float overrun_height = 28;
constexpr float roomy_cell = 44;
constexpr int64_t most_slices_drawn = 16384;

std::string row_offset(const MapSubject& subject, int64_t row, int64_t slice) {
  return fmt::format("{:+} B", subject.view.offset_of({0, row, slice}));
}

void draw_ghost(Canvas& canvas, const Rect& place, bool is_cell) {
  const Colour colour = canvas.theme().fault;
  canvas.fill(place, colour.faded(is_cell ? 0.3F : 0.6F), is_cell ? canvas.style().px(2) : 0);
  if (is_cell) canvas.outline(place, colour, canvas.style().px(2), canvas.style().px(1));
}

}  // namespace

RowsProjection::RowsProjection(const ProjectionInput& input, Camera& camera)
    : subject_(input.subject),
      area_(input.area),
      columns_(columns_to_show(subject_.view, input.shown_padding_columns)),
      ghosts_before_(subject_.ghost_rows(false)),
      ghosts_after_(subject_.ghost_rows(true)),
      missed_(input.missed.begin(), input.missed.end()),
      labels_width_(
          input.style.px(10) +
          std::max(input.style.width_of(Font::mono_small,
                                        row_label(subject_, subject_.view.extent.y + ghosts_after_ - 1)),
                   input.style.width_of(Font::mono_small, row_label(subject_, -ghosts_before_)))),
      shows_offsets_(!subject_.wrapped() && subject_.view.extent.y > 1 &&
                     area_.width() >= input.style.px(440)) {
  const Style& style = input.style;
  const Index3 extent = subject_.view.extent;
  set_cut(subject_.view, subject_.last_row_columns());
  const WorldPoint slice_size(columns_, extent.y);
  const double gap = std::ceil(std::max(slice_size.x, slice_size.y) / 12);
  slice_spacing_ = slice_size + WorldPoint(gap, std::max(2.0, gap * 1.5));

  Rect stage = area_;
  stage.cut_left(labels_width_ +
                 (shows_offsets_
                      ? style.width_of(Font::mono_small,
                                       row_offset(subject_, extent.y + ghosts_after_ - 1, extent.z - 1)) +
                            style.px(8)
                      : 0));
  stage.cut_top(style.px(caption_height + ruler_height + (subject_.before ? overrun_height : 0)));
  stage.cut_bottom(style.px((subject_.after ? overrun_height : 0) + (extent.z > 1 ? ruler_height : 0)));
  const auto cell_size = [&](int64_t across) {
    const WorldPoint size = WorldPoint(stage.size()) / world_size(across);
    return std::min(size.x, size.y);
  };
  for (int64_t across = 2; across <= std::min(extent.z, most_slices_drawn); ++across) {
    if (cell_size(across) >= cell_size(slices_across_)) slices_across_ = across;
  }
  camera.frame(stage, world_size(slices_across_), style.px(roomy_cell), true, input.most_cell_pixels);
  camera_ = camera;
  set_detail(sheet_for(camera_));

  if (camera_.shows_all()) return;
  const float side = std::min(style.px(132), std::min(stage.width(), stage.height()) / 2.5F);
  const WorldPoint world = camera_.world_size();
  const Vec2 size = Vec2(world / std::max(world.x, world.y)) * side + Vec2(1);
  minimap_.frame(Rect::sized(stage.max - size - style.px(10, 10), size), world, side);
  set_overview(sheet_for(minimap_));
}

WorldPoint RowsProjection::natural_size(const MapSubject& subject, int64_t shown_padding_columns) {
  const Layout& view = subject.view;
  return WorldPoint(columns_to_show(view, shown_padding_columns),
                    view.extent.y + subject.ghost_rows(false) + subject.ghost_rows(true)) *
         std::sqrt(to_double(view.extent.z));
}

WorldPoint RowsProjection::world_size(int64_t slices_across) const {
  const WorldPoint slices(slices_across, ceil_div(cut().extent.z, slices_across));
  return (slices - 1.0) * slice_spacing_ +
         WorldPoint(columns_, ghosts_before_ + cut().extent.y + ghosts_after_);
}

WorldPoint RowsProjection::world_of(Index3 element) const {
  return WorldPoint(element.z % slices_across_, element.z / slices_across_) * slice_spacing_ +
         WorldPoint(std::min(element.x, columns_), ghosts_before_ + element.y);
}

Sheet RowsProjection::sheet_for(const Camera& camera) const {
  const Index3 extent = cut().extent;
  const int64_t step = step_for(camera.cell_pixels());
  Sheet sheet{.step = {step, step, 1}, .clip = camera.stage()};
  const CellSpan across = camera.visible(0, 0, slice_spacing_.x, slices_across_);
  const CellSpan down =
      camera.visible(1, to_double(ghosts_before_), slice_spacing_.y, ceil_div(extent.z, slices_across_));
  const auto cell = to_float(camera.cell_pixels());
  for (int64_t index = 0; index < std::min(across.count() * down.count(), most_slices_drawn); ++index) {
    const int64_t slice =
        (down.first + index / across.count()) * slices_across_ + across.first + index % across.count();
    const WorldPoint corner = world_of({0, 0, slice});
    const CellSpan columns = camera.visible(0, corner.x, 1, columns_);
    const CellSpan rows = camera.visible(1, corner.y, 1, extent.y);
    if (slice >= extent.z || columns.count() <= 0 || rows.count() <= 0) continue;
    const Index3 first{columns.first, rows.first, slice};
    // A buffer far longer than it is wide must not vanish between two pixels.
    const Vec2 size{std::max(cell, 2 / to_float(columns_)), std::max(cell, 2 / to_float(extent.y))};
    sheet.patches.push_back(
        {camera.to_screen(world_of(first)), {size.x, 0}, {0, size.y}, first, columns.count(), rows.count()});
  }
  return sheet;
}

Rect RowsProjection::picture() const {
  return Rect{camera_.to_screen({0, 0}), camera_.to_screen(camera_.world_size())}.within(camera_.stage());
}

void RowsProjection::annotate(Canvas& canvas) const {
  const std::vector<Patch>& patches = detail().patches;
  draw_captions(canvas);
  draw_overruns(canvas);
  draw_ghosts(canvas);
  if (patches.empty()) return;
  const bool roomy =
      std::min(slice_spacing_.x, slice_spacing_.y * 2) * camera_.cell_pixels() >= canvas.style().px(56);
  if (!roomy && cut().extent.z > 1) return;
  for (const Patch& patch : patches) {
    if (patch.origin.y == patches.front().origin.y) draw_column_ruler(canvas, patch);
    if (patch.origin.x == patches.front().origin.x) draw_row_ruler(canvas, patch);
    if (cut().extent.z > 1) draw_slice_label(canvas, patch);
    if (folded()) draw_fold(canvas, patch);
  }
}

void RowsProjection::draw_captions(Canvas& canvas) const {
  const Style& style = canvas.style();
  const Rect shown = picture();
  const float y =
      shown.min.y - style.px(ruler_height + caption_height / 2 + (subject_.before ? overrun_height : 0));
  std::string padding =
      cut().padding_bytes() > 0
          ? fmt::format("padding, {}{}", size_text(cut().padding_bytes()), folded() ? ", folded" : "")
          : "";
  const std::string caption = row_caption(subject_, style, area_.width());
  if (style.width_of(Font::text, caption) + style.width_of(Font::small, padding) + style.px(16) >
      area_.width())
    padding.clear();

  // Each stands over its own columns as far as there is room.
  const float edge = std::clamp(camera_.to_screen({cut().extent.x, 0}).x, shown.min.x, shown.max.x);
  const float split = cut().extent.z > 1 ? shown.max.x : edge;
  const float width = style.width_of(Font::text, caption);
  const float padding_width = padding.empty() ? 0 : style.width_of(Font::small, padding) + style.px(16);
  const float left =
      std::max(area_.min.x, std::min((shown.min.x + split - width) / 2, area_.max.x - width - padding_width));
  canvas.text({left, y}, anchor::left, Font::text, canvas.theme().text, caption);
  const float right = std::min(
      std::max((split + shown.max.x + padding_width - style.px(16)) / 2, left + width + padding_width),
      area_.max.x);
  canvas.text({right, y}, anchor::right, Font::small, canvas.theme().dim, padding);
}

void RowsProjection::draw_column_ruler(Canvas& canvas, const Patch& patch) const {
  const Style& style = canvas.style();
  const int64_t end =
      std::min(patch.first.x + patch.columns, folded() ? columns_ - fold_columns(cut()) : columns_);
  const float widest = style.width_of(Font::mono_small, std::to_string(end));
  const int64_t step = ruler_step(camera_.cell_pixels(), widest + style.px(cut().extent.x > 16 ? 40 : 24));
  const Rect shown = picture();
  const float y = shown.min.y - style.px(ruler_height / 2 + (subject_.before ? overrun_height : 0));
  for (int64_t column = round_up(patch.first.x, step); column < end; column += step) {
    const float x = patch.point(to_float(column - patch.first.x) + 0.5F, 0).x;
    if (x < shown.min.x || x > shown.max.x || x + widest / 2 > area_.max.x) continue;
    canvas.text({x, y}, anchor::centre, Font::mono_small, canvas.theme().dim, std::to_string(column));
  }
}

void RowsProjection::draw_row_ruler(Canvas& canvas, const Patch& patch) const {
  const Style& style = canvas.style();
  const int64_t step =
      ruler_step(camera_.cell_pixels(), style.px(camera_.cell_pixels() >= style.px(17) ? 17 : 26));
  const Rect shown = picture();
  // Ghost rows are counted on from the buffer's own.
  const bool is_flat = cut().extent.z == 1;
  const int64_t first =
      is_flat && patch.first.y == 0 ? -(ghosts_before_ / step * step) : round_up(patch.first.y, step);
  const int64_t end = patch.first.y + patch.rows +
                      (is_flat && patch.first.y + patch.rows == cut().extent.y ? ghosts_after_ : 0);
  for (int64_t row = first; row < end; row += step) {
    const float y = patch.point(0, to_float(row - patch.first.y) + 0.5F).y;
    if (y < shown.min.y || y > shown.max.y || y + style.px(7) > area_.max.y) continue;
    const Colour colour = row < 0 || row >= cut().extent.y ? canvas.theme().fault : canvas.theme().dim;
    canvas.text({shown.min.x - style.px(9), y}, anchor::right, Font::mono_small, colour,
                row_label(subject_, row));
    if (shows_offsets_)
      canvas.text({shown.min.x - labels_width_ - style.px(7), y}, anchor::right, Font::mono_small,
                  canvas.theme().dim.faded(0.7F), row_offset(subject_, row, patch.first.z));
  }
}

// Rows before the start belong to the first slice, and those past the end to the last.
void RowsProjection::draw_ghosts(Canvas& canvas) const {
  constexpr int most_shapes = 6000;
  const Layout& view = cut();
  const ScopedClip clip(canvas, camera_.stage());
  const Colour colour = canvas.theme().fault;
  const auto place_of = [&](int64_t first_column, int64_t end_column, int64_t row, int64_t rows) {
    const int64_t slice = row < 0 ? 0 : view.extent.z - 1;
    const WorldPoint corner = world_of({0, row - slice * view.extent.y, slice});
    const Vec2 least = camera_.to_screen(corner + WorldPoint(std::min(first_column, columns_ - 1), 0));
    return Rect{least, glm::max(camera_.to_screen(corner + WorldPoint(std::min(end_column, columns_), rows)),
                                least + 1.F)};
  };
  for (const auto& [row, rows] :
       {std::pair{-ghosts_before_, ghosts_before_}, {view.extent.y * view.extent.z, ghosts_after_}}) {
    if (rows > 0) canvas.fill(place_of(0, columns_, row, rows), colour.faded(0.08F), 0);
  }
  const bool has_cells = camera_.cell_pixels() >= canvas.style().px(7);
  int shapes = 0;
  for (const ByteRange& range : missed_) {
    for (int64_t at = range.offset_bytes; at < range.end_bytes() && shapes < most_shapes;) {
      const int64_t row = (at + ghosts_before_ * view.pitch_bytes()) / view.pitch_bytes() - ghosts_before_;
      const int64_t column = (at - row * view.pitch_bytes()) / view.element_bytes;
      const int64_t row_end = std::min(range.end_bytes() - row * view.pitch_bytes(), view.pitch_bytes());
      const int64_t end_column = has_cells ? column + 1 : ceil_div(row_end, view.element_bytes);
      at = row * view.pitch_bytes() + std::min(end_column * view.element_bytes, view.pitch_bytes());
      const Rect place = place_of(column, end_column, row, 1).inset(has_cells ? canvas.style().px(1) : 0);
      if (place.within(camera_.stage()).empty()) continue;
      ++shapes;
      draw_ghost(canvas, place, has_cells);
    }
  }
}

// A tear down the padding, as on a drawing of something too long for the page.
void RowsProjection::draw_fold(Canvas& canvas, const Patch& patch) const {
  const Rect bounds = patch.bounds().within(camera_.stage());
  const float x = patch.point(to_float(columns_ - patch.first.x) - to_float(fold_columns(cut())) / 2, 0).x;
  const float tooth = canvas.style().px(7);
  std::vector<Vec2> tear;
  for (int index = 0; to_float(index - 1) * tooth < bounds.height(); ++index) {
    tear.emplace_back(x + (index % 2 == 0 ? -0.4F : 0.4F) * tooth, bounds.min.y + to_float(index) * tooth);
  }
  const ScopedClip clip(canvas, bounds);
  canvas.stroke(tear, canvas.theme().panel, canvas.style().px(5), false);
  canvas.stroke(tear, canvas.theme().dim, canvas.style().px(1), false);
}

void RowsProjection::draw_slice_label(Canvas& canvas, const Patch& patch) const {
  const Style& style = canvas.style();
  const Rect bounds = patch.bounds();
  const bool has_room =
      (slice_spacing_.y - to_double(cut().extent.y)) * camera_.cell_pixels() >= style.px(16);
  if (!has_room || (ghosts_after_ > 0 && patch.first.z + 1 == cut().extent.z) ||
      bounds.max.y > camera_.stage().max.y + 1 || patch.first.y + patch.rows < cut().extent.y)
    return;
  const ScopedClip clip(canvas, area_);
  canvas.text({bounds.within(camera_.stage()).centre().x, bounds.max.y + style.px(9)}, anchor::centre,
              Font::small, canvas.theme().dim, fmt::format("slice {}", patch.first.z));
}

void RowsProjection::draw_overruns(Canvas& canvas) const {
  const Style& style = canvas.style();
  const Rect shown = picture();
  for (const bool past_the_end : {false, true}) {
    const std::optional<Overrun>& overrun = past_the_end ? subject_.after : subject_.before;
    if (!overrun) continue;
    const std::string caption = overrun_caption(*overrun, past_the_end, style, area_.width() - style.px(16));
    const float width = std::max(shown.width(), style.width_of(Font::small, caption) + style.px(14));
    const float below = shown.max.y + style.px(cut().extent.z > 1 ? ruler_height + 5 : 5);
    const Vec2 corner{std::max(area_.min.x, std::min(shown.centre().x - width / 2, area_.max.x - width)),
                      past_the_end ? below : shown.min.y - style.px(overrun_height - 1)};
    const Rect bar = Rect::sized(corner, {width, style.px(overrun_height - 6)});
    canvas.fill(bar, canvas.theme().fault.faded(0.14F), style.px(4));
    canvas.outline(bar, canvas.theme().fault, style.px(4), style.px(1));
    canvas.text(bar.centre(), anchor::centre, Font::small, canvas.theme().fault, caption);
  }
}

void RowsProjection::annotate_overview(Canvas& canvas) const {
  const Style& style = canvas.style();
  const Rect seen = Rect{minimap_.to_screen(camera_.to_world(camera_.stage().min)),
                         minimap_.to_screen(camera_.to_world(camera_.stage().max))}
                        .within(minimap_.stage());
  const Rect marker = Rect::around(
      seen.centre(), {std::max(seen.width(), style.px(6)), std::max(seen.height(), style.px(6))});
  canvas.outline(minimap_.stage().inset(-style.px(4)), canvas.theme().border, style.px(4), style.px(1));
  canvas.outline(marker, canvas.theme().panel, 0, style.px(4));
  canvas.outline(marker, canvas.theme().text, 0, style.px(1.5F));
}

}  // namespace stridescope::ui
