// The user's files behind a running program: those that we compiled, and those that prebuilt code names.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "gpu/base/source.h"

namespace stridescope::program {

class ProgramSources {
 public:
  using Permission = std::function<bool(const std::string& path)>;

  // Without `may_read`, there are no others than those compiled. A file that it refuses has no text.
  ProgramSources(const std::vector<SourceFile>& compiled, Permission may_read);

  [[nodiscard]] bool looks_for_more() const { return static_cast<bool>(may_read_); }
  // For a name in debug information, with the folder of its compilation. Null for a library's file.
  const SourceFile* find(const std::string& name, const std::string& folder);
  // For a name in PTX, which gets an entry with just that spelling.
  void add(const std::string& name);
  // One that is compiled while the program runs.
  void include(const SourceFile& file);
  [[nodiscard]] std::vector<SourceFile> all() const { return {files_.begin(), files_.end()}; }

 private:
  const SourceFile* discover(const std::string& path);

  std::deque<SourceFile> files_;
  std::map<std::string, const SourceFile*> by_path_;
  Permission may_read_;
};

}  // namespace stridescope::program
