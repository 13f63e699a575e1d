// An OpenGL 3.3 context that needs no display.
#pragma once

#include <string>

namespace stridescope::ui {

// It is current on the thread that made it, for as long as it lives.
class OffscreenContext {
 public:
  // Takes the first device that works, a GPU before a software renderer. Throws UserError if none does.
  OffscreenContext();
  OffscreenContext(const OffscreenContext&) = delete;
  OffscreenContext& operator=(const OffscreenContext&) = delete;
  ~OffscreenContext();

 private:
  bool open(void* display);

  void* display_ = nullptr;
  void* context_ = nullptr;
};

// The renderer and the version of whichever context is current.
std::string describe_current_context();

}  // namespace stridescope::ui
