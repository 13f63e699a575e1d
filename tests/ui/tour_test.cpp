// The scenes that the manual shows. docs/make-images keeps their screenshots.
#include "tests/ui/user.h"

namespace stridescope::ui::testing {
namespace {

using Tour = WithDisplay;

void take_picture(User& user, const std::string& name) {
  user.point({-1, -1});
  user.keep_screenshot(name);
}

TEST_F(Tour, ShowsWhatTheManualDescribes) {
  User user({.engine = EngineChoice::automatic, .size = {1600, 940}});
  user.click(user.cell("out", {23, 2, 0}));
  EXPECT_EQ(user.inspection().selected()->request->transactions, 6);
  take_picture(user, "window");

  user.resize({1440, 840}, 1);
  user.press(GLFW_KEY_ESCAPE);
  user.type("2");
  EXPECT_GT(user.cell("out", {0, 1, 0}).x, user.cell("out", {31, 0, 0}).x);
  take_picture(user, "addresses");

  user.type("1");
  user.click("Before and after##0");
  take_picture(user, "fix");
  user.click("Close");

  user.type("p");
  user.retype("out[y * width + x]", "((float*)((char*)out + y * pitch))[x]");
  user.settle();
  EXPECT_TRUE(user.reads("156 → 240"));
  take_picture(user, "compare");
  user.type("p");
  user.state().runner.document()->mark_saved();

  user.type("3");
  user.open_example("volume");
  user.click(user.cell("out", {5, 2, 0}));
  EXPECT_EQ(user.inspection().selected()->trace.accesses.size(), 2);
  take_picture(user, "volume");

  user.type("1");
  user.open_example("transpose");
  user.click(user.cell("in", {19, 4, 0}));
  EXPECT_EQ(user.inspection().subjects().size(), 3);
  EXPECT_TRUE(user.sees("Note on line 19")) << "the source goes to the line that read it";
  take_picture(user, "transpose");

  user.state().open({.asset = "lessons/swapped-axes.toml"});
  user.settle();
  user.type("x");
  user.fill_in("##Values Across", "1..40");
  user.fill_in("##Values Down", "1..40");
  user.click(user.content().layout().sweep().cell({21, 8}).centre());
  EXPECT_EQ(user.run().verdict, Verdict::faulty);
  take_picture(user, "sweep");
  user.state().runner.document()->mark_saved();

  user.press(GLFW_KEY_L, GLFW_MOD_CONTROL);
  take_picture(user, "lessons");
  user.click("05-flat-copy##lesson");
  user.click("Answer 1");
  user.type("l");
  user.press(GLFW_KEY_F11);
  EXPECT_TRUE(user.sees("panel Lesson") && !user.sees("panel Controls"));
  take_picture(user, "presenting");
}

TEST_F(Tour, ShowsARegionInItsParent) {
  User user({.size = {1440, 840}});
  user.state().open({.asset = "lessons/regions.toml"});
  user.settle();
  EXPECT_TRUE(user.reads("round the view of region"));
  take_picture(user, "views");
}

TEST_F(Tour, StepsToAFaultAndFollowsAPointer) {
  User user({.size = {1440, 840}});
  user.type("j");
  user.click("Variable y");
  EXPECT_TRUE(user.reads("y = 1"));
  take_picture(user, "stepping");

  user.state().open({.pasted = R"(struct List { int count; float* items; };

__global__ void clear(List* list) { list->items[threadIdx.x] = 0; }

int main() {
  List list{8, new float[8]}, *on_device;
  cudaMalloc(&on_device, sizeof list);
  cudaMemcpy(on_device, &list, sizeof list, cudaMemcpyHostToDevice);
  clear<<<1, 8>>>(on_device);
}
)"});
  user.settle();
  user.press(GLFW_KEY_F5);
  EXPECT_TRUE(user.reads("a host pointer, on the device"));
  take_picture(user, "host");
}

}  // namespace
}  // namespace stridescope::ui::testing
