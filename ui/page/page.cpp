#include "ui/page/page.h"

#include <fmt/core.h>
#include <zlib.h>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "ui/assets.h"
#include "ui/page/packing.h"
#include "ui/page/sheet.h"
#include "ui/state/lesson_check.h"

namespace stridescope::ui {
namespace {

std::string css_colour(Colour colour) { return fmt::format("#{:06x}", colour.rgb()); }

Json theme_json(const Theme& theme) {
  constexpr auto named =
      std::to_array<std::pair<const char*, Colour Theme::*>>({{"backdrop", &Theme::backdrop},
                                                              {"panel", &Theme::panel},
                                                              {"raised", &Theme::raised},
                                                              {"field", &Theme::field},
                                                              {"border", &Theme::border},
                                                              {"text", &Theme::text},
                                                              {"dim", &Theme::dim},
                                                              {"accent", &Theme::accent},
                                                              {"chosen", &Theme::chosen},
                                                              {"fault", &Theme::fault},
                                                              {"note", &Theme::note},
                                                              {"good", &Theme::good},
                                                              {"untouched", &Theme::untouched},
                                                              {"padding", &Theme::padding},
                                                              {"hatch", &Theme::hatch},
                                                              {"ink", &Theme::ink},
                                                              {"keyword", &Theme::keyword},
                                                              {"type", &Theme::type},
                                                              {"builtin", &Theme::builtin},
                                                              {"number", &Theme::number},
                                                              {"string", &Theme::string},
                                                              {"comment", &Theme::comment}});
  Json colours;
  for (const auto& [name, colour] : named) colours[name] = css_colour(theme.*colour);
  return {{"colours", colours}, {"shades", transformed(shades_of(theme), css_colour)}};
}

Json row_json(const PageRow& row) {
  return {{"cells", row.cells},
          {"verdict", name_of(row.verdict)},
          {"page", row.page},
          {"run", row.run ? Json(*row.run) : Json()}};
}

Json lesson_json(const Lesson& lesson) {
  const auto step_json = [](const LessonStep& step) {
    return Json{
        {"text", step.text}, {"answers", step.answers}, {"correct", step.correct}, {"reveal", step.reveal}};
  };
  const auto edit_json = [](const Replacement& edit) { return Json{{"find", edit.find}, {"put", edit.put}}; };
  const LessonTask& task = lesson.task;
  return {{"steps", transformed(lesson.steps, step_json)},
          {"task",
           {{"text", task.text},
            {"hints", task.hints},
            {"solution", transformed(task.solution, edit_json)},
            {"done", task.praise}}}};
}

}  // namespace

std::string packed(const Json& value) {
  const std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  uLongf size = compressBound(text.size());
  std::string deflated(size, '\0');
  compress2(reinterpret_cast<Bytef*>(deflated.data()), &size, reinterpret_cast<const Bytef*>(text.data()),
            text.size(), 2);
  deflated.resize(size);
  return base64(deflated);
}

std::string html_of(const Page& page) {
  Json colourings = Json::array();
  for (const Choice& choice : colouring_choices)
    colourings.push_back({choice.name, choice.label, choice.meaning});
  const Json head{{"title", page.title},
                  {"summary", page.summary},
                  {"index", page.index},
                  {"headings", page.headings},
                  {"rows", transformed(page.rows, row_json)},
                  {"lesson", page.lesson != nullptr ? lesson_json(*page.lesson) : Json()},
                  {"colourings", colourings},
                  {"themes", {{"dark", theme_json(dark_theme())}, {"light", theme_json(light_theme())}}}};
  std::string parts = fmt::format("<script type=\"text/plain\" id=\"head\">{}</script>\n", packed(head));
  for (const PackedRun& run : page.runs)
    parts += fmt::format("<script type=\"text/plain\" class=\"run\">{}</script>\n", run);
  return fmt::format(R"html(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{0}</title>
<style>
{1}</style>
<body>
<p id="unopened">{0}: this page needs JavaScript, and a browser from 2023 or later.</p>
{2}<script>
{3}</script>
</html>
)html",
                     escaped_for_xml(page.title), embedded::page_style(), parts, embedded::page_script());
}

std::string lesson_html(Debugger& debugger, const Lesson& lesson, const RunOptions& options,
                        const std::string& index) {
  Page page{.title = lesson.title, .summary = lesson.summary, .lesson = &lesson, .index = index};
  const std::vector<std::string> problems =
      go_through(debugger, lesson, options, [&](const Inspection& inspection, const LessonScene& scene) {
        RunControl control;
        page.runs.push_back(pack_run(
            debugger, inspection,
            {.most_bytes = page_limit_bytes / (lesson.steps.size() + 2), .play = scene.play}, control));
      });
  if (!problems.empty()) throw UserError({lesson.file, 0}, problems.front());
  return html_of(page);
}

}  // namespace stridescope::ui
