// Accesses to shared and local memory. Inline, so that each vector variant of the caller gets its own copy.
#pragma once

#include <algorithm>

#include "gpu/cpu/access/request.h"

namespace stridescope::cpu {

struct SharedPlace {
  Target target{Space::shared, -1};
  ByteRange array;
  int64_t offset_bytes = 0;
};

inline SharedPlace find_shared(const LaunchState& state, uint64_t address, bool is_generic) {
  const auto low = static_cast<uint32_t>(address);
  const uint32_t number = shared_array_at(low);
  if (number >= state.shared_arrays.size()) return {.offset_bytes = low};
  const ByteRange array = state.shared_arrays[number];
  const uint32_t start = address_map::shared_array_address(number, static_cast<uint32_t>(array.offset_bytes));
  return {{Space::shared, static_cast<int32_t>(number)},
          array,
          static_cast<int64_t>((is_generic ? address - address_map::shared_window : low) - start)};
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
    request.drop({run.first, 1}, place.target, place.offset_bytes, fault);
    return 1;
  }
  const int size_shift = std::countr_zero(site.size_bytes);
  const int spread = size_shift - worker.state.shared_cell_shift;
  const auto start = static_cast<size_t>(place.array.offset_bytes + place.offset_bytes);
  SharedCell* cells = &block.shared_cells[start >> worker.state.shared_cell_shift];
  run.count = static_cast<int>(
      std::min<int64_t>(run.count, (place.array.size_bytes - place.offset_bytes) >> size_shift));
  if (site.reads) {
    int valued = 0;
    for (int n = 0; n < run.count << spread; ++n) valued += cells[n].gives_value(site) ? 1 : 0;
    if (valued != run.count << spread) {
      run.count = 1;
      if (reads_shared_garbage(request, place)) fault = Fault::unwritten;
    }
  }
  const uint32_t first_thread = worker.thread_in_block(run.first);
  const uint32_t phase = block.phase;
  uint32_t conflicts = 0;
  for (int n = 0; n < run.count << spread; ++n) {
    cells[n] = cells[n].after(first_thread + static_cast<uint32_t>(n >> spread), phase, site.op);
    conflicts |= cells[n].state().conflicts() ? 1U : 0U;
  }
  if (conflicts != 0) worker.tally.suspect_shared_conflict();
  request.transfer(run, &block.shared[start]);
  request.conclude(run, place.target, place.offset_bytes, fault);
  return run.count;
}

struct LocalPlace {
  Target target{Space::local, -1};
  int64_t offset_bytes = 0;
  Fault fault = Fault::wild;
  std::byte* memory = nullptr;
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
  const int64_t live_bytes = std::min(reachable_bytes(frame, op), std::ssize(home) - start);
  const Fault fault = placement_fault(local.offset_bytes, live_bytes, address, size_bytes);
  return {{Space::local, static_cast<int32_t>(frame.size_bytes)},
          local.offset_bytes,
          fault,
          fault == Fault::none ? &home[static_cast<size_t>(start + local.offset_bytes)] : nullptr};
}

}  // namespace stridescope::cpu
