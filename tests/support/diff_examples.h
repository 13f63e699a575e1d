// Programs that are written as diffs, each under a heading: the `-` lines make a mistake, and the `+` lines
// mend it.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "gpu/base/files.h"

namespace stridescope::testing {

struct DiffExample {
  std::string section;  // The last heading of the level above.
  std::string heading;
  std::string faulty;
  std::string mended;

  friend std::ostream& operator<<(std::ostream& stream, const DiffExample& example) {
    return stream << example.heading;
  }
};

// In Markdown, only what stands in a ```diff fence counts.
inline std::vector<DiffExample> diff_examples(const std::string& path) {
  std::vector<DiffExample> examples;
  std::istringstream lines(read_text(path));
  std::string section;
  bool in_example = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("## ")) {
      section = line.substr(3);
    } else if (line.starts_with("### ")) {
      examples.push_back({section, line.substr(4)});
      in_example = !path.ends_with(".md");
    } else if (line.starts_with("```")) {
      in_example = line == "```diff";
    } else if (in_example && !line.empty()) {
      if (line[0] != '+') examples.back().faulty += line.substr(1) + "\n";
      if (line[0] != '-') examples.back().mended += line.substr(1) + "\n";
    }
  }
  return examples;
}

}  // namespace stridescope::testing
