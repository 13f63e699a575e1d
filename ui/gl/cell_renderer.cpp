#include "ui/gl/cell_renderer.h"

#include <bit>
#include <cstddef>

#include "ui/assets.h"

namespace stridescope::ui {
namespace {

static_assert(Cell::thread_bits == 34 && Cell::count_limit == 63 && Cell::read_bit == uint64_t{1} << 40 &&
                  Cell::fault_bit == uint64_t{1} << 43 && dimmed_bit == uint64_t{1} << 46,
              "shaders/cell_colour.glsl decodes this layout");

// A patch as shaders/cells.vert takes it.
struct PatchInstance {
  std::array<float, 3> origin_and_brightness;
  std::array<float, 4> across_and_down;
  std::array<GLint, 3> first;
  std::array<GLint, 4> counts_and_axes;
};

template <class Value>
GLint gl_int(Value value) {
  return static_cast<GLint>(value);
}

GLuint gl_unsigned(int64_t value) { return static_cast<GLuint>(value); }

PatchInstance instance_of(const Patch& patch) {
  return {{patch.origin.x, patch.origin.y, patch.brightness},
          {patch.across.x, patch.across.y, patch.down.x, patch.down.y},
          {gl_int(patch.first.x), gl_int(patch.first.y), gl_int(patch.first.z)},
          {gl_int(patch.columns), gl_int(patch.rows), gl_int(patch.column_axis), gl_int(patch.row_axis)}};
}

void set_colours(GLint uniform, std::span<const Colour> colours) {
  std::vector<float> channels;
  for (const Colour colour : colours) {
    for (const uint8_t channel : {colour.red, colour.green, colour.blue})
      channels.push_back(to_float(channel) / 255);
  }
  glUniform3fv(uniform, gl_int(colours.size()), channels.data());
}

void set_index(GLint uniform, Index3 index) {
  glUniform3i(uniform, gl_int(index.x), gl_int(index.y), gl_int(index.z));
}

}  // namespace

CellRenderer::CellRenderer()
    : program_({embedded::cells_vertex_shader()}, {embedded::shades_shader(), embedded::cell_colour_shader(),
                                                   embedded::cells_fragment_shader()}) {
  glBindVertexArray(vertex_array_.name());
  glBindBuffer(GL_ARRAY_BUFFER, instances_.name());
  constexpr GLsizei stride = sizeof(PatchInstance);
  const auto at = [](size_t offset) { return std::bit_cast<const void*>(offset); };
  glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, stride, at(offsetof(PatchInstance, origin_and_brightness)));
  glVertexAttribPointer(1, 4, GL_FLOAT, GL_FALSE, stride, at(offsetof(PatchInstance, across_and_down)));
  glVertexAttribIPointer(2, 3, GL_INT, stride, at(offsetof(PatchInstance, first)));
  glVertexAttribIPointer(3, 4, GL_INT, stride, at(offsetof(PatchInstance, counts_and_axes)));
  for (GLuint attribute = 0; attribute < 4; ++attribute) {
    glEnableVertexAttribArray(attribute);
    glVertexAttribDivisor(attribute, 1);
  }
}

void CellRenderer::begin_frame(const Theme& theme, float scale) {
  theme_ = &theme;
  scale_ = scale;
  ++frame_;
}

CellPainter::Paint CellRenderer::prepare(const CellDrawing& drawing) {
  return [this, drawing](const Rect& clip, Vec2 screen_size) {
    glScissor(static_cast<int>(clip.min.x), static_cast<int>(screen_size.y - clip.max.y),
              static_cast<int>(clip.width()), static_cast<int>(clip.height()));
    draw_patches(drawing, drawing.patches, screen_size, false);
  };
}

Image CellRenderer::colours(const CellDrawing& drawing, const Patch& patch, Vec2 size) {
  Patch spread = patch;
  spread.origin = Vec2(0);
  spread.across = {size.x / to_float(patch.columns), 0};
  spread.down = {0, size.y / to_float(patch.rows)};
  const OffscreenTarget target(size);
  glViewport(0, 0, gl_int(size.x), gl_int(size.y));
  glDisable(GL_SCISSOR_TEST);
  glClearColor(0, 0, 0, 0);
  glClear(GL_COLOR_BUFFER_BIT);
  draw_patches(drawing, {&spread, 1}, size, true);
  return read_pixels(size);
}

const TileTexture& CellRenderer::texture_for(const std::shared_ptr<const MapTile>& tile) {
  auto slot =
      std::ranges::find_if(loaded_, [&](const LoadedTile& loaded) { return loaded.tile.lock() == tile; });
  if (slot == loaded_.end()) {
    slot = std::ranges::find_if(loaded_, [&](const LoadedTile& loaded) {
      return loaded.tile.expired() || loaded.last_frame < frame_ - 1;
    });
    if (slot == loaded_.end()) slot = loaded_.emplace(loaded_.end());
    slot->tile = tile;
    slot->texture.load(*tile, route_);
  }
  slot->last_frame = frame_;
  return slot->texture;
}

void CellRenderer::draw_patches(const CellDrawing& drawing, std::span<const Patch> patches, Vec2 screen_size,
                                bool plain) {
  if (patches.empty() || !drawing.tile || drawing.tile->cells.request.samples.product() == 0) return;
  texture_for(drawing.tile).bind();
  program_.use();
  set_theme();
  set_map(drawing);
  glUniform2f(program_.uniform("screen_size"), screen_size.x, screen_size.y);
  glUniform1i(program_.uniform("plain"), gl_int(plain));

  std::vector<PatchInstance> instances(patches.size());
  std::ranges::transform(patches, instances.begin(), instance_of);
  glBindVertexArray(vertex_array_.name());
  glBindBuffer(GL_ARRAY_BUFFER, instances_.name());
  glBufferData(GL_ARRAY_BUFFER, static_cast<GLsizeiptr>(instances.size() * sizeof(PatchInstance)),
               instances.data(), GL_STREAM_DRAW);
  glDisable(GL_BLEND);
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, gl_int(instances.size()));
}

void CellRenderer::set_theme() const {
  set_colours(program_.uniform("series"), theme_->series);
  set_colours(program_.uniform("ramp"), theme_->ramp);
  set_colours(program_.uniform("panel_colour"), {&theme_->panel, 1});
  set_colours(program_.uniform("untouched_colour"), {&theme_->untouched, 1});
  set_colours(program_.uniform("padding_colour"), {&theme_->padding, 1});
  set_colours(program_.uniform("hatch_colour"), {&theme_->hatch, 1});
  set_colours(program_.uniform("fault_colour"), {&theme_->fault, 1});
  set_colours(program_.uniform("meant_colour"), {&theme_->text, 1});
  glUniform1f(program_.uniform("scale"), scale_);
}

void CellRenderer::set_map(const CellDrawing& drawing) const {
  const TileRequest& request = drawing.tile->cells.request;
  const auto shift = [](int64_t step) { return std::countr_zero(static_cast<uint64_t>(step)); };
  glUniform1i(program_.uniform("cells"), 0);
  glUniform1i(program_.uniform("paint"), 1);
  glUniform1i(program_.uniform("painted"), gl_int(!drawing.tile->paint.empty()));
  set_index(program_.uniform("tile_first"), request.first);
  set_index(program_.uniform("tile_shift"),
            {shift(request.step.x), shift(request.step.y), shift(request.step.z)});
  set_index(program_.uniform("tile_samples"), request.samples);

  const Index3 strides = drawing.view.stride_bytes;
  glUniform2i(program_.uniform("extent"), gl_int(drawing.view.extent.x), gl_int(drawing.view.extent.y));
  glUniform1i(program_.uniform("last_row_columns"), gl_int(drawing.last_row_columns));
  glUniform3ui(program_.uniform("stride_bytes"), gl_unsigned(strides.x), gl_unsigned(strides.y),
               gl_unsigned(strides.z));

  glUniform1ui(program_.uniform("origin_bytes"), gl_unsigned(drawing.view.offset_bytes));
  const Swizzle& swizzle = drawing.view.swizzle;
  set_index(program_.uniform("swizzle"), {swizzle.row_shift, swizzle.mask, swizzle.column_shift});
  glUniform1i(program_.uniform("dims"), gl_int(drawing.tile->has_dimmed));

  const LaunchShape& shape = drawing.tile->shape;
  glUniform1i(program_.uniform("colouring"), gl_int(drawing.colouring));
  glUniform1i(program_.uniform("shape"), gl_int(drawing.shape));
  glUniform1ui(program_.uniform("block_threads"), gl_unsigned(shape.block_threads()));
  glUniform1f(program_.uniform("block_side"), to_float(std::min(shape.block.x, shape.block.y)));
  glUniform2ui(program_.uniform("grid"), gl_unsigned(shape.grid.x), gl_unsigned(shape.grid.y));
  glUniform1f(program_.uniform("thread_count"), to_float(shape.thread_count()));
}

}  // namespace stridescope::ui
