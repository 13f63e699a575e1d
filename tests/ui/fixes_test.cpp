// Tried edits in the window: shown, compared, applied and undone.
#include <gmock/gmock.h>

#include "tests/ui/user.h"

namespace stridescope::ui::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

using FixesOnScreen = WithDisplay;

TEST_F(FixesOnScreen, AScenariosEditComesUnaskedAndCanBeUndone) {
  User user({.engine = EngineChoice::automatic, .size = {1600, 900}});
  const std::string before = user.code();
  EXPECT_TRUE(user.reads("(char*)out"));
  user.click("Before and after##0");
  EXPECT_TRUE(user.reads("156 → 240")) << "elements written";
  EXPECT_EQ(user.code(), before);
  EXPECT_THAT(layout_flaws(user), IsEmpty());
  user.click("Apply##0");
  EXPECT_EQ(user.run().verdict, Verdict::clean);
  EXPECT_FALSE(user.state().pinned);
  user.click("Undo the edit");
  EXPECT_EQ(user.code(), before);
  EXPECT_EQ(user.run().verdict, Verdict::faulty);
}

TEST_F(FixesOnScreen, AProgramIsRunAgainOnlyOnAClick) {
  ScratchFolder folder;
  const std::string text =
      "__global__ void k(int* out) { out[threadIdx.x] = 1; }\nint main() {\n  int* out;\n  cudaMalloc(&out, "
      "64);\n  k<<<1, 64>>>(out);\n}\n";
  const std::string path = folder.write("a.cu", text);
  User user({.paths = {path}});
  user.press(GLFW_KEY_F5);
  EXPECT_FALSE(user.sees("Apply##0"));
  user.click("Try fixes");
  user.keep_screenshot("fix-program");
  user.click("Apply##0");
  EXPECT_THAT(user.code(), HasSubstr("64 * sizeof(int)"));
  EXPECT_EQ(user.run().verdict, Verdict::clean);
  EXPECT_EQ(read_text(path), text) << "until it is saved";
}

TEST_F(FixesOnScreen, ALessonsTaskDoesNotShowItsAnswer) {
  User user({.size = {1600, 900}});
  user.state().open_lesson(user.state().lessons().at(2));
  user.settle();
  while (user.state().lesson->step() != nullptr) {
    user.state().turn_lesson_page(1);
    user.settle();
  }
  const std::string hint = user.run().findings.at(0).hint;
  EXPECT_FALSE(user.sees("Apply##0") || user.sees("Try fixes") || user.reads(hint.substr(1, 20)));
  user.state().leave_lesson();
  user.settle();
  EXPECT_TRUE(user.sees("Apply##0"));
}

}  // namespace
}  // namespace stridescope::ui::testing
