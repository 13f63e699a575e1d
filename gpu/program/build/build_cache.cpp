#include "gpu/program/build/build_cache.h"

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/transformed.h"
#include "gpu/base/wire.h"

namespace stridescope {
namespace {

struct CacheEntry {
  std::string key;
  std::vector<FileStamp> stamps;  // Of the build's inputs.
  CachedBuild build;
};

}  // namespace

template <>
inline constexpr std::tuple wire_form<FileStamp>{&FileStamp::changed, &FileStamp::size_bytes,
                                                 &FileStamp::inode};
template <>
inline constexpr std::tuple wire_form<CachedBuild>{&CachedBuild::products,     &CachedBuild::architecture,
                                                   &CachedBuild::relocatable,  &CachedBuild::as_written,
                                                   &CachedBuild::mended_units, &CachedBuild::own_headers,
                                                   &CachedBuild::inputs};
template <>
inline constexpr std::tuple wire_form<CacheEntry>{&CacheEntry::key, &CacheEntry::stamps, &CacheEntry::build};

std::optional<CachedBuild> BuildCache::find(const std::string& key) const {
  const std::optional<std::string> kept = files_.find(key);
  if (!kept) return std::nullopt;
  try {
    auto entry = from_wire<CacheEntry>(std::as_bytes(std::span(*kept)));
    if (entry.key != key || entry.stamps != transformed(entry.build.inputs, stamp_of)) return std::nullopt;
    return std::move(entry.build);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void BuildCache::keep(const std::string& key, const CachedBuild& build) const {
  const CacheEntry entry{key, transformed(build.inputs, stamp_of), build};
  const auto changed_since = [&](const FileStamp& stamp) { return stamp.changed > started_.count(); };
  if (std::ranges::any_of(entry.stamps, changed_since)) return;
  const Bytes bytes = to_wire(entry);
  files_.keep(key, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace stridescope
