// An edit before it has been tried.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace stridescope::repair {

// Bytes of a file's text, and what takes their place.
struct Splice {
  std::string file;
  size_t begin = 0;
  size_t end = 0;
  std::string text;

  friend auto operator<=>(const Splice&, const Splice&) = default;
};

using Splices = std::vector<Splice>;

struct Proposal {
  std::string summary;
  Splices splices;
  // A later rank is tried only if the earlier ones fail. Edits that may each be what was meant share one, so
  // that their results are compared.
  int rank = 0;
};

using Proposals = std::vector<Proposal>;

}  // namespace stridescope::repair
