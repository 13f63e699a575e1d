// Accesses to global and constant memory. Inline, so that each vector variant of the caller gets its own
// copy.
#pragma once

#include <algorithm>
#include <optional>

#include "gpu/cpu/access/request.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cpu {

// The worker holds the chunk until it asks for another, or the request ends.
inline void hold_chunk(Worker& worker, Storage& storage, int64_t chunk, bool for_writing) {
  worker.keeper.lock(storage.map->chunks[chunk].holder);
  worker.state.memory.make_ready(storage, chunk, for_writing);
}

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
         gives_value(storage.map->cells.at(byte >> storage.map->cell_shift), site);
}

// The caller holds the chunk.
inline void map_run(const Request& request, LaneRun run, const Storage& storage, ByteRange range,
                    Fault fault) {
  // A rerun only has to know what has been written, and each page of cells that it touched would be a new
  // one.
  if (request.worker.state.is_rerun && request.site.op != AccessOp::atomic) {
    if (request.site.op == AccessOp::store) assign_bits(storage.contents.written, range, true);
    return;
  }
  const LaunchMap& map = *storage.map;
  const CellRange cells = map.cells_of(range);
  const RunTouch touch{request.worker.touch(run.first, request.site.op),
                       map.cells_per_lane_shift(request.site.size_bytes),
                       fault != Fault::none ? Cell::fault_bit : 0};
  if (run.at_same_address() || cells.count == 1) {
    for (int64_t n = 0; n < cells.count; ++n)
      map.cells.touch_same_address(cells.first + n, touch.first, run.count, touch.marks);
  } else if (touch.first.op == AccessOp::load) {
    map.cells.touch<AccessOp::load>(cells, touch);
  } else if (touch.first.op == AccessOp::store) {
    map.cells.touch<AccessOp::store>(cells, touch);
  } else {
    map.cells.touch<AccessOp::atomic>(cells, touch);
  }
}

// A block's rows lie too far apart for the processor to foresee, but the next block mostly goes on along
// them.
inline void prefetch_after(const Storage& storage, ByteRange range) {
  const auto last = reinterpret_cast<uintptr_t>(storage.contents.data.at(range.end_bytes())) - 1;
  __builtin_prefetch(reinterpret_cast<const void*>(last + 64));
}

// An earlier block has read the cells, which lie in that chunk.
inline void count_later_reads(Worker& worker, const OpenBuffer& buffer, int64_t chunk, CellRange cells,
                              int times) {
  if (buffer.own_reads != nullptr) {
    buffer.own_reads->add(chunk, cells, times);
  } else if (const LaterReads& common = buffer.map->later_reads.front(); !common.are_full(cells)) {
    hold_chunk(worker, *buffer.storage, chunk, false);
    common.add(chunk, cells, times);
  }
}

// Such reads take no lock. A write meanwhile conflicts with them, and the launch is run again by one worker.
// This function is there for its name, which tests/support/races.supp gives to TSan.
template <class Load>
void load_without_lock(Load&& load) {
  load();
}

// One lane, whose bytes may have no value yet.
[[gnu::noinline]] inline void read_with_care(Request& request, int lane, const OpenBuffer& buffer,
                                             Target target, int64_t offset_bytes) {
  Worker& worker = request.worker;
  Storage& storage = *buffer.storage;
  const SiteRule& site = request.site;
  const LaneRun run = request.alone(lane);
  const auto is_written = [&](int64_t byte) {
    hold_chunk(worker, storage, byte >> chunk_shift, false);
    return has_value(storage, site, byte);
  };
  const uint32_t unwritten = unwritten_bytes(site, offset_bytes, is_written);
  const bool garbage =
      splits_number(site, unwritten, buffer.rule.scalar_bytes) ||
      reads_garbage(site, unwritten, offset_bytes, storage.size_bytes, buffer.rule.struct_bytes, is_written);
  const Fault fault = garbage ? Fault::unwritten : Fault::none;
  hold_chunk(worker, storage, offset_bytes >> chunk_shift, site.op != AccessOp::load);
  map_run(request, run, storage, {offset_bytes, site.size_bytes}, fault);
  request.transfer(run, storage.contents.data.at(offset_bytes));
  request.conclude(run, target, offset_bytes, fault);
}

// What the run's reads find, if that is the same for all and quick to tell. The caller holds the chunk.
inline std::optional<Fault> common_read_fault(const OpenBuffer& buffer, const SiteRule& site,
                                              int64_t offset_bytes, int64_t size_bytes) {
  const Storage& storage = *buffer.storage;
  const LaunchMap& map = *storage.map;
  if (all_bits_are(true, storage.contents.written, offset_bytes, size_bytes)) return Fault::none;
  const CellRange cells = map.cells_of({offset_bytes, size_bytes});
  int64_t valued = 0;
  map.cells.for_each_alike(cells,
                           [&](Cell cell, int times) { valued += gives_value(cell, site) ? times : 0; });
  if (valued == cells.count) return Fault::none;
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
  const LaunchMap& map = *storage.map;
  const int64_t size_bytes = run.reach_bytes() + site.size_bytes;
  const CellRange cells = map.cells_of({offset_bytes, size_bytes});
  std::byte* memory = storage.contents.data.at(offset_bytes);
  const uint64_t block_start = worker.block_start();
  const bool counts_reads = site.op == AccessOp::load && fault == Fault::none && !worker.state.is_rerun;
  const int64_t chunk = offset_bytes >> chunk_shift;
  if (run.reach_bytes() > 0) prefetch_after(storage, {offset_bytes, size_bytes});
  if (counts_reads && map.cells.were_read_before(cells, block_start)) {
    count_later_reads(worker, buffer, chunk, cells, run.at_same_address() ? run.count : 1);
    load_without_lock([&] { request.transfer(run, memory); });
  } else {
    hold_chunk(worker, storage, chunk, site.op != AccessOp::load);
    const std::optional<Fault> found = site.reads && fault == Fault::none
                                           ? common_read_fault(buffer, site, offset_bytes, size_bytes)
                                           : fault;
    if (!found) {
      for (int n = 0; n < run.count; ++n)
        read_with_care(request, run.first + n, buffer, target, offset_bytes + int64_t{n} * run.step_bytes);
      return;
    }
    fault = *found;
    map_run(request, run, storage, {offset_bytes, size_bytes}, fault);
    if (counts_reads && fault == Fault::none) map.cells.note_read(cells, block_start);
    request.transfer(run, memory);
  }
  request.conclude(run, target, offset_bytes, fault);
}

// A dropped access that lies inside its buffer still shows on the map.
[[gnu::noinline]] inline void mark_dropped(Worker& worker, Storage& storage, LaneRun run,
                                           int64_t offset_bytes) {
  hold_chunk(worker, storage, offset_bytes >> chunk_shift, false);
  const LaunchMap& map = *storage.map;
  if (run.step_bytes <= 1 << map.cell_shift) {
    map.cells.mark_faulty(map.cells_of({offset_bytes, run.reach_bytes() + 1}));
    return;
  }
  for (int64_t n = 0; n < run.count; ++n)
    map.cells.mark_faulty(map.cells_of({offset_bytes + n * run.step_bytes, 1}));
}

[[gnu::noinline]] inline void open_buffer_at(OpenBuffer& recent, const Worker& worker, uint64_t address,
                                             int access_bytes) {
  DeviceMemory& memory = worker.state.memory;
  const BufferId id = memory.addresses().blame(address);
  if (id != recent.id) recent = id == no_buffer ? OpenBuffer{} : memory.open(id, worker.number, access_bytes);
}

// Deals with the first lanes of the run, and returns how many.
inline int access_buffer(Request& request, LaneRun run, Space space) {
  const SiteRule& site = request.site;
  const uint64_t address = request.address(run.first);
  OpenBuffer& buffer = request.worker.memo(request.operation).buffer;
  if (address - buffer.rule.address >= static_cast<uint64_t>(buffer.rule.size_bytes))
    open_buffer_at(buffer, request.worker, address, site.size_bytes);
  const Target target{space, buffer.id};
  const auto offset_bytes = static_cast<int64_t>(address - buffer.rule.address);
  const Fault fault = buffer.id == no_buffer ? Fault::wild : buffer_fault(buffer.rule, site, offset_bytes);
  if (run.count > 1 && !run.at_same_address()) {
    // Packed buffers lie close, so there the next lane may be nearer to another one.
    const bool may_stray =
        !is_carried_out(fault) && address >= address_map::packed_start && address < address_map::heap_end;
    const int64_t alike =
        may_stray ? 0 : bytes_alike(buffer.rule, fault, offset_bytes) >> std::countr_zero(site.size_bytes);
    run.count = static_cast<int>(std::clamp<int64_t>(alike, 1, run.count));
  }
  const bool is_inside = fault == Fault::none || fault >= Fault::misaligned;
  const bool jumps_queue = site.op == AccessOp::atomic && request.worker.state.queues_atomics;
  if (is_inside && (buffer.ticks != Ticks::none || jumps_queue)) {
    request.worker.state.give_up(buffer.ticks != Ticks::none ? buffer.ticks : Ticks::atomics);
    request.drop(run, target, offset_bytes, fault);
  } else if (is_carried_out(fault) && !request.worker.state.skips_values) {
    reach_buffer(request, run, buffer, target, offset_bytes, fault);
  } else {
    if ((fault == Fault::misaligned || fault == Fault::read_only) && !request.worker.state.is_rerun)
      mark_dropped(request.worker, *buffer.storage, run, offset_bytes);
    request.drop(run, target, offset_bytes, fault);
  }
  return run.count;
}

}  // namespace stridescope::cpu
