// The table of the runtime calls that we answer, and the state of the device that they act on.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gpu/program/binary/takeover.h"
#include "gpu/program/build/toolkit_types.h"
#include "gpu/program/cudart/call_context.h"
#include "gpu/program/cudart/graph.h"
#include "gpu/program/cudart/library_state.h"
#include "gpu/program/cudart/mirrors.h"
#include "gpu/program/cudart/modules.h"
#include "gpu/program/host/receiver.h"

namespace stridescope::program {

struct StreamState {
  unsigned flags = 0;
  int priority = 0;
  StreamId id = legacy_stream;
};

struct EventState {
  bool timed = true;
  std::optional<double> recorded_seconds;
  EventId id = 0;
  std::string name;
};

// How the call in hand hands its work over.
struct Submission {
  StreamId stream = legacy_stream;
  bool is_asynchronous = false;
  bool never_waits = false;  // Not even for a copy to pageable memory.
};

// A CUDA array is a pitched buffer with no padding.
struct CudaArray {
  BufferId buffer = no_buffer;
  ElementType texel;
  cudaExtent extent{};  // As it was asked for, with zeros for the axes that it lacks.
  unsigned flags = 0;
};

// What a texture or a surface was made from, for the calls that ask.
struct TextureObject {
  Bytes resource;
  Bytes sampling;
};

struct BufferNames {
  int live = 0;
  int given = 0;
};

// An allocation whose address went into a parameter passed by value.
struct LostAllocation {
  BufferId buffer = no_buffer;
  std::string function;
};

struct Crash {
  int signal = 0;
  SourceLine where;
  std::string detail;  // "writing through a null pointer"
};

// What is known of a program before it runs.
struct ProgramFacts {
  std::string executable;
  std::string name;  // For messages.
  std::string stand_in_path;
  bool is_prebuilt = false;
  int architecture = 0;  // Of the device: 75 for compute capability 7.5.
};

namespace opencl {
struct State;
}  // namespace opencl

struct Device {
  Device(CallContext& running, ProgramSources& own_files, ProgramFacts facts, ToolkitTypes& types)
      : context(running),
        sources(own_files),
        program(std::move(facts)),
        toolkit_types(types),
        takeover(running.process(), program.stand_in_path),
        mirrors(running),
        modules(running, mirrors, own_files, program.architecture),
        receivers(running.process()) {}

  CallContext& context;
  ProgramSources& sources;
  ProgramFacts program;
  ToolkitTypes& toolkit_types;
  Takeover takeover;
  Mirrors mirrors;
  Modules modules;
  ReceiverFinder receivers;

  bool uses_cuda = false;
  int64_t shared_opt_in_bytes = device_limits::shared_opt_in_bytes;
  int runtime_version = 0;  // 13000 for CUDA 13.0.

  std::map<DeviceAddress, std::string> live_allocations;  // With the name that was found for each.
  int64_t allocated_bytes = 0;
  std::unordered_map<std::string, BufferNames> names;
  std::optional<LostAllocation> lost_allocation;
  std::map<BufferId, unsigned> pinned_flags;

  Handle next_handle = 0x1000;
  std::map<Handle, StreamState> streams;
  std::map<Handle, EventState> events;
  std::map<uint32_t, StreamId> thread_streams;  // Each host thread's own default stream.
  StreamId stream_count = 0;
  EventId event_count = 0;
  std::map<Handle, CudaArray> arrays;
  std::map<DeviceAddress, TextureObject> textures;
  DeviceAddress grid_workspace = 0;
  Graphs graphs;
  Libraries libraries;
  opencl::State* opencl = nullptr;
  // For guarded memory that no buffer stands for. It takes the address, and whether it was written.
  std::function<void(HostAddress, bool)> on_other_access;
  Submission submission;
  StreamId callback_stream = no_stream;
  std::optional<bool> can_signal;  // The sources have the means for a callback to tell the host that it ran.
  std::map<int, uint64_t> limits;
  unsigned flags = 0;
  int cache_preference = 0;

  int64_t launch_count = 0;
  std::optional<Crash> crash;
};

// A call succeeds unless its answer throws CallFailed.
struct CallEntry {
  std::string_view name;
  void (*answer)(Device&, const protocol::Arguments&) = nullptr;
  bool needs_device = true;  // After a kernel's fault it gives that error, and is not answered.
};

// Hands the call's words to an answer as the parameters that it declares.
template <size_t Count, class Result, class... Parameters>
Result call_with_words(Result (*answer)(Device&, Parameters...), Device& device,
                       const std::array<uint64_t, Count>& words) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return answer(device, static_cast<Parameters>(std::get<Index>(words))...);
  }(std::index_sequence_for<Parameters...>());
}

template <auto Answer>
CallEntry entry(std::string_view name) {
  return {name,
          [](Device& device, const protocol::Arguments& words) { call_with_words(Answer, device, words); }};
}

template <auto Answer>
CallEntry entry_without_context(std::string_view name) {
  return {name, entry<Answer>(name).answer, false};
}

// For hints, which change no result.
inline void accept(Device& /*device*/) {}

std::vector<CallEntry> allocation_calls();
std::vector<CallEntry> array_calls();
std::vector<CallEntry> array_copy_calls();
std::vector<CallEntry> blas_handle_calls();
std::vector<CallEntry> blas_product_calls();
std::vector<CallEntry> blas_sum_calls();
std::vector<CallEntry> copy_calls();
std::vector<CallEntry> crash_calls();
std::vector<CallEntry> device_calls();
std::vector<CallEntry> graph_building_calls();
std::vector<CallEntry> graph_capture_calls();
std::vector<CallEntry> graph_launch_calls();
std::vector<CallEntry> host_access_calls();
std::vector<CallEntry> kernel_calls();
std::vector<CallEntry> object_calls();
std::vector<CallEntry> pointer_calls();
std::vector<CallEntry> random_calls();
std::vector<CallEntry> stream_calls();
std::vector<CallEntry> tensor_map_calls();
std::vector<CallEntry> texture_calls();

Handle new_handle(Device& device);

// These refuse the call.
Handle new_handle(Device& device, HostAddress result, std::string_view what);
[[noreturn]] void refuse_handle(Device& device, Handle handle, std::string_view what,
                                std::string_view creator, cudaError_t error = cudaErrorInvalidResourceHandle);
StreamId find_stream(Device& device, Handle stream);
// For work that is due now, which a capture forbids.
StreamId require_stream(Device& device, Handle stream);
bool is_blocking_stream(Device& device, Handle stream);
StepResult run_launch(Device& device, Launch launch, StreamId stream);
// Does the node's work now, unless the stream is being captured.
void submit(Device& device, Handle stream, const GraphNode& node);
StreamId open_stream(Device& device, bool blocking, std::string name);
void check_device_number(Device& device, int number);
const Buffer& require_symbol(Device& device, HostAddress symbol);

void enter_callback(Device& device, StreamId stream);
void leave_callback(Device& device);
// These throw CallFailed where the step is refused.
const Buffer& add_buffer(Device& device, Allocate request, const std::string& name,
                         StreamId stream = no_stream);
void remove_buffer(Device& device, DeviceAddress address, StreamId stream = no_stream);
void free_all_allocations(Device& device);
// What a call that is there to do something else waits for: a stream, or with no_stream all of them.
void imply_wait(Device& device, StreamId stream);
// As cudaDeviceGetLimit gives it.
uint64_t limit_of(const Device& device, int limit);
// With no place yet. `address` is just outside the managed or pinned buffer.
Finding host_overrun_finding(const Buffer& buffer, DeviceAddress address, std::string_view verb);

}  // namespace stridescope::program
