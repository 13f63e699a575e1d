#include "gpu/analysis/seen_launches.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <string_view>

namespace stridescope::analysis {
namespace {

uint64_t mixed_in(uint64_t hash, int64_t value) {
  return (std::rotl(hash, 23) ^ static_cast<uint64_t>(value)) * 0x9e3779b97f4a7c15;
}

}  // namespace

LaunchKey key_of(const Launch& launch, const LaunchRecord& record, std::span<const DeclaredView> views,
                 const RunState& run_state) {
  uint64_t call = mixed_in(std::hash<std::string_view>{}(launch.kernel), launch.module);
  for (const Index3 extent : {launch.shape.grid, launch.shape.block, launch.global_offset})
    call = mixed_in(mixed_in(mixed_in(call, extent.x), extent.y), extent.z);
  call = mixed_in(call, launch.shape.shared_bytes);
  for (const std::byte byte : launch.arguments) call = mixed_in(call, std::to_integer<int64_t>(byte));
  for (const DeclaredView& view : views) {
    for (const ViewAxis& axis : view.view.axes)
      call = mixed_in(mixed_in(call, axis.extent), axis.stride_bytes);
  }
  // An address may have gone to a new buffer since.
  for (const BufferUse& use : record.buffers) call = mixed_in(call, use.buffer);

  // What atomics only add to, as a histogram's bins, can steer nothing.
  const bool uses_atomics = std::ranges::any_of(record.kernel->sites, &Site::result_used);
  uint64_t data = mixed_in(call, 0);
  for (const BufferUse& use : record.buffers) {
    const auto history = run_state.buffers.find(use.buffer);
    if ((use.loaded || (use.read && uses_atomics)) && history != run_state.buffers.end())
      data = mixed_in(data, static_cast<int64_t>(history->second.last_change));
  }
  return {call, data};
}

bool SeenLaunches::is_new(uint64_t key) {
  constexpr size_t most_remembered = 4096;
  if (keys_.size() == most_remembered) keys_.clear();
  return keys_.insert(key).second;
}

}  // namespace stridescope::analysis
