// What the answers to OpenCL's calls share: entries for the table, handles, and the calls that ask.
#pragma once

#include <cstring>
#include <functional>

#include "gpu/program/opencl/state.h"

namespace stridescope::program::opencl {

std::vector<CallEntry> platform_calls();
std::vector<CallEntry> queue_calls();
std::vector<CallEntry> memory_calls();
std::vector<CallEntry> copy_calls();
std::vector<CallEntry> mapping_calls();
std::vector<CallEntry> build_calls();
std::vector<CallEntry> argument_calls();
std::vector<CallEntry> launch_calls();

// Runs the answer on the call's arguments, and gives OpenCL's status.
int status_of(Device& device, HostAddress arguments,
              const std::function<void(const protocol::LibraryArguments&)>& answer);

template <class Result, class... Parameters>
constexpr size_t words_taken(Result (* /*answer*/)(Device&, Parameters...)) {
  return sizeof...(Parameters);
}

// An answer with a result leaves out the call's last parameter, which takes the status.
template <auto Answer>
CallEntry opencl_entry(std::string_view name) {
  return {name,
          [](Device& device, const protocol::Arguments& words) {
            HostAddress status_result = 0;
            const int status = status_of(device, words[0], [&](const protocol::LibraryArguments& given) {
              if constexpr (std::is_void_v<decltype(call_with_words(Answer, device, given))>) {
                call_with_words(Answer, device, given);
              } else {
                status_result = std::get<words_taken(Answer)>(given);
                device.context.give(words[0] + sizeof given - sizeof(uint64_t),
                                    call_with_words(Answer, device, given), "the result");
              }
            });
            if (status_result != 0) device.context.give(status_result, status, "the error code");
            if (status != CL_SUCCESS) throw CallFailed(status);
          },
          false};
}

// The answer to a question. Nothing for one that the device does not know.
struct Info {
  template <class Value>
  static Info of(const Value& value) {
    return {std::string(reinterpret_cast<const char*>(&value), sizeof value)};
  }
  template <class Value>
  static Info of_all(const std::vector<Value>& values) {
    return {std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value))};
  }
  static Info of_text(std::string_view text) { return {std::string(text) + '\0', true}; }

  std::optional<std::string> bytes;
  bool is_text = false;
};

void give_info(Device& device, const Info& info, uint64_t room_bytes, HostAddress value,
               HostAddress size_result);

// The answer leaves out the three parameters that say where it goes.
template <auto Answer>
CallEntry info_entry(std::string_view name) {
  return {name,
          [](Device& device, const protocol::Arguments& words) {
            const int status = status_of(device, words[0], [&](const protocol::LibraryArguments& given) {
              constexpr size_t next = words_taken(Answer);
              give_info(device, call_with_words(Answer, device, given), given[next], given[next + 1],
                        given[next + 2]);
            });
            if (status != CL_SUCCESS) throw CallFailed(status);
          },
          false};
}

// Null if the handle was never one of that type.
template <class Type>
Type* find_object(Device& device, Handle handle) {
  const auto found = device.opencl->objects.find(handle);
  return found != device.opencl->objects.end() ? dynamic_cast<Type*>(found->second.get()) : nullptr;
}

[[noreturn]] void refuse_object(Device& device, Handle handle, const ObjectType& type,
                                const Object* released);

// These refuse the call.
template <class Type>
Type& require(Device& device, Handle handle) {
  Type* object = find_object<Type>(device, handle);
  if (object == nullptr || !object->is_alive()) refuse_object(device, handle, Type::type, object);
  return *object;
}
void require_device(Device& device, Handle handle);
void require_same_context(Device& device, const Object& one, const Object& other);
// `condition` is what must hold, and `problem` follows the call's name.
void expect(Device& device, bool condition, int error, std::string_view problem, std::string hint = "");

// It is named after the variable that takes it.
void enrol(Device& device, const std::shared_ptr<Object>& object, Object* owner, bool is_named = true);

template <class Type>
Type& create(Device& device, Object* owner) {
  const auto object = std::make_shared<Type>();
  enrol(device, object, owner);
  return *object;
}

void drop_reference(Device& device, Object& object);
void free_storage(Device& device, Memory& memory);

template <class Type>
void retain(Device& device, Handle handle) {
  ++require<Type>(device, handle).references;
}

// Programs release what they may not have made, and the error does them no harm.
template <class Type>
void release(Device& device, Handle handle) {
  if (handle == 0) throw CallFailed(Type::type.invalid);
  drop_reference(device, require<Type>(device, handle));
}

// Gives as many as there is room for, and their count.
void give_list(Device& device, const std::string& items, size_t item_bytes, cl_uint room, HostAddress list,
               HostAddress count_result);

// "`name`", or else the noun.
std::string object_text(const Object& object, std::string_view noun);
// It concerns the object's buffer, where it has one.
Finding finding_about_memory(Device& device, const Object* object, Finding finding);

}  // namespace stridescope::program::opencl
