// What took long to compile, kept from run to run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stridescope {

// A folder in $STRIDESCOPE_CACHE, or else in stridescope in the user's cache folder. A cache that cannot be
// used is never an error: nothing is kept then. What has been unused the longest makes room.
class DiskCache {
 public:
  explicit DiskCache(std::string_view name);

  // Only a hash of the key is compared.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;
  void keep(std::string_view key, const std::string& entry) const;

 private:
  [[nodiscard]] std::string entry_path(std::string_view key) const;
  void drop_oldest() const;

  std::string folder_;
};

}  // namespace stridescope
