#include "gpu/debugger/recording/step_checker.h"

#include <algorithm>
#include <utility>

#include "gpu/debugger/recording/execute_step.h"
#include "gpu/debugger/recording/summarize.h"

namespace stridescope {
namespace {

std::vector<TouchedBuffer> count_touched(const Engine& engine, const Analyzer& analyzer,
                                         const LaunchRecord& record) {
  std::vector<TouchedBuffer> touched;
  for (const BufferUse& use : record.buffers) {
    const Buffer& buffer = engine.memory()[use.buffer];
    if (is_shown(buffer))
      touched.push_back(
          {buffer.id, engine.count_elements(buffer.id, buffer.layout), analyzer.last_view_of(buffer)});
  }
  return touched;
}

// What a launch wrote if it wrote anything, or else the first thing that it read.
BufferId main_buffer(const std::vector<TouchedBuffer>& touched) {
  const auto written =
      std::ranges::find_if(touched, [](const TouchedBuffer& one) { return one.elements.written > 0; });
  if (written != touched.end()) return written->buffer;
  return touched.empty() ? no_buffer : touched.front().buffer;
}

std::shared_ptr<const KernelInfo> kernel_or_its_name(Engine& engine, const Launch& launch) {
  if (auto kernel = engine.kernel(launch.module, launch.kernel)) return kernel;
  return std::make_shared<const KernelInfo>(KernelInfo{.name = launch.kernel, .display_name = launch.kernel});
}

}  // namespace

StepChecker::StepChecker(Engine& engine, RunKind kind, CheckerLimits limits, LaunchFilter filter,
                         RunControl& control)
    : engine_(engine),
      kind_(kind),
      limits_(limits),
      filter_(std::move(filter)),
      control_(control),
      analyzer_(engine, kind, control),
      timeline_(limits.kept_upload_bytes) {}

StepChecker::StepChecker(const StepChecker& other, RunControl& control)
    : engine_(other.engine_),
      kind_(other.kind_),
      limits_(other.limits_),
      filter_(other.filter_),
      matching_launches_(other.matching_launches_),
      control_(control),
      analyzer_(other.analyzer_, control),
      timeline_(other.timeline_),
      run_(other.run_),
      abandoned_(other.abandoned_) {}

StepResult StepChecker::apply(const Step& step, bool deliver_download) {
  if (control_.cancelled()) return {.status = StepStatus::abandoned};
  StepSummary summary = summarize(step, engine_);
  summary.launches_before = run_.launches.size();
  StepResult result;
  try {
    const auto* wanted = std::get_if<Launch>(&step.action);
    result = wanted != nullptr ? launch(step, *wanted, summary) : take(step, deliver_download, summary);
  } catch (const UserError& error) {
    if (const auto* shortage = dynamic_cast<const OutOfMemory*>(&error)) leave_full_gpu(*shortage, step);
    if (!error.where().file.empty()) throw;
    throw UserError(summary.where, error.what());
  }
  result.busy = analyzer_.take_busy_bytes();
  if (const auto* order = std::get_if<Order>(&step.action); order != nullptr && !summary.refused) {
    summary.awaits = analyzer_.last_awaited();
    if (order->kind <= OrderKind::open_non_blocking) run_.stream_names[step.stream] = order->name;
  }
  // Order is worth showing only among several streams, and a wait only where something is left to wait for.
  const bool is_idle_wait = summary.stream == no_stream && !summary.awaits;
  if (summary.kind == StepKind::order && (run_.stream_names.empty() || is_idle_wait))
    summary.kind = StepKind::other;
  timeline_.append(step);
  run_.steps.push_back(std::move(summary));
  const auto* report = std::get_if<Report>(&step.action);
  if (result.status == StepStatus::abandoned || (report != nullptr && prevents_verdict(report->finding.code)))
    abandoned_ = true;
  return result;
}

void StepChecker::leave_full_gpu(const OutOfMemory& error, const Step& step) const {
  if (engine_.kind() != EngineKind::cuda || timeline_.has_lost_uploads()) return;
  const auto* allocate = std::get_if<Allocate>(&step.action);
  const double wanted_bytes = allocate == nullptr
                                  ? 0
                                  : static_cast<double>(allocate->layout.slice_pitch_bytes()) *
                                        static_cast<double>(allocate->layout.extent.z);
  if (wanted_bytes + static_cast<double>(engine_.used_memory_bytes()) <
      static_cast<double>(limits_.fallback_memory_bytes))
    throw EngineLost(error.what());
}

StepResult StepChecker::take(const Step& step, bool deliver_download, StepSummary& summary) {
  const size_t index = run_.steps.size();
  StepResult result{.status = analyzer_.before(index, step)};
  const bool allocates = std::holds_alternative<Allocate>(step.action);
  try {
    if (result.status == StepStatus::done) result = execute_step(engine_, step, deliver_download);
  } catch (const OutOfMemory& error) {
    leave_full_gpu(error, step);
    if (kind_ != RunKind::program || !allocates) throw;
    result.status = StepStatus::out_of_memory;
  }
  summary.refused = result.status != StepStatus::done;
  if (summary.refused) return result;
  if (allocates) summary.buffer = engine_.memory().buffers().back().id;
  analyzer_.after(index, step);
  return result;
}

StepResult StepChecker::launch(const Step& step, const Launch& launch, StepSummary& summary) {
  LaunchSummary outcome{.number = run_.launches.size(),
                        .step = run_.steps.size(),
                        .record = {.kernel = kernel_or_its_name(engine_, launch), .shape = launch.shape}};
  const bool matches = filter_.kernel.matches(outcome.record.kernel->display_name);
  const bool is_checked = matches && filter_.takes(matching_launches_);
  if (matches) ++matching_launches_;
  StepResult result{.status = analyzer_.before(outcome.step, step)};
  outcome.ran = result.status == StepStatus::done;
  summary.refused = !outcome.ran;
  if (outcome.ran) {
    const double start_seconds = steady_seconds();
    control_.begin_launch();
    LaunchRecord& record = outcome.record = engine_.launch(launch, control_, limits_.map_detail);
    if (!control_.cancelled()) {
      result.status = is_checked ? analyzer_.after_launch(outcome.step, step, record)
                                 : analyzer_.after_unchecked_launch(outcome.step, step, record);
      outcome.touched = count_touched(engine_, analyzer_, record);
      outcome.views = analyzer_.last_views();
    }
    control_.end_launch();
    if (record.end == LaunchEnd::finished) run_.first_launches.try_emplace(record.kernel, launch);
    if (record.end == LaunchEnd::stopped) result.status = StepStatus::abandoned;
    outcome.milliseconds = (steady_seconds() - start_seconds) * 1000 - record.compile_milliseconds;
    summary.buffer = main_buffer(outcome.touched);
    for (const BufferUse& use : record.buffers) {
      if (use.read) result.read.push_back(use.buffer);
      if (use.written) result.written.push_back(use.buffer);
    }
    result.printed = std::exchange(record.printed, {});
    if (kind_ == RunKind::scenario) run_.printed += result.printed;
  }
  run_.launches.push_back(std::move(outcome));
  return result;
}

Run StepChecker::finish() {
  run_.findings = analyzer_.finish();
  run_.unchecked = analyzer_.unchecked();
  run_.changed_by_limit = analyzer_.was_changed_by_limit();
  run_.engine = engine_.kind();
  run_.pitch_alignment_bytes = engine_.pitch_alignment_bytes();
  run_.engine_description = engine_.description();
  run_.buffers.assign(engine_.memory().buffers().begin(), engine_.memory().buffers().end());
  return std::move(run_);
}

}  // namespace stridescope
