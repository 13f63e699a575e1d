#include "gpu/program/opencl/answers.h"

#include <fmt/core.h>

#include <algorithm>

namespace stridescope::program::opencl {
namespace {

// The answers share much with those of CUDA's runtime, whose errors are positive.
int opencl_status(int error) {
  if (error <= 0) return error;
  if (error == cudaErrorMemoryAllocation) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return error >= cudaErrorIllegalAddress ? CL_OUT_OF_RESOURCES : CL_INVALID_VALUE;
}

void end_life(Device& device, Object& object) {
  if (object.is_alive()) return;
  Object* const owner = object.owner;
  if (auto* memory = dynamic_cast<Memory*>(&object)) {
    if (device.opencl->held.empty()) {
      free_storage(device, *memory);
    } else {
      device.opencl->freed_while_held.push_back(memory);
    }
  }
  // There may be millions of these.
  const Handle handle = object.handle;  // The key must outlive the object.
  if (dynamic_cast<Event*>(&object) != nullptr) device.opencl->objects.erase(handle);
  if (owner == nullptr) return;
  --owner->dependents;
  end_life(device, *owner);
}

}  // namespace

std::vector<CallEntry> calls() {
  std::vector<CallEntry> all;
  for (const auto& some : {platform_calls, queue_calls, memory_calls, copy_calls, mapping_calls, build_calls,
                           argument_calls, launch_calls})
    std::ranges::copy(some(), std::back_inserter(all));
  return all;
}

int status_of(Device& device, HostAddress arguments,
              const std::function<void(const protocol::LibraryArguments&)>& answer) {
  device.opencl->is_used = true;
  try {
    answer(device.context.take<protocol::LibraryArguments>(arguments, "the arguments"));
    return CL_SUCCESS;
  } catch (const CallFailed& failure) {
    device.opencl->has_failed |= device.context.has_reported();
    return opencl_status(failure.error());
  }
}

void give_info(Device& device, const Info& info, uint64_t room_bytes, HostAddress value,
               HostAddress size_result) {
  CallContext& context = device.context;
  // Programs ask for what only some devices know.
  if (!info.bytes) throw CallFailed(CL_INVALID_VALUE);
  const uint64_t size_bytes = info.bytes->size();
  if (value != 0 && room_bytes < size_bytes && info.is_text) {
    context.remark(
        fmt::format("{} has {} bytes to give and room for {}, and fails. On another device the text may fit.",
                    context.call_name(), size_bytes, room_bytes));
    throw CallFailed(CL_INVALID_VALUE);
  }
  if (value != 0) {
    expect(device, room_bytes >= size_bytes, CL_INVALID_VALUE,
           fmt::format("is given room for {} bytes, and the value has {}", room_bytes, size_bytes),
           "give it a variable of the type that the specification names");
    if (!context.process().write({value, size_bytes}, std::as_bytes(std::span(*info.bytes))))
      context.refuse_wild_pointer(value, "the value");
  }
  if (size_result != 0) context.give(size_result, size_bytes, "the size");
}

void give_list(Device& device, const std::string& items, size_t item_bytes, cl_uint room, HostAddress list,
               HostAddress count_result) {
  expect(device, list == 0 || room > 0, CL_INVALID_VALUE, "is given a list with room for nothing");
  const std::string given = items.substr(0, room * item_bytes);
  give_info(device, {given}, given.size(), list, 0);
  if (count_result != 0)
    device.context.give(count_result, static_cast<cl_uint>(items.size() / item_bytes), "the count");
}

std::string object_text(const Object& object, std::string_view noun) {
  return object.name.empty() ? std::string(noun) : fmt::format("`{}`", object.name);
}

Finding finding_about_memory(Device& device, const Object* object, Finding finding) {
  const auto* memory = dynamic_cast<const Memory*>(object);
  return finding_about(memory != nullptr ? &device.context.engine().memory()[memory->buffer] : nullptr,
                       std::move(finding));
}

void refuse_object(Device& device, Handle handle, const ObjectType& type, const Object* released) {
  CallContext& context = device.context;
  const State& state = *device.opencl;
  if (handle == 0 && state.has_failed) throw CallFailed(type.invalid);
  const bool was_event =
      handle > device_handle && handle <= state.last_handle && !state.objects.contains(handle);
  if (released != nullptr || (was_event && type.invalid == CL_INVALID_EVENT)) {
    Finding finding{
        .code = context.call_name().starts_with("clRelease") ? Code::invalid_free : Code::use_after_free,
        .message =
            fmt::format("{} is given {}, which has been released", context.call_name(),
                        released != nullptr ? object_text(*released, type.noun) : std::string(type.noun)),
        .hint = "release it once, after its last use"};
    if (released != nullptr && !released->released_at.empty())
      finding.related.push_back({innermost(released->released_at), "released here"});
    context.refuse(type.invalid, finding_about_memory(device, released, std::move(finding)));
  }
  const bool is_address = state.objects.contains(context.process().read_value<Handle>(handle).value_or(0));
  context.refuse_argument(
      type.invalid,
      fmt::format("is given {} where {} is due",
                  handle == 0 ? "null" : (is_address ? "the address of a handle" : "something else"),
                  type.noun),
      is_address ? "pass the handle itself, without the &"
                 : "see that it is created first, and that the arguments are in their order");
}

void require_device(Device& device, Handle handle) {
  if (handle != device_handle) refuse_object(device, handle, {"a device", CL_INVALID_DEVICE}, nullptr);
}

void require_same_context(Device& device, const Object& one, const Object& other) {
  expect(device, &one.context() == &other.context(), CL_INVALID_CONTEXT,
         "is given objects of two different contexts", "create them all in one context");
}

void expect(Device& device, bool condition, int error, std::string_view problem, std::string hint) {
  if (!condition) device.context.refuse_argument(error, problem, std::move(hint));
}

void enrol(Device& device, const std::shared_ptr<Object>& object, Object* owner, bool is_named) {
  object->handle = device.opencl->last_handle += 16;
  object->owner = owner;
  if (owner != nullptr) ++owner->dependents;
  if (is_named)
    object->name = device.receivers.result_name(device.context.stack(), device.context.call_name());
  device.opencl->objects[object->handle] = object;
}

void drop_reference(Device& device, Object& object) {
  if (object.references == 0) refuse_object(device, object.handle, {"an object", CL_INVALID_VALUE}, &object);
  if (--object.references == 0) object.released_at = device.context.path();
  end_life(device, object);
}

}  // namespace stridescope::program::opencl
