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

inline bool all_bits_set(const ZeroedArray<uint64_t>& plane, int64_t offset_bytes, int64_t size_bytes) {
  for (const int64_t end_bytes = offset_bytes + size_bytes; offset_bytes < end_bytes;) {
    const int64_t count = std::min(64 - offset_bytes % 64, end_bytes - offset_bytes);
    if ((~plane[offset_bytes / 64] >> (offset_bytes % 64) << (64 - count)) != 0) return false;
    offset_bytes += count;
  }
  return true;
}

inline bool has_value(const Storage& storage, const SiteRule& site, int64_t byte) {
  return test_bit(storage.contents.written, byte) ||
         gives_value(storage.map->cells[byte >> storage.map->cell_shift], site);
}

// The caller holds the chunk.
inline void map_and_transfer(Request& request, LaneRun run, Storage& storage, int64_t offset_bytes,
                             Fault fault) {
  const Worker& worker = request.worker;
  const LaunchMap& map = *storage.map;
  const int spread = std::max(0, std::countr_zero(request.site.size_bytes) - map.cell_shift);
  const Touch touch{static_cast<uint64_t>(worker.block->first_thread),
                    static_cast<uint32_t>(worker.state.launch.shape.block_threads()),
                    worker.thread_in_block(run.first), worker.block->phase};
  Cell* cells = map.cells.at(offset_bytes >> map.cell_shift);
  const uint64_t marks = fault != Fault::none ? Cell::fault_bit : 0;
  switch (request.site.op) {
    case AccessOp::load:
      update_cells<AccessOp::load>(cells, run.count << spread, spread, touch, marks);
      break;
    case AccessOp::store:
      update_cells<AccessOp::store>(cells, run.count << spread, spread, touch, marks);
      break;
    case AccessOp::atomic:
      update_cells<AccessOp::atomic>(cells, run.count << spread, spread, touch, marks);
      break;
  }
  request.transfer(run, storage.contents.data.at(offset_bytes));
}

// One lane, whose bytes may have no value yet.
[[gnu::noinline]] inline void read_with_care(Request& request, int lane, const OpenBuffer& buffer,
                                             Target target, int64_t offset_bytes) {
  LaunchState& state = request.worker.state;
  Storage& storage = *buffer.storage;
  const SiteRule& site = request.site;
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
    map_and_transfer(request, {lane, 1}, storage, offset_bytes, fault);
  }
  request.conclude({lane, 1}, target, offset_bytes, fault);
}

// What the run's reads find, if that is the same for all and quick to tell. The caller holds the chunk.
inline std::optional<Fault> common_read_fault(const Storage& storage, const SiteRule& site,
                                              int64_t offset_bytes, int64_t size_bytes) {
  const LaunchMap& map = *storage.map;
  const Chunk& chunk = map.chunks[offset_bytes >> chunk_shift];
  if (chunk.all_written || all_bits_set(storage.contents.written, offset_bytes, size_bytes))
    return Fault::none;
  const std::span<const Cell> cells(map.cells.at(offset_bytes >> map.cell_shift),
                                    map.cells.at(((offset_bytes + size_bytes - 1) >> map.cell_shift) + 1));
  const auto valued = std::ranges::count_if(cells, [&](Cell cell) { return gives_value(cell, site); });
  if (valued == std::ssize(cells)) return Fault::none;
  const bool judged_alone = site.computed_bytes != 0;
  if (valued == 0 && chunk.blank && judged_alone) return Fault::unwritten;
  return std::nullopt;
}

// All lanes of the run lie in one chunk and have this fault so far.
inline void reach_buffer(Request& request, LaneRun run, const OpenBuffer& buffer, Target target,
                         int64_t offset_bytes, Fault fault) {
  const SiteRule& site = request.site;
  LaunchState& state = request.worker.state;
  Storage& storage = *buffer.storage;
  if (site.size_bytes < 1 << storage.map->cell_shift && !state.is_rerun) {
    storage.wanted_cell_shift = std::min<int>(storage.wanted_cell_shift, cell_shift_for(site.size_bytes));
    state.needs_finer_cells = true;
    state.end = LaunchEnd::stopped;
  }
  std::optional<Fault> found = fault;
  {
    const ChunkLock lock(state, storage, offset_bytes >> chunk_shift, site.op != AccessOp::load);
    if (site.reads && fault == Fault::none)
      found = common_read_fault(storage, site, offset_bytes, int64_t{run.count} * site.size_bytes);
    if (found) map_and_transfer(request, run, storage, offset_bytes, *found);
  }
  if (found) {
    request.conclude(run, target, offset_bytes, *found);
    return;
  }
  for (int n = 0; n < run.count; ++n)
    read_with_care(request, run.first + n, buffer, target, offset_bytes + int64_t{n} * site.size_bytes);
}

// A dropped access that lies inside its buffer still shows on the map.
[[gnu::noinline]] inline void mark_dropped(LaunchState& state, Storage& storage, int64_t offset_bytes) {
  const ChunkLock lock(state, storage, offset_bytes >> chunk_shift, false);
  storage.map->cells[offset_bytes >> storage.map->cell_shift].bits |= Cell::fault_bit;
}

// For how many bytes from here accesses have the same fault and lie in one chunk; at least one access.
inline int64_t bytes_alike(const BufferRule& buffer, Fault fault, int64_t offset_bytes) {
  if (fault == Fault::freed || (fault == Fault::out_of_bounds && offset_bytes >= 0)) return chunk_bytes;
  if (!is_carried_out(fault)) return 0;
  const int64_t bytes = std::min(buffer.size_bytes - offset_bytes, chunk_bytes - offset_bytes % chunk_bytes);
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
  if (run.count > 1) {
    // Packed buffers lie close, so there the next lane may be nearer to another one.
    const bool may_stray = !is_carried_out(fault) && address >= address_map::packed_start;
    const int64_t alike =
        may_stray ? 0 : bytes_alike(buffer.rule, fault, offset_bytes) >> std::countr_zero(site.size_bytes);
    run.count = static_cast<int>(std::clamp<int64_t>(alike, 1, run.count));
  }
  if (is_carried_out(fault)) {
    reach_buffer(request, run, buffer, target, offset_bytes, fault);
  } else {
    if (fault == Fault::misaligned || fault == Fault::read_only)
      mark_dropped(request.worker.state, *buffer.storage, offset_bytes);
    request.drop(run, target, offset_bytes, fault);
  }
  return run.count;
}

}  // namespace stridescope::cpu
