// A change to the user's source that has been compiled and run.
#pragma once

#include <string>
#include <vector>

namespace stridescope {

// Lines and columns count from 1, the columns in characters. The end is just past what is replaced.
struct SourceEdit {
  std::string file;
  int line = 0;
  int column = 0;
  int end_line = 0;
  int end_column = 0;
  std::string text;

  friend bool operator==(const SourceEdit&, const SourceEdit&) = default;
};

struct Fix {
  std::string summary;
  std::string tried;  // What the rerun showed.
  std::vector<SourceEdit> edits;
  std::string diff;        // The lines that change, each after "- " or "+ ".
  bool is_applied = true;  // By `fix --apply`. If not, it is one possibility, or only about speed.
};

}  // namespace stridescope
