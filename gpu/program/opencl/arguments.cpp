// clSetKernelArg, which takes a size and an untyped address, and so lets the compiler catch nothing.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/opencl/answers.h"

namespace stridescope::program::opencl {
namespace {

using ParameterKind = OpenclParameter::Kind;

class ArgumentSetter {
 public:
  ArgumentSetter(Device& device, const Kernel& kernel, size_t index, uint64_t size_bytes, HostAddress value)
      : device_(device),
        context_(device.context),
        kernel_(kernel),
        index_(index),
        parameter_(kernel.declared.parameters[index]),
        size_bytes_(size_bytes),
        value_(value) {}

  Kernel::Argument take() {
    switch (parameter_.kind) {
      case ParameterKind::value: return take_value();
      case ParameterKind::local: return take_local_size();
      case ParameterKind::sampler: return take_sampler();
      default: return take_memory();
    }
  }

 private:
  [[nodiscard]] Finding mistake(const std::string& given, std::string explanation, std::string hint) const {
    return {.code = Code::invalid_argument,
            .message = fmt::format("clSetKernelArg is given {} for argument {} of {}, `{} {}`", given, index_,
                                   kernel_.declared.name, parameter_.type_name, parameter_.field.name),
            .explanation = std::move(explanation),
            .hint = std::move(hint)};
  }

  [[noreturn]] void refuse_value_for_address(int error, const std::string& given, const Object* object) {
    Finding finding = mistake(
        given,
        "the call takes the address of the value, and reads from there; a cast to void* changes nothing",
        "pass its address, with &");
    finding.cause = Cause::pointer_not_address;
    context_.refuse(error, finding_about_memory(device_, object, std::move(finding)));
  }

  void check_size(uint64_t due_bytes, std::string explanation, std::string hint) {
    if (size_bytes_ == due_bytes) return;
    Finding finding =
        mistake(fmt::format("a size of {} bytes", size_bytes_), std::move(explanation), std::move(hint));
    finding.facts.misfit = {static_cast<int64_t>(size_bytes_), static_cast<int64_t>(due_bytes)};
    const Handle handle = context_.process().read_value<Handle>(value_).value_or(0);
    context_.refuse(CL_INVALID_ARG_SIZE,
                    finding_about_memory(device_, find_object<Memory>(device_, handle), std::move(finding)));
  }

  [[nodiscard]] std::string variable_text() const {
    const std::optional<PlacedVariable> placed = context_.stack().variable_around(value_);
    return placed ? fmt::format(" `{}`", placed->variable->name) : "";
  }

  Handle take_handle(const ObjectType& type) {
    context_.note_handed({value_});
    if (const auto* object = find_object<Object>(device_, value_))
      refuse_value_for_address(type.invalid, fmt::format("the handle {} itself", object_text(*object, "")),
                               object);
    const std::optional<Handle> handle = context_.process().read_value<Handle>(value_);
    const bool is_handle = handle && (*handle == 0 || device_.opencl->objects.contains(*handle));
    const bool is_set = !handle || *handle != 0 || size_bytes_ == sizeof(Handle);
    if (!is_handle || !is_set)
      context_.refuse(
          type.invalid,
          mistake("the host's own data" + variable_text(),
                  fmt::format("a kernel cannot reach the host's memory, and takes {} here", type.noun),
                  "create one that holds the data, and pass the address of its handle"));
    check_size(sizeof(Handle), "it takes the size of the handle, and not that of the data",
               "give sizeof(cl_mem)");
    return *handle;
  }

  Kernel::Argument take_memory() {
    const bool is_image =
        parameter_.kind == ParameterKind::read_image || parameter_.kind == ParameterKind::write_image;
    if (value_ == 0)
      check_size(sizeof(Handle), "only a local argument is given by its size alone",
                 "pass the address of a cl_mem");
    const Handle handle = value_ == 0 ? 0 : take_handle(Memory::type);
    // Null is a value that a kernel may test, unless it comes from a call that failed.
    if (handle == 0 && !is_image && !device_.opencl->has_failed) return {bytes_of(DeviceAddress{0})};
    auto& memory = require<Memory>(device_, handle);
    require_same_context(device_, kernel_, memory);
    const bool has_shape =
        !memory.image ||
        parameter_.type_name.starts_with(memory.image->kind == CL_MEM_OBJECT_IMAGE3D ? "image3d" : "image2d");
    if (memory.image.has_value() != is_image || !has_shape)
      context_.refuse(CL_INVALID_MEM_OBJECT,
                      finding_about_memory(
                          device_, &memory,
                          mistake(object_text(memory, "an object"), "it is another kind of memory object",
                                  "see that the index is the parameter's, from 0")));
    const cl_mem_flags forbidding =
        parameter_.kind == ParameterKind::read_image ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
    if (is_image && (memory.flags & forbidding) != 0)
      context_.refuse(CL_INVALID_ARG_VALUE,
                      finding_about_memory(device_, &memory,
                                           mistake(object_text(memory, "an image"),
                                                   "its flags forbid what the kernel does with it",
                                                   "create it with CL_MEM_READ_WRITE")));
    return {bytes_of(memory.image ? memory.image->descriptor : memory.address), &memory};
  }

  // As OpenCL C numbers a sampler's parts.
  Kernel::Argument take_sampler() {
    const auto& sampler = require<Sampler>(device_, take_handle(Sampler::type));
    return {bytes_of(uint64_t{sampler.is_normalised != CL_FALSE ? 1U : 0U} |
                     (sampler.addressing - CL_ADDRESS_NONE) << 1 |
                     (sampler.filter - CL_FILTER_NEAREST + 1) << 4)};
  }

  Kernel::Argument take_local_size() {
    if (value_ != 0)
      context_.refuse(CL_INVALID_ARG_VALUE,
                      mistake("a value", "local memory has no contents that the host could give",
                              "give its size in bytes, and NULL"));
    if (size_bytes_ == 0)
      context_.refuse(CL_INVALID_ARG_SIZE,
                      mistake("a size of zero", "", "give the bytes that one work-group needs"));
    return {bytes_of(size_bytes_)};
  }

  // The same bits are another number then.
  void check_kind_of_number(const Bytes& bytes) {
    const CppType& due = *parameter_.field.type;
    const std::optional<PlacedVariable> placed = context_.stack().variable_around(value_);
    if (!placed || due.kind != CppType::Kind::number ||
        std::ranges::count(bytes, std::byte{}) == std::ssize(bytes))
      return;
    const HostType& type = placed->variable->type;
    const std::optional<ElementType> given = type.is_number() ? type.as_element() : std::nullopt;
    if (!given || placed->variable->size_bytes != size_bytes_ ||
        is_floating(given->kind) == is_floating(due.scalar))
      return;
    context_.report(mistake(fmt::format("the {}{}", given->name, variable_text()),
                            fmt::format("nothing is converted, so the kernel gets {} where {} is meant",
                                        format_element({"", due.scalar, due.size_bytes, 1}, bytes),
                                        format_element(*given, bytes)),
                            "pass a variable of the parameter's type"));
  }

  Kernel::Argument take_value() {
    const auto due_bytes = static_cast<uint64_t>(kernel_.info->parameters[index_].size_bytes);
    if (value_ == 0)
      context_.refuse(CL_INVALID_ARG_VALUE,
                      mistake("a null pointer", "", "pass the address of a variable that holds the value"));
    if (!context_.process().read_value<char>(value_))
      refuse_value_for_address(CL_INVALID_ARG_VALUE, fmt::format("the number {} itself", value_), nullptr);
    if (const auto* memory =
            size_bytes_ == sizeof(Handle)
                ? find_object<Memory>(device_, context_.process().read_value<Handle>(value_).value_or(0))
                : nullptr)
      context_.refuse(
          due_bytes == size_bytes_ ? CL_INVALID_ARG_VALUE : CL_INVALID_ARG_SIZE,
          finding_about_memory(device_, memory,
                               mistake(object_text(*memory, "a buffer"), "the parameter is no pointer",
                                       "see that the index is the parameter's, from 0")));
    check_size(due_bytes, fmt::format("its type has {}", due_bytes),
               "pass a variable of the parameter's type, and its size");
    Bytes bytes(size_bytes_);
    if (!context_.process().read({value_, size_bytes_}, bytes))
      context_.refuse_wild_pointer(value_, "the value");
    check_kind_of_number(bytes);
    return {std::move(bytes)};
  }

  Device& device_;
  CallContext& context_;
  const Kernel& kernel_;
  size_t index_;
  const OpenclParameter& parameter_;
  uint64_t size_bytes_;
  HostAddress value_;
};

Kernel& kernel_with_argument(Device& device, Handle handle, cl_uint index) {
  auto& kernel = require<Kernel>(device, handle);
  expect(device, index < kernel.arguments.size(), CL_INVALID_ARG_INDEX,
         fmt::format("is given the index {}, and {} has {} parameters", index, kernel.declared.name,
                     kernel.arguments.size()),
         "they count from 0");
  return kernel;
}

void set_argument(Device& device, Handle handle, cl_uint index, uint64_t size_bytes, HostAddress value) {
  Kernel& kernel = kernel_with_argument(device, handle, index);
  kernel.arguments[index].was_refused = true;
  kernel.arguments[index] = ArgumentSetter(device, kernel, index, size_bytes, value).take();
}

Info argument_info(Device& device, Handle handle, cl_uint index, cl_uint name) {
  const OpenclParameter& parameter = kernel_with_argument(device, handle, index).declared.parameters[index];
  if (name == CL_KERNEL_ARG_NAME) return Info::of_text(parameter.field.name);
  if (name == CL_KERNEL_ARG_TYPE_NAME) return Info::of_text(parameter.type_name);
  if (name != CL_KERNEL_ARG_ADDRESS_QUALIFIER) throw CallFailed(CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  switch (parameter.kind) {
    case ParameterKind::value:
    case ParameterKind::sampler: return Info::of(cl_uint{CL_KERNEL_ARG_ADDRESS_PRIVATE});
    case ParameterKind::local: return Info::of(cl_uint{CL_KERNEL_ARG_ADDRESS_LOCAL});
    case ParameterKind::constant: return Info::of(cl_uint{CL_KERNEL_ARG_ADDRESS_CONSTANT});
    default: return Info::of(cl_uint{CL_KERNEL_ARG_ADDRESS_GLOBAL});
  }
}

}  // namespace

std::vector<CallEntry> argument_calls() {
  return {opencl_entry<set_argument>("clSetKernelArg"), info_entry<argument_info>("clGetKernelArgInfo")};
}

}  // namespace stridescope::program::opencl
