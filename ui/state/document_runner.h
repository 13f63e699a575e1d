// The open document and its runs: when to run it, and what came of that.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "gpu/debugger/background_debugger.h"
#include "ui/state/document.h"
#include "ui/state/inspection.h"
#include "ui/state/removed_access_search.h"

namespace stridescope::ui {

class DocumentRunner {
 public:
  // `wake` is called from another thread when update() has something to take up. Throws UserError.
  DocumentRunner(EngineChoice engine, const Limits& limits, std::function<void()> wake);

  // Runs it at once, unless that needs the user's consent.
  void open(Document document, RunOptions options = {});
  // The same input under another name: the picture and the options stay.
  void replace(Document document);
  // Once a frame. Returns how long until it needs another.
  std::optional<double> update(double now_seconds);

  // The user's own request, which is also their consent to run host code.
  void run();
  // Stops the run; or, if there is none, whatever is being worked out about the last.
  void cancel();
  // Shows this in place of the findings.
  void fail(const UserError& error);
  void edit_scenario(const std::function<void(Scenario&)>& change);
  void set_as_written(bool as_written);
  // These three run the recorded steps again, with no host code.
  void relaunch(const ShapeOverride& shape);
  void declare_view(const std::string& text);  // It holds for later runs too.
  void change_view(const BufferView& view);
  // On the worker, with the run that is shown selected.
  void work_on_run(std::function<void(Debugger&, RunControl&)> work,
                   const std::function<void(const UserError*)>& on_done);

  [[nodiscard]] Document* document() { return document_ ? &*document_ : nullptr; }
  [[nodiscard]] const Document* document() const { return document_ ? &*document_ : nullptr; }
  [[nodiscard]] bool as_written() const;
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] const RemovedAccessSearch& removed_accesses() const { return removed_; }
  // The last run was of the document as it stands, and compiled.
  [[nodiscard]] bool up_to_date() const;
  // The scenario as it stands needs no further consent, and is not known to have a compile error.
  [[nodiscard]] bool compiles_unasked() const;
  // Something has been under way for long enough to be worth showing.
  [[nodiscard]] std::optional<Activity> slow_activity() const;
  // The last run that had something to show.
  [[nodiscard]] Inspection& inspection() { return inspection_; }
  [[nodiscard]] const Inspection& inspection() const { return inspection_; }
  // The last run of all, for its findings. Null if it could not be made.
  [[nodiscard]] const Run* report() const { return report_.get(); }
  [[nodiscard]] const std::shared_ptr<const Run>& shared_report() const { return report_; }
  // Why it could not be made.
  [[nodiscard]] const std::optional<UserError>& problem() const { return problem_; }
  [[nodiscard]] bool picture_is_stale() const {
    return inspection_.run() != nullptr && inspection_.run() != report();
  }
  // There are edits that no run has seen.
  [[nodiscard]] bool edited() const { return document_ && document_->revision() != run_revision_; }
  // And the next pause in typing will start one.
  [[nodiscard]] bool awaits_run() const { return edited() && runs_unasked(); }
  [[nodiscard]] bool running() const { return debugger_.pending(run_request); }

  // The shape that relaunch() is working on.
  [[nodiscard]] const std::optional<ShapeOverride>& pending_shape() const { return pending_shape_; }

 private:
  void start();
  void rerun(std::function<std::shared_ptr<const Run>(Debugger&, RunControl&)> work);
  void finish(std::shared_ptr<const Run> run);
  [[nodiscard]] bool runs_unasked() const;

  RemovedAccessSearch removed_;
  BackgroundDebugger debugger_;
  Asker asker_{debugger_};
  Inspection inspection_{asker_};
  std::optional<Document> document_;
  RunOptions options_;
  std::shared_ptr<const Run> report_;
  std::optional<UserError> problem_;
  std::optional<ShapeOverride> pending_shape_;
  bool consented_ = false;
  uint64_t run_revision_ = 0;
  uint64_t seen_revision_ = 0;
  double edited_at_seconds_ = 0;
};

}  // namespace stridescope::ui
