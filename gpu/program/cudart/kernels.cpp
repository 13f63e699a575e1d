// Registering, launching and asking about kernels.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/cudart/calls.h"
#include "gpu/program/cudart/device_facts.h"

namespace stridescope::program {
namespace {

using Dimensions = std::array<unsigned, 3>;

// How cudaFuncAttributes starts in every toolkit. The rest is about clusters.
struct KernelFacts {
  int64_t static_shared_bytes = 0;
  int64_t constant_bytes = 0;
  int64_t local_bytes = 0;
  int max_block_threads = 0;
  int registers = kernel_registers;
  int ptx_version = 0;
  int binary_version = 0;
  int cache_mode = 0;
  int max_dynamic_shared_bytes = 0;
  int carveout = -1;
  std::array<int, 7> clusters{};
};

void add_code(Device& device, HostAddress module, HostAddress wrapper) {
  device.modules.add_code(module, wrapper);
}

void register_kernel(Device& device, HostAddress module, HostAddress function, HostAddress /*unused*/,
                     HostAddress name) {
  device.modules.add_kernel(function, {module, name});
}

void register_variable(Device& device, HostAddress module, HostAddress shadow, HostAddress /*unused*/,
                       HostAddress name, int /*is_extern*/, uint64_t size_bytes) {
  device.modules.add_variable(shadow, {module, name, size_bytes});
}

void register_managed_variable(Device& device, HostAddress module, HostAddress pointer,
                               HostAddress /*unused*/, HostAddress name, int /*is_extern*/,
                               uint64_t size_bytes) {
  device.modules.add_managed_variable(pointer, {module, name, size_bytes});
}

void load_module(Device& device, HostAddress module) { device.modules.load(module); }

RegisteredKernel& require_kernel(Device& device, HostAddress function) {
  RegisteredKernel* kernel = device.modules.kernel(function);
  if (kernel == nullptr) {
    device.context.refuse_argument(cudaErrorInvalidDeviceFunction,
                                   "is given a function that is no __global__ function of the program");
  }
  return *kernel;
}

int64_t dynamic_shared_limit_bytes(const RegisteredKernel& kernel) {
  return kernel.dynamic_shared_bytes.value_or(device_limits::shared_bytes - kernel.info->static_shared_bytes);
}

Bytes gather_arguments(Device& device, const KernelInfo& kernel, HostAddress list) {
  CallContext& context = device.context;
  Bytes packed;
  for (const KernelParameter& parameter : kernel.parameters) {
    const auto value = context.take<HostAddress>(list, "the list of arguments");
    list += sizeof(HostAddress);
    const auto size_bytes = static_cast<size_t>(parameter.size_bytes);
    packed.resize(static_cast<size_t>(parameter.offset_bytes) + size_bytes);
    if (!context.process().read({value, size_bytes}, std::span(packed).last(size_bytes))) {
      context.refuse_argument(
          cudaErrorInvalidValue, "is given an argument that is not the address of a value",
          "the list holds the address of each argument, pointers too: {&pointer, &count}");
    }
  }
  // On hardware, a kernel can use registered memory by its host address.
  for (size_t at = 0; at + sizeof(HostAddress) <= packed.size(); at += sizeof(HostAddress)) {
    uint64_t word = 0;
    std::memcpy(&word, &packed[at], sizeof word);
    word = device.mirrors.on_device(word);
    std::memcpy(&packed[at], &word, sizeof word);
  }
  return packed;
}

cudaError_t error_left_by(StepStatus status) {
  switch (status) {
    case StepStatus::illegal_address: return cudaErrorIllegalAddress;
    case StepStatus::misaligned_address: return cudaErrorMisalignedAddress;
    case StepStatus::assert_failed: return cudaErrorAssert;
    case StepStatus::trapped: return cudaErrorLaunchFailure;
    default: return cudaSuccess;
  }
}

// Each grid.sync() leaves it fit for the next, so one serves all launches.
DeviceAddress grid_workspace(Device& device) {
  constexpr int64_t size_bytes = 16;
  if (device.grid_workspace == 0) {
    device.grid_workspace = device.context
                                .apply(Allocate{.name = "the grid's barrier",
                                                .kind = BufferKind::internal,
                                                .layout = Layout::flat({0, size_bytes})})
                                .address;
  }
  return device.grid_workspace;
}

void run_kernel(Device& device, HostAddress function, const LaunchShape& shape, Bytes arguments,
                bool is_cooperative, StreamId stream) {
  const RegisteredKernel& kernel = require_kernel(device, function);
  Launch launch{kernel.module,
                kernel.info->name,
                shape,
                std::move(arguments),
                kernel.info->static_shared_bytes + dynamic_shared_limit_bytes(kernel),
                static_cast<int64_t>(limit_of(device, cudaLimitMallocHeapSize)),
                static_cast<int64_t>(limit_of(device, cudaLimitStackSize))};
  if (is_cooperative) launch.grid_workspace = grid_workspace(device);
  device.modules.describe_kernel(function);
  run_launch(device, std::move(launch), stream);
}

Dimensions dimensions_of(dim3 sizes) { return {sizes.x, sizes.y, sizes.z}; }

GraphNode node_of_launch(Device& device, HostAddress function, const Dimensions& grid,
                         const Dimensions& block, HostAddress arguments, uint64_t shared_bytes,
                         bool is_cooperative = false) {
  // The driver takes the size as 32 bits.
  const LaunchShape shape{
      {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, static_cast<uint32_t>(shared_bytes)};
  Bytes packed = gather_arguments(device, *require_kernel(device, function).info, arguments);
  return {NodeKind::kernel,
          [function, shape, is_cooperative, packed = std::move(packed)](Device& running, StreamId stream) {
            run_kernel(running, function, shape, packed, is_cooperative, stream);
          }};
}

void launch_kernel(Device& device, HostAddress function, HostAddress grid, HostAddress block,
                   HostAddress arguments, uint64_t shared_bytes, Handle stream) {
  submit(device, stream,
         node_of_launch(device, function, device.context.take<Dimensions>(grid, "the grid"),
                        device.context.take<Dimensions>(block, "the block"), arguments, shared_bytes));
}

// On one multiprocessor at once.
int64_t resident_blocks(const RegisteredKernel& kernel, int64_t threads, uint64_t shared_bytes) {
  if (threads <= 0 || threads > kernel.info->max_block_threads.value_or(device_limits::block_threads) ||
      shared_bytes > static_cast<uint64_t>(dynamic_shared_limit_bytes(kernel)))
    return 0;
  constexpr int64_t shared_unit_bytes = 128;
  const int64_t block_bytes = round_up(kernel.info->static_shared_bytes + static_cast<int64_t>(shared_bytes) +
                                           device_limits::reserved_shared_bytes,
                                       shared_unit_bytes);
  return std::min({multiprocessor_blocks, multiprocessor_threads / round_up(threads, warp_lanes),
                   multiprocessor_shared_bytes / block_bytes});
}

void check_cooperation(Device& device, HostAddress function, const Dimensions& grid, const Dimensions& block,
                       uint64_t shared_bytes) {
  const RegisteredKernel& kernel = require_kernel(device, function);
  const auto product = [](const Dimensions& sizes) {
    return static_cast<double>(sizes[0]) * sizes[1] * sizes[2];
  };
  const auto threads = static_cast<int64_t>(std::min<double>(product(block), INT32_MAX));
  const int64_t most_blocks = resident_blocks(kernel, threads, shared_bytes) * device_limits::multiprocessors;
  if (most_blocks > 0 && product(grid) > static_cast<double>(most_blocks)) {
    device.context.refuse(cudaErrorCooperativeLaunchTooLarge,
                          {.code = Code::invalid_launch,
                           .message = fmt::format("the cooperative launch of {} is refused: it has {:.0f} "
                                                  "blocks, and this device holds {} at once",
                                                  kernel.info->display_name, product(grid), most_blocks),
                           .hint = "launch at most cudaOccupancyMaxActiveBlocksPerMultiprocessor times "
                                   "multiProcessorCount blocks, and let each loop"});
  }
}

void launch_cooperatively(Device& device, HostAddress function, HostAddress grid_address,
                          HostAddress block_address, HostAddress arguments, uint64_t shared_bytes,
                          Handle stream) {
  const auto grid = device.context.take<Dimensions>(grid_address, "the grid");
  const auto block = device.context.take<Dimensions>(block_address, "the block");
  check_cooperation(device, function, grid, block, shared_bytes);
  submit(device, stream, node_of_launch(device, function, grid, block, arguments, shared_bytes, true));
}

void launch_with_attributes(Device& device, HostAddress configuration, HostAddress function,
                            HostAddress arguments) {
  CallContext& context = device.context;
  const auto launch = context.take<cudaLaunchConfig_t>(configuration, "the configuration");
  const Dimensions grid = dimensions_of(launch.gridDim);
  const Dimensions block = dimensions_of(launch.blockDim);
  bool is_cooperative = false;
  for (size_t n = 0; n < launch.numAttrs; ++n) {
    const HostAddress attribute =
        reinterpret_cast<HostAddress>(launch.attrs) + n * sizeof(cudaLaunchAttribute);
    const int id = context.take<int>(attribute, "the attributes");
    const HostAddress value = attribute + offsetof(cudaLaunchAttribute, val);
    if (id == cudaLaunchAttributeCooperative)
      is_cooperative = context.take<int>(value, "the attributes") != 0;
    if (id == cudaLaunchAttributeClusterDimension &&
        context.take<Dimensions>(value, "the cluster") != Dimensions{1, 1, 1})
      context.give_up_on("launches with clusters of blocks are not supported");
  }
  if (is_cooperative) check_cooperation(device, function, grid, block, launch.dynamicSmemBytes);
  submit(device, reinterpret_cast<Handle>(launch.stream),
         node_of_launch(device, function, grid, block, arguments, launch.dynamicSmemBytes, is_cooperative));
}

void call_without_configuration(Device& device) {
  device.context.refuse(cudaErrorMissingConfiguration,
                        {.code = Code::invalid_launch,
                         .message = "a kernel is called through a pointer, with no grid and block",
                         .hint = "kernel<<<grid, block>>>(...)"});
}

void kernel_handle(Device& device, HostAddress result, HostAddress function) {
  require_kernel(device, function);
  device.context.give(result, function, "the kernel");
}

void kernel_name(Device& device, HostAddress result, HostAddress function) {
  device.context.give(result, require_kernel(device, function).name_address, "the name");
}

void kernel_attributes(Device& device, HostAddress result, HostAddress function) {
  const RegisteredKernel& kernel = require_kernel(device, function);
  const KernelFacts facts{.static_shared_bytes = kernel.info->static_shared_bytes,
                          .max_block_threads = static_cast<int>(
                              kernel.info->max_block_threads.value_or(device_limits::block_threads)),
                          .ptx_version = device.program.architecture,
                          .binary_version = device.program.architecture,
                          .max_dynamic_shared_bytes = static_cast<int>(dynamic_shared_limit_bytes(kernel))};
  device.context.give(result, facts, "the attributes");
}

void set_kernel_attribute(Device& device, HostAddress function, int attribute, int value) {
  RegisteredKernel& kernel = require_kernel(device, function);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
  const int64_t most_bytes = device.shared_opt_in_bytes - kernel.info->static_shared_bytes;
  if (value < 0 || value > most_bytes) {
    device.context.refuse_argument(
        cudaErrorInvalidValue, fmt::format("asks for {} bytes of dynamic shared memory, but {} can have {}",
                                           value, kernel.info->display_name, most_bytes));
  }
  kernel.dynamic_shared_bytes = value;
}

void hint_on_kernel(Device& device, HostAddress function) { require_kernel(device, function); }

void active_blocks(Device& device, HostAddress result, HostAddress function, int threads,
                   uint64_t shared_bytes) {
  const RegisteredKernel& kernel = require_kernel(device, function);
  if (threads <= 0)
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is given a block of {} threads", threads));
  device.context.give(result, static_cast<int>(resident_blocks(kernel, threads, shared_bytes)),
                      "the number of blocks");
}

void available_shared_bytes(Device& device, HostAddress result, HostAddress function, int blocks) {
  const RegisteredKernel& kernel = require_kernel(device, function);
  if (blocks <= 0)
    device.context.refuse_argument(cudaErrorInvalidValue, fmt::format("is given {} blocks", blocks));
  const int64_t share_bytes = multiprocessor_shared_bytes / blocks - device_limits::reserved_shared_bytes -
                              kernel.info->static_shared_bytes;
  device.context.give(result, std::max<int64_t>(std::min(share_bytes, dynamic_shared_limit_bytes(kernel)), 0),
                      "the size");
}

}  // namespace

StepResult run_launch(Device& device, Launch launch, StreamId stream) {
  CallContext& context = device.context;
  const bool has_shared_room =
      launch.shape.shared_bytes +
          context.engine().kernel(launch.module, launch.kernel)->static_shared_bytes <=
      launch.shared_limit_bytes;
  device.mirrors.notice_addresses_in(launch.arguments);
  device.mirrors.push_all();
  ++device.launch_count;
  StepResult result = context.apply(std::move(launch), stream);
  if (result.status == StepStatus::out_of_memory) throw CallFailed(cudaErrorMemoryAllocation);
  if (result.status != StepStatus::done && error_left_by(result.status) == cudaSuccess) {
    throw CallFailed(has_shared_room && device.runtime_version < 13000 ? cudaErrorInvalidConfiguration
                                                                       : cudaErrorInvalidValue);
  }
  context.hold_output(result.printed);
  context.set_sticky_error(error_left_by(result.status));
  for (const BufferId id : result.written) device.mirrors.pull_written(context.engine().memory()[id]);
  return result;
}

GraphNode kernel_node(Device& device, uint64_t parameters) {
  const auto node = device.context.take<cudaKernelNodeParams>(parameters, "the parameters");
  if (node.extra != nullptr && node.kernelParams == nullptr)
    device.context.give_up_on("a kernel node with its arguments in `extra` is not supported");
  return node_of_launch(device, reinterpret_cast<HostAddress>(node.func), dimensions_of(node.gridDim),
                        dimensions_of(node.blockDim), reinterpret_cast<HostAddress>(node.kernelParams),
                        node.sharedMemBytes);
}

std::vector<CallEntry> kernel_calls() {
  return {entry_without_context<add_code>(protocol::add_code_call),
          entry_without_context<register_kernel>("__cudaRegisterFunction"),
          entry_without_context<register_variable>("__cudaRegisterVar"),
          entry_without_context<register_managed_variable>("__cudaRegisterManagedVar"),
          entry_without_context<accept>("__cudaRegisterHostVar"),
          entry_without_context<load_module>("__cudaInitModule"),
          entry<launch_kernel>("cudaLaunchKernel"),
          entry<launch_cooperatively>("cudaLaunchCooperativeKernel"),
          entry<launch_with_attributes>("cudaLaunchKernelExC"),
          entry<call_without_configuration>("__cudaPopCallConfiguration"),
          entry<kernel_handle>("cudaGetKernel"),
          entry<kernel_name>("cudaFuncGetName"),
          entry<kernel_attributes>("cudaFuncGetAttributes"),
          entry<set_kernel_attribute>("cudaFuncSetAttribute"),
          entry<hint_on_kernel>("cudaFuncSetCacheConfig"),
          entry<hint_on_kernel>("cudaFuncSetSharedMemConfig"),
          entry<active_blocks>("cudaOccupancyMaxActiveBlocksPerMultiprocessor"),
          entry<active_blocks>("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"),
          entry<available_shared_bytes>("cudaOccupancyAvailableDynamicSMemPerBlock")};
}

}  // namespace stridescope::program
