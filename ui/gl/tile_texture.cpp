#include "ui/gl/tile_texture.h"

#include <bit>
#include <cstdlib>

namespace stridescope::ui {

TileRoute TileRoute::from_environment() {
  return {std::getenv("STRIDESCOPE_NO_INTEROP") != nullptr ? "STRIDESCOPE_NO_INTEROP is set" : ""};
}

void TileTexture::load(const MapTile& tile, TileRoute& route) {
  const Tile& cells = tile.cells;
  const size_t size_bytes = static_cast<size_t>(cells.request.samples.product()) * sizeof(Cell);
  reserve(size_bytes);
  if (!cells.on_device || !receive(*cells.on_device, size_bytes, route)) {
    const std::vector<Cell> downloaded = cells.on_device ? cells.on_device->download() : std::vector<Cell>();
    const std::vector<Cell>& samples = cells.on_device ? downloaded : cells.on_host;
    glBindBuffer(GL_TEXTURE_BUFFER, cells_.name());
    glBufferSubData(GL_TEXTURE_BUFFER, 0, static_cast<GLsizeiptr>(samples.size() * sizeof(Cell)),
                    samples.data());
  }
  glBindBuffer(GL_TEXTURE_BUFFER, paint_.name());
  glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(tile.paint.size() * sizeof(Colour)),
               tile.paint.data(), GL_DYNAMIC_DRAW);
}

void TileTexture::bind() const {
  glActiveTexture(GL_TEXTURE1);
  glBindTexture(GL_TEXTURE_BUFFER, paint_texture_.name());
  glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, paint_.name());
  glActiveTexture(GL_TEXTURE0);
  glBindTexture(GL_TEXTURE_BUFFER, cell_texture_.name());
  glTexBuffer(GL_TEXTURE_BUFFER, GL_RG32UI, cells_.name());
}

// Registering a buffer with CUDA is slow, so the storage only ever grows.
void TileTexture::reserve(size_t size_bytes) {
  if (size_bytes <= capacity_bytes_) return;
  interop_.reset();
  capacity_bytes_ = std::bit_ceil(size_bytes);
  glBindBuffer(GL_TEXTURE_BUFFER, cells_.name());
  glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(capacity_bytes_), nullptr, GL_DYNAMIC_DRAW);
}

bool TileTexture::receive(const DeviceSamples& samples, size_t size_bytes, TileRoute& route) {
  route.tried = true;
  if (!route.interop_problem.empty()) return false;
  if (!interop_) interop_ = InteropBuffer::attach(cells_.name(), route.interop_problem);
  if (!interop_) return false;
  if (interop_->receive(samples, size_bytes)) return true;
  route.interop_problem = "CUDA could not write to the GL buffer";
  return false;
}

}  // namespace stridescope::ui
