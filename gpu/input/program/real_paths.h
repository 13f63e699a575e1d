// Compares paths by where they really lead.
#pragma once

#include <array>
#include <climits>
#include <cstdlib>
#include <string>

namespace stridescope::program {

// Empty if there is no such file.
inline std::string with_links_followed(const std::string& path) {
  std::array<char, PATH_MAX> real{};
  return realpath(path.c_str(), real.data()) == nullptr ? "" : real.data();
}

inline bool really_lies_in(const std::string& path, const std::string& folder) {
  const std::string real_folder = with_links_followed(folder);
  return !real_folder.empty() && (with_links_followed(path) + "/").starts_with(real_folder + "/");
}

}  // namespace stridescope::program
