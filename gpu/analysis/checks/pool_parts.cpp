// view-overrun among pointers that are cut from one allocation: two write the same bytes, or one runs past
// the size that the kernel is told.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

struct Store {
  const Walk* walk = nullptr;
  const Argument* pointer = nullptr;
};

// It is handed a part, and not the whole.
bool is_cut_out(const LaunchContext& launch, const Walk& walk) {
  const Argument* pointer =
      walk.op == AccessOp::store && !launch.mistake_in(walk.target) ? launch.pointer_behind(walk) : nullptr;
  const Buffer* buffer = pointer != nullptr ? pointer->live_buffer(launch.step.engine.memory()) : nullptr;
  return buffer != nullptr && launch.is_cut_up(*buffer);
}

Finding overrun_at(const LaunchContext& launch, const Walk& walk, int64_t offset_bytes) {
  const Buffer& buffer = launch.step.engine.memory()[walk.target.index];
  Finding finding = launch.kernel_finding(Code::view_overrun, launch.path_of(walk));
  concern(finding, buffer);
  finding.offset_bytes = offset_bytes;
  finding.first = place_text(buffer, offset_bytes, walk.size_bytes);
  return finding;
}

// A dimension that every thread takes, though the kernel is told of a size that ends within the last block.
const Argument* size_passed_by(const LaunchContext& launch, const Walk& walk, const Dimension& dimension) {
  if (!dimension.uses_every_thread() || dimension.thread_axis == no_axis ||
      launch.arguments.times_told(dimension.count) > 0)
    return nullptr;
  const auto size = std::ranges::find_if(launch.arguments.all(), [&](const Argument& each) {
    const auto is_of_other_axis = [&](const Dimension& other) {
      return other.count == each.value || other.stride_bytes == each.value * walk.size_bytes;
    };
    return is_size(each.role()) && each.value < dimension.count &&
           each.value > dimension.count - dimension.block_span && 2 * each.value > dimension.count &&
           std::ranges::none_of(walk.dimensions, is_of_other_axis);
  });
  return size != launch.arguments.all().end() ? &*size : nullptr;
}

void check_guard(LaunchContext& launch, const Store& store) {
  const Walk& walk = *store.walk;
  const Buffer& buffer = launch.step.engine.memory()[walk.target.index];
  if (walk.lowest_bytes != store.pointer->offset_in(buffer) || walk.end_bytes() == buffer.size_bytes ||
      launch.has_view_in(buffer.id))
    return;
  for (const Dimension& dimension : walk.dimensions) {
    const Argument* size = size_passed_by(launch, walk, dimension);
    if (size == nullptr) continue;
    const int64_t end_bytes = walk.lowest_bytes + size->value * dimension.stride_bytes;
    const auto next = std::ranges::find(launch.arguments.all(),
                                        static_cast<int64_t>(buffer.address) + end_bytes, &Argument::value);
    const bool is_sure = next != launch.arguments.all().end();
    Finding finding = overrun_at(launch, walk, end_bytes);
    finding.severity = is_sure ? Severity::error : Severity::note;
    finding.message =
        fmt::format("writes to `{}` run past {}, into {}", store.pointer->part.name, size->text(),
                    is_sure ? "`" + next->part.name + "`" : "the rest of " + buffer.name);
    apply({Cause::missing_guard,
           fmt::format("the grid reaches {} along {}, and nothing stops the threads beyond {}",
                       dimension.count, axis_letter(dimension.axis()), size->text()),
           fmt::format("let the threads from `{}` on do nothing", size->part.name)},
          finding);
    launch.raise_about(walk, std::move(finding));
    return;
  }
}

// Both write without gaps, so the later one's start is written twice.
void check_overlap(LaunchContext& launch, const Store& lower, const Store& upper) {
  const Buffer& buffer = launch.step.engine.memory()[lower.walk->target.index];
  const int64_t start_bytes = upper.walk->lowest_bytes;
  const auto is_solid = [&](const Store& store) {
    const std::vector<Dimension>& dimensions = store.walk->dimensions;
    return store.walk->lowest_bytes == store.pointer->offset_in(buffer) && dimensions.size() == 1 &&
           dimensions.front().stride_bytes == store.walk->size_bytes;
  };
  if (!is_solid(lower) || !is_solid(upper) || start_bytes <= lower.walk->lowest_bytes ||
      start_bytes >= lower.walk->end_bytes())
    return;
  const int64_t count = lower.walk->dimensions.front().count;
  Finding finding = overrun_at(launch, *lower.walk, start_bytes);
  finding.severity = launch.arguments.times_told(count) > 0 ? Severity::error : Severity::note;
  finding.ranges = {{start_bytes, std::min(lower.walk->end_bytes(), upper.walk->end_bytes()) - start_bytes}};
  finding.message = fmt::format("`{}` and `{}` are both written, and share {}", lower.pointer->part.name,
                                upper.pointer->part.name, counted(finding.ranges.front().size_bytes, "byte"));
  apply(
      with_misfit({Cause::overlapping_parts,
                   fmt::format("`{}` has {} elements, which take {} bytes, but `{}` starts {} bytes after it",
                               lower.pointer->part.name, launch.arguments.text_for(count),
                               count * lower.walk->size_bytes, upper.pointer->part.name,
                               start_bytes - lower.walk->lowest_bytes),
                   "let one start where the other ends"},
                  start_bytes - lower.walk->lowest_bytes, count * lower.walk->size_bytes),
      finding);
  relate(finding, launch.path_of(*upper.walk), fmt::format("`{}` is written here", upper.pointer->part.name));
  launch.raise_about(*lower.walk, std::move(finding));
}

}  // namespace

void check_pool_parts(LaunchContext& launch) {
  const auto is_part = [&](const Walk& walk) { return is_cut_out(launch, walk); };
  if (std::ranges::none_of(launch.surveyor.glance(), is_part)) return;
  std::vector<Store> stores;
  for (const Walk& walk : launch.surveyor.survey()) {
    if (walk.exact && is_part(walk)) stores.push_back({&walk, launch.pointer_behind(walk)});
  }
  for (const Store& store : stores) check_guard(launch, store);
  for (const Store& lower : stores) {
    for (const Store& upper : stores) {
      if (lower.walk->target == upper.walk->target && !launch.mistake_in(lower.walk->target))
        check_overlap(launch, lower, upper);
    }
  }
}

}  // namespace stridescope::analysis
