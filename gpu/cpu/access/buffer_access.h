// Accesses to global and constant memory. Inline, so that each vector variant of the caller gets its own
// copy.
#pragma once

#include <algorithm>
#include <optional>
#include <thread>

#include "gpu/cpu/access/cell_updates.h"
#include "gpu/cpu/access/request.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {

class ChunkLock {
 public:
  ChunkLock(LaunchState& state, Storage& storage, int64_t chunk, bool for_writing)
      : flag_(state.parallel ? &storage.map->chunks[chunk].lock : nullptr) {
    while (flag_ != nullptr && std::atomic_ref(*flag_).exchange(1, std::memory_order_acquire) != 0) wait();
    state.memory.make_ready(storage, chunk, for_writing);
  }
  ChunkLock(const ChunkLock&) = delete;
  ChunkLock& operator=(const ChunkLock&) = delete;
  ~ChunkLock() {
    if (flag_ != nullptr) std::atomic_ref(*flag_).store(0, std::memory_order_release);
  }

 private:
  [[gnu::noinline]] void wait() const {
    constexpr int spins_before_yielding = 4096;
    for (int spins = 0; std::atomic_ref(*flag_).load(std::memory_order_relaxed) != 0; ++spins) {
      if (spins > spins_before_yielding) std::this_thread::yield();
    }
  }

  uint8_t* flag_;
};

inline bool all_bits_are(bool value, const ZeroedArray<uint64_t>& plane, int64_t offset_bytes,
                         int64_t size_bytes) {
  const uint64_t wanted = value ? ~uint64_t{0} : 0;
  auto byte = static_cast<uint64_t>(offset_bytes);
  for (const uint64_t end = byte + static_cast<uint64_t>(size_bytes); byte < end;) {
    const uint64_t count = std::min(64 - byte % 64, end - byte);
    if (((plane[static_cast<int64_t>(byte / 64)] ^ wanted) >> (byte % 64) << (64 - count)) != 0) return false;
    byte += count;
  }
  return true;
}

inline bool has_value(const Storage& storage, const SiteRule& site, int64_t byte) {
  return test_bit(storage.contents.written, byte) ||
         gives_value(storage.map->cells[byte >> storage.map->cell_shift], site);
}

// The cells that a run's lanes reach.
struct RunCells {
  Cell* first = nullptr;
  int count = 0;
  int per_lane_shift = 0;

  RunCells(const LaunchMap& map, const SiteRule& site, LaneRun run, int64_t offset_bytes)
      : first(map.cells.at(offset_bytes >> map.cell_shift)),
        per_lane_shift(std::max(0, std::countr_zero(site.size_bytes) - map.cell_shift)) {
    count = (run.is_twins() ? 1 : run.count) << per_lane_shift;
  }
};

// The caller holds the chunk.
inline void map_run(const Request& request, LaneRun run, RunCells cells, Fault fault) {
  const Worker& worker = request.worker;
  const Touch touch{static_cast<uint64_t>(worker.block->first_thread), worker.state.block_threads,
                    worker.thread_in_block(run.first), worker.block->phase, request.site.op};
  const uint64_t marks = fault != Fault::none ? Cell::fault_bit : 0;
  if (run.is_twins()) {
    for (Cell& cell : std::span(cells.first, static_cast<size_t>(cells.count)))
      cell.bits = after_twins(cell, touch, static_cast<uint32_t>(run.count)).bits | marks;
  } else if (touch.op == AccessOp::load) {
    update_cells<AccessOp::load>(cells.first, cells.count, cells.per_lane_shift, touch, marks);
  } else if (touch.op == AccessOp::store) {
    update_cells<AccessOp::store>(cells.first, cells.count, cells.per_lane_shift, touch, marks);
  } else {
    update_cells<AccessOp::atomic>(cells.first, cells.count, cells.per_lane_shift, touch, marks);
  }
}

// One lane, whose bytes may have no value yet.
[[gnu::noinline]] inline void read_with_care(Request& request, int lane, const OpenBuffer& buffer,
                                             Target target, int64_t offset_bytes) {
  LaunchState& state = request.worker.state;
  Storage& storage = *buffer.storage;
  const SiteRule& site = request.site;
  const LaneRun run = request.alone(lane);
  uint32_t unwritten = 0;
  {
    const ChunkLock lock(state, storage, offset_bytes >> chunk_shift, false);
    unwritten =
        unwritten_bytes(site, offset_bytes, [&](int64_t byte) { return has_value(storage, site, byte); });
  }
  const bool garbage = reads_garbage(site, unwritten, offset_bytes, storage.size_bytes,
                                     buffer.rule.struct_bytes, [&](int64_t byte) {
                                       const ChunkLock lock(state, storage, byte >> chunk_shift, false);
                                       return has_value(storage, site, byte);
                                     });
  const Fault fault = garbage ? Fault::unwritten : Fault::none;
  {
    const ChunkLock lock(state, storage, offset_bytes >> chunk_shift, site.op != AccessOp::load);
    map_run(request, run, {*storage.map, site, run, offset_bytes}, fault);
    request.transfer(run, storage.contents.data.at(offset_bytes));
  }
  request.conclude(run, target, offset_bytes, fault);
}

// What the run's reads find, if that is the same for all and quick to tell. The caller holds the chunk.
inline std::optional<Fault> common_read_fault(const OpenBuffer& buffer, const SiteRule& site,
                                              int64_t offset_bytes, int64_t size_bytes) {
  const Storage& storage = *buffer.storage;
  const LaunchMap& map = *storage.map;
  const Chunk& chunk = map.chunks[offset_bytes >> chunk_shift];
  if (chunk.all_written || all_bits_are(true, storage.contents.written, offset_bytes, size_bytes))
    return Fault::none;
  const std::span<const Cell> cells(map.cells.at(offset_bytes >> map.cell_shift),
                                    map.cells.at(((offset_bytes + size_bytes - 1) >> map.cell_shift) + 1));
  const auto valued = std::ranges::count_if(cells, [&](Cell cell) { return gives_value(cell, site); });
  if (valued == std::ssize(cells)) return Fault::none;
  const bool judged_alone =
      site.computed_bytes != 0 || (buffer.rule.struct_bytes == 0 && site.record_offset_bytes >= 0 &&
                                   site.record_offset_bytes + site.record_bytes <= site.size_bytes);
  if (valued == 0 && judged_alone && all_bits_are(false, storage.contents.written, offset_bytes, size_bytes))
    return Fault::unwritten;
  return std::nullopt;
}

[[gnu::noinline]] inline void ask_for_finer_cells(LaunchState& state, Storage& storage, int access_bytes) {
  storage.wanted_cell_shift = std::min<int>(storage.wanted_cell_shift, cell_shift_for(access_bytes));
  state.needs_finer_cells = true;
  state.end = LaunchEnd::stopped;
}

// All lanes of the run lie in one chunk and have this fault so far.
inline void reach_buffer(Request& request, LaneRun run, const OpenBuffer& buffer, Target target,
                         int64_t offset_bytes, Fault fault) {
  const SiteRule& site = request.site;
  Worker& worker = request.worker;
  Storage& storage = *buffer.storage;
  if (site.size_bytes < 1 << storage.map->cell_shift && !worker.state.is_rerun)
    ask_for_finer_cells(worker.state, storage, site.size_bytes);
  const RunCells cells(*storage.map, site, run, offset_bytes);
  std::byte* memory = storage.contents.data.at(offset_bytes);
  const auto block_start = static_cast<uint64_t>(worker.block->first_thread);
  const bool only_reads = site.op == AccessOp::load && fault == Fault::none;
  std::optional<Fault> found = fault;
  {
    std::optional<ChunkLock> lock;
    if (!only_reads || !worker.settled.hold(cells.first, cells.count, block_start)) {
      lock.emplace(worker.state, storage, offset_bytes >> chunk_shift, site.op != AccessOp::load);
      if (site.reads && fault == Fault::none)
        found = common_read_fault(buffer, site, offset_bytes, run.reach_bytes() + site.size_bytes);
      if (found) map_run(request, run, cells, *found);
      if (only_reads && found == Fault::none) worker.settled.note(cells.first, cells.count, block_start);
    }
    if (found) request.transfer(run, memory);
  }
  if (found) {
    request.conclude(run, target, offset_bytes, *found);
    return;
  }
  for (int n = 0; n < run.count; ++n)
    read_with_care(request, run.first + n, buffer, target, offset_bytes + int64_t{n} * run.step_bytes);
}

// A dropped access that lies inside its buffer still shows on the map.
[[gnu::noinline]] inline void mark_dropped(LaunchState& state, Storage& storage, LaneRun run,
                                           int64_t offset_bytes) {
  const ChunkLock lock(state, storage, offset_bytes >> chunk_shift, false);
  for (int64_t n = 0; n < run.count; ++n)
    storage.map->cells[(offset_bytes + n * run.step_bytes) >> storage.map->cell_shift].bits |=
        Cell::fault_bit;
}

// For how many bytes from here accesses have the same fault and lie in one chunk.
inline int64_t bytes_alike(const BufferRule& buffer, Fault fault, int64_t offset_bytes) {
  if (fault == Fault::out_of_bounds && offset_bytes < 0) return -std::max(offset_bytes, -chunk_bytes);
  // Slots meet at whole chunks, so these are all blamed on the same buffer, or on none.
  const int64_t in_chunk_bytes = chunk_bytes - (offset_bytes & (chunk_bytes - 1));
  if (fault <= Fault::out_of_bounds && fault != Fault::none) return in_chunk_bytes;
  const int64_t bytes = std::min(buffer.size_bytes - offset_bytes, in_chunk_bytes);
  if (!is_carried_out(fault)) return bytes;
  if (buffer.pitch_bytes == 0) return bytes;
  return std::min(bytes, (fault == Fault::padding ? buffer.pitch_bytes : buffer.row_bytes) -
                             offset_in_row(offset_bytes, buffer.pitch_bytes));
}

[[gnu::noinline]] inline void open_buffer_at(OpenBuffer& recent, LaunchState& state, uint64_t address) {
  const BufferId id = state.memory.addresses().blame(address);
  if (id != recent.id) recent = id == no_buffer ? OpenBuffer{} : state.memory.open(id);
}

// Deals with the first lanes of the run, and returns how many.
inline int access_buffer(Request& request, LaneRun run, Space space) {
  const SiteRule& site = request.site;
  const uint64_t address = request.address(run.first);
  OpenBuffer& buffer = request.worker.recent_buffers[static_cast<size_t>(request.operation.index)];
  if (address - buffer.rule.address >= static_cast<uint64_t>(buffer.rule.size_bytes))
    open_buffer_at(buffer, request.worker.state, address);
  const Target target{space, buffer.id};
  const auto offset_bytes = static_cast<int64_t>(address - buffer.rule.address);
  const Fault fault = buffer.id == no_buffer ? Fault::wild : buffer_fault(buffer.rule, site, offset_bytes);
  if (run.count > 1 && !run.is_twins()) {
    // Packed buffers lie close, so there the next lane may be nearer to another one.
    const bool may_stray =
        !is_carried_out(fault) && address >= address_map::packed_start && address < address_map::heap_end;
    const int64_t alike =
        may_stray ? 0 : bytes_alike(buffer.rule, fault, offset_bytes) >> std::countr_zero(site.size_bytes);
    run.count = static_cast<int>(std::clamp<int64_t>(alike, 1, run.count));
  }
  if (is_carried_out(fault)) {
    reach_buffer(request, run, buffer, target, offset_bytes, fault);
  } else {
    if (fault == Fault::misaligned || fault == Fault::read_only)
      mark_dropped(request.worker.state, *buffer.storage, run, offset_bytes);
    request.drop(run, target, offset_bytes, fault);
  }
  return run.count;
}

}  // namespace stridescope::cpu
