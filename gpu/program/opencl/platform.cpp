// The one platform and its one device, and contexts.
#include <fmt/core.h>

#include "gpu/program/cudart/device_facts.h"
#include "gpu/program/opencl/answers.h"
#include "gpu/program/opencl/images.h"

namespace stridescope::program::opencl {
namespace {

constexpr std::string_view version_text = "OpenCL 1.2 Stridescope";

// Null stands for the default one.
void require_platform(Device& device, Handle handle) {
  if (handle != 0 && handle != platform_handle)
    refuse_object(device, handle, {"a platform", CL_INVALID_PLATFORM}, nullptr);
}

// It stands in for a processor too, so that a program that was written on one runs.
void require_type(Device& device, cl_device_type type) {
  constexpr cl_device_type known = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
  expect(device, type == CL_DEVICE_TYPE_ALL || (type != 0 && type <= known), CL_INVALID_DEVICE_TYPE,
         fmt::format("is given {:#x}, which is no type of device", type));
  if ((type & (CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == 0)
    throw CallFailed(CL_DEVICE_NOT_FOUND);
}

void give_only(Device& device, Handle handle, cl_uint room, HostAddress list, HostAddress count) {
  expect(device, list != 0 || count != 0, CL_INVALID_VALUE, "is given no place for its answer");
  give_list(device, Info::of(handle).bytes.value_or(""), sizeof handle, room, list, count);
}

void platform_ids(Device& device, cl_uint room, HostAddress list, HostAddress count) {
  give_only(device, platform_handle, room, list, count);
}

void device_ids(Device& device, Handle platform, cl_device_type type, cl_uint room, HostAddress list,
                HostAddress count) {
  require_platform(device, platform);
  require_type(device, type);
  give_only(device, device_handle, room, list, count);
}

Info platform_info(Device& device, Handle platform, cl_uint name) {
  require_platform(device, platform);
  switch (name) {
    case CL_PLATFORM_PROFILE: return Info::of_text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return Info::of_text(version_text);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR: return Info::of_text("Stridescope");
    case CL_PLATFORM_EXTENSIONS: return Info::of_text("");
    default: return {};
  }
}

std::map<cl_uint, Info> device_answers() {
  std::map<cl_uint, Info> answers;
  const auto add = [&](const Info& info, std::initializer_list<cl_uint> names) {
    for (const cl_uint name : names) answers[name] = info;
  };
  const auto narrow = [](int64_t value) { return Info::of(static_cast<cl_uint>(value)); };
  const auto wide = [](int64_t value) { return Info::of(value); };
  add(narrow(0), {CL_DEVICE_VENDOR_ID, CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_DEVICE_HOST_UNIFIED_MEMORY,
                  CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PARTITION_MAX_SUB_DEVICES,
                  CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF});
  add(narrow(1), {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_ENDIAN_LITTLE,
                  CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_REFERENCE_COUNT, CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
                  CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
                  CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
                  CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
                  CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT,
                  CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG,
                  CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE});
  add(narrow(3), {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS});
  add(narrow(64), {CL_DEVICE_ADDRESS_BITS, CL_DEVICE_MAX_CONSTANT_ARGS, CL_DEVICE_MAX_SAMPLERS,
                   CL_DEVICE_MAX_WRITE_IMAGE_ARGS});
  add(narrow(128), {CL_DEVICE_MAX_READ_IMAGE_ARGS, CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE,
                    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE});
  add(narrow(1000), {CL_DEVICE_MAX_CLOCK_FREQUENCY});
  add(narrow(8 * base_alignment_bytes), {CL_DEVICE_MEM_BASE_ADDR_ALIGN});
  add(narrow(device_limits::multiprocessors), {CL_DEVICE_MAX_COMPUTE_UNITS});
  add(narrow(CL_READ_WRITE_CACHE), {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE});
  add(narrow(CL_LOCAL), {CL_DEVICE_LOCAL_MEM_TYPE});
  add(wide(0), {CL_DEVICE_PARENT_DEVICE, CL_DEVICE_PARTITION_PROPERTIES, CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
                CL_DEVICE_PARTITION_TYPE, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE});
  add(wide(1000), {CL_DEVICE_PROFILING_TIMER_RESOLUTION});
  add(wide(4096), {CL_DEVICE_MAX_PARAMETER_SIZE});
  add(wide(1 << 20), {CL_DEVICE_PRINTF_BUFFER_SIZE, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE});
  add(wide(CL_DEVICE_TYPE_GPU), {CL_DEVICE_TYPE});
  add(wide(CL_EXEC_KERNEL), {CL_DEVICE_EXECUTION_CAPABILITIES});
  add(wide(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE), {CL_DEVICE_QUEUE_PROPERTIES});
  add(wide(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |
           CL_FP_FMA),
      {CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG});
  add(wide(device_limits::block_threads), {CL_DEVICE_MAX_WORK_GROUP_SIZE});
  add(wide(device_limits::shared_bytes), {CL_DEVICE_LOCAL_MEM_SIZE});
  add(wide(device_limits::constant_bytes), {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE});
  add(wide(device_memory_bytes), {CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE});
  add(wide(widest_plane), {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT});
  add(wide(widest_volume),
      {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH});
  add(Info::of(device_limits::block), {CL_DEVICE_MAX_WORK_ITEM_SIZES});
  add(Info::of(platform_handle), {CL_DEVICE_PLATFORM});
  add(Info::of_text("Stridescope"), {CL_DEVICE_NAME, CL_DEVICE_VENDOR});
  add(Info::of_text("FULL_PROFILE"), {CL_DEVICE_PROFILE});
  add(Info::of_text(version_text), {CL_DEVICE_VERSION});
  add(Info::of_text("1.2"), {CL_DRIVER_VERSION});
  add(Info::of_text("OpenCL C 1.2 "), {CL_DEVICE_OPENCL_C_VERSION});
  add(Info::of_text(opencl_extensions), {CL_DEVICE_EXTENSIONS});
  add(Info::of_text(""), {CL_DEVICE_BUILT_IN_KERNELS});
  return answers;
}

Info device_info(Device& device, Handle handle, cl_uint name) {
  require_device(device, handle);
  return device_answers()[name];
}

Handle make_context(Device& device, HostAddress list) {
  std::vector<uint64_t> properties;
  for (; list != 0; list += 2 * sizeof(uint64_t)) {
    properties.push_back(device.context.take<uint64_t>(list, "the properties"));
    if (properties.back() == 0) break;
    if (properties.back() != CL_CONTEXT_PLATFORM)
      device.context.give_up_on(
          "contexts with other properties than their platform, as for graphics, are not supported");
    properties.push_back(device.context.take<uint64_t>(list + sizeof(uint64_t), "the properties"));
    require_platform(device, properties.back());
  }
  auto& context = create<Context>(device, nullptr);
  context.properties = std::move(properties);
  return context.handle;
}

Handle create_context(Device& device, HostAddress properties, cl_uint count, HostAddress devices,
                      HostAddress /*notify*/, HostAddress /*data*/) {
  expect(device, count > 0, CL_INVALID_VALUE, "is given no devices");
  for (size_t n = 0; n < count; ++n)
    require_device(device, device.context.take<Handle>(devices + n * sizeof(Handle), "the devices"));
  return make_context(device, properties);
}

Handle create_context_from_type(Device& device, HostAddress properties, cl_device_type type,
                                HostAddress /*notify*/, HostAddress /*data*/) {
  require_type(device, type);
  return make_context(device, properties);
}

Info context_info(Device& device, Handle handle, cl_uint name) {
  const auto& context = require<Context>(device, handle);
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return Info::of(context.references);
    case CL_CONTEXT_NUM_DEVICES: return Info::of(cl_uint{1});
    case CL_CONTEXT_DEVICES: return Info::of(device_handle);
    case CL_CONTEXT_PROPERTIES: return Info::of_all(context.properties);
    default: return {};
  }
}

}  // namespace

std::vector<CallEntry> platform_calls() {
  return {opencl_entry<platform_ids>("clGetPlatformIDs"),
          info_entry<platform_info>("clGetPlatformInfo"),
          opencl_entry<device_ids>("clGetDeviceIDs"),
          info_entry<device_info>("clGetDeviceInfo"),
          opencl_entry<require_device>("clRetainDevice"),
          opencl_entry<require_device>("clReleaseDevice"),
          opencl_entry<create_context>("clCreateContext"),
          opencl_entry<create_context_from_type>("clCreateContextFromType"),
          opencl_entry<retain<Context>>("clRetainContext"),
          opencl_entry<release<Context>>("clReleaseContext"),
          info_entry<context_info>("clGetContextInfo"),
          opencl_entry<accept>("clUnloadCompiler"),
          opencl_entry<require_platform>("clUnloadPlatformCompiler")};
}

}  // namespace stridescope::program::opencl
