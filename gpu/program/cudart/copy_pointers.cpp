#include "gpu/program/cudart/copy_pointers.h"

#include <fmt/core.h>

#include <array>

namespace stridescope::program {
namespace {

constexpr std::array<std::string_view, 5> copy_kind_names{"cudaMemcpyHostToHost", "cudaMemcpyHostToDevice",
                                                          "cudaMemcpyDeviceToHost",
                                                          "cudaMemcpyDeviceToDevice", "cudaMemcpyDefault"};

// Pinned and managed memory can be reached from both sides.
struct Reachability {
  bool by_host = false;
  bool by_device = false;
};

Reachability reach_of(Device& device, uint64_t address) {
  if (!address_map::is_device(address)) return {true, device.mirrors.buffer_at_host(address) != nullptr};
  const Buffer* buffer = device.context.buffer_near(address);
  return {buffer != nullptr && is_shared_with_host(buffer->kind), true};
}

// "d_out, which is device memory"
std::string pointer_in_words(Device& device, uint64_t address) {
  const Buffer* buffer = device.context.buffer_near(address);
  if (buffer != nullptr) {
    const char* shared_kind = buffer->kind == BufferKind::managed ? "managed" : "pinned host";
    return fmt::format("{} ({} memory)", buffer->name,
                       is_shared_with_host(buffer->kind) ? shared_kind : "device");
  }
  if (address_map::is_device(address)) return "device memory";
  const std::optional<PlacedVariable> placed = device.context.stack().variable_around(address);
  return placed ? fmt::format("{} (host memory)", placed->variable->name) : "host memory";
}

// The buffer that is left without its data, so that what results from that can be traced to this call.
Finding finding_on_side(CallContext& context, uint64_t address, Code code, std::string message) {
  return finding_about(context.buffer_near(address), {.code = code, .message = std::move(message)});
}

void check_not_null(Device& device, uint64_t address, std::string_view role, uint64_t other_address) {
  // Small addresses are a null pointer plus an offset.
  constexpr uint64_t null_page_bytes = 65536;
  if (address >= null_page_bytes) return;
  CallContext& context = device.context;
  Finding finding =
      finding_on_side(context, other_address, Code::invalid_argument,
                      fmt::format("{} is given a null pointer as its {}", context.call_name(), role));
  finding.hint = "allocate the memory first, and check that the allocation succeeded";
  if (device.lost_allocation) {
    const Buffer& lost = context.engine().memory()[device.lost_allocation->buffer];
    const std::string& function = device.lost_allocation->function;
    finding.related.push_back({innermost(lost.allocated_at), "allocated into a copy of a pointer here"});
    finding.explanation =
        fmt::format("{} allocates into its parameter {}, which is only a copy of the caller's pointer",
                    function, lost.name);
    finding.facts.due_name = lost.name;
    finding.hint = fmt::format("have {} take the pointer by reference, or return it", function);
  }
  context.refuse(cudaErrorInvalidValue, std::move(finding));
}

void check_plausible(CallContext& context, const StatedSide& side, const StatedExtent& extent) {
  std::optional<Finding> absurd = absurd_size(context.call_name(), side, extent);
  if (!absurd) return;
  const cudaError_t error =
      absurd->code == Code::invalid_argument ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue;
  context.refuse(error, finding_about(context.buffer_near(side.address), std::move(*absurd)));
}

// The mistakes that leave a host address where a device pointer was meant.
std::string hint_for_host_address(Device& device, uint64_t address) {
  if (device.modules.is_shadow(address)) {
    return "a __device__ or __constant__ variable has no device address in host code: use "
           "cudaMemcpyToSymbol, "
           "cudaMemcpyFromSymbol or cudaGetSymbolAddress";
  }
  const std::optional<PlacedVariable> placed = device.context.stack().variable_around(address);
  if (!placed) return "";
  const HostPart part = placed->variable->type.part_at(address - placed->address);
  if (!part.type.is_pointer()) return "";
  const DeviceAddress held = device.context.process().read_value<DeviceAddress>(address).value_or(0);
  if (!address_map::is_device(held)) return "";
  return fmt::format("pass the pointer {0}{1}, not its address &{0}{1}", placed->variable->name, part.path);
}

bool is_pinned(CallContext& context, uint64_t address) {
  const Buffer* buffer = context.buffer_near(address);
  return buffer != nullptr && buffer->kind == BufferKind::mapped;
}

void check_direction(Device& device, uint64_t to, uint64_t from, int kind) {
  CallContext& context = device.context;
  const bool to_device = (kind & 1) != 0;
  const bool from_device = (kind & 2) != 0;
  const Reachability to_reach = reach_of(device, to);
  const Reachability from_reach = reach_of(device, from);
  const bool lacks_device_target = to_device && !to_reach.by_device;
  const bool refused = lacks_device_target || (from_device && !from_reach.by_device);
  if (!refused && (to_device || to_reach.by_host) && (from_device || from_reach.by_host)) return;

  Finding finding = finding_on_side(
      context, context.buffer_near(to) != nullptr ? to : from, Code::copy_direction,
      fmt::format("{} copies from {} to {}, but says {}", context.call_name(), pointer_in_words(device, from),
                  pointer_in_words(device, to), copy_kind_names.at(static_cast<size_t>(kind))));
  finding.explanation =
      refused ? "CUDA refuses the call, so nothing is copied"
              : "CUDA goes by the pointers here, so the copy works, but it is not the one stated";
  const auto on_device = [&](uint64_t address) {
    return address_map::is_device(address) && !is_pinned(context, address) ? 1U : 0U;
  };
  const size_t right_kind = on_device(to) + 2 * on_device(from);
  finding.facts.due_name = copy_kind_names.at(right_kind);
  if (refused) finding.hint = hint_for_host_address(device, lacks_device_target ? to : from);
  if (finding.hint.empty() && right_kind == cudaMemcpyHostToHost)
    finding.hint = "pass a pointer that cudaMalloc has set for the device's side";
  if (finding.hint.empty())
    finding.hint = fmt::format("say {}, or check the order: the destination comes first",
                               copy_kind_names.at(right_kind));
  if (refused) context.refuse(cudaErrorInvalidValue, std::move(finding));
  context.report(std::move(finding));
}

}  // namespace

void check_copy(Device& device, const StatedSide& to, const StatedSide& from, const StatedExtent& extent,
                int kind) {
  device.context.note_handed({from.address, to.address});
  if (kind < cudaMemcpyHostToHost || kind > cudaMemcpyDefault) {
    device.context.refuse_argument(cudaErrorInvalidMemcpyDirection,
                                   fmt::format("is given {} as its kind, which is no cudaMemcpyKind", kind),
                                   "say cudaMemcpyDefault, which goes by the pointers");
  }
  check_not_null(device, to.address, "destination", 0);
  check_not_null(device, from.address, "source", to.address);
  if (kind != cudaMemcpyDefault) check_direction(device, to.address, from.address, kind);
  check_plausible(device.context, address_map::is_device(to.address) ? to : from, extent);
  check_plausible(device.context, address_map::is_device(to.address) ? from : to, extent);
}

void check_fill(Device& device, const StatedSide& to, const StatedExtent& extent) {
  device.context.note_handed({to.address});
  check_not_null(device, to.address, "destination", 0);
  if (!reach_of(device, to.address).by_device) {
    const std::string hint = hint_for_host_address(device, to.address);
    device.context.refuse_argument(
        cudaErrorInvalidValue,
        fmt::format("is given {}, but can only set device memory", pointer_in_words(device, to.address)),
        hint.empty() ? "use memset for host memory" : hint);
  }
  check_plausible(device.context, to, extent);
}

}  // namespace stridescope::program
