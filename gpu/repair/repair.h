// Tries edits to the user's source, one mistake after the other, and keeps those that a rerun bears out.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu/debugger/debugger.h"

namespace stridescope {

struct EditedFile {
  std::string name;
  std::string old_text;
  std::string text;
};

// One of the fixes in Repair::before, with the run that it was judged by.
struct TriedFix {
  size_t finding = 0;
  Fix fix;
  std::vector<EditedFile> files;  // With this fix alone.
  std::shared_ptr<const Run> run;
};

struct Repair {
  std::shared_ptr<const Run> before;  // Its findings have their fixes.
  std::shared_ptr<const Run> after;   // With the edits that are applied; `before` if there are none.
  std::vector<TriedFix> fixes;
  std::vector<EditedFile> files;
  std::string diff;            // Unified.
  bool was_cut_short = false;  // Not all that was proposed was tried.
};

struct RepairRequest {
  Input input;
  RunOptions options;
  EngineChoice engine = EngineChoice::automatic;
  Limits limits;
  std::function<void(const std::string& summary)> on_trial;  // Called from any thread.
};

// Any error, and the notes that name a cause or a bank conflict.
inline bool may_have_fix(const Finding& finding) {
  return finding.severity == Severity::error || finding.cause || finding.code == Code::bank_conflict;
}

// Runs the input, and again for each edit. Nothing is written. `before` is null if it was cancelled. Throws
// UserError as Debugger::run does, and for a capture.
Repair repair_input(const RepairRequest& request, RunControl& control);

// Writes all of them or, if one has changed since it was read or cannot be written, none. Throws UserError.
void write_edited_files(const std::vector<EditedFile>& files);

}  // namespace stridescope
