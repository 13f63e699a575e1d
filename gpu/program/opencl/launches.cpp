// Running a kernel over a range.
#include <fmt/format.h>

#include <algorithm>

#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"
#include "gpu/program/opencl/builds.h"
#include "gpu/program/opencl/parts.h"
#include "gpu/program/opencl/queues.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/toolchain/kernel_parameters.h"

namespace stridescope::program::opencl {
namespace {

struct Range {
  int64_t dimensions = 1;
  Index3 offset;
  Index3 items{1, 1, 1};
  std::optional<Index3> group;
};

// So that what comes of the launch's absence is put down to this.
[[noreturn]] void refuse_launch(Device& device, const Kernel& kernel, int error, Code code,
                                const std::string& reason, std::string hint) {
  const auto last =
      std::find_if(kernel.arguments.rbegin(), kernel.arguments.rend(), [](const Kernel::Argument& each) {
        return each.memory != nullptr && (each.memory->flags & CL_MEM_READ_ONLY) == 0;
      });
  device.context.refuse(
      error, finding_about_memory(
                 device, last != kernel.arguments.rend() ? last->memory : nullptr,
                 {.code = code,
                  .message = fmt::format("the launch of {} is refused: {}", kernel.declared.name, reason),
                  .explanation = "nothing runs then, and only the call's result says so",
                  .hint = std::move(hint)}));
}

// As drivers do: the largest that divides the range, up to a usual size.
Index3 group_for(const Range& range) {
  int64_t room = 256;
  Index3 group;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_last = axis + 1 >= range.dimensions;
    int64_t side = std::min({room, is_last ? room : warp_lanes, along(device_limits::block, axis)});
    while (along(range.items, axis) % side != 0) --side;
    group = with_axis(group, axis, side);
    room /= side;
  }
  return group;
}

LaunchShape shape_of(Device& device, const Kernel& kernel, const Range& range) {
  const auto check = [&](bool holds, int error, const std::string& reason, std::string hint) {
    if (!holds) refuse_launch(device, kernel, error, Code::invalid_launch, reason, std::move(hint));
  };
  const Index3 items = range.items;
  check(std::min({items.x, items.y, items.z}) > 0 && std::max({items.x, items.y, items.z}) <= UINT32_MAX,
        CL_INVALID_GLOBAL_WORK_SIZE, fmt::format("its global size is {}", extent_text(items)),
        "give each dimension a size of 1 or more, in an array of size_t");
  const std::optional<Index3>& required = kernel.declared.required_group;
  const Index3 group = range.group.value_or(required.value_or(group_for(range)));
  check(group == required.value_or(group), CL_INVALID_WORK_GROUP_SIZE,
        fmt::format("its local size is {}, and the kernel requires {}", extent_text(group),
                    extent_text(required.value_or(group))),
        "give the size of its reqd_work_group_size");
  Index3 groups;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t side = along(group, axis);
    const int64_t most = along(device_limits::block, axis);
    check(
        side > 0 && side <= most,
        side > device_limits::block_threads || side <= 0 ? CL_INVALID_WORK_GROUP_SIZE
                                                         : CL_INVALID_WORK_ITEM_SIZE,
        fmt::format("its local size along {} is {}, and must be from 1 to {}", axis_letter(axis), side, most),
        "the global size comes first, and the local size second");
    check(along(items, axis) % side == 0, CL_INVALID_WORK_GROUP_SIZE,
          fmt::format("its global size of {} is no multiple of its local size of {}", extent_text(items),
                      extent_text(group)),
          "the global size counts work-items, not work-groups: round it up, and stop the surplus in the "
          "kernel");
    groups = with_axis(groups, axis, along(items, axis) / side);
    if (along(groups, axis) > along(device_limits::grid, axis) || along(range.offset, axis) > UINT32_MAX ||
        along(range.offset, axis) < 0)
      device.context.give_up_on(
          "ranges of over 65535 work-groups along y or z, and offsets of over 32 bits, are not supported");
  }
  check(group.product() <= device_limits::block_threads, CL_INVALID_WORK_GROUP_SIZE,
        fmt::format("a work-group of {} has {} work-items, and the limit is {}", extent_text(group),
                    group.product(), device_limits::block_threads),
        "use smaller work-groups");
  return {groups, group};
}

Bytes packed_arguments(Device& device, const Kernel& kernel) {
  Bytes packed;
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const Kernel::Argument& argument = kernel.arguments[index];
    const OpenclParameter& parameter = kernel.declared.parameters[index];
    const bool is_explained = std::ranges::any_of(kernel.arguments, &Kernel::Argument::was_refused);
    if (argument.value.empty() && is_explained) throw CallFailed(CL_INVALID_KERNEL_ARGS);
    if (argument.value.empty())
      refuse_launch(device, kernel, CL_INVALID_KERNEL_ARGS, Code::invalid_argument,
                    fmt::format("its argument {}, `{} {}`, was never set", index, parameter.type_name,
                                parameter.field.name),
                    "call clSetKernelArg for each index, from 0");
    if (argument.memory != nullptr) require<Memory>(device, argument.memory->handle);
    packed.resize(static_cast<size_t>(kernel.info->parameters[index].offset_bytes));
    packed.insert(packed.end(), argument.value.begin(), argument.value.end());
  }
  return packed;
}

// A sub-buffer is a view of its buffer.
std::vector<std::string> views_of(const Kernel& kernel) {
  std::vector<std::string> views;
  for (size_t index = 0; index < kernel.arguments.size(); ++index) {
    const Memory* memory = kernel.arguments[index].memory;
    const CppField& field = kernel.declared.parameters[index].field;
    if (memory != nullptr && memory->parent != nullptr && field.type->element &&
        field.type->element->size_bytes > 0)
      views.push_back(fmt::format(
          "{}[{}]", field.name, static_cast<int64_t>(memory->size_bytes) / field.type->element->size_bytes));
  }
  return views;
}

// No driver is known to mind, but the specification leaves the result undefined.
void note_forbidden_use(Device& device, const Kernel::Argument& argument, const std::string& kernel,
                        const StepResult& result) {
  const Memory& memory = *argument.memory;
  const bool writes =
      (memory.flags & CL_MEM_READ_ONLY) != 0 && std::ranges::count(result.written, memory.buffer) > 0;
  const bool reads =
      (memory.flags & CL_MEM_WRITE_ONLY) != 0 && std::ranges::count(result.read, memory.buffer) > 0;
  if (memory.parent != nullptr || (!writes && !reads)) return;
  device.context.report(finding_about_memory(
      device, &memory,
      {.code = Code::invalid_argument,
       .severity = Severity::note,
       .message = fmt::format("{} {} {}, which is created with {}", kernel, writes ? "writes" : "reads",
                              memory.name, writes ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY"),
       .explanation = "the flag says what kernels do with it, and the result of anything else is undefined",
       .hint = "create it with CL_MEM_READ_WRITE"}));
}

// Of a mapping of a part, the kernel may have kept to the rest.
void check_unmapped(Device& device, Memory& memory, const std::string& kernel, const StepResult& result) {
  const bool writes = std::ranges::count(result.written, memory.buffer) > 0;
  const bool reads = std::ranges::count(result.read, memory.buffer) > 0;
  const auto clash = std::ranges::find_if(memory.mappings, [&](const Memory::Mapping& mapping) {
    return area_of(mapping.on_device, mapping.extent).packed_bytes() == memory.size_bytes &&
           (writes || (reads && mapping.is_written));
  });
  if (clash == memory.mappings.end() || memory.parent != nullptr) return;
  Finding finding{
      .code = Code::invalid_argument,
      .related = {{clash->made_at, "mapped here"}},
      .message =
          fmt::format("{} {} {}, which is still mapped", kernel, writes ? "writes" : "reads", memory.name),
      .explanation =
          "the host works on a copy of its own until it unmaps, so neither side sees what the other writes",
      .hint = "call clEnqueueUnmapMemObject before the launch, and map again after it"};
  device.context.report(finding_about_memory(device, &memory, std::move(finding)));
}

void launch(Device& device, const Command& command, const Kernel& kernel, const Range& range) {
  require_same_context(device, require<Queue>(device, command.queue), kernel);
  Launch step{.module = kernel.module,
              .kernel = kernel.declared.name,
              .arguments = packed_arguments(device, kernel),
              .global_offset = range.offset,
              .dimensions = range.dimensions};
  step.shape = shape_of(device, kernel, range);
  size_shared_arguments(*kernel.info, step);
  if (const int64_t bytes = step.shape.shared_bytes + kernel.info->static_shared_bytes;
      bytes > device_limits::shared_bytes)
    refuse_launch(device, kernel, CL_OUT_OF_RESOURCES, Code::invalid_launch,
                  fmt::format("it asks for {} bytes of local memory, and the limit is {}", bytes,
                              device_limits::shared_bytes),
                  "size it for one work-group, not for the whole array");
  enqueue(device, command,
          [step, info = kernel.info, arguments = kernel.arguments, views = views_of(kernel),
           fields = transformed(kernel.declared.parameters, &OpenclParameter::field)](Device& running,
                                                                                      StreamId stream) {
            const auto [last, is_first] = running.opencl->views.try_emplace({step.module, step.kernel});
            if (std::exchange(last->second, views) != views || is_first) {
              DescribeKernel described =
                  describe_parameters(step.module, *info, fields, running.sources.all());
              for (const std::string& view : views) described.views.push_back({view});
              running.context.apply(std::move(described));
            }
            for (const Kernel::Argument& argument : arguments) {
              if (argument.memory != nullptr) bring_to_device(running, *argument.memory);
            }
            const StepResult result = run_launch(running, step, stream);
            for (const Kernel::Argument& argument : arguments) {
              if (argument.memory == nullptr) continue;
              note_forbidden_use(running, argument, step.kernel, result);
              check_unmapped(running, *argument.memory, step.kernel, result);
              if (std::ranges::count(result.written, argument.memory->buffer) == 0) continue;
              argument.memory->whole().has_results = true;
              argument.memory->whole().unfetched_write = running.context.path();
            }
          });
}

Index3 take_sizes(Device& device, HostAddress list, cl_uint dimensions, int64_t otherwise,
                  std::string_view what) {
  Index3 sizes{otherwise, otherwise, otherwise};
  for (size_t axis = 0; axis < dimensions; ++axis)
    sizes = with_axis(sizes, static_cast<int>(axis),
                      device.context.take<int64_t>(list + axis * sizeof(int64_t), what));
  return sizes;
}

void run_over_range(Device& device, Handle queue, Handle handle, cl_uint dimensions, HostAddress offset,
                    HostAddress items, HostAddress group, cl_uint count, HostAddress list,
                    HostAddress event) {
  const auto& kernel = require<Kernel>(device, handle);
  if (dimensions < 1 || dimensions > 3)
    refuse_launch(device, kernel, CL_INVALID_WORK_DIMENSION, Code::invalid_launch,
                  fmt::format("it has {} dimensions", dimensions), "give 1, 2 or 3");
  if (items == 0)
    refuse_launch(device, kernel, CL_INVALID_GLOBAL_WORK_SIZE, Code::invalid_launch, "it has no global size",
                  "the offset comes first, and may be NULL");
  Range range{dimensions, {}, take_sizes(device, items, dimensions, 1, "the global size")};
  if (offset != 0) range.offset = take_sizes(device, offset, dimensions, 0, "the offset");
  if (group != 0) range.group = take_sizes(device, group, dimensions, 1, "the local size");
  launch(device, {CL_COMMAND_NDRANGE_KERNEL, queue, count, list, event}, kernel, range);
}

void run_task(Device& device, Handle queue, Handle kernel, cl_uint count, HostAddress list,
              HostAddress event) {
  launch(device, {CL_COMMAND_TASK, queue, count, list, event}, require<Kernel>(device, kernel), {});
}

// Only kernels know how a colour becomes a texel. One kind of write serves all formats, and both shapes.
void fill_image(Device& device, Handle queue, Handle image, HostAddress colour, HostAddress origin,
                HostAddress region, cl_uint count, HostAddress list, HostAddress event) {
  Memory& memory = *image_part(device, queue, image, origin, region).memory;
  std::optional<Build>& own = device.opencl->own_build;
  if (!own) {
    compile(
        device, own.emplace(),
        {line_directive(1, fmt::format("{}fill.cl", generated_folder)) +
         "kernel void clEnqueueFillImage(write_only image3d_t image, uint4 colour) {"
         "  write_imageui(image, (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0), colour);"
         "}"});
  }
  Kernel kernel;
  kernel.owner = &memory;
  take_kernel(device, *own, own->kernels.front(), kernel);
  kernel.arguments = {{bytes_of(memory.image.value_or(Image()).descriptor)},
                      {bytes_of(device.context.take<std::array<cl_uint, 4>>(colour, "the colour"))}};
  bring_to_device(device, memory);
  launch(device, {CL_COMMAND_FILL_IMAGE, queue, count, list, event}, kernel,
         {3, take_sizes(device, origin, 3, 0, "the origin"), take_sizes(device, region, 3, 1, "the region")});
}

}  // namespace

std::vector<CallEntry> launch_calls() {
  return {opencl_entry<run_over_range>("clEnqueueNDRangeKernel"), opencl_entry<run_task>("clEnqueueTask"),
          opencl_entry<fill_image>("clEnqueueFillImage")};
}

}  // namespace stridescope::program::opencl
