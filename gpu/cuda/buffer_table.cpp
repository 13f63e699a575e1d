#include "gpu/cuda/buffer_table.h"

#include <algorithm>

#include "gpu/engine/rules_for.h"

namespace stridescope::cuda {
namespace {

constexpr int64_t first_mapped_bytes = 4 << 20;

DeviceContents contents_at(uint8_t* data, uint8_t* planes, int64_t room_bytes) {
  return {data, reinterpret_cast<uint32_t*>(planes), reinterpret_cast<uint32_t*>(planes + room_bytes / 8)};
}

}  // namespace

DeviceContents BufferTable::Storage::contents() const {
  return contents_at(data.at(), planes.at(), room_bytes);
}

void BufferTable::create(const Buffer& buffer) {
  const Layout& layout = buffer.layout;
  const bool is_sparse = buffer.size_bytes >= sparse_from_bytes;
  const int64_t room_bytes = round_up(buffer.size_bytes, is_sparse ? MapPages::page_bytes : 64);
  Storage storage{BudgetShare(budget_, contents_bytes(room_bytes), buffer.name), room_bytes};
  const bool is_pitched =
      buffer.kind == BufferKind::pitched && room_bytes == buffer.size_bytes && room_bytes > 0;
  const auto zeroed = is_sparse ? DeviceBytes::zeroed_on_demand : DeviceBytes::zeroed;
  if (is_pitched && !is_sparse) {
    storage.data =
        DeviceBytes::pitched(layout.row_bytes(), layout.pitch_bytes(), layout.extent.y * layout.extent.z);
    fill_bytes(storage.data.at(), 0, room_bytes);
  } else {
    storage.data = zeroed(room_bytes);
  }
  storage.planes = zeroed(room_bytes / 4);
  storage.cell_shift = first_cell_shift(buffer);
  storage.mapped_bytes = is_sparse ? first_mapped_bytes : room_bytes;
  if (starts_written(buffer.kind)) {
    fill_bytes(storage.planes.at(), 0xff, buffer.size_bytes / 8);
    const int64_t rest = buffer.size_bytes % 8;
    if (rest != 0)
      fill_bytes(storage.planes.at(buffer.size_bytes / 8), static_cast<uint8_t>((1 << rest) - 1), 1);
  }
  storages_.insert_or_assign(buffer.id, std::move(storage));
}

void BufferTable::destroy(BufferId id) {
  if (job(id) != nullptr) jobs_[storages_.at(id).job].buffer.rule.size_bytes = 0;
  storages_.erase(id);
  if (std::cmp_less(id, uploaded_buffers_)) newly_freed_.push_back(id);
}

void BufferTable::destroy_all() {
  storages_.clear();
  mapped_.clear();
  jobs_.clear();
  newly_freed_.clear();
  uploaded_buffers_ = uploaded_packed_ = 0;
}

std::vector<BufferId> BufferTable::live() const {
  std::vector<BufferId> ids;
  ids.reserve(storages_.size());
  for (const auto& [id, storage] : storages_) ids.push_back(id);
  return ids;
}

void BufferTable::upload_tables() {
  const auto entry_for = [&](BufferId id) {
    const Buffer& buffer = addresses_[id];
    return DeviceBuffer{buffer_rule(buffer), buffer.freed ? DeviceContents{} : contents(id)};
  };
  const size_t count = addresses_.buffers().size();
  if (table_.reserve(static_cast<int64_t>(count * sizeof(DeviceBuffer)))) uploaded_buffers_ = 0;
  for (const BufferId id : std::exchange(newly_freed_, {})) {
    const DeviceBuffer entry = entry_for(id);
    upload(table_.at<DeviceBuffer>() + id, {&entry, 1});
  }
  if (uploaded_buffers_ == count && count > 0) return;
  std::vector<DeviceBuffer> entries;
  for (size_t id = uploaded_buffers_; id < count; ++id)
    entries.push_back(entry_for(static_cast<BufferId>(id)));
  upload<DeviceBuffer>(table_.at<DeviceBuffer>() + std::exchange(uploaded_buffers_, count), entries);
  upload_into(slot_owners_, addresses_.slot_owners());

  const std::span<const BufferId> packed = addresses_.packed();
  if (packed_.reserve(static_cast<int64_t>(packed.size_bytes()))) uploaded_packed_ = 0;
  upload(packed_.at<BufferId>() + uploaded_packed_, packed.subspan(uploaded_packed_));
  uploaded_packed_ = packed.size();
}

void BufferTable::drop_old_maps() {
  std::erase_if(mapped_, [&](BufferId id) {
    const auto found = storages_.find(id);
    if (found == storages_.end()) return true;
    Storage& storage = found->second;
    if (launch_ - storage.launch <= launches_to_keep_a_map) return false;
    storage.map = {};
    storage.map_share = {};
    return true;
  });
}

void BufferTable::reserve_map(BufferId id, int64_t map_bytes) {
  Storage& storage = storages_.at(id);
  if (storage.map.size_bytes() < map_bytes) {
    if (storage.map.size_bytes() == 0) mapped_.push_back(id);
    storage.map = {};
    storage.map_share = {};
    storage.map_share = BudgetShare(budget_, map_bytes, "the map of " + addresses_[id].name);
    storage.map = DeviceBytes(map_bytes);
  }
  storage.launch = launch_;
  storage.job = jobs_.size();
}

// A buffer that is only loaded from needs no saving.
void BufferTable::add_ticked_job(BufferId id, Ticks ticks, int cell_shift) {
  const Storage& storage = storages_.at(id);
  if (storage.launch == launch_) return;
  const int64_t room_bytes = storage.room_bytes;
  const int64_t ticks_bytes = round_up(room_bytes / 8, 256);
  const bool saves = ticks != Ticks::loads;
  reserve_map(id, ticks_bytes + (saves ? contents_bytes(room_bytes) : 0));
  jobs_.push_back({{.rule = buffer_rule(addresses_[id]),
                    .contents = storage.contents(),
                    .cell_shift = static_cast<uint32_t>(cell_shift),
                    .launch = launch_,
                    .job = static_cast<uint32_t>(storage.job),
                    .before = saves ? contents_at(storage.map.at(ticks_bytes),
                                                  storage.map.at(ticks_bytes + room_bytes), room_bytes)
                                    : storage.contents(),
                    .tick_plane = storage.map.at<uint32_t>(),
                    .ticks = ticks,
                    .tick_element_shift = static_cast<uint8_t>(tick_element_shift(addresses_[id]))},
                   id});
}

void BufferTable::add_job(BufferId id) {
  Storage& storage = storages_.at(id);
  if (storage.launch == launch_) return;
  const int64_t mapped_bytes = storage.mapped_bytes;
  const bool is_paged = mapped_bytes < storage.room_bytes;
  const int64_t page_count = storage.room_bytes / MapPages::page_bytes;
  const int64_t room = mapped_bytes / MapPages::page_bytes;
  const int64_t cells_bytes = (mapped_bytes >> storage.cell_shift) * int64_t{sizeof(Cell)};
  const int64_t tables_start_bytes = cells_bytes + contents_bytes(mapped_bytes);
  const int64_t map_bytes =
      tables_start_bytes + (is_paged ? (page_count + room + 1) * int64_t{sizeof(uint32_t)} : 0);
  reserve_map(id, map_bytes);
  MapPages paging;
  if (is_paged) {
    auto* tables = storage.map.at<uint32_t>(tables_start_bytes);
    paging = {tables, tables + page_count, tables + page_count + room, static_cast<uint32_t>(room)};
    fill_bytes(storage.map.at(), 0, map_bytes);
  }
  jobs_.push_back(
      {{buffer_rule(addresses_[id]), storage.contents(), storage.map.at<uint64_t>(),
        static_cast<uint32_t>(storage.cell_shift), launch_, static_cast<uint32_t>(storage.job),
        contents_at(storage.map.at(cells_bytes), storage.map.at(cells_bytes + mapped_bytes), mapped_bytes),
        paging},
       id});
}

// A whole map is quicker, so one that would have half of the pages gets all.
void BufferTable::grow_full_maps() {
  constexpr int64_t growth = 8;
  for (const MapJob& job : jobs_) {
    const MapPages& paging = job.buffer.paging;
    if (paging.places == nullptr || download(paging.count, 1).front() <= paging.room) continue;
    Storage& storage = storages_.at(job.id);
    storage.mapped_bytes *= growth;
    if (2 * storage.mapped_bytes >= storage.room_bytes) storage.mapped_bytes = storage.room_bytes;
  }
}

int64_t BufferTable::largest_job_items() const {
  int64_t largest_bytes = 0;
  for (const MapJob& job : jobs_)
    largest_bytes = std::max(largest_bytes, job.buffer.paging.places != nullptr
                                                ? job.buffer.paging.room * MapPages::page_bytes
                                                : job.buffer.rule.size_bytes);
  return ceil_div(largest_bytes, 64);
}

void BufferTable::begin_launch(const std::vector<BufferId>& buffers, const MapPlan& plan,
                               LaunchContext& context) {
  ++launch_;
  jobs_.clear();
  drop_old_maps();
  upload_tables();
  // Only the short cut for near buffers knows ticks.
  std::array<BufferId, NearBuffer::count> nearest{};
  nearest.fill(no_buffer);
  for (const BufferId id : buffers) {
    const Buffer& buffer = addresses_[id];
    BufferId& holder = nearest.at(NearBuffer::place_of(buffer.address));
    const Storage& storage = storages_.at(id);
    if (NearBuffer::suits(buffer_rule(buffer)) && storage.mapped_bytes == storage.room_bytes &&
        buffer.size_bytes > (holder == no_buffer ? 0 : addresses_[holder].size_bytes))
      holder = id;
  }
  try {
    for (const BufferId id : buffers) {
      const Buffer& buffer = addresses_[id];
      const Ticks ticks =
          nearest.at(NearBuffer::place_of(buffer.address)) == id ? plan.ticks(buffer) : Ticks::none;
      if (ticks == Ticks::none) {
        add_job(id);
      } else {
        add_ticked_job(id, ticks, plan.cell_shift());
      }
    }
  } catch (const OutOfMemory&) {
    ++launch_;
    jobs_.clear();
    throw;
  }
  upkeep_.run("prepare", largest_job_items(), std::ssize(jobs_), upload_into<MapJob>(device_jobs_, jobs_),
              int64_t{std::ssize(jobs_)}, table_.at<DeviceBuffer>());
  for (const MapJob& job : jobs_) {
    const uint32_t place = NearBuffer::place_of(job.buffer.rule.address);
    if (nearest.at(place) == job.id) context.near_buffers[place] = NearBuffer::of(job.buffer, job.id);
  }
  context.launch = launch_;
  context.buffers = table_.at<DeviceBuffer>();
  context.slot_owners = slot_owners_.at<int32_t>();
  context.packed = packed_.at<int32_t>();
  context.packed_count = static_cast<uint32_t>(uploaded_packed_);
}

void BufferTable::commit_launch(JobResult* results) const {
  upkeep_.run("commit", largest_job_items(), std::ssize(jobs_), device_jobs_.at<MapJob>(),
              int64_t{std::ssize(jobs_)}, results);
}

void BufferTable::undo_launch() {
  upkeep_.run("undo", largest_job_items(), std::ssize(jobs_), upload_into<MapJob>(device_jobs_, jobs_),
              int64_t{std::ssize(jobs_)});
  ++launch_;
  jobs_.clear();
}

void BufferTable::refine_cells(BufferId id, int64_t access_bytes) {
  storages_.at(id).cell_shift = cell_shift_for(access_bytes);
}

const MapJob* BufferTable::job(BufferId id) const {
  const auto found = storages_.find(id);
  return found != storages_.end() && found->second.launch == launch_ ? &jobs_[found->second.job] : nullptr;
}

const MapJob& BufferTable::ensure_job(BufferId id) {
  if (const MapJob* found = job(id)) return *found;
  upload_tables();
  add_job(id);
  upkeep_.run("prepare", largest_job_items(), 1, upload_into<MapJob>(device_jobs_, {&jobs_.back(), 1}),
              int64_t{1}, table_.at<DeviceBuffer>());
  return jobs_.back();
}

}  // namespace stridescope::cuda
