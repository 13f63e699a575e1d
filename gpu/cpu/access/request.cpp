#include "gpu/cpu/access/request.h"

namespace stridescope::cpu {

void Request::drop(LaneRun run, Target target, int64_t offset_bytes, Fault fault) {
  transfer(run, nullptr);
  conclude(run, target, offset_bytes, fault);
}

void Request::note_poll() {
  constexpr uint64_t hash_prime = 0x100000001b3;
  uint64_t& hash = worker.warp->spin.polled;
  for_each_lane(lanes, [&](int lane) {
    uint64_t value = 0;
    std::memcpy(&value, values(lane), std::min<size_t>(site.size_bytes, sizeof value));
    hash = ((hash ^ address(lane)) * hash_prime ^ value) * hash_prime;
  });
}

void Request::note_values(LaneRun run, const std::byte* memory, AccessValue Access::* which) {
  for (int n = 0; n < run.count; ++n) {
    AccessValue& value = (*observed_)[static_cast<size_t>(run.first) + static_cast<size_t>(n)].*which;
    value = {};
    if (memory != nullptr) copy_bytes(value.data(), memory + ptrdiff_t{n} * site.size_bytes, site.size_bytes);
  }
}

void Request::report(LaneRun run, Target target, int64_t offset_bytes, Fault fault) {
  if (observed_ == nullptr) {
    const int64_t last_offset_bytes = offset_bytes + run.reach_bytes();
    worker.tally.add_fault({operation.index, target, fault, run.count, worker.thread(run.first), offset_bytes,
                            offset_bytes, last_offset_bytes});
    return;
  }
  for (int lane = run.first; lane < run.first + run.count; ++lane) {
    Access& access = (*observed_)[static_cast<size_t>(lane)];
    access.thread = worker.thread(lane);
    access.site = operation.index;
    access.target = target;
    access.offset_bytes = offset_bytes + int64_t{lane - run.first} * run.step_bytes;
    access.fault = fault;
    access.phase = worker.block->phase;
    reported_ |= LaneMask{1} << lane;
  }
}

}  // namespace stridescope::cpu
