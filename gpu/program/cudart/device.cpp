// Choosing, describing, tuning and resetting the device.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/model/address_map.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/program/cudart/device_facts.h"

namespace stridescope::program {
namespace {

void device_count(Device& device, HostAddress result) { device.context.give(result, 1, "the count"); }

void current_device(Device& device, HostAddress result) { device.context.give(result, 0, "the device"); }

// The members of cudaDeviceProp move with each toolkit, so their places come from the program if it has them.
HostType type_of_properties(Device& device) {
  CallContext& context = device.context;
  constexpr std::string_view name = "cudaDeviceProp";
  if (const HostType own = context.debug_info().global_struct(name); own.is_record()) return own;
  const int programs_major = context.has_suffix("_v2") ? 12 : device.takeover.has_seen_cuda_13() ? 13 : 11;
  const bool is_same_toolkit = !device.program.is_prebuilt || programs_major == device.runtime_version / 1000;
  const HostType type = is_same_toolkit ? device.toolkit_types.find(name) : HostType();
  if (!type.is_record()) {
    context.give_up_on(
        "cudaGetDeviceProperties is called by code of another toolkit, with no debug information",
        "build it with -g");
  }
  return type;
}

void device_properties(Device& device, HostAddress result, int number) {
  CallContext& context = device.context;
  check_device_number(device, number);
  const HostType type = type_of_properties(device);
  Bytes properties(type.size_bytes());
  const std::vector<DeviceFact> facts = device_facts(device.program.architecture, device.shared_opt_in_bytes);
  for (const HostMember& member : type.members()) {
    std::byte* const place = &properties.at(member.offset_bytes);
    constexpr std::string_view name = "Stridescope";
    if (member.name == "name") std::memcpy(place, name.data(), name.size());
    const auto value_bytes =
        static_cast<size_t>(member.type.as_element().value_or(ElementType{}).size_bytes());
    for (const DeviceFact& fact : facts) {
      if (fact.member == member.name)
        std::memcpy(place + static_cast<size_t>(fact.index) * value_bytes, &fact.value, value_bytes);
    }
  }
  context.check_host_pointer(result, "the properties");
  if (!context.process().write({result, properties.size()}, properties))
    context.refuse_wild_pointer(result, "the properties");
}

void device_attribute(Device& device, HostAddress result, int attribute, int number) {
  check_device_number(device, number);
  constexpr int beyond_any_toolkit = 256;
  if (attribute <= 0 || attribute >= beyond_any_toolkit)
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is given the unknown attribute {}", attribute));
  const std::vector<DeviceFact> facts = device_facts(device.program.architecture, device.shared_opt_in_bytes);
  const auto fact = std::ranges::find(facts, attribute, &DeviceFact::attribute);
  device.context.give(result, fact == facts.end() ? 0 : static_cast<int>(fact->value), "the value");
}

void can_access_peer(Device& device, HostAddress result, int number, int peer) {
  check_device_number(device, number);
  check_device_number(device, peer);
  device.context.give(result, 0, "the answer");
}

void bus_id(Device& device, HostAddress result, int size_bytes, int number) {
  check_device_number(device, number);
  constexpr auto id = std::to_array("0000:01:00.0");
  if (size_bytes < static_cast<int>(id.size()))
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("needs room for {} characters", id.size()));
  device.context.give(result, id, "the id");
}

void runtime_version(Device& device, HostAddress result) {
  device.context.give(result, device.runtime_version, "the version");
}

void memory_info(Device& device, HostAddress free, HostAddress total) {
  const int64_t free_bytes = std::max<int64_t>(device_memory_bytes - device.allocated_bytes, 0);
  if (free != 0) device.context.give(free, free_bytes, "the free bytes");
  if (total != 0) device.context.give(total, device_memory_bytes, "the total bytes");
}

// By cudaLimit: the stack, printf's buffer, the heap, and the rest.
constexpr std::array<uint64_t, 7> default_limits{
    device_limits::default_stack_bytes, 1 << 20, kernel_heap::default_limit_bytes, 2, 2048, 64, 0};

void check_limit(Device& device, int limit) {
  if (static_cast<size_t>(limit) >= default_limits.size())
    device.context.refuse_argument(cudaErrorUnsupportedLimit,
                                   fmt::format("is given the unknown limit {}", limit));
}

void set_limit(Device& device, int limit, uint64_t value) {
  check_limit(device, limit);
  const auto most = static_cast<uint64_t>(limit == cudaLimitStackSize ? address_map::max_stack_bytes
                                                                      : kernel_heap::largest_limit_bytes);
  if (value > most && (limit == cudaLimitStackSize || limit == cudaLimitMallocHeapSize))
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("asks for {} bytes, and the most is {}", value, most));
  device.limits[limit] = value;
}

void get_limit(Device& device, HostAddress result, int limit) {
  check_limit(device, limit);
  device.context.give(result, limit_of(device, limit), "the value");
}

void set_flags(Device& device, unsigned flags) { device.flags = flags; }

void get_flags(Device& device, HostAddress result) {
  device.context.give(result, device.flags | cudaDeviceMapHost, "the flags");
}

void set_cache_preference(Device& device, int preference) { device.cache_preference = preference; }

void get_cache_preference(Device& device, HostAddress result) {
  device.context.give(result, device.cache_preference, "the preference");
}

void get_bank_size(Device& device, HostAddress result) {
  constexpr int four_bytes = 1;
  device.context.give(result, four_bytes, "the configuration");
}

void reset_device(Device& device) {
  imply_wait(device, no_stream);
  device.context.synchronize();
  device.context.recover();
  free_all_allocations(device);
  device.modules.unload_all();
  device.streams.clear();
  device.events.clear();
  device.arrays.clear();
  device.textures.clear();
  device.graphs = {};
  device.libraries = {};
  device.limits.clear();
}

}  // namespace

uint64_t limit_of(const Device& device, int limit) {
  const auto set = device.limits.find(limit);
  return set != device.limits.end() ? set->second : default_limits.at(static_cast<size_t>(limit));
}

void check_device_number(Device& device, int number) {
  if (number == 0) return;
  device.context.refuse_argument(cudaErrorInvalidDevice,
                                 fmt::format("is given device {}, but there is only device 0", number),
                                 "ask cudaGetDeviceCount how many there are");
}

std::vector<CallEntry> device_calls() {
  return {entry_without_context<device_count>("cudaGetDeviceCount"),
          entry_without_context<current_device>("cudaGetDevice"),
          entry_without_context<current_device>("cudaChooseDevice"),
          entry_without_context<check_device_number>("cudaSetDevice"),
          entry_without_context<check_device_number>("cudaInitDevice"),
          entry_without_context<device_properties>("cudaGetDeviceProperties"),
          entry_without_context<device_attribute>("cudaDeviceGetAttribute"),
          entry_without_context<can_access_peer>("cudaDeviceCanAccessPeer"),
          entry_without_context<bus_id>("cudaDeviceGetPCIBusId"),
          entry_without_context<runtime_version>("cudaRuntimeGetVersion"),
          entry_without_context<runtime_version>("cudaDriverGetVersion"),
          entry_without_context<reset_device>("cudaDeviceReset"),
          entry_without_context<reset_device>("cudaThreadExit"),
          entry<memory_info>("cudaMemGetInfo"),
          entry<set_limit>("cudaDeviceSetLimit"),
          entry<get_limit>("cudaDeviceGetLimit"),
          entry<set_flags>("cudaSetDeviceFlags"),
          entry<get_flags>("cudaGetDeviceFlags"),
          entry<set_cache_preference>("cudaDeviceSetCacheConfig"),
          entry<get_cache_preference>("cudaDeviceGetCacheConfig"),
          entry<accept>("cudaDeviceSetSharedMemConfig"),
          entry<get_bank_size>("cudaDeviceGetSharedMemConfig"),
          entry<accept>("cudaCtxResetPersistingL2Cache"),
          entry<accept>("cudaProfilerStart"),
          entry<accept>("cudaProfilerStop")};
}

}  // namespace stridescope::program
