#include "ui/picture/svg_canvas.h"

#include <fmt/core.h>

#include <glm/common.hpp>
#include <glm/geometric.hpp>

#include "gpu/base/text.h"

namespace stridescope::ui {
namespace {

std::string svg_paint(std::string_view property, Colour colour) {
  const std::string opacity =
      colour.alpha < UINT8_MAX ? fmt::format(R"( {}-opacity="{:.2f}")", property, colour.alpha / 255.0) : "";
  return fmt::format(R"({}="#{:06x}"{})", property, colour.rgb(), opacity);
}

std::string svg_box(const Rect& rect) {
  return fmt::format(R"(x="{:.5g}" y="{:.5g}" width="{:.5g}" height="{:.5g}")", rect.min.x, rect.min.y,
                     std::max(rect.width(), 0.F), std::max(rect.height(), 0.F));
}

std::string svg_points(std::span<const Vec2> points) {
  std::string text;
  for (const Vec2 point : points) text += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  return text;
}

std::string svg_data_url(std::string_view png) { return "data:image/png;base64," + base64(png); }

}  // namespace

std::string SvgCanvas::document() const {
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{0}" height="{1}" viewBox="0 0 {0} {1}" xml:space="preserve" style="font-variant-ligatures:none;letter-spacing:0.01px">
<pattern id="hatch" width="{2}" height="{2}" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="{3}" height="{2}" {4}/></pattern>
<rect width="{0}" height="{1}" {5}/>
{6}</svg>
)svg",
      size_.x, size_.y, style().px(5), style().px(1), svg_paint("fill", theme().faint.faded(0.8F)),
      svg_paint("fill", theme().panel), body_);
}

void SvgCanvas::fill(const Rect& rect, Colour colour, float rounding) {
  body_ += fmt::format("<rect {} rx=\"{:.3g}\" {}/>\n", svg_box(rect), rounding, svg_paint("fill", colour));
}

void SvgCanvas::outline(const Rect& rect, Colour colour, float rounding, float thickness) {
  body_ += fmt::format("<rect {} rx=\"{:.3g}\" fill=\"none\" {} stroke-width=\"{:.3g}\"/>\n", svg_box(rect),
                       rounding, svg_paint("stroke", colour), thickness);
}

void SvgCanvas::fill_shape(std::span<const Vec2> points, Colour colour) {
  body_ += fmt::format("<polygon points=\"{}\" {}/>\n", svg_points(points), svg_paint("fill", colour));
}

void SvgCanvas::stroke(std::span<const Vec2> points, Colour colour, float thickness, bool closed) {
  body_ += fmt::format("<{} points=\"{}\" fill=\"none\" {} stroke-width=\"{:.3g}\"/>\n",
                       closed ? "polygon" : "polyline", svg_points(points), svg_paint("stroke", colour),
                       thickness);
}

void SvgCanvas::cells(const CellDrawing& drawing) {
  for (const Patch& patch : drawing.patches) {
    const Vec2 cell{glm::length(patch.across), glm::length(patch.down)};
    const Vec2 counts(patch.columns, patch.rows);
    if (cell.x * cell.y == 0) continue;
    const Vec2 across = patch.across / cell.x;
    const Vec2 down = patch.down / cell.y;
    body_ += fmt::format("<g transform=\"matrix({} {} {} {} {} {})\">\n", across.x, across.y, down.x, down.y,
                         patch.origin.x, patch.origin.y);
    if (std::min(cell.x, cell.y) >= style().px(5)) {
      fill({Vec2(0), counts * cell}, theme().panel, 0);
      add_large_cells(renderer_->colours(drawing, patch, counts), cell);
    } else {
      const float data_columns =
          patch.column_axis == Axis::x ? to_float(drawing.view.extent.x - patch.first.x) : counts.x;
      add_small_cells(renderer_->colours(drawing, patch, glm::min(counts, glm::ceil(counts * cell))),
                      counts * cell, std::max(data_columns, 0.F) * cell.x);
    }
    body_ += "</g>\n";
  }
}

void SvgCanvas::add_large_cells(const Image& colours, Vec2 cell) {
  const float rounding = std::min(std::min(cell.x, cell.y) / 10, style().px(3));
  for (int index = 0; index < colours.width * colours.height; ++index) {
    const Vec2 place(index % colours.width, index / colours.width);
    const Colour colour = colours.at(place);
    if (colour.alpha == 0) continue;
    const Rect box = Rect::sized(place * cell, cell).inset(rounding / 3);
    fill(box, Colour(colour.rgb()), rounding);
    if (CellKind{colour.alpha}.padding())
      body_ += fmt::format("<rect {} fill=\"url(#hatch)\"/>\n", svg_box(box));
    if (CellKind{colour.alpha}.faulty())
      outline(box.inset(rounding / 4), theme().fault, rounding, std::max(rounding / 2, 1.5F));
  }
}

// A shape for each would make a file of many megabytes.
void SvgCanvas::add_small_cells(Image colours, Vec2 size, float data_width) {
  const Rect padding{{data_width, 0}, size};
  for (Colour& colour : colours.pixels) {
    if (colour.alpha == 0 || CellKind{colour.alpha}.faulty())
      colour = colour.alpha == 0 ? theme().panel : theme().fault;
  }
  body_ += fmt::format(
      "<image {} preserveAspectRatio=\"none\" image-rendering=\"optimizeSpeed\" "
      "style=\"image-rendering:pixelated\" xlink:href=\"{}\"/>\n",
      svg_box({Vec2(0), size}), svg_data_url(encode_png(colours)));
  if (!padding.empty()) body_ += fmt::format("<rect {} fill=\"url(#hatch)\"/>\n", svg_box(padding));
}

void SvgCanvas::push_clip(const Rect& rect) {
  body_ += fmt::format("<clipPath id=\"clip{0}\"><rect {1}/></clipPath><g clip-path=\"url(#clip{0})\">\n",
                       clip_count_++, svg_box(rect));
}

void SvgCanvas::pop_clip() { body_ += "</g>\n"; }

// The width is stated, so that a viewer without our fonts keeps the layout.
void SvgCanvas::put_text(Vec2 corner, Font font, Colour colour, std::string_view text) {
  const float height = style().line_height(font);
  body_ += fmt::format(
      "<text x=\"{}\" y=\"{:.1f}\" font-family=\"{}\" font-size=\"{:.1f}\"{} textLength=\"{}\" "
      "{}>{}</text>\n",
      corner.x, corner.y + 0.79F * height,
      is_monospaced(font) ? "JetBrains Mono, monospace" : "Inter, sans-serif",
      height / (is_monospaced(font) ? 1.32F : 1.21F), is_bold(font) ? " font-weight=\"600\"" : "",
      style().width_of(font, text), svg_paint("fill", colour), escaped_for_xml(text));
}

}  // namespace stridescope::ui
