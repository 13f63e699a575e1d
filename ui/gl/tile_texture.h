// A tile's samples in a GL texture buffer, brought there by interop where that works.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "gpu/interop/gl_interop.h"
#include "ui/gl/gl_object.h"
#include "ui/state/map_tile.h"

namespace stridescope::ui {

// How tiles that are on a GPU reach GL.
struct TileRoute {
  std::string interop_problem;  // Once there is one, tiles go through the host.
  bool tried = false;

  // Set, the variable STRIDESCOPE_NO_INTEROP is such a problem.
  static TileRoute from_environment();
  [[nodiscard]] bool uses_interop() const { return tried && interop_problem.empty(); }
};

class TileTexture {
 public:
  void load(const MapTile& tile, TileRoute& route);
  // The cells go to texture unit 0, the paint to unit 1.
  void bind() const;

 private:
  void reserve(size_t size_bytes);
  bool receive(const DeviceSamples& samples, size_t size_bytes, TileRoute& route);

  GlObject cells_ = GlObject::buffer();
  GlObject cell_texture_ = GlObject::texture();
  GlObject paint_ = GlObject::buffer();
  GlObject paint_texture_ = GlObject::texture();
  size_t capacity_bytes_ = 0;
  std::unique_ptr<InteropBuffer> interop_;
};

}  // namespace stridescope::ui
