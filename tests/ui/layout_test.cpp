// Every panel is drawn empty, loaded and failed, and nothing is clipped or overlaps on any usual screen.
#include "tests/ui/user.h"

namespace stridescope::ui::testing {
namespace {

using Panels = WithDisplay;

bool is_panel(const std::string& name) { return name.starts_with("panel "); }

void expect_tidy(User& user, const std::string& state) {
  const auto& landmarks = user.gui().landmarks();
  const Image screen = user.screen();
  const Rect whole{Vec2(0), Vec2(screen.width, screen.height)};
  for (const auto& [name, rect] : landmarks) {
    SCOPED_TRACE(state + ": " + name);
    if (is_panel(name)) {
      EXPECT_EQ(rect.within(whole).size(), rect.size());
      const Rect top =
          Rect::sized(rect.min + user.gui().style().px(8, 8),
                      {rect.width() / 2 + 40,
                       std::min(rect.height() - 16,
                                user.gui().px(state == "empty" || state == "not compiled" ? 400 : 30))});
      EXPECT_LT(count_pixels(screen, top, user.gui().theme().panel), top.width() * top.height() - 100)
          << "it is blank";
      EXPECT_GT(count_pixels(screen, top, user.gui().theme().panel), 100) << "it is not drawn";
    }
    for (const auto& [other_name, other] : landmarks) {
      if (other_name == name || rect.inset(1).within(other).empty() || name.starts_with("Note") ||
          other_name.starts_with("Note"))
        continue;
      // A control may be scrolled partly out of its panel, but never stick out at the side.
      if (is_panel(other_name) && !is_panel(name) && other.contains(rect.min + Vec2(1))) {
        EXPECT_LE(rect.max.x, other.max.x) << other_name;
      }
      if (is_panel(name) == is_panel(other_name)) ADD_FAILURE() << "it overlaps " << other_name;
    }
  }
}

TEST_F(Panels, AreTidyWhenEmptyAndWhenFailed) {
  User user({.paths = {"no such file.toml"}});
  EXPECT_TRUE(user.bench().session.problem());
  expect_tidy(user, "empty");
  user.keep_screenshot("empty");
  user.bench().open({.pasted = "__global__ void broken(float* out) { out[0] = missing; }"});
  user.settle();
  EXPECT_EQ(user.bench().session.report()->findings.at(0).code, Code::compile_error);
  expect_tidy(user, "not compiled");
  user.open_example("brighten");
  user.fill_in("Block x", "999");
  EXPECT_EQ(user.run().findings.at(0).code, Code::invalid_launch);
  expect_tidy(user, "refused");
  user.keep_screenshot("refused");
  user.fill_in("Type", "flaot");
  EXPECT_TRUE(user.bench().session.problem());
  expect_tidy(user, "bad scenario");
  user.keep_screenshot("bad-scenario");
}

TEST_F(Panels, AreTidyOnEachScreenInBothThemes) {
  User user;
  user.click(user.cell("out", {23, 2, 0}));
  user.point({-1, -1});
  for (const auto& [size, scale] :
       {std::pair{Vec2(1280, 720), 1.F}, {Vec2(1920, 1080), 1.F}, {Vec2(3840, 2160), 2.F}}) {
    user.resize(size, scale);
    for (const char* theme : {"dark", "light"}) {
      const std::string state = std::to_string(static_cast<int>(size.x)) + "-" + theme;
      expect_tidy(user, state);
      EXPECT_EQ(user.place_of("Block x").height(), 26 * scale);
      user.keep_screenshot(state);
      user.bench().settings.light = !user.bench().settings.light;
      user.settle();
    }
  }
}

TEST_F(Panels, ResizeBySplitters) {
  User user;
  const Rect before = user.place_of("panel Map");
  const Vec2 grip = user.place_of("Left splitter").centre();
  user.drag(grip, grip + Vec2(60, 0));
  EXPECT_NEAR(user.place_of("panel Map").min.x, before.min.x + 60, 1);
}

}  // namespace
}  // namespace stridescope::ui::testing
