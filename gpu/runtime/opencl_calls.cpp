// The calls of OpenCL that the debugger answers.
#include "gpu/runtime/library_call.h"

#define STRIDESCOPE_CALL_FOR_VALUE(name) STRIDESCOPE_CALL_THROUGH(forward_for_value, uint64_t, name)

namespace stridescope::runtime {
namespace {

uint64_t forward_for_value(const char* name, protocol::LibraryArguments arguments) {
  arguments.back() = 0;
  forward_for_status(name, {address_of(&arguments)});
  return arguments.back();
}

}  // namespace

STRIDESCOPE_LIBRARY_CALL(clGetPlatformIDs)
STRIDESCOPE_LIBRARY_CALL(clGetPlatformInfo)
STRIDESCOPE_LIBRARY_CALL(clGetDeviceIDs)
STRIDESCOPE_LIBRARY_CALL(clGetDeviceInfo)
STRIDESCOPE_LIBRARY_CALL(clRetainDevice)
STRIDESCOPE_LIBRARY_CALL(clReleaseDevice)
STRIDESCOPE_LIBRARY_CALL(clRetainContext)
STRIDESCOPE_LIBRARY_CALL(clReleaseContext)
STRIDESCOPE_LIBRARY_CALL(clGetContextInfo)
STRIDESCOPE_LIBRARY_CALL(clRetainCommandQueue)
STRIDESCOPE_LIBRARY_CALL(clReleaseCommandQueue)
STRIDESCOPE_LIBRARY_CALL(clGetCommandQueueInfo)
STRIDESCOPE_LIBRARY_CALL(clFlush)
STRIDESCOPE_LIBRARY_CALL(clFinish)
STRIDESCOPE_LIBRARY_CALL(clWaitForEvents)
STRIDESCOPE_LIBRARY_CALL(clGetEventInfo)
STRIDESCOPE_LIBRARY_CALL(clGetEventProfilingInfo)
STRIDESCOPE_LIBRARY_CALL(clRetainEvent)
STRIDESCOPE_LIBRARY_CALL(clReleaseEvent)
STRIDESCOPE_LIBRARY_CALL(clSetUserEventStatus)
STRIDESCOPE_LIBRARY_CALL(clEnqueueMarker)
STRIDESCOPE_LIBRARY_CALL(clEnqueueMarkerWithWaitList)
STRIDESCOPE_LIBRARY_CALL(clEnqueueBarrier)
STRIDESCOPE_LIBRARY_CALL(clEnqueueBarrierWithWaitList)
STRIDESCOPE_LIBRARY_CALL(clEnqueueWaitForEvents)
STRIDESCOPE_LIBRARY_CALL(clEnqueueMigrateMemObjects)
STRIDESCOPE_LIBRARY_CALL(clRetainMemObject)
STRIDESCOPE_LIBRARY_CALL(clReleaseMemObject)
STRIDESCOPE_LIBRARY_CALL(clGetMemObjectInfo)
STRIDESCOPE_LIBRARY_CALL(clGetImageInfo)
STRIDESCOPE_LIBRARY_CALL(clGetSupportedImageFormats)
STRIDESCOPE_LIBRARY_CALL(clRetainSampler)
STRIDESCOPE_LIBRARY_CALL(clReleaseSampler)
STRIDESCOPE_LIBRARY_CALL(clGetSamplerInfo)
STRIDESCOPE_LIBRARY_CALL(clEnqueueReadBuffer)
STRIDESCOPE_LIBRARY_CALL(clEnqueueWriteBuffer)
STRIDESCOPE_LIBRARY_CALL(clEnqueueCopyBuffer)
STRIDESCOPE_LIBRARY_CALL(clEnqueueFillBuffer)
STRIDESCOPE_LIBRARY_CALL(clEnqueueReadBufferRect)
STRIDESCOPE_LIBRARY_CALL(clEnqueueWriteBufferRect)
STRIDESCOPE_LIBRARY_CALL(clEnqueueCopyBufferRect)
STRIDESCOPE_LIBRARY_CALL(clEnqueueReadImage)
STRIDESCOPE_LIBRARY_CALL(clEnqueueWriteImage)
STRIDESCOPE_LIBRARY_CALL(clEnqueueCopyImage)
STRIDESCOPE_LIBRARY_CALL(clEnqueueFillImage)
STRIDESCOPE_LIBRARY_CALL(clEnqueueCopyImageToBuffer)
STRIDESCOPE_LIBRARY_CALL(clEnqueueCopyBufferToImage)
STRIDESCOPE_LIBRARY_CALL(clEnqueueUnmapMemObject)
STRIDESCOPE_LIBRARY_CALL(clRetainProgram)
STRIDESCOPE_LIBRARY_CALL(clReleaseProgram)
STRIDESCOPE_LIBRARY_CALL(clGetProgramInfo)
STRIDESCOPE_LIBRARY_CALL(clGetProgramBuildInfo)
STRIDESCOPE_LIBRARY_CALL(clUnloadCompiler)
STRIDESCOPE_LIBRARY_CALL(clUnloadPlatformCompiler)
STRIDESCOPE_LIBRARY_CALL(clCreateKernelsInProgram)
STRIDESCOPE_LIBRARY_CALL(clRetainKernel)
STRIDESCOPE_LIBRARY_CALL(clReleaseKernel)
STRIDESCOPE_LIBRARY_CALL(clSetKernelArg)
STRIDESCOPE_LIBRARY_CALL(clGetKernelInfo)
STRIDESCOPE_LIBRARY_CALL(clGetKernelArgInfo)
STRIDESCOPE_LIBRARY_CALL(clGetKernelWorkGroupInfo)
STRIDESCOPE_LIBRARY_CALL(clEnqueueNDRangeKernel)
STRIDESCOPE_LIBRARY_CALL(clEnqueueTask)

STRIDESCOPE_CALL_FOR_VALUE(clCreateContext)
STRIDESCOPE_CALL_FOR_VALUE(clCreateContextFromType)
STRIDESCOPE_CALL_FOR_VALUE(clCreateCommandQueue)
STRIDESCOPE_CALL_FOR_VALUE(clCreateCommandQueueWithProperties)
STRIDESCOPE_CALL_FOR_VALUE(clCreateUserEvent)
STRIDESCOPE_CALL_FOR_VALUE(clCreateBuffer)
STRIDESCOPE_CALL_FOR_VALUE(clCreateSubBuffer)
STRIDESCOPE_CALL_FOR_VALUE(clCreateImage)
STRIDESCOPE_CALL_FOR_VALUE(clCreateImage2D)
STRIDESCOPE_CALL_FOR_VALUE(clCreateImage3D)
STRIDESCOPE_CALL_FOR_VALUE(clCreateSampler)
STRIDESCOPE_CALL_FOR_VALUE(clEnqueueMapBuffer)
STRIDESCOPE_CALL_FOR_VALUE(clEnqueueMapImage)
STRIDESCOPE_CALL_FOR_VALUE(clCreateProgramWithSource)
STRIDESCOPE_CALL_FOR_VALUE(clCreateKernel)

STRIDESCOPE_EXPORT int clBuildProgram(uint64_t program, uint64_t device_count, uint64_t devices,
                                      uint64_t options, void (*notify)(uint64_t, void*), void* data) {
  constexpr int build_failure = -11;
  const int status = forward_to_library(__func__, {program, device_count, devices, options});
  if (notify != nullptr && (status == 0 || status == build_failure)) notify(program, data);
  return status;
}

// All work is done by the time its call returns, so a callback is due at once.
STRIDESCOPE_EXPORT int clSetEventCallback(uint64_t event, int stage, void (*notify)(uint64_t, int, void*),
                                          void* data) {
  const int status =
      forward_to_library(__func__, {event, static_cast<uint64_t>(stage), reinterpret_cast<uint64_t>(notify)});
  if (status == 0) notify(event, stage, data);
  return status;
}

// No extension of ours has functions.
STRIDESCOPE_EXPORT void* clGetExtensionFunctionAddress() { return nullptr; }
STRIDESCOPE_EXPORT void* clGetExtensionFunctionAddressForPlatform() { return nullptr; }

}  // namespace stridescope::runtime
