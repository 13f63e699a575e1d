#include "gpu/debugger/stepping/stepper.h"

#include <fmt/core.h>

#include "gpu/debugger/recording/recording.h"
#include "gpu/debugger/stepping/line_follower.h"
#include "gpu/ptx/lower.h"
#include "gpu/ptx/names.h"

namespace stridescope {
namespace {

std::vector<LoadModule> recorded_modules(const Run& run, size_t end) {
  std::vector<LoadModule> modules;
  for (size_t step = 0; step < end; ++step) {
    if (run.steps[step].kind != StepKind::other) continue;
    Step outline = run.recording->timeline.outline(step);
    if (auto* module = std::get_if<LoadModule>(&outline.action)) modules.push_back(std::move(*module));
  }
  return modules;
}

class OneThread final : public LineFollower {
 public:
  OneThread(const WatchedCode& code, const PointerTargets& targets, const LaunchInEngine& launch,
            ThreadId thread, size_t most)
      : LineFollower(code, targets, launch.record.shape.block_threads()),
        launch_(launch),
        thread_(thread),
        most_(most) {}

  void on_access(const WarpPlace& place, const std::array<Access, warp_lanes>& accesses) override {
    for_each_lane(place.lanes, [&](int lane) {
      const Access& access = accesses[static_cast<size_t>(lane)];
      const bool is_known =
          !access.target.is_buffer() || access.target.index < std::ssize(launch_.run.buffers);
      if (access.thread == thread_ && access.fault != Fault::none && is_known && !fault_)
        fault_ = describe_access(launch_, access);
    });
  }
  [[nodiscard]] bool satisfied() const override { return trace_.cut_short; }
  LineTrace take() { return std::move(trace_); }

 private:
  [[nodiscard]] bool follows(ThreadId thread) const override {
    return thread == thread_ && !trace_.cut_short;
  }
  [[nodiscard]] bool wants(const LineVisit& /*visit*/) const override { return true; }
  void on_line_end(ThreadId /*thread*/, TracedLine line) override {
    line.fault = std::exchange(fault_, std::nullopt);
    trace_.cut_short = trace_.lines.size() == most_;
    if (!trace_.cut_short) trace_.lines.push_back(std::move(line));
  }

  const LaunchInEngine& launch_;
  ThreadId thread_;
  size_t most_;
  LineTrace trace_;
  std::optional<TracedAccess> fault_;
};

class OneVisit final : public LineFollower {
 public:
  OneVisit(const WatchedCode& code, const PointerTargets& targets, int64_t block_threads,
           const VariablesQuestion& question)
      : LineFollower(code, targets, block_threads), block_threads_(block_threads), question_(question) {}

  [[nodiscard]] bool satisfied() const override {
    const int64_t each =
        question_.warp ? std::min<int64_t>(warp_lanes, block_threads_ - int64_t{*question_.warp} * warp_lanes)
                       : block_threads_;
    return std::ssize(found_) == each * std::ssize(question_.blocks);
  }
  VariablesByThread take() { return std::move(found_); }

 private:
  [[nodiscard]] bool follows(ThreadId thread) const override {
    return (!question_.warp || thread % block_threads_ / warp_lanes == *question_.warp) &&
           !found_.contains(thread);
  }
  [[nodiscard]] bool wants(const LineVisit& visit) const override { return visit == question_.visit; }
  void on_line_end(ThreadId thread, TracedLine line) override {
    if (!question_.name.empty())
      std::erase_if(line.variables, [&](const VariableValue& each) { return each.name != question_.name; });
    found_[thread] = Variables(line.variables);
  }

  int64_t block_threads_;
  const VariablesQuestion& question_;
  VariablesByThread found_;
};

}  // namespace

StandInKernel Stepper::stand_in(const LaunchInEngine& launch, size_t step) {
  const Run& run = launch.run;
  const KernelInfo& kernel = *launch.record.kernel;
  if (kernel_ != launch.record.kernel) {
    std::vector<LoadModule> modules =
        run.compile_as_written ? run.compile_as_written(launch.control) : recorded_modules(run, step);
    if (launch.control.should_stop())
      throw Interrupted("compiling as written was cancelled or passed the time limit");
    code_ = std::make_shared<const WatchedCode>(watch_code(modules));
    as_written_ = std::move(modules);
    kernel_ = launch.record.kernel;
  }
  const auto refusal = [&](std::string_view why) {
    return UserError(kernel.defined_at,
                     fmt::format("{} cannot be stepped through: {}", kernel.display_name, why));
  };
  if (kernel.defined_at.file.empty()) throw refusal("it is a library's, and has none of your lines");
  const auto found = ptx::find_kernel(code_->modules, kernel.name);
  if (!found) throw refusal("it does not compile with --as-written");
  if (code_->watches.empty())
    throw refusal(
        "a capture has its variables only if it was saved with --as-written, and an executable only if it "
        "was built with -G");
  const ModuleId module = std::get<Launch>(run.recording->timeline.outline(step).action).module;
  StandInKernel made = launch.engine.stand_in(module, code_->modules[found->module], *found->function,
                                              as_written_[found->module].sources);
  if (const auto& unsupported = made.kernel->info.unsupported; !unsupported.empty())
    throw refusal(fmt::format("as written it uses {}, which is not supported", unsupported.front().what));
  return made;
}

LineTrace Stepper::trace(const LaunchInEngine& launch, size_t step, ThreadId thread, size_t most) {
  const StandInKernel watched = stand_in(launch, step);
  const LaunchRecord record{.kernel = {watched.kernel, &watched.kernel->info}, .shape = launch.record.shape};
  const LaunchInEngine as_written{launch.engine, launch.run, record, launch.control};
  OneThread follower(*code_, {launch.run, watched.memory, *record.kernel}, as_written, thread, most);
  launch.engine.rerun(std::vector{thread / record.shape.block_threads()}, follower, launch.control, &watched);
  LineTrace trace = follower.take();
  trace.cut_short |= launch.control.should_stop();
  return trace;
}

VariablesByThread Stepper::variables(const LaunchInEngine& launch, size_t step,
                                     const VariablesQuestion& question) {
  const StandInKernel watched = stand_in(launch, step);
  OneVisit follower(*code_, {launch.run, watched.memory, watched.kernel->info},
                    launch.record.shape.block_threads(), question);
  launch.engine.rerun(question.blocks, follower, launch.control, &watched);
  return follower.take();
}

}  // namespace stridescope
