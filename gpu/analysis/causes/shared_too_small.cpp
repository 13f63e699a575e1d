// shared-too-small: each thread has a place of its own, from the start on, and there are not enough places.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/causes/causes.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {

namespace {

// If not, as with a histogram's bins, it is the surplus threads that are wrong. They would not go on to read
// what they stored, or else would leave a buffer too.
bool is_sized_for_a_block(const AccessEvidence& access) {
  const std::vector<FaultRecord>& faults = access.launch.record.faults;
  const auto is_stray = [](const FaultRecord& fault) { return fault.fault == Fault::out_of_bounds; };
  return std::ranges::any_of(faults,
                             [&](const FaultRecord& fault) {
                               return is_stray(fault) && fault.target == access.walk.target &&
                                      access.launch.site(fault.site).op == AccessOp::load;
                             }) &&
         std::ranges::none_of(
             faults, [&](const FaultRecord& fault) { return is_stray(fault) && fault.target.is_buffer(); });
}

// A tile and its halos: several stores that follow on from each other, as far as any access goes.
bool is_filled_in_parts(const AccessEvidence& access, int64_t needed_bytes) {
  std::vector<ByteRange> parts;
  for (const Walk& each : access.all_walks) {
    if (each.target == access.walk.target && each.writes() && each.exact && each.is_dense())
      parts.push_back({each.lowest_bytes, each.end_bytes() - each.lowest_bytes});
  }
  std::ranges::sort(parts, {}, &ByteRange::offset_bytes);
  int64_t filled_bytes = 0;
  for (const ByteRange& part : parts) {
    if (part.offset_bytes != filled_bytes) return false;
    filled_bytes = part.end_bytes();
  }
  return parts.size() > 1 && filled_bytes == needed_bytes;
}

}  // namespace

Suspicion shared_too_small(const AccessEvidence& access) {
  const Walk& walk = access.walk;
  if (walk.target.space != Space::shared || walk.target.index < 0) return std::nullopt;
  const bool is_dynamic =
      access.launch.record.kernel->shared_arrays[static_cast<size_t>(walk.target.index)].dynamic;
  if (!is_dynamic && !is_sized_for_a_block(access)) return std::nullopt;
  // A neighbour's place is one too far whatever the size, so the stores must show it.
  const auto is_sound = [&](const Walk& each) {
    return each.target == walk.target && each.writes() && each.exact &&
           each.end_bytes() >= walk.end_bytes() &&
           (each.lowest_bytes == 0 ||
            (is_dynamic && each.lowest_bytes >= each.end_bytes() - each.lowest_bytes)) &&
           std::ranges::all_of(each.dimensions, [](const Dimension& dimension) {
             return dimension.block_axis == no_axis && dimension.uses_every_thread() && !dimension.has_window;
           });
  };
  int64_t needed_bytes = 0;
  for (const Walk& each : access.all_walks) {
    if (each.target == walk.target) needed_bytes = std::max(needed_bytes, each.end_bytes());
  }
  if (std::ranges::none_of(access.all_walks, is_sound) && !is_filled_in_parts(access, needed_bytes))
    return std::nullopt;
  return with_misfit(
      {Cause::shared_too_small,
       fmt::format("a block of {} needs {} bytes of {}, but {} {}",
                   counted(access.shape().block_threads(), "thread"), needed_bytes, access.buffer.name,
                   is_dynamic ? "the launch gives it" : "it is declared with", access.buffer.size_bytes),
       is_dynamic ? fmt::format("give {} bytes as the launch's third argument", needed_bytes)
                  : "size the array by the block, or launch smaller blocks"},
      access.buffer.size_bytes, needed_bytes);
}

}  // namespace stridescope::analysis
