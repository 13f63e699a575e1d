// Tries edits for the last run's findings on a thread of its own, and puts one into the document.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/repair/repair.h"
#include "ui/state/document_runner.h"

namespace stridescope::ui {

class FixSearch {
 public:
  FixSearch(const Limits& limits, std::function<void()> wake) : limits_(limits), wake_(std::move(wake)) {}

  // Once a frame. What was found goes with the run that it was for; true if it just has. With `is_wanted`, a
  // quick scenario's edits are tried unasked.
  bool follow(DocumentRunner& runner, bool is_wanted);
  [[nodiscard]] bool can_start(const DocumentRunner& runner) const;
  // Runs a program's host code again, once for each edit.
  void start(DocumentRunner& runner);
  void cancel();

  [[nodiscard]] bool running() const { return worker_ && worker_->pending(run_request); }
  [[nodiscard]] bool has_ended() const { return repair_.has_value(); }
  [[nodiscard]] std::vector<const TriedFix*> fixes_for(const Finding& finding) const;

  // Into the editor, and not the file. Throws UserError, with nothing changed, if a text is not as it was
  // tried.
  void apply(const TriedFix& fix, DocumentRunner& runner);
  // For as long as the texts stay as the edit left them.
  [[nodiscard]] bool can_undo(const DocumentRunner& runner) const;
  void undo(DocumentRunner& runner);

 private:
  Limits limits_;
  std::function<void()> wake_;
  std::unique_ptr<BackgroundDebugger> worker_;
  std::shared_ptr<const Run> about_;
  bool was_started_ = false;
  std::optional<Repair> repair_;
  std::vector<EditedFile> applied_;
};

}  // namespace stridescope::ui
