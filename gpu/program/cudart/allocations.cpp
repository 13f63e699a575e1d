// Allocating and freeing memory of every kind.
#include <fmt/core.h>

#include "gpu/base/text.h"
#include "gpu/model/wording.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/toolchain/unrun_code.h"

namespace stridescope::program {
namespace {

constexpr uint64_t largest_allocation_bytes = uint64_t{1} << 44;

struct AllocationShape {
  uint64_t row_bytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
};

std::string_view callee_text(const CallContext& context) {
  return context.call_name().starts_with("cudaMalloc") ? "cudaMalloc" : context.call_name();
}

[[noreturn]] void refuse_pointer_value(CallContext& context, const std::string& name) {
  context.refuse(cudaErrorInvalidValue, pointer_not_address(std::string(context.call_name()), name));
}

// Tries the variable before anything is allocated.
void check_receiver(Device& device, HostAddress variable) {
  CallContext& context = device.context;
  context.note_handed({variable});
  const std::string_view callee = callee_text(context);
  const std::string pointer = device.receivers.pointer_passed_by_value(context.stack(), variable, callee);
  if (!pointer.empty()) refuse_pointer_value(context, pointer);
  if (context.stack().variable_around(variable)) {
    context.process().write_sure(variable, DeviceAddress{0});
    return;
  }
  if (context.process().write_value(variable, DeviceAddress{0})) return;
  const std::string text = device.receivers.argument_text(context.stack(), callee);
  const bool names_a_pointer = !text.empty() && is_name_character(text[0]) && !is_digit(text[0]) &&
                               text != "NULL" && text != "nullptr";
  if (names_a_pointer && !address_map::is_device(variable)) refuse_pointer_value(context, text);
  context.check_host_pointer(variable, "the new buffer's address");
  context.refuse_wild_pointer(variable, "the new buffer's address");
}

// Buffers that are alive at once get different names.
std::string claim_name(Device& device, const std::string& name) {
  BufferNames& names = device.names[name];
  names.given = names.live++ == 0 ? 1 : names.given + 1;
  return names.given == 1 ? name : fmt::format("{}#{}", name, names.given);
}

[[noreturn]] void fail_for_memory(CallContext& context, const AllocationShape& shape) {
  constexpr double beyond_any_gpu_gibibytes = 256;
  const double gibibytes = static_cast<double>(shape.row_bytes) * static_cast<double>(shape.rows) *
                           static_cast<double>(shape.slices) / (1 << 30);
  const std::string refusal = fmt::format(
      "asked for {:.3g} GiB, which is more than --memory leaves, and got cudaErrorMemoryAllocation",
      gibibytes);
  context.remark(fmt::format("{} at {} {}.", context.call_name(),
                             location_text(innermost(context.stack().path())), refusal));
  if (gibibytes < beyond_any_gpu_gibibytes)
    context.leave_unchecked("what the program does with this memory",
                            "a GPU might have given it, so there is no verdict; raise --memory", true);
  throw CallFailed(cudaErrorMemoryAllocation);
}

Allocate request_for(CallContext& context, BufferKind kind, const AllocationShape& shape,
                     const Receiver& receiver) {
  constexpr uint64_t most = largest_allocation_bytes;
  if (shape.row_bytes > most || shape.rows > most / shape.slices) fail_for_memory(context, shape);
  const auto row_bytes = static_cast<int64_t>(shape.row_bytes);
  const int64_t pitch_bytes =
      kind == BufferKind::pitched ? round_up(row_bytes, context.engine().pitch_alignment_bytes()) : row_bytes;
  if (static_cast<uint64_t>(pitch_bytes) > most / (shape.rows * shape.slices))
    fail_for_memory(context, shape);
  const bool fits_type = receiver.type && row_bytes % receiver.type->size_bytes() == 0;
  const ElementType type = fits_type ? *receiver.type : ElementType{};
  const Index3 extent{row_bytes / type.size_bytes(), static_cast<int64_t>(shape.rows),
                      static_cast<int64_t>(shape.slices)};
  return {.kind = kind, .layout = Layout::pitched(type.size_bytes(), extent, pitch_bytes), .type = type};
}

bool takes_device_memory(const Buffer& buffer) {
  return buffer.kind != BufferKind::mapped && buffer.kind != BufferKind::texture;
}

// Null for an empty one.
const Buffer* allocate_into(Device& device, HostAddress variable, BufferKind kind,
                            const AllocationShape& shape, StreamId stream = no_stream) {
  CallContext& context = device.context;
  check_receiver(device, variable);
  if (shape.row_bytes == 0 || shape.rows == 0 || shape.slices == 0) return nullptr;
  const Receiver receiver = device.receivers.find(context.stack(), variable, callee_text(context));
  Allocate request = request_for(context, kind, shape, receiver);
  request.variable_address = variable;
  const Buffer& buffer =
      add_buffer(device, std::move(request), receiver.name.empty() ? "buffer" : receiver.name, stream);
  if (is_shared_with_host(kind) && !device.mirrors.map(buffer)) {
    remove_buffer(device, buffer.address);
    throw CallFailed(cudaErrorMemoryAllocation);
  }
  if (!receiver.parameter_of.empty()) device.lost_allocation = {buffer.id, receiver.parameter_of};
  context.process().write_sure(variable, buffer.address);
  return &buffer;
}

void malloc_plain(Device& device, HostAddress variable, uint64_t size_bytes) {
  allocate_into(device, variable, BufferKind::plain, {size_bytes});
}

void malloc_in_stream(Device& device, HostAddress variable, uint64_t size_bytes, Handle stream) {
  allocate_into(device, variable, BufferKind::plain, {size_bytes}, require_stream(device, stream));
}

void malloc_from_pool(Device& device, HostAddress variable, uint64_t size_bytes, Handle /*pool*/,
                      Handle stream) {
  malloc_in_stream(device, variable, size_bytes, stream);
}

void check_room_for_pitch(CallContext& context, HostAddress pitch) {
  context.check_host_pointer(pitch, "the pitch");
  const std::optional<PlacedVariable> placed = context.stack().variable_around(pitch);
  if (!placed || placed->variable->size_bytes >= sizeof(size_t)) return;
  const std::string_view name = placed->variable->name;
  context.report({.code = Code::invalid_argument,
                  .message = fmt::format("cudaMallocPitch writes a pitch of {} bytes into {}, which has {}",
                                         sizeof(size_t), name, placed->variable->size_bytes),
                  .explanation = "the rest overwrites whatever lies next to it",
                  .hint = fmt::format("size_t {};", name)});
}

void malloc_pitch(Device& device, HostAddress variable, HostAddress pitch, uint64_t row_bytes,
                  uint64_t rows) {
  check_room_for_pitch(device.context, pitch);
  const Buffer* buffer = allocate_into(device, variable, BufferKind::pitched, {row_bytes, rows});
  device.context.give(pitch, buffer == nullptr ? 0 : buffer->layout.pitch_bytes(), "the pitch");
}

void malloc_3d(Device& device, HostAddress variable, uint64_t row_bytes, uint64_t rows, uint64_t slices) {
  const Buffer* buffer = allocate_into(device, variable, BufferKind::pitched, {row_bytes, rows, slices});
  const auto pitch_bytes = static_cast<uint64_t>(buffer == nullptr ? 0 : buffer->layout.pitch_bytes());
  // The rest of a cudaPitchedPtr.
  device.context.give(variable + sizeof(void*), std::array{pitch_bytes, row_bytes, rows},
                      "the cudaPitchedPtr");
}

void malloc_managed(Device& device, HostAddress variable, uint64_t size_bytes, unsigned flags) {
  if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) {
    device.context.refuse_argument(cudaErrorInvalidValue, fmt::format("is given the flags {}", flags),
                                   "leave the flags out, or give cudaMemAttachGlobal");
  }
  allocate_into(device, variable, BufferKind::managed, {size_bytes});
}

void host_alloc(Device& device, HostAddress variable, uint64_t size_bytes, unsigned flags) {
  if (flags > (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is given the unknown flags {}", flags));
  if (const Buffer* buffer = allocate_into(device, variable, BufferKind::mapped, {size_bytes}))
    device.pinned_flags[buffer->id] = flags | cudaHostAllocMapped;
}

void malloc_host(Device& device, HostAddress variable, uint64_t size_bytes) {
  host_alloc(device, variable, size_bytes, cudaHostAllocDefault);
}

void host_register(Device& device, HostAddress host, uint64_t size_bytes) {
  CallContext& context = device.context;
  if (size_bytes == 0) context.refuse_argument(cudaErrorInvalidValue, "is given a size of zero");
  context.take<char>(host, "the memory");
  context.take<char>(host + size_bytes - 1, "the end of the memory");
  for (const HostAddress end : {host, host + size_bytes - 1}) {
    if (const Buffer* earlier = device.mirrors.buffer_at_host(end)) {
      context.refuse_argument(cudaErrorHostMemoryAlreadyRegistered,
                              fmt::format("is given memory that is already pinned as {}", earlier->name));
    }
  }
  const std::string name = device.receivers.argument_text(context.stack(), "cudaHostRegister");
  const Buffer& buffer = add_buffer(device, request_for(context, BufferKind::mapped, {size_bytes}, {}),
                                    name.empty() ? "registered" : name);
  device.mirrors.adopt(buffer, host);
  device.pinned_flags[buffer.id] = cudaHostAllocMapped;
}

void host_unregister(Device& device, HostAddress host) {
  const Buffer* buffer = device.mirrors.buffer_at_host(host);
  if (buffer == nullptr || device.mirrors.host_address(*buffer) != host || buffer->address == host) {
    device.context.refuse(cudaErrorHostMemoryNotRegistered,
                          {.code = Code::invalid_free,
                           .message = "cudaHostUnregister is given a pointer that cudaHostRegister was not"});
  }
  imply_wait(device, no_stream);
  remove_buffer(device, buffer->address);
}

Finding wrong_way_to_free(std::string_view call, const Buffer& buffer) {
  const bool pinned = buffer.kind == BufferKind::mapped;
  const char* kind = pinned ? "pinned host" : buffer.kind == BufferKind::managed ? "managed" : "device";
  Finding finding = finding_about(buffer, Code::invalid_free,
                                  fmt::format("{} is given {}, which is {} memory", call, buffer.name, kind));
  finding.explanation = "each kind of memory has its own call that frees it";
  finding.hint = fmt::format("{}({})", pinned ? "cudaFreeHost" : "cudaFree", buffer.name);
  return finding;
}

void free_without_waiting(Device& device, DeviceAddress address, StreamId stream) {
  if (address == 0) return;
  CallContext& context = device.context;
  const Buffer* buffer = context.buffer_near(address);
  if (buffer != nullptr && buffer->kind == BufferKind::mapped && !buffer->freed)
    context.refuse(cudaErrorInvalidValue, wrong_way_to_free(context.call_name(), *buffer));
  if (buffer != nullptr && buffer->kind == BufferKind::texture)
    context.refuse(
        cudaErrorInvalidValue,
        {.code = Code::invalid_free,
         .message = fmt::format("{} is given {}, which is no memory", context.call_name(), buffer->name),
         .hint = "use cudaDestroyTextureObject or cudaDestroySurfaceObject"});
  if (device.arrays.contains(address))
    context.refuse(cudaErrorInvalidValue,
                   {.code = Code::invalid_free,
                    .message = fmt::format("{} is given a CUDA array", context.call_name()),
                    .hint = "use cudaFreeArray"});
  if (device.modules.is_managed_variable(address)) {
    context.refuse(
        cudaErrorInvalidValue,
        finding_about(*buffer, Code::invalid_free,
                      fmt::format("{} is a __managed__ variable, which cannot be freed", buffer->name)));
  }
  remove_buffer(device, address, stream);
}

void free_device(Device& device, DeviceAddress address) {
  if (address == 0) return;
  imply_wait(device, no_stream);
  device.context.synchronize();
  free_without_waiting(device, address, no_stream);
}

void free_in_stream(Device& device, DeviceAddress address, Handle stream) {
  free_without_waiting(device, address, require_stream(device, stream));
}

void free_host(Device& device, DeviceAddress address) {
  if (address == 0) return;
  CallContext& context = device.context;
  imply_wait(device, no_stream);
  context.synchronize();
  const Buffer* buffer = context.buffer_near(address);
  if (buffer == nullptr) {
    context.refuse(
        cudaErrorInvalidValue,
        {.code = Code::invalid_free,
         .message = "cudaFreeHost is given memory that cudaMallocHost or cudaHostAlloc did not allocate",
         .hint = "free() what malloc gave, and delete what new gave"});
  }
  if (buffer->kind != BufferKind::mapped)
    context.refuse(cudaErrorInvalidValue, wrong_way_to_free("cudaFreeHost", *buffer));
  remove_buffer(device, address);
}

void free_by_c_library(Device& device, DeviceAddress address) {
  const Buffer* buffer = device.context.buffer_near(address);
  device.context.report(buffer != nullptr ? wrong_way_to_free("free or delete", *buffer)
                                          : Finding{.code = Code::invalid_free,
                                                    .message = "free or delete is given a device address"});
}

// Memory pools only decide how soon memory goes back to the driver.
void default_pool(Device& device, HostAddress pool, int number) {
  check_device_number(device, number);
  device.context.give(pool, Handle{0x100}, "the pool");
}

}  // namespace

const Buffer& add_buffer(Device& device, Allocate request, const std::string& name, StreamId stream) {
  CallContext& context = device.context;
  const auto size_bytes = static_cast<uint64_t>(request.layout.slice_pitch_bytes() * request.layout.extent.z);
  request.name = claim_name(device, name);
  const StepResult result = context.apply(std::move(request), stream);
  if (result.status != StepStatus::done) {
    --device.names[name].live;
    if (result.status == StepStatus::invalid_value) throw CallFailed(cudaErrorInvalidValue);
    fail_for_memory(context, {size_bytes});
  }
  const Buffer& buffer = *context.buffer_near(result.address);
  device.live_allocations[buffer.address] = name;
  if (takes_device_memory(buffer)) device.allocated_bytes += buffer.size_bytes;
  return buffer;
}

void remove_buffer(Device& device, DeviceAddress address, StreamId stream) {
  // The host may have finished what a kernel left.
  const Buffer* freeing = device.context.buffer_near(address);
  if (freeing != nullptr && !freeing->freed && freeing->kind == BufferKind::managed) {
    device.mirrors.push(*freeing, {0, freeing->size_bytes});
  }
  if (device.context.apply(Free{address}, stream).status != StepStatus::done)
    throw CallFailed(cudaErrorInvalidValue);
  const auto live = device.live_allocations.extract(address);
  if (live.empty()) return;
  const Buffer& buffer = *device.context.buffer_near(address);
  --device.names[live.mapped()].live;
  if (takes_device_memory(buffer)) device.allocated_bytes -= buffer.size_bytes;
  device.pinned_flags.erase(buffer.id);
  device.mirrors.remove(buffer);
}

void free_all_allocations(Device& device) {
  while (!device.live_allocations.empty()) remove_buffer(device, device.live_allocations.begin()->first);
}

std::vector<CallEntry> allocation_calls() {
  return {entry<malloc_plain>("cudaMalloc"),
          entry<malloc_in_stream>("cudaMallocAsync"),
          entry<malloc_from_pool>("cudaMallocFromPoolAsync"),
          entry<malloc_pitch>("cudaMallocPitch"),
          entry<malloc_3d>("cudaMalloc3D"),
          entry<malloc_managed>("cudaMallocManaged"),
          entry<malloc_host>("cudaMallocHost"),
          entry<host_alloc>("cudaHostAlloc"),
          entry<host_register>("cudaHostRegister"),
          entry<host_unregister>("cudaHostUnregister"),
          entry<free_device>("cudaFree"),
          entry<free_in_stream>("cudaFreeAsync"),
          entry<free_host>("cudaFreeHost"),
          entry_without_context<free_by_c_library>(protocol::host_free_call),
          entry<default_pool>("cudaDeviceGetDefaultMemPool"),
          entry<default_pool>("cudaDeviceGetMemPool"),
          entry<accept>("cudaMemPoolSetAttribute"),
          entry<accept>("cudaMemPoolTrimTo")};
}

}  // namespace stridescope::program
