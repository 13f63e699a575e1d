#include "gpu/cuda/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "gpu/engine/engine.h"
#include "gpu/engine/rules_for.h"

namespace stridescope::cuda {
namespace {

constexpr int64_t max_spilled_arena_bytes = 256 << 20;
// Each resident thread gets a stack, so this much already takes gigabytes.
constexpr int64_t max_recursion_bytes = 64 << 10;
constexpr double spin_seconds = 0.005;
constexpr double halt_grace_seconds = 5;
// Windows allows a kernel two seconds, and X about five.
constexpr double watchdog_seconds = 0.5;

int shared_memory_limit_bytes() {
  static const int limit_bytes = driver().attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  return limit_bytes;
}

std::vector<BufferId> buffers_named(const ptx::Kernel& kernel, const Launch& launch,
                                    const AddressSpace& addresses) {
  std::vector<DeviceAddress> pointers(launch.arguments.size() / sizeof(DeviceAddress));
  std::copy_n(launch.arguments.begin(), pointers.size() * sizeof(DeviceAddress),
              reinterpret_cast<std::byte*>(pointers.data()));
  pointers.insert(pointers.end(), kernel.variables.begin(), kernel.variables.end());
  pointers.push_back(launch.grid_workspace);
  std::vector<BufferId> ids;
  for (const DeviceAddress pointer : pointers) {
    const BufferId id = addresses.blame(pointer);
    if (id != no_buffer && !addresses[id].freed) ids.push_back(id);
  }
  return ids;
}

// ptxas sizes the stack itself unless the kernel recurses. The check comes after a frame is made, hence the
// margin.
bool reserve_stack(const ptx::Kernel& kernel, int64_t recursion_bytes) {
  if (kernel.functions.size() == 1) return true;
  constexpr int64_t helpers_bytes = 1024;
  const auto frame_bytes = [](const ptx::Function& function) {
    return function.stack_bytes + 8 * std::min<int64_t>(std::ssize(function.registers), 512);
  };
  int64_t margin_bytes = 0;
  for (size_t n = 1; n < kernel.functions.size(); ++n)
    margin_bytes = std::max(margin_bytes, frame_bytes(kernel.functions[n]));
  const auto wanted_bytes =
      static_cast<size_t>(frame_bytes(kernel.functions[0]) + recursion_bytes + margin_bytes + helpers_bytes);
  size_t limit_bytes = 0;
  driver().cuCtxGetLimit(&limit_bytes, CU_LIMIT_STACK_SIZE);
  return limit_bytes >= wanted_bytes ||
         driver().cuCtxSetLimit(CU_LIMIT_STACK_SIZE, wanted_bytes) == CUDA_SUCCESS;
}

LaunchContext context_for(const ptx::Kernel& kernel, DeviceKernel& compiled, const LaunchShape& shape) {
  const KernelInfo& info = kernel.info;
  if (auto arrays = shared_array_ranges(info, shape); arrays != compiled.uploaded_shared_arrays) {
    upload_into<ByteRange>(compiled.shared_arrays, arrays);
    compiled.uploaded_shared_arrays = std::move(arrays);
  }
  const int64_t shared_bytes = block_shared_bytes(info, shape);
  const int cell_shift = shared_cell_shift(info);
  return {.grid = shape.grid,
          .block_threads = static_cast<uint32_t>(shape.block_threads()),
          .dynamic_shared_bytes = static_cast<uint32_t>(shape.shared_bytes),
          .sites = compiled.sites.at<SiteRule>(),
          .frame_kinds = compiled.frame_kinds.at<address_map::FrameKind>(),
          .shared_arrays = compiled.shared_arrays.at<ByteRange>(),
          .frame_kind_count = static_cast<uint32_t>(kernel.frame_kinds.size()),
          .shared_array_count = static_cast<uint32_t>(info.shared_arrays.size()),
          .shared_cell_shift = static_cast<uint32_t>(cell_shift),
          .shared_bytes = static_cast<uint32_t>(shared_bytes),
          .arena_bytes = static_cast<uint32_t>(shared_bytes +
                                               (shared_bytes >> cell_shift) * int64_t{sizeof(SharedCell)}),
          .has_barriers = info.barriers.empty() ? 0U : 1U,
          .stack_limit_bytes = static_cast<uint32_t>(compiled.stack_bytes)};
}

// Calls visit(first block, extent) for boxes of at most `most` blocks that cover the grid, until it says no.
template <class Visit>
void for_each_box(Index3 grid, int64_t most, Visit&& visit) {
  Index3 box{std::min(grid.x, most), 1, 1};
  box.y = std::min(grid.y, most / box.x);
  box.z = std::min(grid.z, most / box.x / box.y);
  const Index3 boxes{ceil_div(grid.x, box.x), ceil_div(grid.y, box.y), ceil_div(grid.z, box.z)};
  for (int64_t n = 0; n < boxes.product(); ++n) {
    const Index3 at = unflatten(n, boxes);
    const Index3 first{at.x * box.x, at.y * box.y, at.z * box.z};
    if (!visit(first, Index3{std::min(box.x, grid.x - first.x), std::min(box.y, grid.y - first.y),
                             std::min(box.z, grid.z - first.z)}))
      return;
  }
}

}  // namespace

DeviceCode::DeviceCode(LoadedModule instrumented)
    : module(std::move(instrumented)),
      function(module.function(instrumented_kernel_name)),
      context(module.variable(context_variable_name)) {
  driver().check(driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             shared_memory_limit_bytes()),
                 "give a kernel its shared memory");
}

DeviceKernel::DeviceKernel(const ptx::Kernel& kernel) {
  upload_into<SiteRule>(sites, site_rules(kernel));
  upload_into<address_map::FrameKind>(frame_kinds, kernel.frame_kinds);
  for (const ptx::Function& part : kernel.functions)
    prints |= std::ranges::count(part.body, "print", &ptx::Instruction::opcode) > 0;
}

Launcher::Launcher(BufferTable& buffers) : buffers_(buffers) {
  driver().check(driver().cuStreamCreate(&side_stream_, CU_STREAM_NON_BLOCKING), "make a stream");
}

Launcher::~Launcher() {
  if (!driver().given_up()) driver().cuStreamDestroy(side_stream_);
}

std::pair<unsigned, int64_t> Launcher::place_arenas(const LaunchShape& shape, LaunchContext& context) {
  context.arena_offset_bytes =
      static_cast<uint32_t>(round_up(int64_t{sizeof(BlockHeader)} + shape.block_threads() * 4, 128));
  const uint32_t together_bytes = context.arena_offset_bytes + context.arena_bytes;
  if (std::cmp_less_equal(together_bytes, shared_memory_limit_bytes()))
    return {together_bytes, shape.block_count()};
  const int64_t blocks = std::min(shape.block_count(), max_spilled_arena_bytes / context.arena_bytes);
  arenas_.reserve(blocks * context.arena_bytes);
  context.arenas = arenas_.at();
  return {context.arena_offset_bytes, blocks};
}

Launcher::Outcome Launcher::wait(const LaunchContext& context, RunControl& control) {
  const Driver& cuda = driver();
  auto* results = pinned_.at<LaunchResults>();
  const double start = steady_seconds();
  std::optional<double> halted_at;
  double advanced_at = start;
  uint64_t started_block = 0;
  CUresult status = CUDA_SUCCESS;
  while ((status = cuda.cuStreamQuery(nullptr)) == CUDA_ERROR_NOT_READY) {
    const double now = steady_seconds();
    if (now - start < spin_seconds) continue;
    if (halted_at && now - *halted_at > halt_grace_seconds) {
      cuda.give_up();
      throw EngineLost("the kernel hangs on the GPU and cannot be ended");
    }
    if (!halted_at && (control.should_stop() || (cuda.has_watchdog && now - start > watchdog_seconds))) {
      halted_at = now;
      stalled_seconds_ = now - advanced_at;
      results->halt = halt::by_host;
      cuda.cuMemcpyHtoDAsync(address_of(context.results) + offsetof(LaunchResults, halt), &results->halt,
                             sizeof results->halt, side_stream_);
    } else if (!halted_at) {
      cuda.cuMemcpyDtoHAsync(results, address_of(context.results), sizeof(LaunchResults), side_stream_);
      cuda.cuStreamSynchronize(side_stream_);
      if (std::exchange(started_block, results->started_block) != results->started_block) advanced_at = now;
      control.report_progress(static_cast<double>(results->started_block) /
                              static_cast<double>(context.grid.product()));
    }
    // Never much longer than it has already taken.
    usleep(static_cast<useconds_t>(std::min(10000.0, (now - start) * 1e4)));
  }
  cuda.check(status, "run the kernel");
  if (halted_at) cuda.cuStreamSynchronize(side_stream_);
  if (!halted_at) return Outcome::finished;
  return control.should_stop() ? Outcome::stopped : Outcome::too_long;
}

const DeviceCode& Launcher::code_for(DeviceKernel& compiled, const CodeSource& load_code, const MapPlan& plan,
                                     const LaunchContext& context) {
  const bool has_cells =
      std::ranges::any_of(buffers_.jobs(), [](const MapJob& job) { return job.buffer.ticks == Ticks::none; });
  const Helpers helpers =
      !plan.has_ticks() || has_cells || context.arenas != nullptr ? Helpers::all : Helpers::short_cuts;
  std::optional<DeviceCode>& code = compiled.codes.at(static_cast<size_t>(helpers));
  if (!code) {
    const double start = steady_seconds();
    code.emplace(load_code(helpers));
    compiling_seconds_ += steady_seconds() - start;
  }
  return *code;
}

Launcher::Outcome Launcher::run_once(const ptx::Kernel& kernel, DeviceKernel& compiled,
                                     const CodeSource& load_code, const Launch& launch, const MapPlan& plan,
                                     RunControl& control) {
  LaunchContext context = context_for(kernel, compiled, launch.shape);
  context.global_offset = launch.global_offset;
  context.dimensions = launch.dimensions;
  context.grid_workspace = launch.grid_workspace;
  const auto placed = place_arenas(launch.shape, context);
  buffers_.begin_launch(
      compiled.follows_pointers ? buffers_.live() : buffers_named(kernel, launch, buffers_.addresses()), plan,
      context);
  results_.prepare(kernel.info, launch.shape, buffers_.jobs().size(), compiled.prints, context);

  const DeviceCode& code = code_for(compiled, load_code, plan, context);

  Bytes arguments = launch.arguments;
  arguments.resize(static_cast<size_t>(argument_bytes(kernel.info)));
  if (std::ranges::any_of(kernel.frame_kinds, &address_map::FrameKind::is_argument))
    context.arguments = reinterpret_cast<uint8_t*>(upload_into<std::byte>(compiled.arguments, arguments));
  void* parameter = arguments.data();
  const Index3 block = launch.shape.block;
  const auto size = [](int64_t value) { return static_cast<unsigned>(value); };
  const int64_t most_blocks = std::min(placed.second, compiled.most_blocks_at_once);
  Outcome outcome = Outcome::finished;
  for_each_box(launch.shape.grid, most_blocks, [&](Index3 first, Index3 grid) {
    outcome = Outcome::stopped;
    if (control.should_stop()) return false;
    context.first_block = first;
    upload_bytes(code.context, &context, sizeof context);
    driver().check(
        driver().cuLaunchKernel(code.function, size(grid.x), size(grid.y), size(grid.z), size(block.x),
                                size(block.y), size(block.z), placed.first, nullptr, &parameter, nullptr),
        "start the kernel");
    // Nothing else may come before this wait: even loading another kernel blocks behind an endless one.
    outcome = wait(context, control);
    return outcome == Outcome::finished;
  });
  buffers_.commit_launch(context.job_results);
  results_.fetch();
  return outcome;
}

bool Launcher::prepare_retry(const ptx::Kernel& kernel, DeviceKernel& compiled, MapPlan& plan) {
  const uint32_t reasons = results_.summary().halt;
  bool retry = (reasons & (halt::unmapped_buffer | halt::fault_table_full | halt::map_full)) != 0;
  for (const Ticks ticks : {Ticks::loads, Ticks::stores, Ticks::atomics}) {
    if ((reasons & halt::unfit(ticks)) == 0) continue;
    plan.give_up(ticks);
    retry = true;
  }
  if ((reasons & halt::unmapped_buffer) != 0) compiled.follows_pointers = true;
  if ((reasons & halt::map_full) != 0) buffers_.grow_full_maps();
  if ((reasons & halt::fault_table_full) != 0) results_.grow_fault_table();
  if ((reasons & halt::stack_full) != 0 && compiled.stack_bytes < max_recursion_bytes &&
      reserve_stack(kernel, 4 * compiled.stack_bytes)) {
    compiled.stack_bytes *= 4;
    retry = true;
  }
  for (const MapJob& job : buffers_.jobs()) {
    const uint32_t narrow_bytes = results_.job_result(job.buffer.job).narrow_bytes;
    if (narrow_bytes != 0) buffers_.refine_cells(job.id, narrow_bytes);
    retry |= narrow_bytes != 0;
  }
  if (retry) buffers_.undo_launch();
  return retry;
}

void Launcher::split_further(DeviceKernel& compiled, const LaunchShape& shape) {
  const int64_t blocks = std::min(compiled.most_blocks_at_once, shape.block_count());
  // So few run side by side anyway, so fewer would be no quicker.
  if (blocks <= driver().attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
    throw EngineLost("a block takes longer than the display's watchdog allows");
  compiled.most_blocks_at_once = ceil_div(blocks, 8);
  buffers_.undo_launch();
}

LaunchRecord Launcher::run(const ptx::Kernel& kernel, DeviceKernel& compiled, const CodeSource& load_code,
                           const Launch& launch, MapPlan& plan, RunControl& control) {
  if (!reserve_stack(kernel, compiled.stack_bytes))
    throw OutOfMemory("the GPU has too little free memory for the kernel's stack");
  stalled_seconds_ = compiling_seconds_ = 0;
  Outcome outcome = Outcome::finished;
  for (bool again = true; again;) {
    outcome = run_once(kernel, compiled, load_code, launch, plan, control);
    if (outcome == Outcome::too_long) split_further(compiled, launch.shape);
    again = outcome == Outcome::too_long ||
            (outcome == Outcome::finished && prepare_retry(kernel, compiled, plan));
  }
  LaunchRecord record = results_.record(kernel.info, buffers_);
  if ((results_.summary().halt & halt::stack_full) != 0) record.end = LaunchEnd::stack_overflow;
  if ((results_.summary().halt & halt::deadlock) != 0) record.end = LaunchEnd::deadlock;
  if (outcome == Outcome::stopped) record.end = LaunchEnd::stopped;
  record.stalled_seconds = stalled_seconds_;
  record.compile_milliseconds = 1000 * compiling_seconds_;
  return record;
}

}  // namespace stridescope::cuda
