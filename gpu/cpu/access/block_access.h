// Accesses to shared and local memory. Inline, so that each vector variant of the caller gets its own copy.
#pragma once

#include <algorithm>
#include <span>

#include "gpu/cpu/access/request.h"

namespace stridescope::cpu {

inline SharedPlace find_shared(const LaunchState& state, uint64_t address, bool is_generic) {
  const auto low = static_cast<uint32_t>(address);
  const uint32_t number = shared_array_at(low);
  if (number >= state.shared_arrays.size()) return {.offset_bytes = low};
  return place_in_shared(number, state.shared_arrays[number], address, is_generic);
}

[[gnu::noinline]] inline bool reads_shared_garbage(const Request& request, const SharedPlace& place) {
  const auto is_written = [&](int64_t byte) {
    const auto cell =
        static_cast<size_t>((place.array.offset_bytes + byte) >> request.worker.state.shared_cell_shift);
    return request.worker.block->shared_cells[cell].gives_value(request.site);
  };
  return reads_garbage(request.site, unwritten_bytes(request.site, place.offset_bytes, is_written),
                       place.offset_bytes, place.array.size_bytes, 0, is_written);
}

// Deals with the first lanes of the run, and returns how many.
inline int access_shared(Request& request, LaneRun run) {
  Worker& worker = request.worker;
  Block& block = *worker.block;
  const SiteRule site = request.site;
  const SharedPlace place =
      find_shared(worker.state, request.address(run.first), site.space == Space::generic);
  Fault fault = place.target.index < 0 ? Fault::wild
                                       : placement_fault(place.offset_bytes, place.array.size_bytes,
                                                         request.address(run.first), site.size_bytes);
  if (fault != Fault::none) {
    request.drop(request.alone(run.first), place.target, place.offset_bytes, fault);
    return 1;
  }
  const int size_shift = std::countr_zero(site.size_bytes);
  const int spread = size_shift - worker.state.shared_cell_shift;
  const auto start = static_cast<size_t>(place.array.offset_bytes + place.offset_bytes);
  SharedCell* cells = &block.shared_cells[start >> worker.state.shared_cell_shift];
  if (!run.at_same_address()) {
    run.count = static_cast<int>(
        std::min<int64_t>(run.count, (place.array.size_bytes - place.offset_bytes) >> size_shift));
  }
  if (worker.state.skips_values) {
    request.drop(run, place.target, place.offset_bytes, fault);
    return run.count;
  }
  int count = (run.at_same_address() ? 1 : run.count) << spread;
  if (site.reads) {
    int valued = 0;
    for (int n = 0; n < count; ++n) valued += cells[n].gives_value(site) ? 1 : 0;
    if (valued == 0 && site.computed_bytes != 0) {
      fault = Fault::unwritten;
    } else if (valued != count) {
      run = request.alone(run.first);
      count = 1 << spread;
      if (reads_shared_garbage(request, place)) fault = Fault::unwritten;
    }
  }
  const uint32_t first_thread = worker.thread_in_block(run.first);
  const uint32_t phase = block.phase;
  const uint32_t others = run.at_same_address() && run.count > 1 ? PhaseState::many_threads : 0;
  uint32_t conflicts = 0;
  for (int n = 0; n < count; ++n) {
    cells[n].bits =
        cells[n].after(first_thread + static_cast<uint32_t>(n >> spread), phase, site.op).bits | others;
    conflicts |= cells[n].state().conflicts() ? 1U : 0U;
  }
  if (conflicts != 0) worker.tally.suspect_shared_conflict();
  request.transfer(run, &block.shared[start]);
  request.conclude(run, place.target, place.offset_bytes, fault);
  return run.count;
}

// For lanes that are scattered over one array. Stops at the first that has any fault, and returns those left.
template <AccessOp Op>
LaneMask access_shared_singly(Request& request, LaneMask lanes) {
  Worker& worker = request.worker;
  const SiteRule site = request.site;
  const uint64_t first_address = request.address(std::countr_zero(lanes));
  const SharedPlace place = find_shared(worker.state, first_address, site.space == Space::generic);
  if (place.array.size_bytes < site.size_bytes) return lanes;
  const uint64_t array_address = first_address - static_cast<uint64_t>(place.offset_bytes);
  const auto last_offset = static_cast<uint64_t>(place.array.size_bytes - site.size_bytes);
  const int shift = worker.state.shared_cell_shift;
  const uint32_t phase = worker.block->phase;
  const uint32_t first_thread = worker.thread_in_block(0);
  std::byte* memory = worker.block->shared.data();
  SharedCell* all_cells = worker.block->shared_cells.data();
  bool conflicts = false;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t offset = request.address(lane) - array_address;
    if (offset > last_offset || (request.address(lane) & (site.size_bytes - 1U)) != 0) break;
    const uint64_t start = static_cast<uint64_t>(place.array.offset_bytes) + offset;
    const std::span cells(all_cells + (start >> shift), size_t{site.size_bytes} >> shift);
    if (Op != AccessOp::store &&
        !std::ranges::all_of(cells, [&](SharedCell cell) { return cell.gives_value(site); }))
      break;
    for (SharedCell& cell : cells) {
      cell = cell.after(first_thread + static_cast<uint32_t>(lane), phase, Op);
      conflicts |= cell.state().conflicts();
    }
    request.transfer_lane<Op>(lane, memory + start);
  }
  if (conflicts) worker.tally.suspect_shared_conflict();
  return lanes;
}

struct LocalPlace {
  Target target{Space::local, -1};
  int64_t offset_bytes = 0;
  Fault fault = Fault::wild;
  std::byte* memory = nullptr;
  bool is_argument = false;
};

inline LocalPlace find_local(Worker& worker, int lane, uint64_t address, int size_bytes, AccessOp op) {
  const auto& kinds = worker.state.program.kernel->frame_kinds;
  const address_map::LocalAddress local = address_map::split_local(address);
  if (!address_map::is_local(address) || local.kind >= kinds.size())
    return {.offset_bytes = static_cast<int64_t>(address)};
  const address_map::FrameKind frame = kinds[local.kind];
  Bytes& home = frame.is_argument() ? worker.state.arguments : worker.warp->stacks[static_cast<size_t>(lane)];
  const int64_t start = frame.is_argument() ? frame.argument_offset_bytes : local.stack_position_bytes;
  // A frame that has been left, or is another thread's, may lie past the end of this stack.
  const int64_t room_bytes =
      frame.is_argument() ? frame.size_bytes : address_map::frame_room_bytes(frame.size_bytes);
  const int64_t live_bytes = start + room_bytes <= std::ssize(home) ? reachable_bytes(frame, op) : 0;
  const Fault fault = placement_fault(local.offset_bytes, live_bytes, address, size_bytes);
  return {{Space::local, static_cast<int32_t>(frame.size_bytes)},
          local.offset_bytes,
          fault,
          fault == Fault::none ? &home[static_cast<size_t>(start + local.offset_bytes)] : nullptr,
          frame.is_argument()};
}

}  // namespace stridescope::cpu
