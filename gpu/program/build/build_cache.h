// Keeps built programs on disk, so that an unchanged one skips the compiler.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/base/disk_cache.h"

namespace stridescope {

struct CachedBuild {
  std::vector<std::string> products;  // As in BuildAttempt.
  int architecture = 0;
  bool relocatable = false;
  bool as_written = false;
  std::vector<size_t> mended_units;

  std::vector<std::string> own_headers;  // The user's, as the compiler spells them.
  std::vector<std::string> inputs;       // Every file that the build read, or would have had it been there.
};

class BuildCache {
 public:
  // Nothing if an input has changed since.
  [[nodiscard]] std::optional<CachedBuild> find(const std::string& key) const;
  // It is not kept if an input changed after this object was made, since the compiler may have read the older
  // one.
  void keep(const std::string& key, const CachedBuild& build) const;

 private:
  DiskCache files_{"programs"};
  std::chrono::nanoseconds started_ = std::chrono::system_clock::now().time_since_epoch();
};

}  // namespace stridescope
