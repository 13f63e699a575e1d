#include "ui/state/lesson.h"

#include <algorithm>

#include "gpu/input/text.h"

namespace stridescope::ui {
namespace {

bool inside(Index3 index, Index3 extent) {
  return std::min({index.x, index.y, index.z}) >= 0 && index.x < extent.x && index.y < extent.y &&
         index.z < extent.z;
}

bool select_in_scene(const LessonScene& scene, Inspection& inspection) {
  Pick pick;
  if (!scene.buffer.empty()) {
    const std::vector<Buffer>& buffers = inspection.run()->buffers;
    const auto buffer = std::ranges::find(buffers, scene.buffer, &Buffer::name);
    if (buffer == buffers.end()) return false;
    inspection.choose_buffer(buffer->id);
    if (scene.element) pick.piece = {buffer_target(buffer->id), buffer->layout.piece(*scene.element)};
  }
  if (scene.thread) {
    const LaunchSummary* launch = inspection.launch();
    if (launch == nullptr || !launch->ran) return false;
    const LaunchShape& shape = launch->record.shape;
    const ThreadPlace place = shape.place_at(*scene.thread);
    if (!inside(place.block, shape.grid) || !inside(place.thread, shape.block)) return false;
    pick.thread = shape.id_of(place);
  }
  inspection.select(pick);
  return true;
}

}  // namespace

const Lesson* lesson_about(const std::vector<Lesson>& lessons, const Finding& finding) {
  for (const std::string_view name : {finding.cause ? name_of(*finding.cause) : "", name_of(finding.code)}) {
    for (const Lesson& lesson : lessons) {
      if (std::ranges::find(lesson.explains, name) != lesson.explains.end()) return &lesson;
    }
  }
  return nullptr;
}

bool is_done(const LessonTask& task, const Run& run) {
  const bool notes_gone =
      std::ranges::find_first_of(run.findings, task.without, {}, &Finding::code) == run.findings.end();
  return run.verdict == Verdict::clean && notes_gone &&
         contains(run.program ? run.program->standard_output : run.printed, task.output_contains);
}

bool apply_solution(const LessonTask& task, Document& document) {
  std::vector<std::string> texts;
  for (const SourceText& text : document.texts()) texts.push_back(text.buffer.text());
  for (const Replacement& replacement : task.solution) {
    bool found = false;
    for (std::string& text : texts) {
      found = found || contains(text, replacement.find);
      text = replace_all(text, replacement.find, replacement.put);
    }
    if (!found) return false;
  }
  for (size_t index = 0; index < texts.size(); ++index)
    document.texts()[index].buffer.replace_all(texts[index]);
  return true;
}

bool set_scene(const LessonScene& scene, Inspection& inspection) {
  ViewSettings& view = inspection.view();
  view.view = scene.view.value_or(view.view);
  view.colouring = scene.colouring.value_or(view.colouring);
  view.cell_text = scene.cell_text.value_or(view.cell_text);
  view.true_scale = scene.true_scale.value_or(view.true_scale);
  if (!scene.step.empty()) {
    const StepList& steps = inspection.run()->steps;
    const auto step = std::ranges::find_if(steps, [&](const StepSummary& candidate) {
      return candidate.kind != StepKind::other && contains(candidate.label, scene.step);
    });
    if (step == steps.end()) return false;
    inspection.go_to_step(static_cast<size_t>(step - steps.begin()));
  }
  return select_in_scene(scene, inspection);
}

void LessonProgress::turn_page(int direction) {
  if (direction > 0 && awaits_answer()) {
    chosen[page] = step()->correct;
  } else if (direction > 0 ? page < lesson.steps.size() : page > 0) {
    page = direction > 0 ? page + 1 : page - 1;
    scene_is_set = false;
  }
}

}  // namespace stridescope::ui
