// The calls that cannot be forwarded as they are: they take structs by value, return something other than an
// error, or have work to do inside the program. The types are declared here to suit any toolkit's version.
#include <dlfcn.h>

#include <cstdlib>
#include <vector>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/forward.h"

// A second name for programs built with a default stream for each thread.
#define STRIDESCOPE_ALIAS(name, suffix) \
  STRIDESCOPE_EXPORT decltype(name) name##suffix __attribute__((alias(#name)))

namespace stridescope::runtime {

struct Dimensions {
  unsigned x, y, z;
};

struct Extent {
  size_t width, height, depth;
};

struct PitchedPointer {
  void* pointer;
  size_t pitch, width, height;
};

namespace {

struct Configuration {
  Dimensions grid;
  Dimensions block;
  size_t shared_bytes;
  void* stream;
};

// A stack, since a launch's arguments may launch too. It is never destroyed, for launches in destructors.
std::vector<Configuration>& configurations() {
  thread_local auto& pending = *new std::vector<Configuration>;
  return pending;
}

const char* error_text(const char* function, int error) {
  const char* path = secure_getenv(protocol::cudart_variable);
  static void* const cudart = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  void* const found = cudart == nullptr ? nullptr : dlsym(cudart, function);
  if (found != nullptr) return reinterpret_cast<const char* (*)(int)>(found)(error);
  forward(function, {});
  return "";
}

}  // namespace

STRIDESCOPE_EXPORT void* __cudaRegisterFatBinary(void* wrapper) {
  forward(protocol::add_code_call, {address_of(wrapper), address_of(wrapper)});
  return wrapper;
}

STRIDESCOPE_EXPORT void __cudaRegisterFatBinaryEnd(void* /*module*/) {}
STRIDESCOPE_EXPORT void __cudaUnregisterFatBinary(void* /*module*/) {}

// Takes the place of the device linker's output: all relocatable units become one module.
STRIDESCOPE_EXPORT void stridescope_register_unit(void (*register_names)(void*), void* wrapper) {
  static char module = 0;
  forward(protocol::add_code_call, {address_of(&module), address_of(wrapper)});
  register_names(&module);
}

STRIDESCOPE_EXPORT char __cudaInitModule(void* module) {
  forward(__func__, {address_of(module)});
  return 1;
}

STRIDESCOPE_EXPORT unsigned __cudaPushCallConfiguration(Dimensions grid, Dimensions block,
                                                        size_t shared_bytes, void* stream) {
  configurations().push_back({grid, block, shared_bytes, stream});
  return 0;
}

STRIDESCOPE_EXPORT int __cudaPopCallConfiguration(Dimensions* grid, Dimensions* block, size_t* shared_bytes,
                                                  void** stream) {
  if (configurations().empty()) return forward(__func__, {});
  const Configuration last = configurations().back();
  configurations().pop_back();
  *grid = last.grid;
  *block = last.block;
  *shared_bytes = last.shared_bytes;
  *stream = last.stream;
  return 0;
}

// A kernel's handle is its host function.
STRIDESCOPE_EXPORT int __cudaGetKernel(const void** handle, const void* function) {
  *handle = function;
  return 0;
}

STRIDESCOPE_EXPORT int cudaLaunchKernel(const void* kernel, Dimensions grid, Dimensions block,
                                        void** arguments, size_t shared_bytes, void* stream) {
  return forward(__func__, {address_of(kernel), address_of(&grid), address_of(&block), address_of(arguments),
                            shared_bytes, address_of(stream)});
}
STRIDESCOPE_ALIAS(cudaLaunchKernel, _ptsz);

STRIDESCOPE_EXPORT decltype(cudaLaunchKernel) __cudaLaunchKernel __attribute__((alias("cudaLaunchKernel")));
STRIDESCOPE_ALIAS(__cudaLaunchKernel, _ptsz);

STRIDESCOPE_EXPORT int cudaLaunchCooperativeKernel(const void* kernel, Dimensions grid, Dimensions block,
                                                   void** arguments, size_t shared_bytes, void* stream) {
  return forward(__func__, {address_of(kernel), address_of(&grid), address_of(&block), address_of(arguments),
                            shared_bytes, address_of(stream)});
}
STRIDESCOPE_ALIAS(cudaLaunchCooperativeKernel, _ptsz);

STRIDESCOPE_EXPORT int cudaMalloc3D(PitchedPointer* result, Extent extent) {
  return forward(__func__, {address_of(result), extent.width, extent.height, extent.depth});
}

STRIDESCOPE_EXPORT int cudaMemset3D(PitchedPointer target, unsigned value, Extent extent) {
  return forward(__func__, {address_of(&target), value, address_of(&extent), 0});
}
STRIDESCOPE_ALIAS(cudaMemset3D, _ptds);

STRIDESCOPE_EXPORT int cudaMemset3DAsync(PitchedPointer target, unsigned value, Extent extent, void* stream) {
  return forward(__func__, {address_of(&target), value, address_of(&extent), address_of(stream)});
}
STRIDESCOPE_ALIAS(cudaMemset3DAsync, _ptsz);

// All earlier work is done by the time a call returns, so a callback is due at once.
STRIDESCOPE_EXPORT int cudaLaunchHostFunc(void* stream, void (*function)(void*), void* data) {
  const int error = forward(protocol::callback_call, {address_of(stream)});
  if (error == 0 && function != nullptr) function(data);
  return error;
}
STRIDESCOPE_ALIAS(cudaLaunchHostFunc, _ptsz);

STRIDESCOPE_EXPORT int cudaStreamAddCallback(void* stream, void (*function)(void*, int, void*), void* data) {
  const int error = forward(protocol::callback_call, {address_of(stream)});
  if (error == 0 && function != nullptr) function(stream, 0, data);
  return error;
}
STRIDESCOPE_ALIAS(cudaStreamAddCallback, _ptsz);

STRIDESCOPE_EXPORT int cudaPeekAtLastError() { return last_error(); }

STRIDESCOPE_EXPORT int cudaGetLastError() {
  const int error = last_error();
  clear_last_error();
  return error;
}

STRIDESCOPE_EXPORT const char* cudaGetErrorName(int error) { return error_text(__func__, error); }
STRIDESCOPE_EXPORT const char* cudaGetErrorString(int error) { return error_text(__func__, error); }

}  // namespace stridescope::runtime
