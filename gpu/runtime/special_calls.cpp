// The calls that cannot be forwarded as they are: they take structs by value, return something other than an
// error, or have work to do inside the program. The types are declared here to suit any toolkit's version.
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/runtime/channel.h"
#include "gpu/runtime/forward.h"

// A call, and its second name for programs built with a default stream for each thread. The answer is an
// expression in `name`, which the debugger knows the call by.
#define STRIDESCOPE_TWICE(call, known_as, suffix, parameters, ...) \
  STRIDESCOPE_EXPORT int call parameters {                         \
    const char* const name = known_as;                             \
    return __VA_ARGS__;                                            \
  }                                                                \
  STRIDESCOPE_EXPORT int call##suffix parameters {                 \
    const char* const name = known_as #suffix;                     \
    return __VA_ARGS__;                                            \
  }
#define STRIDESCOPE_LAUNCH(call, known_as)                                                    \
  STRIDESCOPE_TWICE(call, known_as, _ptsz,                                                    \
                    (const void* kernel, Dimensions grid, Dimensions block, void** arguments, \
                     size_t shared_bytes, void* stream),                                      \
                    forward(name, {address_of(kernel), address_of(&grid), address_of(&block), \
                                   address_of(arguments), shared_bytes, address_of(stream)}))

// For a call with more words than fit in a message, which has their address instead.
#define STRIDESCOPE_NINE_WORDS(call, suffix)                                                             \
  STRIDESCOPE_TWICE(call, #call, suffix,                                                                 \
                    (uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, \
                     uint64_t h, uint64_t i),                                                            \
                    forward_many(name, {a, b, c, d, e, f, g, h, i}))

namespace stridescope::runtime {

struct ChannelFormat {
  int x, y, z, w, kind;
};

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

void call_host_function(const protocol::HostCall& call, void* stream) {
  if (call.takes_status != 0) {
    reinterpret_cast<void (*)(void*, int, void*)>(call.function)(stream, 0, pointer_to(call.data));
  } else {
    reinterpret_cast<void (*)(void*)>(call.function)(pointer_to(call.data));
  }
}

// All earlier work is done by the time a call returns, so a callback is due at once.
int run_callback(const char* name, void* stream, protocol::HostCall call) {
  const int error = forward(name, {address_of(stream), address_of(&call)});
  if (error != 0 || call.function == 0) return error;
  call_host_function(call, stream);
  return forward(protocol::callback_end_call, {});
}

int run_graph(const char* name, void* graph, void* stream) {
  protocol::HostCall call;
  int error = forward(name, {address_of(graph), address_of(stream), address_of(&call)});
  while (error == 0 && call.function != 0) {
    call_host_function(std::exchange(call, {}), stream);
    error = forward(protocol::resume_graph_call, {address_of(&call)});
  }
  return error;
}

int forward_many(const char* name, const protocol::LibraryArguments& words) {
  return forward(name, {address_of(&words)});
}

// The stand-in has only one of the driver's functions.
int find_driver_function(const char* symbol, void** function, int* status) {
  if (std::string_view(symbol) != "cuTensorMapEncodeTiled")
    return forward(protocol::named_call, {address_of(symbol)});
  *function = dlsym(RTLD_DEFAULT, symbol);
  if (status != nullptr) *status = 0;
  return 0;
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

STRIDESCOPE_LAUNCH(cudaLaunchKernel, "cudaLaunchKernel")
STRIDESCOPE_LAUNCH(__cudaLaunchKernel, "cudaLaunchKernel")
STRIDESCOPE_LAUNCH(cudaLaunchCooperativeKernel, "cudaLaunchCooperativeKernel")

STRIDESCOPE_EXPORT int cudaMalloc3D(PitchedPointer* result, Extent extent) {
  return forward(__func__, {address_of(result), extent.width, extent.height, extent.depth});
}

STRIDESCOPE_EXPORT ChannelFormat cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

STRIDESCOPE_EXPORT int cudaMalloc3DArray(void* result, const ChannelFormat* format, Extent extent,
                                         unsigned flags) {
  return forward(__func__,
                 {address_of(result), address_of(format), extent.width, extent.height, extent.depth, flags});
}

STRIDESCOPE_NINE_WORDS(cudaMemcpy2DArrayToArray, _ptds)
STRIDESCOPE_NINE_WORDS(cudaMemcpy2DToArrayAsync, _ptsz)
STRIDESCOPE_NINE_WORDS(cudaMemcpy2DFromArrayAsync, _ptsz)

STRIDESCOPE_EXPORT int cudaGetDriverEntryPoint(const char* symbol, void** function, uint64_t /*flags*/,
                                               int* status) {
  return find_driver_function(symbol, function, status);
}

STRIDESCOPE_EXPORT int cudaGetDriverEntryPointByVersion(const char* symbol, void** function,
                                                        unsigned /*version*/, uint64_t /*flags*/,
                                                        int* status) {
  return find_driver_function(symbol, function, status);
}

STRIDESCOPE_TWICE(cudaMemset3D, "cudaMemset3D", _ptds, (PitchedPointer target, unsigned value, Extent extent),
                  forward(name, {address_of(&target), value, address_of(&extent), 0}))
STRIDESCOPE_TWICE(cudaMemset3DAsync, "cudaMemset3DAsync", _ptsz,
                  (PitchedPointer target, unsigned value, Extent extent, void* stream),
                  forward(name, {address_of(&target), value, address_of(&extent), address_of(stream)}))

STRIDESCOPE_TWICE(cudaLaunchHostFunc, STRIDESCOPE_CALLBACK_CALL, _ptsz,
                  (void* stream, uint64_t function, uint64_t data),
                  run_callback(name, stream, {function, data, 0}))
STRIDESCOPE_TWICE(cudaStreamAddCallback, STRIDESCOPE_CALLBACK_CALL, _ptsz,
                  (void* stream, uint64_t function, uint64_t data),
                  run_callback(name, stream, {function, data, 1}))
STRIDESCOPE_TWICE(cudaGraphLaunch, "cudaGraphLaunch", _ptsz, (void* graph, void* stream),
                  run_graph(name, graph, stream))

STRIDESCOPE_EXPORT int cudaPeekAtLastError() { return last_error(); }

STRIDESCOPE_EXPORT int cudaGetLastError() {
  const int error = last_error();
  clear_last_error();
  return error;
}

STRIDESCOPE_EXPORT const char* cudaGetErrorName(int error) { return error_text(__func__, error); }
STRIDESCOPE_EXPORT const char* cudaGetErrorString(int error) { return error_text(__func__, error); }

}  // namespace stridescope::runtime
