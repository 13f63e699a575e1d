// Goes through a lesson with no window, as `test` and the export of pages do.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ui/lessons/lesson.h"
#include "ui/state/inspection.h"

namespace stridescope::ui {

using SceneVisitor = std::function<void(const Inspection&, const LessonScene&)>;

// Shows `visit` each step, then the task, and then its solution. Returns what is wrong with the lesson, a
// sentence each. Runs host code. Throws UserError for what cannot be run at all.
std::vector<std::string> go_through(Debugger& debugger, const Lesson& lesson, const RunOptions& options,
                                    const SceneVisitor& visit = {});

}  // namespace stridescope::ui
