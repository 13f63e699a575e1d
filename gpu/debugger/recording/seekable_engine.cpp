#include "gpu/debugger/recording/seekable_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/cpu/cpu_engine.h"
#include "gpu/debugger/answers.h"
#include "gpu/debugger/recording/execute_step.h"
#include "gpu/debugger/recording/summarize.h"

namespace stridescope {
namespace {

// A launch that did not end within the limit will not end this time either.
constexpr double glance_seconds = 1;

bool was_stopped(const Run& run, size_t step) {
  const auto launch = launch_at(run, step);
  return launch != nullptr && launch->record.end == LaunchEnd::stopped;
}

}  // namespace

SeekableEngine::SeekableEngine(std::unique_ptr<Engine> engine, const Limits& limits, bool prefers_room)
    : limits_(limits), prefers_room_(prefers_room), engine_(std::move(engine)) {}

CheckerLimits SeekableEngine::checker_limits(RunKind kind) const {
  const int64_t on_cpu_bytes = limits_.memory_bytes > 0 ? limits_.memory_bytes : default_memory_limit_bytes();
  // Where --memory is what both engines would run into, there is nothing to gain.
  const bool is_same_limit = on_cpu_bytes == engine_->used_memory_bytes() + engine_->spare_memory_bytes();
  // A scenario ends with the launch that is looked at, and whoever has looked once will again.
  return {limits_.kept_upload_bytes, prefers_room_ && !is_same_limit ? on_cpu_bytes : 0,
          kind == RunKind::scenario && has_shown_threads_ ? MapDetail::threads : MapDetail::touches};
}

void SeekableEngine::reset() {
  leave_run();
  checkpoint_.reset();
  engine_->reset();
}

void SeekableEngine::fall_back(const EngineLost& error) {
  leave_run();
  checkpoint_.reset();
  fallback_remark_ = fmt::format("The GPU failed ({}), so the CPU engine took over.", error.what());
  lost_engine_ = std::exchange(engine_, make_cpu_engine(limits_));
}

void SeekableEngine::leave_run() { position_ = {}; }

void SeekableEngine::arrive_at_end(const Run& run) {
  position_ = {.recording = run.recording, .steps_done = run.steps.size()};
  size_t end = run.steps.size();
  while (end > 1 && !changes_memory(run.steps[end - 1])) --end;
  position_.last_change = std::max<size_t>(end, 1) - 1;
}

void SeekableEngine::seek(const Run& run, size_t step, MapDetail detail, RunControl& control) {
  control.limit_time(limits_.timeout_seconds);
  if (position_.recording.lock() != run.recording || step < position_.last_change) {
    reset();
    position_.recording = run.recording;
  }
  const bool shows_threads =
      detail == MapDetail::threads && run.steps[step].kind == StepKind::launch && !run.steps[step].refused;
  has_shown_threads_ |= shows_threads;
  try {
    while (position_.steps_done <= step) {
      const size_t index = position_.steps_done++;
      replay(run, index, index == step ? detail : MapDetail::touches, control);
      if (changes_memory(run.steps[index]))
        position_ = {.recording = run.recording, .steps_done = index + 1, .last_change = index};
    }
    if (shows_threads && engine_->map_detail() != detail) {
      engine_->undo_launch();
      position_.plane_of = no_buffer;
      replay(run, step, detail, control);
    }
  } catch (...) {
    leave_run();
    checkpoint_.reset();
    throw;
  }
  if (shows_threads && !std::exchange(position_.marked, true)) mark_findings(run, step);
  if (was_stopped(run, step)) control.limit_time(std::min(glance_seconds, limits_.timeout_seconds));
}

void SeekableEngine::replay(const Run& run, size_t index, MapDetail detail, RunControl& control) {
  const StepSummary summary = run.steps[index];
  const bool endless = was_stopped(run, index);
  if (endless) control.limit_time(std::min(glance_seconds, limits_.timeout_seconds));
  if (!summary.refused) {
    // Expected values are of no use here, and may be large.
    const Timeline& timeline = run.recording->timeline;
    const Step step = changes_memory(summary) ? timeline.step(index) : timeline.outline(index);
    if (const auto* launch = std::get_if<Launch>(&step.action)) {
      engine_->launch(*launch, control, detail);
    } else {
      execute_step(*engine_, step, false);
    }
  }
  if (endless) control.limit_time(limits_.timeout_seconds);
  if (control.should_stop())
    throw Interrupted(summary.where,
                      "going back to this step was cancelled or passed the time limit (--timeout)");
}

void SeekableEngine::mark_findings(const Run& run, size_t step) {
  const auto& buffers = engine_->memory().buffers();
  for (const Finding& finding : run.findings) {
    if (!marks_ranges(run, finding, step) || finding.buffer_id >= std::ssize(buffers)) continue;
    if (engine_->memory()[finding.buffer_id].freed) continue;
    engine_->mark_faults(finding.buffer_id, finding.ranges);
    if (finding.marks_conflicts) engine_->mark_conflicts(finding.buffer_id);
  }
}

const PlaneBits& SeekableEngine::written_bits(BufferId buffer) {
  if (position_.plane_of != buffer) {
    position_.plane = engine_->read_plane(buffer, Plane::written);
    position_.plane_of = buffer;
  }
  return position_.plane;
}

}  // namespace stridescope
