#include "ui/state/fix_search.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "gpu/base/files.h"

namespace stridescope::ui {
namespace {

// Past this, running it several times over is for the user to ask.
constexpr double most_unasked_milliseconds = 500;

// From the back, since code that stands in a scenario has the scenario's name and comes before it.
template <class Texts>
auto* text_named(Texts& texts, const std::string& name) {
  const auto found = std::find_if(texts.rbegin(), texts.rend(), [&](const SourceText& text) {
    return text.name == name || (!text.path.empty() && absolute_path(text.path) == absolute_path(name));
  });
  return found != texts.rend() ? &*found : nullptr;
}

void put(const std::vector<EditedFile>& files, std::string EditedFile::* version, DocumentRunner& runner) {
  for (const EditedFile& file : files)
    text_named(runner.document()->texts(), file.name)->buffer.replace_all(file.*version);
  runner.run();
}

bool is_quick(const Run& run) {
  double milliseconds = 0;
  for (const LaunchSummary& launch : run.launches) milliseconds += launch.milliseconds;
  return milliseconds < most_unasked_milliseconds;
}

}  // namespace

bool FixSearch::follow(DocumentRunner& runner, bool is_wanted) {
  if (worker_) worker_->deliver();
  const std::shared_ptr<const Run> run =
      runner.edited() || runner.running() ? nullptr : runner.shared_report();
  const bool is_new = std::exchange(about_, run) != run;
  if (is_new) {
    cancel();
    was_started_ = false;
    repair_.reset();
  }
  if (is_wanted && !was_started_ && can_start(runner) && !runner.document()->needs_consent() &&
      is_quick(*run))
    start(runner);
  return is_new;
}

bool FixSearch::can_start(const DocumentRunner& runner) const {
  return about_ && std::ranges::any_of(about_->findings, may_have_fix) && !running() && !has_ended() &&
         runner.document()->can_save();
}

void FixSearch::start(DocumentRunner& runner) {
  was_started_ = true;
  if (!worker_) worker_ = std::make_unique<BackgroundDebugger>(EngineChoice::cpu, Limits{.jobs = 1}, wake_);
  // On the CPU, since an edit that hangs a GPU would hold up the pictures too.
  const RepairRequest request{runner.document()->input(), runner.options(), EngineChoice::cpu, limits_};
  worker_->ask(
      run_request, nullptr,
      [request](Debugger& /*debugger*/, RunControl& control) { return repair_input(request, control); },
      [this](Repair repair) { repair_ = std::move(repair); },
      [this](const UserError& /*error*/) { repair_.emplace(); });
}

void FixSearch::cancel() {
  if (worker_) worker_->cancel_all();
}

std::vector<const TriedFix*> FixSearch::fixes_for(const Finding& finding) const {
  std::vector<const TriedFix*> found;
  if (!repair_) return found;
  for (const TriedFix& fix : repair_->fixes) {
    const Finding& own = repair_->before->findings[fix.finding];
    if (own.code == finding.code && own.where == finding.where && own.buffer == finding.buffer)
      found.push_back(&fix);
  }
  return found;
}

void FixSearch::apply(const TriedFix& fix, DocumentRunner& runner) {
  for (const EditedFile& file : fix.files) {
    const SourceText* text = text_named(runner.document()->texts(), file.name);
    if (text == nullptr || text->read_only)
      throw UserError({file.name, 0},
                      "this cannot be edited here; `stridescope fix --apply` writes the edit");
    if (text->buffer.text() != file.old_text)
      throw UserError({file.name, 0}, "this has changed since the edit was tried");
  }
  applied_ = fix.files;
  put(applied_, &EditedFile::text, runner);
}

bool FixSearch::can_undo(const DocumentRunner& runner) const {
  return runner.document() != nullptr && !applied_.empty() &&
         std::ranges::all_of(applied_, [&](const EditedFile& file) {
           const SourceText* text = text_named(runner.document()->texts(), file.name);
           return text != nullptr && text->buffer.text() == file.text;
         });
}

void FixSearch::undo(DocumentRunner& runner) {
  if (can_undo(runner)) put(std::exchange(applied_, {}), &EditedFile::old_text, runner);
}

}  // namespace stridescope::ui
