#include "ui/state/document_runner.h"

#include <algorithm>
#include <utility>

#include "ui/state/scenario_edits.h"

namespace stridescope::ui {
namespace {

constexpr double typing_pause_seconds = 0.45;
constexpr double progress_interval_seconds = 0.1;
// Work that ends sooner than this would only make the window flicker.
constexpr double patience_seconds = 0.25;

}  // namespace

DocumentRunner::DocumentRunner(EngineChoice engine, const Limits& limits, std::function<void()> wake)
    : removed_(wake), debugger_(engine, limits, std::move(wake)) {}

void DocumentRunner::open(Document document, RunOptions options) {
  if (document.scenario() != nullptr && (options.scenario.shape || !options.scenario.params.empty())) {
    document.edit_scenario([&](Scenario& scenario) { take_overrides(scenario, options.scenario); });
    document.mark_saved();
  }
  debugger_.cancel_all();
  inspection_.clear();
  report_.reset();
  problem_.reset();
  options_ = std::move(options);
  consented_ = false;
  document_.reset();
  replace(std::move(document));
}

void DocumentRunner::replace(Document document) {
  const bool was_edited = edited();
  document_ = std::move(document);
  seen_revision_ = document_->revision();
  // Saving under another name does not make the last run one of these texts.
  run_revision_ = was_edited ? UINT64_MAX : seen_revision_;
  if (runs_unasked()) start();
}

bool DocumentRunner::runs_unasked() const {
  return document_ && !document_->is_program() && (consented_ || !document_->needs_consent());
}

std::optional<double> DocumentRunner::update(double now_seconds) {
  // Scroll bars follow new content a frame late.
  std::optional<double> due = debugger_.deliver() ? std::optional(0.0) : std::nullopt;
  if (document_ && std::exchange(seen_revision_, document_->revision()) != document_->revision())
    edited_at_seconds_ = now_seconds;
  if (awaits_run()) {
    const double wait_seconds = edited_at_seconds_ + typing_pause_seconds - now_seconds;
    due = std::min(due.value_or(wait_seconds), wait_seconds);
    if (wait_seconds <= 0) start();
  }
  inspection_.update();
  if (up_to_date()) removed_.follow(report_);
  if (running() || debugger_.activity())
    due = std::min(due.value_or(progress_interval_seconds), progress_interval_seconds);
  return due;
}

void DocumentRunner::run() {
  if (!document_) return;
  consented_ = true;
  start();
}

void DocumentRunner::start() {
  debugger_.cancel_all();
  pending_shape_.reset();
  try {
    const Input& input = document_->input();

    // An edit or a reload may just have brought in what needs consent.
    if (consented_ || !document_->needs_consent()) {
      debugger_.run(
          input, options_, [this](std::shared_ptr<const Run> run) { finish(std::move(run)); },
          [this](const UserError& error) { fail(error); });
    }
  } catch (const UserError& error) {
    fail(error);
  }
  run_revision_ = document_->revision();
}

void DocumentRunner::cancel() {
  if (!running()) {
    inspection_.give_up();
    return;
  }
  fail(UserError("the run was cancelled"));
  debugger_.cancel_all();
}

bool DocumentRunner::up_to_date() const {
  return report_ && !picture_is_stale() && inspection_.run() != nullptr && !edited() && !running() &&
         (consented_ || !document_->needs_consent());
}

bool DocumentRunner::compiles_unasked() const {
  return runs_unasked() && !edited() && !running() &&
         !(report_ && has_finding(*report_, Code::compile_error));
}

std::optional<Activity> DocumentRunner::slow_activity() const {
  const std::optional<Activity> activity = debugger_.activity();
  return activity && activity->seconds > patience_seconds ? activity : std::nullopt;
}

void DocumentRunner::edit_scenario(const std::function<void(Scenario&)>& change) {
  try {
    document_->edit_scenario(change);
  } catch (const UserError& error) {
    run_revision_ = document_->revision();
    fail(error);
    return;
  }
  if (runs_unasked()) start();
}

bool DocumentRunner::as_written() const {
  const Scenario* scenario = document_ ? document_->scenario() : nullptr;
  return options_.scenario.compiler.as_written || (scenario != nullptr && scenario->as_written);
}

void DocumentRunner::set_as_written(bool as_written) {
  const bool in_scenario = document_->scenario() != nullptr;
  options_.scenario.compiler.as_written = as_written && !in_scenario;
  if (in_scenario) edit_scenario([&](Scenario& scenario) { scenario.as_written = as_written; });
}

void DocumentRunner::relaunch(const ShapeOverride& shape) {
  rerun([shape](Debugger& debugger, RunControl& control) { return debugger.relaunch(shape, control); });
  pending_shape_ = shape;
}

void DocumentRunner::declare_view(const std::string& text) {
  debugger_.cancel_all();
  debugger_.ask(
      run_request, inspection_.moment().run,
      [text](Debugger& debugger, RunControl& control) { return debugger.declare_view(text, control); },
      [this, text](std::shared_ptr<const Run> run) {
        if (run) options_.views.insert(options_.views.begin(), text);
        finish(std::move(run));
      },
      [this](const UserError& error) { fail(error); });
}

void DocumentRunner::change_view(const BufferView& view) {
  rerun([view](Debugger& debugger, RunControl& control) { return debugger.change_view(view, control); });
}

void DocumentRunner::rerun(std::function<std::shared_ptr<const Run>(Debugger&, RunControl&)> work) {
  debugger_.cancel_all();
  debugger_.ask(
      run_request, inspection_.moment().run, std::move(work),
      [this](std::shared_ptr<const Run> run) { finish(std::move(run)); },
      [this](const UserError& error) { fail(error); });
}

void DocumentRunner::work_on_run(std::function<void(Debugger&, RunControl&)> work,
                                 const std::function<void(const UserError*)>& on_done) {
  const auto save = [work = std::move(work)](Debugger& debugger, RunControl& control) {
    work(debugger, control);
    return true;
  };
  debugger_.ask(
      asker_.new_kind(), inspection_.moment().run, save, [on_done](bool /*saved*/) { on_done(nullptr); },
      [on_done](const UserError& error) { on_done(&error); });
}

void DocumentRunner::finish(std::shared_ptr<const Run> run) {
  if (!run) return;
  problem_.reset();
  pending_shape_.reset();
  report_ = run;
  const bool was_edited = edited();
  document_->add_sources(run->sources);
  if (!was_edited) run_revision_ = document_->revision();
  if (!has_finding(*run, Code::compile_error)) inspection_.show(std::move(run));
}

void DocumentRunner::fail(const UserError& error) {
  problem_ = error;
  pending_shape_.reset();
  report_.reset();
}

}  // namespace stridescope::ui
