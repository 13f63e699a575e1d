#include <algorithm>

#include "app/commands.h"
#include "app/progress.h"
#include "app/result_pages.h"
#include "gpu/debugger/batch/debugger_pool.h"
#include "gpu/report/reports.h"

namespace stridescope::app {
namespace {

std::vector<ui::Lesson> lessons_named_by(const std::vector<std::string>& paths) {
  if (paths.empty()) return ui::built_in_lessons();
  std::vector<ui::Lesson> lessons;
  for (const std::string& path : paths) {
    for (const std::string& file : is_folder(path) ? ui::lesson_files_in(path) : std::vector{path}) {
      if (extension_of(file) != ".lesson")
        throw UserError({file, 0},
                        "this is no lesson; `stridescope check FILE --format html` makes a page of a run");
      lessons.push_back(ui::read_lesson(file));
    }
  }
  return lessons;
}

}  // namespace

Verdict export_command(const Options& options) {
  const std::vector<ui::Lesson> lessons = lessons_named_by(options.inputs);
  PageFolder folder(options.pages_folder);
  ui::Page index{.title = "Lessons", .headings = {"Lesson", "About"}};
  for (const ui::Lesson& lesson : lessons)
    index.rows.push_back({.cells = {lesson.title, lesson.summary}, .page = folder.claim(lesson.name)});
  Progress progress;
  DebuggerPool pool(options.engine, options.limits, lessons.size());
  share_out(pool.debuggers(), lessons.size(), [&](Debugger& debugger, size_t number) {
    progress.show_now_and_then(printable_line(lessons[number].name));
    folder.write(index.rows[number].page,
                 ui::lesson_html(debugger, lessons[number], options.run, PageFolder::index));
    return true;
  });
  folder.write(PageFolder::index, ui::html_of(index));
  print_message("Wrote " + counted(std::ssize(lessons), "lesson") + "; open " +
                printable_line(options.pages_folder) + "/" + PageFolder::index + "\n");
  return Verdict::clean;
}

}  // namespace stridescope::app
