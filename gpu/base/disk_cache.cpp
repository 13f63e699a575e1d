#include "gpu/base/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "gpu/base/files.h"
#include "gpu/base/source.h"

namespace stridescope {
namespace {

constexpr int64_t cache_limit_bytes = int64_t{256} << 20;

std::string checksum_of(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

std::string cache_folder(std::string_view name) {
  for (const auto& [variable, below] :
       {std::pair{"STRIDESCOPE_CACHE", ""}, std::pair{"XDG_CACHE_HOME", "/stridescope"},
        std::pair{"HOME", "/.cache/stridescope"}}) {
    if (const std::string value = environment_value(variable); !value.empty())
      return fmt::format("{}{}/{}", value, below, name);
  }
  return "";
}

}  // namespace

DiskCache::DiskCache(std::string_view name) : folder_(cache_folder(name)) {}

std::string DiskCache::entry_path(std::string_view key) const {
  return fmt::format("{}/{}", folder_, checksum_of(key));
}

// A file is the checksum of its entry, and then the entry.
std::optional<std::string> DiskCache::find(std::string_view key) const {
  const std::string path = entry_path(key);
  if (folder_.empty() || !file_exists(path)) return std::nullopt;
  try {
    const std::string file = read_bytes(path, cache_limit_bytes);
    std::string entry = file.substr(std::min(file.size(), checksum_of("").size()));
    if (!file.starts_with(checksum_of(entry))) return std::nullopt;
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
    return entry;
  } catch (const UserError&) {
    return std::nullopt;
  }
}

void DiskCache::keep(std::string_view key, const std::string& entry) const {
  if (folder_.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  try {
    write_atomically(entry_path(key), checksum_of(entry) + entry);
  } catch (const UserError&) {
    return;
  }
  drop_oldest();
}

void DiskCache::drop_oldest() const {
  std::vector<std::pair<FileStamp, std::string>> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator next(folder_, error), end; !error && next != end;
       next.increment(error))
    entries.emplace_back(stamp_of(next->path()), next->path());
  std::ranges::sort(entries, std::greater{}, [](const auto& entry) { return entry.first.changed; });
  int64_t kept_bytes = 0;
  for (const auto& [stamp, path] : entries) {
    kept_bytes += stamp.size_bytes;
    if (kept_bytes > cache_limit_bytes) std::filesystem::remove(path, error);
  }
}

}  // namespace stridescope
