// Every lesson's task fails as shipped and passes with its solution, and its steps show things that exist.
#include <gmock/gmock.h>

#include "tests/ui/user.h"
#include "ui/state/lesson_check.h"

namespace stridescope::ui::testing {
namespace {

TEST(Lessons, EachTaskFailsAsShippedAndPassesWithItsSolution) {
  const std::vector<Lesson> lessons = built_in_lessons();
  EXPECT_GE(lessons.size(), 25);
  Debugger debugger(EngineChoice::automatic, {});
  for (const Lesson& lesson : lessons) {
    SCOPED_TRACE(lesson.name);
    const auto has_verdict = [](const Inspection& inspection, const LessonScene&) {
      EXPECT_NE(inspection.run()->verdict, Verdict::none);
    };
    EXPECT_THAT(go_through(debugger, lesson, {}, has_verdict), ::testing::IsEmpty());
    EXPECT_GE(lesson.steps.size(), 3);
    EXPECT_FALSE(lesson.task.hints.empty() || lesson.task.solution.empty());
    EXPECT_TRUE(
        std::ranges::any_of(lesson.steps, [](const LessonStep& step) { return !step.answers.empty(); }));
  }
}

TEST(Lessons, AMistakeInTheFileIsNamedWithItsLine) {
  ScratchFolder folder;
  const std::string path = folder.write(
      "mine.lesson", "title = 'Mine'\nopen = 'mine.toml'\n[[step]]\ntext = 'Look'\ncolor = 'warp'\n");
  try {
    read_lesson(path);
    FAIL() << "it was accepted";
  } catch (const UserError& error) {
    EXPECT_EQ(error.where().line, 5);
    EXPECT_THAT(error.what(), ::testing::HasSubstr("`colour`"));
  }
}

TEST(Lessons, AMistakeLateInAStepIsAnErrorToo) {
  ScratchFolder folder;
  const std::string path = folder.write("mine.lesson", R"(title = 'Mine'
open = 'mine.toml'
[[step]]
text = 'Look'
buffer = 'a_name_too_long_to_be_kept_inside_its_string'
panel = 'nowhere'
)");
  EXPECT_THROW(read_lesson(path), UserError);
}

using Learner = WithDisplay;

TEST_F(Learner, GoesFromAFindingToItsLessonAndFinishesIt) {
  User user({.size = {1440, 900}});
  user.click("Open the lesson");
  ASSERT_EQ(user.state().lesson->lesson().name, "03-pitch");
  EXPECT_FALSE(user.reads("land in the padding")) << "that would answer the question to come";
  user.click("Next");
  EXPECT_EQ(user.inspection().view().view, View::addresses);
  user.press(GLFW_KEY_PAGE_DOWN);
  EXPECT_TRUE(looks_like(user.screen().at(user.cell("out", {0, 0, 0})), dark_theme().untouched))
      << "the map would give the answer away";
  user.keep_screenshot("question");
  user.type("1");
  EXPECT_EQ(user.state().lesson->chosen_answer(), 0);
  EXPECT_EQ(user.inspection().selected_piece()->bytes.offset_bytes, 48);
  EXPECT_TRUE(user.sees("Maps"));

  user.click("Next");
  EXPECT_EQ(user.run().verdict, Verdict::clean) << "this step tries a width that needs no padding";
  EXPECT_FALSE(user.state().lesson_is_done());
  user.click("Next");
  EXPECT_EQ(user.buffer("out").layout.extent.x, 12);
  EXPECT_FALSE(user.state().runner.document()->modified());
  user.fill_in("Extent x", "16");
  EXPECT_TRUE(user.reads("That only hides it"));
  user.fill_in("Extent x", "12");

  user.press(GLFW_KEY_F11);
  EXPECT_FALSE(user.sees("panel Threads"));
  EXPECT_GT(user.gui().style().scale(), 1);
  EXPECT_THAT(user.state().settings.finished_lessons, ::testing::IsEmpty());
  user.retype("out[y * width + x]", "out[y * 16 + x]");
  user.settle();
  EXPECT_EQ(user.run().verdict, Verdict::clean);
  EXPECT_TRUE(user.reads("but not at others")) << "this pitch is written in";
  EXPECT_THAT(user.state().settings.finished_lessons, ::testing::IsEmpty());
  user.retype("out[y * 16 + x]", "out[y * pitch / 4 + x]");
  user.settle();
  EXPECT_THAT(user.state().settings.finished_lessons, ::testing::ElementsAre("03-pitch"));
  EXPECT_GT(count_pixels(user.screen(), user.place_of("panel Lesson"), dark_theme().good), 20);
  user.click("Next lesson");
  EXPECT_EQ(user.state().lesson->lesson().name, "04-pitch-in-bytes");
}

TEST_F(Learner, TakesHintsOneAtATimeAndGetsNoTickForBeingShown) {
  User user({.size = {1440, 900}});
  user.state().open_lesson(user.state().lessons().front());
  user.settle();
  while (user.state().lesson->step() != nullptr) user.press(GLFW_KEY_PAGE_DOWN);
  user.click("Hint");
  EXPECT_TRUE(user.reads("says"));
  EXPECT_EQ(user.state().lesson->hints_shown(), 1);
  user.click("Hint");
  EXPECT_FALSE(user.sees("Hint")) << "there are two";
  user.click("Show me");
  user.settle();
  EXPECT_THAT(user.state().runner.document()->texts().front().solved_lines, ::testing::ElementsAre(1));
  EXPECT_TRUE(user.reads("the solution"));
  EXPECT_TRUE(user.state().lesson_is_done());
  EXPECT_THAT(user.state().settings.finished_lessons, ::testing::IsEmpty());
  user.keep_screenshot("shown");
}

TEST_F(Learner, FindsATeachersFolderInTheGalleryAndExportsAPage) {
  ScratchFolder folder;
  folder.write("mine.toml", read_text("assets/lessons/indices.toml"));
  folder.write("a.lesson", "title = 'Our own'\nopen = 'mine.toml'\n[task]\ntext = 'Mend it'\n");
  folder.write("b.lesson", "title = ");
  User user;
  user.state().open({{folder.path()}});
  user.settle();
  EXPECT_TRUE(user.reads("Our own"));
  EXPECT_THAT(user.state().notice.value().text, ::testing::StartsWith("b.lesson:1"));
  user.click("a##lesson");
  ASSERT_EQ(user.state().lesson.value().lesson().title, "Our own");
  user.state().page_to_export = folder.path() + "/run.html";
  user.draw_until([&] { return user.reads("Saved"); });
  EXPECT_THAT(read_text(folder.path() + "/run.html"), ::testing::HasSubstr("<title>mine.toml</title>"));
}

void expect_tidy_page(User& user) {
  const LessonProgress& progress = *user.state().lesson;
  const std::string name =
      progress.lesson().name + "-" + std::to_string(progress.page()) + (progress.awaits_answer() ? "q" : "");
  for (const bool presenting : {false, true}) {
    user.state().presenting = presenting;
    user.gui().settle();
    user.settle();
    EXPECT_THAT(layout_flaws(user), ::testing::IsEmpty()) << name << (presenting ? ", presenting" : "");
    user.keep_screenshot(name + (presenting ? "-presenting" : ""));
  }
}

TEST_F(Learner, WatchesAClickerGoThroughEveryLessonOnASmallScreen) {
  User user;
  user.state().open_lesson(user.state().lessons().front());
  user.settle();
  for (const Lesson& lesson : user.state().lessons()) {
    ASSERT_EQ(user.state().lesson->lesson().name, lesson.name);
    const bool is_program = user.state().runner.document()->is_program();
    if (is_program) user.press(GLFW_KEY_F5);
    for (; user.state().lesson->step() != nullptr; user.press(GLFW_KEY_PAGE_DOWN)) expect_tidy_page(user);
    expect_tidy_page(user);
    EXPECT_FALSE(user.state().lesson_is_done()) << lesson.name;
    user.press(GLFW_KEY_PAGE_DOWN);
    if (is_program) user.press(GLFW_KEY_F5);
    ASSERT_TRUE(user.state().lesson_is_done()) << lesson.name;
    user.press(GLFW_KEY_PAGE_DOWN);
  }
}

}  // namespace
}  // namespace stridescope::ui::testing
