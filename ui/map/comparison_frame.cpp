#include "ui/map/comparison_frame.h"

#include "gpu/debugger/queries/comparison.h"
#include "gpu/model/wording.h"

namespace stridescope::ui {
namespace {

void draw_figure(Canvas& canvas, const Rect& box, const ComparedFigure& figure) {
  const Style& style = canvas.style();
  const Theme& theme = canvas.theme();
  const bool same = figure.current == figure.pinned;
  const bool better = (figure.current > figure.pinned) == figure.more_is_better;
  const auto change_in = [&](std::string (*number)(int64_t)) {
    return same ? number(figure.current) + " in both"
                : number(figure.pinned) + " → " + number(figure.current);
  };
  const bool roomy = style.width_of(Font::mono_small, change_in(grouped)) <= box.width();
  canvas.fill(box, theme.raised, style.px(5));
  canvas.text(box.centre() - style.px(0, 10), anchor::centre, Font::small, theme.dim,
              style.fitted(Font::small, figure.name, box.width()));
  canvas.text(box.centre() + style.px(0, 10), anchor::centre, Font::mono_small,
              same ? theme.text : (better ? theme.good : theme.note),
              style.fitted(Font::mono_small, change_in(roomy ? grouped : rounded), box.width()));
}

void draw_side_title(Canvas& canvas, const Rect& line, const std::string& side,
                     const Inspection& inspection) {
  const Moment& moment = inspection.moment();
  const std::string label =
      moment.step < moment.run->steps.size() ? moment.run->steps[moment.step].label : "";
  canvas.text({line.min.x, line.centre().y}, anchor::left, Font::small, canvas.theme().dim,
              canvas.style().fitted(Font::small, side + ": " + label, line.width()));
}

}  // namespace

ComparisonPlaces draw_comparison_frame(Canvas& canvas, Rect area, const Inspection& pinned,
                                       const Inspection& current, const std::array<std::string, 2>& titles) {
  const Style& style = canvas.style();
  Rect table = area.cut_top(style.px(46));
  const auto figures = compare(pinned.launch(), current.launch());
  const float column_width = table.width() / to_float(figures.size());
  for (const ComparedFigure& figure : figures)
    draw_figure(canvas, table.cut_left(column_width).inset(style.px(3, 0)), figure);
  area.cut_top(style.px(6));

  const float half = std::floor(area.width() / 2) - style.px(10);
  ComparisonPlaces places{area.cut_left(half), area.cut_right(half)};
  canvas.line({{area.centre().x, area.min.y}, {area.centre().x, area.max.y}}, canvas.theme().border);
  Rect title = places.pinned.cut_top(style.px(20));
  places.control = title.cut_right(style.px(40));
  draw_side_title(canvas, title, titles[0], pinned);
  draw_side_title(canvas, places.current.cut_top(style.px(20)), titles[1], current);
  return places;
}

}  // namespace stridescope::ui
