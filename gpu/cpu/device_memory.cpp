#include "gpu/cpu/device_memory.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {
namespace {

constexpr int64_t most_bytes_to_count_apart = 64 << 20;
// Of a larger buffer, a launch may well touch only a little.
constexpr int64_t most_bytes_to_fault_in = 64 << 20;

int64_t cell_count(const Storage& storage, int cell_shift) {
  return round_up(storage.size_bytes, 64) >> cell_shift;
}
int64_t chunk_count(const Storage& storage) { return ceil_div(storage.size_bytes, chunk_bytes); }

int64_t map_bytes(int64_t size_bytes, int cell_shift) {
  const int64_t cells = round_up(size_bytes, 64) >> cell_shift;
  return CellMap::most_bytes(cells) + cells + contents_bytes(size_bytes);
}

}  // namespace

Use DeviceMemory::use(const Buffer& buffer) const {
  return origin_ != nullptr || buffer.size_bytes >= sparse_from_bytes ? Use::sparse : Use::dense;
}

Storage& DeviceMemory::create(const Buffer& buffer) {
  BudgetShare share(budget_, contents_bytes(buffer.size_bytes), buffer.name);
  std::unique_ptr<Storage> storage(
      new Storage{std::move(share), buffer.id, buffer.size_bytes, Contents(buffer.size_bytes, use(buffer)),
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
  plan_ = {};
  mapped_.clear();
  storages_.clear();
}

void DeviceMemory::begin_launch(int workers, const MapPlan& plan) {
  plan_ = plan;
  workers_ = workers;
  ++launch_;
  std::erase_if(mapped_, [&](Storage* storage) {
    const LaunchMap& map = *storage->map;
    if (launch_ - map.launch > launches_to_keep_a_map || map.cell_shift != storage->wanted_cell_shift)
      storage->map.reset();
    return !storage->map;
  });
}

OpenBuffer DeviceMemory::open(BufferId id, int worker, int access_bytes) {
  const Buffer& buffer = addresses_[id];
  if (buffer.freed) return {id, buffer_rule(buffer), nullptr};
  const std::scoped_lock lock(mutex_);
  Storage& opened = storages_.contains(id) ? storage(id) : create(buffer);
  if (!opened.map) make_map(opened, buffer);
  LaunchMap& map = *opened.map;
  if (map.launch != launch_) renew_map(opened, access_bytes);
  const bool has_own = std::ssize(map.later_reads) >= workers_;
  return {id,
          buffer_rule(buffer),
          &opened,
          &map,
          has_own ? &map.later_reads[static_cast<size_t>(worker)] : nullptr,
          map.ticks,
          opened.contents.data.at(0),
          map.chunks.at(0),
          map.tick_plane.at(0)};
}

void DeviceMemory::make_map(Storage& storage, const Buffer& buffer) {
  const int shift = storage.wanted_cell_shift;
  const int64_t cells = cell_count(storage, shift);
  BudgetShare share(budget_, buffer.size_bytes < sparse_from_bytes ? map_bytes(buffer.size_bytes, shift) : 0,
                    "the map of " + buffer.name);
  storage.map = std::make_unique<LaunchMap>(LaunchMap{
      std::move(share), shift, CellMap(cells, use(buffer)),
      ZeroedArray<Chunk>(chunk_count(storage), use(buffer)),
      Contents(origin_ != nullptr ? 0 : buffer.size_bytes, use(buffer)),
      ZeroedArray<uint64_t>(origin_ != nullptr ? 0 : ceil_div(buffer.size_bytes, 64), use(buffer))});
  storage.map->later_reads.emplace_back(cells, chunk_count(storage));
  mapped_.push_back(&storage);
}

void DeviceMemory::renew_map(const Storage& storage, int access_bytes) {
  LaunchMap& map = *storage.map;
  for (const int64_t chunk : map.touched) clear_chunk(storage, chunk);
  map.touched.clear();
  map.totals = {};
  map.cells.expect_lanes_of(map.cells_per_lane_shift(access_bytes));
  map.ticks = plan_.ticks(addresses_[storage.id]);
  map.tick_element_shift = tick_element_shift(addresses_[storage.id]);
  if (map.ticks != Ticks::none && storage.size_bytes <= most_bytes_to_fault_in &&
      !std::exchange(map.has_ticked, true))
    map.tick_plane.fault_in();
  if (map.ticks == Ticks::none && std::ssize(map.later_reads) < workers_) add_later_reads(storage);
  map.launch = launch_;
}

// Workers that count apart never wait for each other, but each may need a byte for every cell.
void DeviceMemory::add_later_reads(const Storage& storage) {
  LaunchMap& map = *storage.map;
  const int64_t cells = cell_count(storage, map.cell_shift);
  int64_t apart_bytes = 0;
  for (const Storage* mapped : mapped_) {
    const int64_t counters = mapped == &storage ? workers_ : std::ssize(mapped->map->later_reads);
    apart_bytes += cell_count(*mapped, mapped->map->cell_shift) * (counters - 1);
  }
  if (apart_bytes > most_bytes_to_count_apart) return;
  while (std::ssize(map.later_reads) < workers_) map.later_reads.emplace_back(cells, chunk_count(storage));
}

void DeviceMemory::pay_for(const Storage& storage, int64_t chunk) {
  LaunchMap& map = *storage.map;
  map.is_paid.resize(static_cast<size_t>(chunk_count(storage)));
  if (map.is_paid[static_cast<size_t>(chunk)]) return;
  map.share.add(map_bytes(chunk_bytes, map.cell_shift), "the map of " + addresses_[storage.id].name);
  map.is_paid[static_cast<size_t>(chunk)] = true;
}

void DeviceMemory::prepare(Storage& storage, int64_t chunk, bool for_writing) {
  Chunk& state = storage.map->chunks[chunk];
  const BufferRule rule = buffer_rule(addresses_[storage.id]);
  if (!state.ready) {
    if (origin_ != nullptr) {
      const ByteRange range = chunk_range(storage, chunk);
      origin_->read(storage.id, range, storage.contents.data.at(range.offset_bytes),
                    words_of(storage.contents.written, range).data());
      state.saved = true;  // A scratch copy is never undone.
    }
    begin_chunk(storage, chunk, rule);
    const std::scoped_lock lock(mutex_);
    storage.map->touched.push_back(chunk);
    if (storage.size_bytes >= sparse_from_bytes) pay_for(storage, chunk);
  }
  if (for_writing && !state.saved) save_chunk(storage, chunk, rule);
}

std::vector<BufferUse> DeviceMemory::end_launch() {
  std::vector<BufferUse> uses;
  for (Storage* storage : mapped_) {
    LaunchMap& map = *storage->map;
    if (map.launch != launch_) continue;
    std::ranges::sort(map.touched);
    tbb::parallel_for(tbb::blocked_range<size_t>(0, map.touched.size(), 256), [&](const auto& range) {
      CellTotals totals;
      for (size_t n = range.begin(); n < range.end(); ++n) totals += commit_chunk(*storage, map.touched[n]);
      const std::scoped_lock lock(mutex_);
      map.totals += totals;
    });
    if (map.totals.flags != 0)
      uses.push_back(buffer_use(storage->id, Cell{map.totals.flags},
                                map.ticks == Ticks::none ? map.cell_shift : plan_.cell_shift()));
  }
  return uses;
}

void DeviceMemory::undo_launch() {
  for (const Storage* storage : mapped_) {
    const LaunchMap& map = *storage->map;
    if (map.launch != launch_) continue;
    for (const int64_t chunk : map.touched) undo_chunk(*storage, chunk);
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
  if (!state.zeros)
    std::memcpy(data, contents.data.at(chunk.offset_bytes), static_cast<size_t>(chunk.size_bytes));
  if (state.from_host) {
    std::fill_n(written, ceil_div(chunk.size_bytes, 64), UINT64_MAX);
  } else {
    std::ranges::copy(words_of(contents.written, chunk), written);
  }
}

}  // namespace stridescope::cpu
