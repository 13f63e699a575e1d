// The user's files with some edits in them, which are kept as changes to the files as they were read.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/model/fix.h"
#include "gpu/repair/splice.h"

namespace stridescope::repair {

class Draft {
 public:
  explicit Draft(std::vector<SourceFile> originals) : originals_(std::move(originals)) {}

  // The splices are into the present texts, and do not overlap. `owner` is the caller's number for them.
  [[nodiscard]] Draft with(Splices splices, size_t owner) const;
  // Without the edits of others, unless those have run together with this owner's.
  [[nodiscard]] Draft only(size_t owner) const;

  [[nodiscard]] const std::vector<SourceFile>& originals() const { return originals_; }
  [[nodiscard]] std::string text_of(const SourceFile& original) const;
  // Where a present line was before any edit.
  [[nodiscard]] SourceLine original_line(const SourceLine& where) const;
  [[nodiscard]] std::vector<SourceEdit> edits() const;
  // As `diff -u` writes it, and `patch -p0` takes it.
  [[nodiscard]] std::string unified_diff() const;
  // Only the lines that change, without the indentation that they share.
  [[nodiscard]] std::string short_diff() const;

 private:
  struct Change {
    Splice splice;
    std::set<size_t> owners;
  };
  // Whole lines, and those that take their place.
  struct Hunk {
    size_t first_line = 0;  // From 0.
    std::vector<std::string> removed;
    std::vector<std::string> added;
  };

  void add(const Splice& splice, size_t owner);
  [[nodiscard]] std::vector<Hunk> hunks_of(const SourceFile& original) const;

  std::vector<SourceFile> originals_;
  std::vector<Change> changes_;  // By file, then place.
};

}  // namespace stridescope::repair
