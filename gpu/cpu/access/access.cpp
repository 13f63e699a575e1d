// Checks, maps and carries out one warp's load, store or atomic.
#include "gpu/cpu/access/block_access.h"
#include "gpu/cpu/access/buffer_access.h"
#include "gpu/cpu/vectorize.h"

namespace stridescope::cpu {
namespace {

void access_space(Request& request, Space space, LaneMask lanes) {
  Worker& worker = request.worker;
  if (space == Space::local) {
    for_each_lane(lanes, [&](int lane) {
      const LocalPlace place =
          find_local(worker, lane, request.address(lane), request.site.size_bytes, request.site.op);
      request.transfer({lane, 1}, place.memory);
      if (place.fault != Fault::none)
        request.conclude({lane, 1}, place.target, place.offset_bytes, place.fault);
    });
    return;
  }
  request.for_each_run(lanes, [&](LaneRun run) {
    while (run.count > 0)
      run = run.after(space == Space::shared ? access_shared(request, run)
                                             : access_buffer(request, run, space));
  });
  worker.warp->accessed_in_phase |= lanes;
  if (space == Space::global) worker.warp->busy |= lanes;
  if (worker.state.is_rerun) return;
  worker.tally.count_request(request.operation.index, space, std::popcount(lanes),
                             request_cost(space, request.site.size_bytes, lanes, request.addresses));
}

void access_memory(Worker& worker, const Operation& operation, LaneMask lanes) {
  Request request(worker, operation, lanes);
  for (LaneMask rest = lanes; rest != 0;) {
    const Space space = space_reached(request.site.space, request.address(std::countr_zero(rest)));
    const LaneMask alike = request.site.space != Space::generic
                               ? rest
                               : rest & lanes_where([&](size_t lane) {
                                   return space_reached(Space::generic, request.addresses[lane]) == space;
                                 });
    access_space(request, space, alike);
    rest &= ~alike;
  }
  request.finish();
}

}  // namespace

AccessFunction access_function() { return Vectorized<access_memory>::best(); }

uint8_t peek_byte(Worker& worker, int lane, uint64_t address) {
  const Space space = space_reached(Space::generic, address);
  if (space == Space::local) {
    const std::byte* memory = find_local(worker, lane, address, 1, AccessOp::load).memory;
    return memory != nullptr ? static_cast<uint8_t>(*memory) : 0;
  }
  if (space == Space::shared) {
    const SharedPlace place = find_shared(worker.state, address, true);
    if (placement_fault(place.offset_bytes, place.array.size_bytes, 0, 1) != Fault::none) return 0;
    return static_cast<uint8_t>(
        worker.block->shared[static_cast<size_t>(place.array.offset_bytes + place.offset_bytes)]);
  }
  OpenBuffer buffer;
  open_buffer_at(buffer, worker.state, address);
  const auto offset_bytes = static_cast<int64_t>(address - buffer.rule.address);
  if (buffer.storage == nullptr || placement_fault(offset_bytes, buffer.rule.size_bytes, 0, 1) != Fault::none)
    return 0;
  const ChunkLock lock(worker.state, *buffer.storage, offset_bytes >> chunk_shift, false);
  return static_cast<uint8_t>(buffer.storage->contents.data[offset_bytes]);
}

}  // namespace stridescope::cpu
