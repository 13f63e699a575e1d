// What a teacher does from the command line: test lessons, export them, and mark by them.
#include "gpu/base/text.h"
#include "tests/e2e/command_test.h"

namespace stridescope::testing {
namespace {

class Teaching : public CommandTest {
 protected:
  // A built-in lesson as one of the teacher's own, with one thing changed.
  std::string own_lesson(std::string_view from = "title", std::string_view to = "title") {
    folder.write("course/pitch.toml", read_text("assets/lessons/pitch.toml"));
    return folder.write("course/pitch.lesson",
                        replace_all(read_text("assets/lessons/03-pitch.lesson"), from, to));
  }

  std::string first_failure(const std::string& lesson) {
    return report({"test", lesson}, 1)["tests"][0]["failures"][0];
  }
};
RUN_ON_BOTH_ENGINES(Teaching);

TEST_P(Teaching, AFolderOfLessonsIsTestedWithoutItsFaultyScenarios) {
  const Json result = report({"test", folder_of(own_lesson())}, 0);
  ASSERT_EQ(result["tests"].size(), 1);
  EXPECT_THAT(result["tests"][0]["name"].get<std::string>(), ::testing::EndsWith("pitch.lesson"));
}

TEST_P(Teaching, EachFlawOfALessonIsNamed) {
  EXPECT_THAT(first_failure(own_lesson("\"pitch-ignored\"", "\"pitch-ignore\"")),
              HasSubstr("`pitch-ignored`?"));
  EXPECT_THAT(first_failure(own_lesson("at = \"alloc\"", "at = \"upload\"")), HasSubstr("step 1 names"));
  EXPECT_THAT(first_failure(own_lesson("find = \"out[y", "find = \"in[y")), HasSubstr("none of the texts"));
  const std::string cure = "put = \"((float*)((char*)out + y * pitch))[x]\"";
  EXPECT_THAT(first_failure(own_lesson(cure, "put = \"out[x]\"")), HasSubstr("does not do the task"));
  EXPECT_THAT(first_failure(own_lesson(cure, "put = \"out[y * 16 + x]\"")),
              HasSubstr("fails at width=37 height=5 align=256"));
  const std::string lesson = own_lesson();
  folder.write("course/pitch.toml",
               replace_all(read_text("assets/lessons/pitch.toml"), "width = 12", "width = 16"));
  EXPECT_THAT(first_failure(lesson), HasSubstr("done as it is shipped"));
}

TEST_P(Teaching, PagesAreWrittenForLessonsSubmissionsAndProblems) {
  const std::string lesson = own_lesson();
  const std::string site = folder.path() + "/site";
  EXPECT_EQ(command({"export", folder_of(lesson), "-o", site}).exit_status, 0);
  EXPECT_TRUE(file_exists(site + "/index.html") && file_exists(site + "/pitch.html"));
  // Neither may take the table's place, or the other's.
  const Words sources{folder.write("in/index.cu", "__global__ void ramp(float*, size_t, int, int) {}"),
                      folder.write("in/Index.cu", "oops")};
  EXPECT_EQ(command({"test", lesson, "--pages", site, "--source", sources[0], sources[1]}).exit_status, 1);
  EXPECT_THAT(read_text(site + "/index.html"), HasSubstr("<title>Marks</title>"));
  EXPECT_TRUE(file_exists(site + "/index-2.html") && file_exists(site + "/Index-3.html"));
  EXPECT_THAT(command({"check", "no-such.cu", "--format", "html"}).standard_output,
              ::testing::StartsWith("<!DOCTYPE html>"));
}

}  // namespace
}  // namespace stridescope::testing
