#include "ui/map/projection.h"

#include <fmt/core.h>

#include "ui/state/wording.h"

namespace stridescope::ui {

std::string row_caption(const MapSubject& subject) {
  const Buffer& buffer = subject.buffer;
  const Layout& layout = buffer.layout;
  const std::string name =
      subject.shared ? fmt::format("shared {}, block {}", buffer.name, subject.block) : buffer.name;
  const std::string elements = counted(layout.extent.x, type_text(buffer.type));
  if (subject.wrapped()) return fmt::format("{}: {}, wrapped at {}", name, elements, subject.view.extent.x);
  return fmt::format("{}: {}, {}{}", name, elements, size_text(layout.row_bytes()),
                     layout.extent.y * layout.extent.z > 1 ? " a row" : "");
}

std::string overrun_caption(const Overrun& overrun, bool past_the_end) {
  return fmt::format("{} {}, by up to {}", overrun.count > 0 ? counted(overrun.count, "access") : "Accesses",
                     past_the_end ? "past the end" : "before the start", size_text(overrun.farthest_bytes));
}

int64_t ruler_step(double cell_pixels, float label_pixels) { return step_for(cell_pixels / label_pixels); }

}  // namespace stridescope::ui
