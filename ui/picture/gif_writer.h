// Encodes frames of one size as a GIF that loops.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "ui/gl/image.h"

struct GifFileType;

namespace stridescope::ui {

class GifWriter {
 public:
  // The size and the palette are this image's.
  explicit GifWriter(const Image& typical);
  GifWriter(const GifWriter&) = delete;
  GifWriter& operator=(const GifWriter&) = delete;
  ~GifWriter();

  void add(const Image& frame, double seconds);
  // The file's bytes.
  std::string finish();

 private:
  uint8_t nearest(Colour colour);

  std::vector<Colour> palette_;
  std::unordered_map<uint32_t, uint8_t> nearest_;
  std::string bytes_;
  GifFileType* file_;
};

}  // namespace stridescope::ui
