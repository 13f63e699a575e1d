#include "gpu/cpu/device_memory.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>

#include "gpu/cpu/vectorize.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

constexpr int64_t most_bytes_to_count_apart = 16 << 20;

int64_t cell_count(const Storage& storage, int cell_shift) {
  return round_up(storage.size_bytes, 64) >> cell_shift;
}
int64_t chunk_count(const Storage& storage) { return ceil_div(storage.size_bytes, chunk_bytes); }

std::span<uint64_t> words_of(const ZeroedArray<uint64_t>& plane, ByteRange range) {
  return {plane.at(range.offset_bytes / 64), static_cast<size_t>(ceil_div(range.size_bytes, 64))};
}

void copy_contents(const Contents& to, const Contents& from, ByteRange range) {
  std::memcpy(to.data.at(range.offset_bytes), from.data.at(range.offset_bytes),
              static_cast<size_t>(range.size_bytes));
  std::ranges::copy(words_of(from.written, range), words_of(to.written, range).begin());
  std::ranges::copy(words_of(from.stored, range), words_of(to.stored, range).begin());
}

// A bit for each that is all ones.
uint64_t full_words(std::span<const uint64_t> words) {
  uint64_t bits = 0;
  for (const uint64_t word : words | std::views::reverse) bits = 2 * bits + (word == UINT64_MAX ? 1 : 0);
  return bits;
}

// A bit for each 64 bytes of the chunk in which an access of this kind has no fault, if it is aligned.
uint64_t faultless_lines(const BufferRule& rule, AccessOp op, ByteRange chunk) {
  uint64_t bits = 0;
  for (int64_t byte = 0; byte < chunk.size_bytes;) {
    const Fault fault = buffer_fault(rule, {.size_bytes = 1, .op = op}, chunk.offset_bytes + byte);
    const int64_t end = byte + bytes_alike(rule, fault, chunk.offset_bytes + byte);
    const int64_t lines = end / 64 - byte / 64;
    if (fault == Fault::none && lines > 0) bits |= UINT64_MAX >> (64 - lines) << byte / 64;
    byte = round_up(end, 64);
  }
  return bits;
}

// The cells of the chunk's whole words of the bit planes, which make whole strips.
CellRange strips_of(const Storage& storage, int64_t chunk) {
  const ByteRange range = chunk_range(storage, chunk);
  return storage.map->cells_of({range.offset_bytes, round_up(range.size_bytes, 64)});
}

void fold_later_reads(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  for (const LaterReads& reads : map.later_reads) {
    reads.drain(chunk, strips_of(storage, chunk),
                [&](int64_t first, const auto& counts) { map.cells.add_later_reads(first, counts); });
  }
}

CellTotals commit_chunk(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  const CellRange cells = strips_of(storage, chunk);
  fold_later_reads(storage, chunk);
  const CellTotals totals = map.cells.strip_totals(cells);
  if (totals.written == 0) return totals;
  for (int64_t first = cells.first; first < cells.first + cells.count; first += strip_cells) {
    const int64_t byte = first << map.cell_shift;
    const uint64_t bits = map.cells.written_bytes(first, map.cell_shift) << (byte & 63);
    storage.contents.written[byte >> 6] |= bits;
    storage.contents.stored[byte >> 6] |= bits;
  }
  return totals;
}

}  // namespace

void assign_bits(const ZeroedArray<uint64_t>& plane, ByteRange range, bool value) {
  for (int64_t byte = range.offset_bytes; byte < range.end_bytes();) {
    const int64_t count = std::min(64 - byte % 64, range.end_bytes() - byte);
    const uint64_t bits = ~uint64_t{0} >> (64 - count) << (byte % 64);
    plane[byte / 64] = value ? plane[byte / 64] | bits : plane[byte / 64] & ~bits;
    byte += count;
  }
}

Storage& DeviceMemory::create(const Buffer& buffer) {
  BudgetShare share(budget_, contents_bytes(buffer.size_bytes), buffer.name);
  std::unique_ptr<Storage> storage(
      new Storage{std::move(share), buffer.id, buffer.size_bytes, Contents(buffer.size_bytes, use()),
                  origin_ != nullptr ? origin_->cell_shift(buffer.id) : first_cell_shift(buffer)});
  if (origin_ == nullptr && starts_written(buffer.kind))
    assign_bits(storage->contents.written, {0, buffer.size_bytes}, true);
  return *(storages_[buffer.id] = std::move(storage));
}

void DeviceMemory::destroy(BufferId id) {
  if (storage(id).map) std::erase(mapped_, &storage(id));
  storages_.erase(id);
}

void DeviceMemory::destroy_all() {
  mapped_.clear();
  storages_.clear();
}

void DeviceMemory::begin_launch(int workers) {
  workers_ = workers;
  ++launch_;
  std::erase_if(mapped_, [&](Storage* storage) {
    const LaunchMap& map = *storage->map;
    if (launch_ - map.launch > launches_to_keep_a_map || map.cell_shift != storage->wanted_cell_shift)
      storage->map.reset();
    return !storage->map;
  });
}

OpenBuffer DeviceMemory::open(BufferId id, int worker) {
  const Buffer& buffer = addresses_[id];
  if (buffer.freed) return {id, buffer_rule(buffer), nullptr};
  const std::scoped_lock lock(mutex_);
  Storage& opened = storages_.contains(id) ? storage(id) : create(buffer);
  if (!opened.map) make_map(opened, buffer);
  LaunchMap& map = *opened.map;
  if (map.launch != launch_) renew_map(opened);
  const bool has_own = std::ssize(map.later_reads) >= workers_;
  return {id, buffer_rule(buffer), &opened, &map,
          has_own ? &map.later_reads[static_cast<size_t>(worker)] : nullptr};
}

void DeviceMemory::make_map(Storage& storage, const Buffer& buffer) {
  const int shift = storage.wanted_cell_shift;
  const int64_t cells = cell_count(storage, shift);
  BudgetShare share(budget_, CellMap::most_bytes(cells) + cells + contents_bytes(buffer.size_bytes),
                    "the map of " + buffer.name);
  storage.map = std::make_unique<LaunchMap>(LaunchMap{
      std::move(share), shift, CellMap(cells, use()), ZeroedArray<Chunk>(chunk_count(storage), use()),
      Contents(origin_ != nullptr ? 0 : buffer.size_bytes, use())});
  mapped_.push_back(&storage);
}

void DeviceMemory::renew_map(const Storage& storage) {
  LaunchMap& map = *storage.map;
  for (const int64_t chunk : map.touched) {
    fold_later_reads(storage, chunk);  // A launch that was given up has left some.
    map.cells.clear(strips_of(storage, chunk));
    map.chunks[chunk] = {};
  }
  map.touched.clear();
  map.totals = {};
  // Workers that count apart never wait for each other, but each may need a byte for every cell.
  const int64_t cells = cell_count(storage, map.cell_shift);
  const int64_t counters = cells * workers_ <= most_bytes_to_count_apart ? workers_ : 1;
  while (std::ssize(map.later_reads) < counters) map.later_reads.emplace_back(cells, chunk_count(storage));
  map.launch = launch_;
}

void DeviceMemory::prepare(Storage& storage, int64_t chunk, bool for_writing) {
  LaunchMap& map = *storage.map;
  Chunk& state = map.chunks[chunk];
  const ByteRange range = chunk_range(storage, chunk);
  const BufferRule rule = buffer_rule(addresses_[storage.id]);
  if (!state.ready) {
    {
      const std::scoped_lock lock(mutex_);
      map.touched.push_back(chunk);
    }
    const std::span<uint64_t> written = words_of(storage.contents.written, range);
    if (origin_ != nullptr)
      origin_->read(storage.id, range, storage.contents.data.at(range.offset_bytes), written.data());
    state.ready = true;
    state.saved = origin_ != nullptr;
    state.blank = std::ranges::all_of(written, [](uint64_t word) { return word == 0; });
    state.readable = faultless_lines(rule, AccessOp::load, range) & full_words(written);
  }
  if (for_writing && !std::exchange(state.saved, true)) {
    state.writable = faultless_lines(rule, AccessOp::store, range);
    if (!state.blank) copy_contents(map.before, storage.contents, range);
  }
}

std::vector<BufferUse> DeviceMemory::end_launch() {
  std::vector<BufferUse> uses;
  const auto commit = Vectorized<commit_chunk>::best();
  for (Storage* storage : mapped_) {
    LaunchMap& map = *storage->map;
    if (map.launch != launch_) continue;
    std::ranges::sort(map.touched);
    tbb::parallel_for(tbb::blocked_range<size_t>(0, map.touched.size(), 256), [&](const auto& range) {
      CellTotals totals;
      for (size_t n = range.begin(); n < range.end(); ++n) totals += commit(*storage, map.touched[n]);
      const std::scoped_lock lock(mutex_);
      map.totals += totals;
    });
    if (map.totals.flags != 0)
      uses.push_back(buffer_use(storage->id, Cell{map.totals.flags}, map.cell_shift));
  }
  return uses;
}

void DeviceMemory::undo_launch() {
  for (const Storage* storage : mapped_) {
    const LaunchMap& map = *storage->map;
    if (map.launch != launch_) continue;
    for (const int64_t chunk : map.touched) {
      const ByteRange range = chunk_range(*storage, chunk);
      if (!map.chunks[chunk].saved) continue;
      if (map.chunks[chunk].blank) {
        std::fill_n(storage->contents.data.at(range.offset_bytes), range.size_bytes, std::byte{});
        std::ranges::fill(words_of(storage->contents.written, range), 0);
        std::ranges::fill(words_of(storage->contents.stored, range), 0);
      } else {
        copy_contents(storage->contents, map.before, range);
      }
    }
  }
  ++launch_;
}

const LaunchMap* DeviceMemory::current_map(BufferId id) const {
  const auto found = storages_.find(id);
  const LaunchMap* map = found == storages_.end() ? nullptr : found->second->map.get();
  return map != nullptr && map->launch == launch_ ? map : nullptr;
}

void DeviceMemory::read_before_launch(BufferId id, ByteRange chunk, std::byte* data,
                                      uint64_t* written) const {
  const LaunchMap* map = current_map(id);
  const Chunk state = map != nullptr ? map->chunks[chunk.offset_bytes >> chunk_shift] : Chunk{};
  const bool saved = state.saved;
  // The reader's memory is zeros already.
  if (saved && state.blank) return;
  const Contents& contents = saved ? map->before : storage(id).contents;
  std::memcpy(data, contents.data.at(chunk.offset_bytes), static_cast<size_t>(chunk.size_bytes));
  std::ranges::copy(words_of(contents.written, chunk), written);
}

}  // namespace stridescope::cpu
