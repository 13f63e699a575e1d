#include "gpu/program/cudart/mirrors.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "gpu/base/transformed.h"

namespace stridescope::program {
namespace {

protocol::Span pages_of(const Buffer& buffer) {
  return {buffer.address, static_cast<uint64_t>(round_up(buffer.size_bytes, page_bytes))};
}

}  // namespace

bool Mirrors::map(const Buffer& buffer) {
  protocol::Span pages = pages_of(buffer);
  // Linux allows some 65,000 mappings. Closing the gap to a packed neighbour makes the two share one.
  const auto previous = host_addresses_.find(buffer.id - 1);
  if (previous != host_addresses_.end() && previous->second >= address_map::packed_start &&
      previous->second < buffer.address) {
    pages = {previous->second, pages.size_bytes + buffer.address - previous->second};
  }
  if (!context_.process().map(pages)) return false;
  adopt(buffer, buffer.address);
  context_.process().guard_end({buffer.address, static_cast<uint64_t>(buffer.size_bytes)});
  if (buffer.kind == BufferKind::managed) watch(buffer);
  return true;
}

void Mirrors::adopt(const Buffer& buffer, HostAddress host) {
  mirrors_[host] = {&buffer};
  host_addresses_[buffer.id] = host;
}

void Mirrors::remove(const Buffer& buffer) {
  const auto entry = host_addresses_.extract(buffer.id);
  if (entry.empty()) return;
  const HostAddress host = entry.mapped();
  if (mirrors_.extract(host).mapped().watched) {
    context_.process().unwatch(host);
    --watched_count_;
  }
  context_.process().unguard(host);
  if (host == buffer.address) context_.process().unmap(pages_of(buffer));
}

uint64_t Mirrors::on_device(uint64_t address) const {
  const Buffer* shared = buffer_at_host(address);
  return shared == nullptr ? address : address + (shared->address - host_address(*shared));
}

const Buffer* Mirrors::buffer_at_host(HostAddress address) const {
  const auto above = mirrors_.upper_bound(address);
  if (above == mirrors_.begin()) return nullptr;
  const auto& [start, mirror] = *std::prev(above);
  return address - start < static_cast<uint64_t>(mirror.buffer->size_bytes) ? mirror.buffer : nullptr;
}

void Mirrors::watch(const Buffer& buffer) {
  const HostAddress host = host_address(buffer);
  if (std::exchange(mirrors_.at(host).watched, true)) return;
  context_.process().watch({host, static_cast<uint64_t>(buffer.size_bytes)});
  ++watched_count_;
}

void Mirrors::notice_addresses_in(std::span<const std::byte> bytes_for_device) {
  constexpr size_t step_bytes = sizeof(DeviceAddress);
  for (size_t at = 0; at + step_bytes <= bytes_for_device.size() && watched_count_ < mirrors_.size();
       at += step_bytes) {
    DeviceAddress word = 0;
    std::memcpy(&word, &bytes_for_device[at], step_bytes);
    if (!address_map::is_device(word)) continue;
    const Buffer* buffer = context_.buffer_near(word);
    if (buffer != nullptr && host_addresses_.contains(buffer->id)) watch(*buffer);
  }
}

void Mirrors::push_changes(protocol::Span within) {
  for (HostChange& change : context_.process().changes(within)) {
    const Buffer* buffer = buffer_at_host(change.address);
    if (buffer == nullptr) continue;
    // A run starts at its first changed byte, which may be in the middle of an address.
    const uint64_t cut_bytes = change.address % sizeof(DeviceAddress);
    if (watched_count_ < mirrors_.size()) {
      Bytes words(cut_bytes + change.bytes.size() + sizeof(DeviceAddress) - 1);
      words.resize(words.size() - words.size() % sizeof(DeviceAddress));
      if (context_.process().read({change.address - cut_bytes, words.size()}, words))
        notice_addresses_in(words);
    }
    context_.apply(HostWrite{buffer->address + (change.address - host_address(*buffer)),
                             std::make_shared<const Bytes>(std::move(change.bytes))});
  }
}

void Mirrors::push_all() {
  // What is pushed may hold the address of more pinned memory.
  for (size_t pushed_count = 0; pushed_count != watched_count_;) {
    pushed_count = watched_count_;
    push_changes({0, std::numeric_limits<uint64_t>::max()});
  }
}

void Mirrors::push(const Buffer& buffer, ByteRange range) {
  if (!host_addresses_.contains(buffer.id)) return;
  watch(buffer);
  push_changes({host_address(buffer) + static_cast<uint64_t>(range.offset_bytes),
                static_cast<uint64_t>(range.size_bytes)});
}

void Mirrors::guard_busy_bytes() {
  for (const BusyBytes& busy : context_.take_busy_bytes()) {
    const auto found = host_addresses_.find(busy.buffer);
    if (found == host_addresses_.end()) continue;
    const Buffer& buffer = *mirrors_.at(found->second).buffer;
    const protocol::Span memory{found->second, static_cast<uint64_t>(buffer.size_bytes)};
    const auto on_host = [&](ByteRange range) {
      return protocol::Span{memory.address + static_cast<uint64_t>(range.offset_bytes),
                            static_cast<uint64_t>(range.size_bytes)};
    };
    context_.process().guard(memory, transformed(busy.read, on_host), transformed(busy.written, on_host));
    if (busy.read.empty() && busy.written.empty()) continue;
    if (context_.process().call().can_guard == 0) {
      context_.leave_unchecked(
          "what the host does with " + buffer.name + " while this step runs",
          "that takes an x86-64 processor, and a program that leaves SIGSEGV and SIGTRAP alone");
    } else if (memory.address != buffer.address && (memory.address | memory.size_bytes) % page_bytes != 0) {
      context_.leave_unchecked(
          "what the host does with the two ends of " + buffer.name + " while this step runs",
          "they share their pages with other memory");
    }
  }
}

void Mirrors::pull_written(const Buffer& buffer) {
  constexpr int64_t piece_bytes = 16 << 10;
  if (!host_addresses_.contains(buffer.id)) return;
  const int64_t count = ceil_div(buffer.size_bytes, piece_bytes);
  if (count == 1) {
    pull(buffer, {0, buffer.size_bytes});
    return;
  }
  const std::vector<Cell> pieces =
      context_.engine()
          .tile({buffer.id, Layout::flat({0, buffer.size_bytes}), {}, {piece_bytes, 1, 1}, {count, 1, 1}})
          .samples();
  const auto bytes_before = [&](auto piece) {
    return std::min((piece - pieces.begin()) * piece_bytes, buffer.size_bytes);
  };
  for (auto piece = pieces.begin();
       (piece = std::ranges::find_if(piece, pieces.end(), &Cell::written)) != pieces.end();) {
    const int64_t start = bytes_before(piece);
    piece = std::ranges::find_if_not(piece, pieces.end(), &Cell::written);
    pull(buffer, {start, bytes_before(piece) - start});
  }
}

void Mirrors::pull(const Buffer& buffer, ByteRange range) {
  if (!host_addresses_.contains(buffer.id)) return;
  watch(buffer);
  constexpr int64_t piece_bytes = int64_t{4} << 20;
  Bytes piece;
  for (int64_t at = range.offset_bytes; at < range.end_bytes(); at += piece_bytes) {
    const int64_t size_bytes = std::min(piece_bytes, range.end_bytes() - at);
    piece.resize(static_cast<size_t>(size_bytes));
    context_.engine().read(buffer.id, Layout::flat({at, size_bytes}), piece);
    context_.process().merge(host_address(buffer) + static_cast<uint64_t>(at), piece);
  }
}

}  // namespace stridescope::program
