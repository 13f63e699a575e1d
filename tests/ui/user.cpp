#include "tests/ui/user.h"
#include "gpu/base/text.h"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

namespace stridescope::ui::testing {

namespace {

// An X server that has just lost its last client turns new ones away for a moment.
WindowOptions once_the_display_answers(const Start& start) {
  for (int attempt = 0; attempt < 50 && glfwInit() == GLFW_FALSE; ++attempt) usleep(100'000);
  return {.paths = start.paths, .engine = start.engine};
}

}  // namespace

User::User(const Start& start) : window_(once_the_display_answers(start), StateStore(start.state_folder)) {
  gui().list_texts_in(&texts_);
  if (start.state_folder.empty()) state().close_dialog();
  resize(start.size, start.scale);
}

void User::resize(Vec2 size, float scale) {
  target_.reset();
  target_ = std::make_unique<OffscreenTarget>(size);
  size_ = size;
  scale_ = scale;
  gui().settle();
  settle();
}

void User::frame() { due_ = content().frame(size_, scale_, events_); }

void User::settle() {
  draw_until([&] { return content().complete() && !state().fixes.running(); });
}

void User::draw_until(const std::function<bool()>& reached) {
  constexpr double patience_seconds = 90;
  const double deadline = steady_seconds() + patience_seconds;
  for (frame(); !events_.empty() || !reached(); frame()) {
    if (steady_seconds() > deadline) throw std::runtime_error("the window never got there");
    NativeWindow::wait_for_events(due_.value_or(0.5));
  }
}

void User::post(InputEvent event) { events_.push_back(std::move(event)); }

void User::post_click(const std::string& control) {
  post(PointerMove{place_of(control).centre()});
  post(PointerButton{.down = true});
  post(PointerButton{.down = false});
}

void User::point(Vec2 point) {
  post(PointerMove{point});
  settle();
}

void User::click(Vec2 point) {
  post(PointerMove{point});
  post(PointerButton{.down = true});
  post(PointerButton{.down = false});
  settle();
}

void User::click(const std::string& control) { click(place_of(control).centre()); }

void User::drag(Vec2 from, Vec2 to) {
  post(PointerMove{from});
  post(PointerButton{.down = true});
  post(PointerMove{to});
  post(PointerButton{.down = false});
  settle();
}

void User::wheel(Vec2 point, float notches) {
  post(PointerMove{point});
  post(WheelTurn{{0, notches}});
  settle();
}

void User::press(int key, int modifiers) {
  post(KeyChange{{key, modifiers}, true});
  post(KeyChange{{key}, false});
  settle();
}

void User::type(const std::string& text) {
  for (const char letter : text) post(TypedCharacter{static_cast<char32_t>(letter)});
  settle();
}

void User::fill_in(const std::string& control, const std::string& text) {
  click(control);
  press(GLFW_KEY_A, GLFW_MOD_CONTROL);
  type(text);
  press(GLFW_KEY_ENTER);
}

void User::retype(const std::string& old_text, const std::string& new_text) {
  press(GLFW_KEY_E, GLFW_MOD_CONTROL);
  TextBuffer& text = state().runner.document()->texts().front().buffer;
  const size_t start = text.text().find(old_text);
  if (start == std::string::npos) throw std::runtime_error("the code has no " + old_text);
  text.move_to(start, false);
  text.move_to(start + old_text.size(), true);
  for (const char letter : new_text) post(TypedCharacter{static_cast<char32_t>(letter)});
  post(KeyChange{{GLFW_KEY_ESCAPE}, true});
  post(KeyChange{{GLFW_KEY_ESCAPE}, false});
}

void User::open_example(const std::string& name) {
  click("File menu");
  click("Examples##menu");
  click(name + "##example");
}

Rect User::place_of(const std::string& control) {
  if (!sees(control)) throw std::runtime_error("the window shows no " + control);
  return gui().landmarks().at(control);
}

bool User::reads(std::string_view text) const {
  return std::ranges::any_of(texts_, [&](const DrawnText& drawn) { return contains(drawn.text, text); });
}

const Buffer& User::buffer(const std::string& name) {
  const auto found = std::ranges::find(run().buffers, name, &Buffer::name);
  if (found == run().buffers.end()) throw std::runtime_error("the run has no buffer " + name);
  return *found;
}

MapView& User::map_of(const std::string& buffer_name) {
  MapView* view = content().layout().maps().board().view_of(buffer_target(buffer(buffer_name).id));
  if (view == nullptr) throw std::runtime_error("the window shows no map of " + buffer_name);
  return *view;
}

Vec2 User::cell(const std::string& buffer_name, Index3 element) {
  const Quad quad = map_of(buffer_name).quad_at(buffer(buffer_name).layout.offset_of(element)).value();
  return (quad[0] + quad[2]) / 2.F;
}

const Image& User::screen() {
  // The first painting shows which route the tiles take, which the next frame then names.
  gui().paint();
  if (inspection().run() != nullptr && run().engine == EngineKind::cuda) {
    frame();
    gui().paint();
  }
  screen_ = read_pixels(size_);
  return screen_;
}

void User::keep_screenshot(const std::string& name) {
  if (const char* folder = std::getenv("STRIDESCOPE_SCREENSHOTS"))
    write_atomically(std::string(folder) + "/" + name + ".png", encode_png(screen()));
}

bool looks_like(Colour seen, Colour expected) {
  return std::abs(seen.red - expected.red) + std::abs(seen.green - expected.green) +
             std::abs(seen.blue - expected.blue) <=
         12;
}

int count_pixels(const Image& image, const Rect& area, Colour colour) {
  int count = 0;
  for (auto y = static_cast<int>(area.min.y); y < static_cast<int>(area.max.y); ++y) {
    for (auto x = static_cast<int>(area.min.x); x < static_cast<int>(area.max.x); ++x)
      count += looks_like(image.at(Vec2(x, y)), colour) ? 1 : 0;
  }
  return count;
}

}  // namespace stridescope::ui::testing
