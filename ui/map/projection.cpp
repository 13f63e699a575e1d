#include "ui/map/projection.h"

#include <fmt/core.h>

#include "gpu/model/wording.h"

namespace stridescope::ui {

std::string row_caption(const MapSubject& subject, const Style& style, float width) {
  for (const std::string& caption : captions_of(subject)) {
    if (style.width_of(Font::text, caption) <= width) return caption;
  }
  return style.fitted(Font::text, subject.buffer.name, width);
}

std::string overrun_caption(const Overrun& overrun, bool past_the_end, const Style& style, float width) {
  const std::vector<std::string> captions = captions_of(overrun, past_the_end);
  for (const std::string& caption : captions) {
    if (style.width_of(Font::small, caption) <= width) return caption;
  }
  return style.fitted(Font::small, captions.back(), width);
}

int64_t ruler_step(double cell_pixels, float label_pixels) { return step_for(cell_pixels / label_pixels); }

}  // namespace stridescope::ui
