#include "gpu/runtime/watched_memory.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "gpu/model/address_map.h"
#include "gpu/runtime/written_pages.h"

namespace stridescope::runtime {
namespace {

// Changes closer together than this travel as one run.
constexpr uint64_t piece_bytes = 4096;
// Less is compared as quickly as Linux is asked.
constexpr uint64_t followed_from_bytes = 256 << 10;

void send_changed_runs(const std::byte* host, std::byte* on_device, uint64_t size_bytes,
                       const Channel& channel) {
  const auto differs = [&](uint64_t at) {
    return std::memcmp(host + at, on_device + at, std::min(piece_bytes, size_bytes - at)) != 0;
  };
  for (uint64_t at = 0; at < size_bytes; at += piece_bytes) {
    if (!differs(at)) continue;
    uint64_t start = at;
    while (at + piece_bytes < size_bytes && differs(at + piece_bytes)) at += piece_bytes;
    uint64_t end = std::min(at + piece_bytes, size_bytes);
    while (start + 1 < end && host[start] == on_device[start]) ++start;
    while (start + 1 < end && host[end - 1] == on_device[end - 1]) --end;
    std::memcpy(on_device + start, host + start, end - start);
    channel.send(protocol::Span{address_of(host + start), end - start});
    channel.send(on_device + start, end - start);
  }
}

// Other threads may be writing to the rest of the memory, so no unchanged byte is stored.
void store_changed_bytes(std::byte* host, const std::byte* before, const std::byte* after,
                         uint64_t size_bytes) {
  if (std::memcmp(before, after, size_bytes) == 0) return;
  for (uint64_t n = 0; n < size_bytes; ++n) {
    if (before[n] != after[n]) host[n] = after[n];
  }
}

}  // namespace

void WatchedMemory::add(protocol::Span span) {
  // Unlike new, calloc leaves the pages untouched until they are needed.
  Region region{span.size_bytes, {static_cast<std::byte*>(std::calloc(span.size_bytes, 1)), &std::free}};
  if (!region.on_device) give_up("out of memory");
  // Memory that the program had before may be shared with another process.
  region.is_followed =
      span.size_bytes >= followed_from_bytes && address_map::is_device(span.address) && follow_writes(span);
  regions_.insert_or_assign(span.address, std::move(region));
}

void WatchedMemory::for_each_in(protocol::Span within,
                                const std::function<void(protocol::Span)>& visit) const {
  const uint64_t limit = within.address + within.size_bytes;
  auto next = regions_.upper_bound(within.address);
  if (next != regions_.begin()) --next;
  for (; next != regions_.end() && next->first < limit; ++next) {
    const uint64_t start = std::max(next->first, within.address);
    const uint64_t end = std::min(next->first + next->second.size_bytes, limit);
    if (start < end) visit({start, end - start});
  }
}

void WatchedMemory::send_changes(protocol::Span within, const Channel& channel) {
  for_each_in(within, [&](protocol::Span part) {
    const auto& region = *std::prev(regions_.upper_bound(part.address));
    const auto compare = [&](protocol::Span piece) {
      send_changed_runs(pointer_to(piece.address),
                        region.second.on_device.get() + (piece.address - region.first), piece.size_bytes,
                        channel);
    };
    if (region.second.is_followed) {
      for_each_written(part, compare);
    } else {
      compare(part);
    }
  });
  channel.send(protocol::Span{});
}

void WatchedMemory::merge(protocol::Span span, const Channel& channel) {
  const auto& [address, region] = *std::prev(regions_.upper_bound(span.address));
  std::byte* before = region.on_device.get() + (span.address - address);
  std::vector<std::byte> after(std::min(span.size_bytes, 16 * piece_bytes));
  for (uint64_t at = 0; at < span.size_bytes; at += after.size()) {
    const uint64_t size_bytes = std::min<uint64_t>(after.size(), span.size_bytes - at);
    channel.receive(after.data(), size_bytes);
    store_changed_bytes(pointer_to(span.address + at), before + at, after.data(), size_bytes);
    std::memcpy(before + at, after.data(), size_bytes);
  }
}

}  // namespace stridescope::runtime
