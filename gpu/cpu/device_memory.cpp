#include "gpu/cpu/device_memory.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu/cpu/vectorize.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

std::span<uint64_t> words_of(const ZeroedArray<uint64_t>& plane, ByteRange range) {
  return {plane.at(range.offset_bytes / 64), static_cast<size_t>(ceil_div(range.size_bytes, 64))};
}

void copy_contents(const Contents& to, const Contents& from, ByteRange range) {
  std::memcpy(to.data.at(range.offset_bytes), from.data.at(range.offset_bytes),
              static_cast<size_t>(range.size_bytes));
  std::ranges::copy(words_of(from.written, range), words_of(to.written, range).begin());
  std::ranges::copy(words_of(from.stored, range), words_of(to.stored, range).begin());
}

CellTotals commit_chunk(const Storage& storage, int64_t chunk) {
  const LaunchMap& map = *storage.map;
  const ByteRange range = chunk_range(storage, chunk);
  const int64_t cells_per_word = 64 >> map.cell_shift;
  const uint64_t cell_bytes_mask = (uint64_t{1} << (1 << map.cell_shift)) - 1;
  const Cell* cells = map.cells.at(range.offset_bytes >> map.cell_shift);
  const int64_t words = ceil_div(range.size_bytes, 64);
  CellTotals totals;
  for (int64_t n = 0; n < words * cells_per_word; ++n) totals.add(cells[n]);
  if (totals.written == 0) return totals;
  for (int64_t word = 0; word < words; ++word, cells += cells_per_word) {
    uint64_t bits = std::cmp_equal(totals.written, words * cells_per_word) ? ~uint64_t{0} : 0;
    if (bits == 0) {
      for (int64_t n = 0; n < cells_per_word; ++n)
        bits |= (cells[n].written() ? cell_bytes_mask : 0) << (n << map.cell_shift);
    }
    storage.contents.written[range.offset_bytes / 64 + word] |= bits;
    storage.contents.stored[range.offset_bytes / 64 + word] |= bits;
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

void DeviceMemory::begin_launch() {
  ++launch_;
  std::erase_if(mapped_, [&](Storage* storage) {
    const LaunchMap& map = *storage->map;
    if (launch_ - map.launch > launches_to_keep_a_map || map.cell_shift != storage->wanted_cell_shift)
      storage->map.reset();
    return !storage->map;
  });
}

OpenBuffer DeviceMemory::open(BufferId id) {
  const Buffer& buffer = addresses_[id];
  if (buffer.freed) return {id, buffer_rule(buffer), nullptr};
  const std::scoped_lock lock(mutex_);
  Storage& opened = storages_.contains(id) ? storage(id) : create(buffer);
  if (!opened.map) {
    const int shift = opened.wanted_cell_shift;
    const int64_t cell_count = round_up(buffer.size_bytes, 64) >> shift;
    BudgetShare share(budget_, cell_count * int64_t{sizeof(Cell)} + contents_bytes(buffer.size_bytes),
                      "the map of " + buffer.name);
    opened.map = std::make_unique<LaunchMap>(
        LaunchMap{std::move(share), shift, ZeroedArray<Cell>(cell_count, use()),
                  ZeroedArray<Chunk>(ceil_div(buffer.size_bytes, chunk_bytes), use()),
                  Contents(origin_ != nullptr ? 0 : buffer.size_bytes, use())});
    mapped_.push_back(&opened);
  }
  if (std::exchange(opened.map->launch, launch_) != launch_) {
    opened.map->touched.clear();
    opened.map->totals = {};
  }
  return {id, buffer_rule(buffer), &opened};
}

void DeviceMemory::prepare(Storage& storage, int64_t chunk, bool for_writing) {
  LaunchMap& map = *storage.map;
  Chunk& state = map.chunks[chunk];
  const ByteRange range = chunk_range(storage, chunk);
  if (state.launch != launch_) {
    const std::span<uint64_t> written = words_of(storage.contents.written, range);
    if (origin_ != nullptr)
      origin_->read(storage.id, range, storage.contents.data.at(range.offset_bytes), written.data());
    std::fill_n(map.cells.at(range.offset_bytes >> map.cell_shift),
                round_up(range.size_bytes, 64) >> map.cell_shift, Cell{});
    state.launch = launch_;
    state.saved = origin_ != nullptr;
    state.blank = std::ranges::all_of(written, [](uint64_t word) { return word == 0; });
    state.all_written = std::ranges::all_of(written, [](uint64_t word) { return ~word == 0; });
    const std::scoped_lock lock(mutex_);
    map.touched.push_back(chunk);
  }
  if (for_writing && !std::exchange(state.saved, true) && !state.blank)
    copy_contents(map.before, storage.contents, range);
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
  const bool saved = state.launch == launch_ && state.saved;
  // The reader's memory is zeros already.
  if (saved && state.blank) return;
  const Contents& contents = saved ? map->before : storage(id).contents;
  std::memcpy(data, contents.data.at(chunk.offset_bytes), static_cast<size_t>(chunk.size_bytes));
  std::ranges::copy(words_of(contents.written, chunk), written);
}

}  // namespace stridescope::cpu
