#include "gpu/debugger/recording/run_builder.h"

#include <fmt/core.h>

#include <utility>

#include "gpu/debugger/recording/execute_step.h"
#include "gpu/debugger/recording/judge.h"
#include "gpu/model/wording.h"

namespace stridescope {
namespace {

constexpr RunKind run_kind_of(StepSource source) {
  return source == StepSource::program || source == StepSource::recorded_program ? RunKind::program
                                                                                 : RunKind::scenario;
}

bool leaves_engine_alone(const Step& step, const StepSummary& summary) {
  return summary.refused || summary.kind == StepKind::download ||
         std::holds_alternative<Verify>(step.action) || std::holds_alternative<Report>(step.action);
}

Step late_timeout(double seconds, const RunControl& control) {
  const std::string message = was_interrupted()
                                  ? "the run was interrupted"
                                  : fmt::format("the run did not end within the limit of {} s", seconds);
  return {Report{{.code = Code::timeout,
                  .message = message,
                  .explanation = time_spent_text(control),
                  .hint = was_interrupted() ? "" : "allow more time with --timeout"}},
          {}};
}

}  // namespace

RunBuilder::RunBuilder(SeekableEngine& seekable, StepSource source, Amendments amendments,
                       RunControl& control)
    : seekable_(seekable),
      source_(source),
      reshape_(amendments.shape),
      digests_results_(amendments.digests_results),
      filter_(std::move(amendments.launches)),
      control_(control) {
  for (std::string& text : amendments.views)
    views_.push_back({std::move(text), {"--declare-view"}, ViewDeclaration::Scope::any_kernel});
  if (source != StepSource::scenario || seekable.checkpoint() == nullptr ||
      seekable.checkpoint()->checker.filter() != filter_)
    start_over(Timeline(), 0);
}

RunBuilder::~RunBuilder() {
  if (engine_busy_) seekable_.keep_checkpoint(nullptr);
}

template <class Work>
auto RunBuilder::surviving_loss(const Work& work) {
  try {
    return work();
  } catch (const EngineLost& error) {
    Timeline so_far;
    if (checker_) {
      so_far = checker_->timeline();
    } else if (const Checkpoint* checkpoint = seekable_.checkpoint()) {
      so_far = checkpoint->checker.timeline();
    }
    const size_t step_count = checker_ ? so_far.size() : steps_skipped_;
    checker_.reset();
    seekable_.fall_back(error);
    start_over(so_far, step_count);
    return work();
  }
}

StepResult RunBuilder::apply_with_views(Step step) {
  std::vector<ViewDeclaration>& own = std::get<DescribeKernel>(step.action).views;
  own.insert(own.begin(), views_.begin(), views_.end());
  has_seen_description_ = true;
  return apply_as_given(step);
}

StepResult RunBuilder::apply(const Step& step) {
  if (std::holds_alternative<DescribeKernel>(step.action) && !views_.empty()) return apply_with_views(step);
  const bool is_launch = std::holds_alternative<Launch>(step.action);
  const size_t number = launches_seen_;
  if (is_launch) ++launches_seen_;
  if (!is_launch || !reshape_ || reshape_->launch != number) return apply_as_given(step);
  Step reshaped = step;
  LaunchShape& shape = std::get<Launch>(reshaped.action).shape;
  shape.block = reshape_->block.value_or(shape.block);
  shape.grid = reshape_->grid.value_or(shape.grid);
  return apply_as_given(reshaped);
}

StepResult RunBuilder::apply_as_given(const Step& step) {
  if (!checker_) {
    const Checkpoint& checkpoint = *seekable_.checkpoint();
    if (steps_skipped_ < checkpoint.results.size() &&
        checkpoint.checker.timeline().holds(steps_skipped_, step))
      return checkpoint.results[steps_skipped_++];
  }
  return surviving_loss([&] {
    begin_recording();
    return record(step);
  });
}

void RunBuilder::digest(std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  digest_ = digest_.value_or(0) * 31 + std::hash<std::string_view>()(text);
}

void RunBuilder::digest(const Buffer& buffer) { digest(packed_contents(engine(), buffer)); }

void RunBuilder::begin_recording() {
  if (checker_) return;
  Checkpoint& checkpoint = *seekable_.checkpoint();
  if (steps_skipped_ < checkpoint.results.size()) {
    const Timeline same_steps = checkpoint.checker.timeline();
    start_over(same_steps, steps_skipped_);
    return;
  }
  seekable_.leave_run();
  if (std::exchange(checkpoint.launched, false)) engine().undo_launch();
  checker_.emplace(checkpoint.checker, control_);
  results_ = checkpoint.results;
}

void RunBuilder::start_over(const Timeline& timeline, size_t step_count) {
  seekable_.reset();
  checker_.emplace(engine(), run_kind_of(source_), seekable_.checker_limits(run_kind_of(source_)), filter_,
                   control_);
  results_.clear();
  for (size_t index = 0; index < step_count; ++index) record(timeline.step(index));
}

StepResult RunBuilder::record(const Step& step) {
  // A checkpoint copies all that came before it.
  constexpr size_t most_steps_to_copy = 256;
  const bool is_launch = std::holds_alternative<Launch>(step.action);
  const size_t index = checker_->steps().size();
  const bool checkpoints = source_ == StepSource::scenario && index <= most_steps_to_copy;
  if (!checkpoints) seekable_.keep_checkpoint(nullptr);
  if (control_.cancelled()) return {.status = StepStatus::abandoned};
  if (checkpoints && is_launch) seekable_.keep_checkpoint(std::make_unique<Checkpoint>(*checker_, results_));

  engine_busy_ = true;
  StepResult result = checker_->apply(step, source_ == StepSource::program);
  engine_busy_ = false;

  if (digests_results_ && source_ != StepSource::scenario) {
    if (!result.downloaded.empty()) digest(result.downloaded);
    for (const BufferId id : result.written) {
      if (is_shared_with_host(engine().memory()[id].kind)) digest(engine().memory()[id]);
    }
  }
  if (!checkpoints || checker_->steps().size() == index) return result;
  results_.push_back(result);
  const StepSummary summary = checker_->steps().back();
  if (is_launch) {
    seekable_.checkpoint()->launched = !summary.refused;
  } else if (!leaves_engine_alone(step, summary)) {
    seekable_.keep_checkpoint(nullptr);
  }
  return result;
}

std::shared_ptr<Run> RunBuilder::finish(RunOrigin origin, const Muting& muting, CompileAsWritten as_written) {
  if (control_.cancelled()) return nullptr;
  auto run = std::make_shared<Run>(surviving_loss([&] {
    begin_recording();
    // An analysis that the limit cut short may have missed something.
    if (control_.timed_out() && !checker_->was_abandoned())
      record(late_timeout(seekable_.limits().timeout_seconds, control_));
    for (const Buffer& buffer : engine().memory().buffers()) {
      if (digests_results_ && source_ == StepSource::scenario && !buffer.freed && is_one_array(buffer.kind))
        digest(buffer);
    }
    return checker_->finish();
  }));
  if (control_.cancelled()) return nullptr;

  if (!views_.empty() && !has_seen_description_)
    run->unchecked.push_back(
        {views_.front().where, "the views", "the run has no kernel with named parameters"});
  origin.ignores_comments = !muting.obey_comments;
  origin.is_program = run_kind_of(source_) == RunKind::program;
  const bool ends_early_unexplained = origin.cut_short && !checker_->was_abandoned();
  origin.cut_short = origin.cut_short || checker_->was_abandoned();
  run->compile_as_written = std::move(as_written);
  run->results_digest = digest_;
  run->sources = origin.sources;
  run->dialect = origin.dialect;
  run->program = origin.program;
  run->remarks = origin.remarks;
  if (ends_early_unexplained)
    run->remarks.emplace_back("The recorded run was stopped early, so its later steps are missing.");
  if (checker_->timeline().has_lost_uploads()) {
    run->remarks.push_back(fmt::format(
        "All steps were checked, but only those within the first {} of uploads can be shown again.",
        size_text(seekable_.limits().kept_upload_bytes)));
  }
  if (seekable_.fallback_remark()) run->remarks.push_back(*seekable_.fallback_remark());
  run->recording =
      std::make_shared<const Recording>(Recording{checker_->timeline(), std::move(origin), muting, filter_});
  judge(*run, muting, ends_early_unexplained);
  seekable_.arrive_at_end(*run);

  if (reshape_ && reshape_->launch >= launches_seen_ && run->verdict != Verdict::none) {
    throw UserError(fmt::format("there is no launch {} to reshape: launches count from 0, and the run has {}",
                                reshape_->launch, launches_seen_));
  }
  if (filter_ != LaunchFilter() && checker_->matching_launches() <= filter_.skip &&
      run->verdict == Verdict::clean) {
    throw UserError(
        fmt::format("no launch was checked: of {} in the run, --kernel takes {}, and --launch-skip is {}",
                    run->launches.size(), checker_->matching_launches(), filter_.skip));
  }
  return run;
}

}  // namespace stridescope
