// invalid-launch: a shape that CUDA refuses. And constants that it has no room for.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/analysis/causes/causes.h"
#include "gpu/analysis/checks/checks.h"
#include "gpu/model/wording.h"

namespace stridescope::analysis {
namespace {

struct Refusal {
  std::string reason;
  Diagnosis diagnosis;
};

std::optional<std::string> axis_problem(std::string_view what, Index3 extent, Index3 limit) {
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t given = along(extent, axis);
    if (given < 1) return fmt::format("{}.{} is {}, and must be at least 1", what, axis_letter(axis), given);
    if (given > along(limit, axis))
      return fmt::format("{}.{} is {}, and the limit is {}", what, axis_letter(axis), given,
                         along(limit, axis));
  }
  return std::nullopt;
}

// A smaller block of the same proportions, and the grid that covers as much with it.
Diagnosis with_smaller_block(const LaunchShape& shape, int64_t most_threads) {
  Index3 block{std::min(shape.block.x, device_limits::block.x),
               std::min(shape.block.y, device_limits::block.y),
               std::min(shape.block.z, device_limits::block.z)};
  while (block.product() > std::clamp<int64_t>(most_threads, 1, 256)) {
    const int64_t widest = std::max({block.x, block.y, block.z});
    int axis = 2;
    while (along(block, axis) != widest) --axis;
    block = with_axis(block, axis, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(widest)) / 2));
  }
  Index3 grid;
  for (int axis = 0; axis < 3; ++axis)
    grid = with_axis(grid, axis,
                     ceil_div(along(shape.grid, axis) * along(shape.block, axis), along(block, axis)));
  return with_shape({.explanation = "CUDA runs nothing then, and only cudaGetLastError() says so",
                     .hint = "use smaller blocks and more of them"},
                    {grid, block});
}

std::optional<Refusal> refuse_shape(const LaunchShape& shape, const KernelInfo& kernel) {
  constexpr int64_t largest_extent = INT32_MAX;
  constexpr Index3 any{largest_extent, largest_extent, largest_extent};
  if (auto problem = axis_problem("block", shape.block, any)) return Refusal{*problem, {}};
  if (auto problem = axis_problem("grid", shape.grid, any)) {
    const bool is_empty = std::min({shape.grid.x, shape.grid.y, shape.grid.z}) == 0;
    return Refusal{*problem, is_empty ? grid_too_small(shape).value_or(Diagnosis{}) : Diagnosis{}};
  }
  std::optional<std::string> problem = axis_problem("block", shape.block, device_limits::block);
  const int64_t most_threads =
      std::min(device_limits::block_threads, kernel.max_block_threads.value_or(INT64_MAX));
  if (!problem && shape.block_threads() > most_threads) {
    problem = fmt::format("a block of {} has {} threads, and the limit{} is {}", extent_text(shape.block),
                          shape.block_threads(),
                          most_threads < device_limits::block_threads ? " from __launch_bounds__" : "",
                          most_threads);
  }
  if (problem) {
    const Suspicion swapped =
        most_threads == device_limits::block_threads ? launch_arguments_swapped(shape) : std::nullopt;
    return Refusal{*problem, swapped ? *swapped : with_smaller_block(shape, most_threads)};
  }
  if (auto too_many = axis_problem("grid", shape.grid, device_limits::grid)) {
    return Refusal{*too_many,
                   {.hint = fmt::format("put the long axis in grid.x, which goes up to {}, or let each block "
                                        "loop over several rows",
                                        device_limits::grid.x)}};
  }
  return std::nullopt;
}

std::optional<Refusal> refuse_shared(const Launch& launch, const KernelInfo& kernel) {
  const int64_t dynamic_bytes = launch.shape.shared_bytes;
  if (dynamic_bytes >= 0 && dynamic_bytes <= launch.shared_limit_bytes - kernel.static_shared_bytes)
    return std::nullopt;
  Refusal refusal{
      fmt::format("it asks for {} bytes of shared memory a block{}, and the limit is {}", dynamic_bytes,
                  kernel.static_shared_bytes > 0
                      ? fmt::format(" beside {} declared", kernel.static_shared_bytes)
                      : "",
                  launch.shared_limit_bytes),
      {.hint = "size it for one block's tile, not for the whole array"}};
  if (dynamic_bytes > 0 && dynamic_bytes <= device_limits::shared_opt_in_bytes - kernel.static_shared_bytes) {
    refusal.diagnosis.hint +=
        ", or raise cudaFuncAttributeMaxDynamicSharedMemorySize with cudaFuncSetAttribute";
  }
  return refusal;
}

}  // namespace

// Only ptxas would say so, and no machine code is made here.
void check_constants(const StepContext& step, const LoadModule& module, BufferId first) {
  int64_t total_bytes = 0;
  const Buffer* largest = nullptr;
  for (BufferId id = first; id < std::ssize(step.engine.memory().buffers()); ++id) {
    const Buffer& buffer = step.engine.memory()[id];
    if (buffer.kind != BufferKind::constant_symbol) continue;
    total_bytes += buffer.size_bytes;
    if (largest == nullptr || buffer.size_bytes > largest->size_bytes) largest = &buffer;
  }
  if (largest == nullptr || total_bytes <= device_limits::constant_bytes) return;
  Finding finding = finding_at(Code::compile_error, step.path);
  if (finding.where.file.empty() && !module.sources.empty()) finding.where = {module.sources.front().name};
  finding.message = fmt::format("the __constant__ variables take {} bytes, and the limit is {}", total_bytes,
                                device_limits::constant_bytes);
  finding.explanation = fmt::format("nvcc refuses this when it makes machine code; {} alone takes {}",
                                    largest->name, largest->size_bytes);
  finding.hint = "declare the large ones __device__, and read them through const __restrict__ pointers";
  step.raise(std::move(finding));
}

StepStatus check_launch_limits(const StepContext& step, const Launch& launch, const KernelInfo& kernel) {
  std::optional<Refusal> refusal = refuse_shape(launch.shape, kernel);
  if (!refusal) refusal = refuse_shared(launch, kernel);
  if (!refusal) return StepStatus::done;
  Finding finding = finding_at(Code::invalid_launch, step.path);
  finding.message = fmt::format("the launch of {} is refused: {}", kernel.display_name, refusal->reason);
  apply(refusal->diagnosis, finding);
  note_mistake_in_arguments(step, launch, step.raise(std::move(finding)));
  return StepStatus::invalid_launch;
}

}  // namespace stridescope::analysis
