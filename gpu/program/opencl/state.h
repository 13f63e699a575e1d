// The objects of OpenCL that a program has made.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/analysis/checks/copy_sizes.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/program/program.h"
#include "gpu/toolchain/opencl_compiler.h"

namespace stridescope::program::opencl {

// No memory of the host's or the device's lies here, so a handle is never taken for a pointer.
inline constexpr Handle platform_handle = Handle{0xc1} << 36;
inline constexpr Handle device_handle = platform_handle + 16;
inline constexpr uint64_t base_alignment_bytes = 128;

struct ObjectType {
  std::string_view noun;
  int invalid = 0;  // The error for a handle that is none of these.
};

struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  Handle handle = 0;
  std::string name;
  cl_uint references = 1;
  int dependents = 0;       // They keep it alive.
  Object* owner = nullptr;  // Owners lead up to the context.
  CallPath released_at;

  [[nodiscard]] bool is_alive() const { return references > 0 || dependents > 0; }
  [[nodiscard]] const Object& context() const { return owner != nullptr ? owner->context() : *this; }
};

struct Context : Object {
  static constexpr ObjectType type{"a context", CL_INVALID_CONTEXT};
  std::vector<uint64_t> properties;
};

// For each stream, how many of its commands are over.
using Clock = std::map<StreamId, uint64_t>;

struct Event : Object {
  static constexpr ObjectType type{"an event", CL_INVALID_EVENT};
  Handle queue = 0;
  cl_command_type command = CL_COMMAND_USER;
  cl_int status = CL_SUBMITTED;
  std::optional<EventId> id;
  Clock clock;
  bool is_timed = false;
  double start_seconds = 0;
  double end_seconds = 0;

  [[nodiscard]] bool is_over() const { return status <= CL_COMPLETE; }
};

struct Queue : Object {
  static constexpr ObjectType type{"a command queue", CL_INVALID_COMMAND_QUEUE};
  // One that is out of order takes a stream for each line of commands that wait for each other.
  struct Lane {
    StreamId stream = no_stream;
    std::shared_ptr<Event> last;
  };

  cl_command_queue_properties properties = 0;
  std::vector<Lane> lanes;
  std::shared_ptr<Event> barrier;
};

struct Image {
  cl_image_format format{};
  cl_mem_object_type kind = CL_MEM_OBJECT_IMAGE2D;
  Index3 extent;
  uint64_t texel_bytes = 0;
  DeviceAddress descriptor = 0;
  StatedSide on_host;  // Its pitches there.
};

struct Memory : Object {
  static constexpr ObjectType type{"a memory object", CL_INVALID_MEM_OBJECT};
  struct Mapping {
    StatedSide on_host;
    StatedSide on_device;
    StatedExtent extent;
    bool is_written = false;
    SourceLine made_at;
  };

  cl_mem_flags flags = 0;
  DeviceAddress address = 0;
  uint64_t size_bytes = 0;
  BufferId buffer = no_buffer;
  Memory* parent = nullptr;  // Of a sub-buffer.
  std::optional<Image> image;
  HostAddress on_host = 0;  // The program's own pointer, or the pages that are lent to it for mapping.
  std::vector<Mapping> mappings;
  bool awaits_first_use = false;  // As a GPU does, it takes over the host's bytes only then.
  bool has_results = false;       // A kernel wrote it.
  CallPath unfetched_write;       // The launch, while the host has not asked for them.

  [[nodiscard]] Memory& whole() { return parent != nullptr ? *parent : *this; }
};

struct Sampler : Object {
  static constexpr ObjectType type{"a sampler", CL_INVALID_SAMPLER};
  cl_bool is_normalised = CL_FALSE;
  cl_addressing_mode addressing = CL_ADDRESS_NONE;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

struct Build : Object {
  static constexpr ObjectType type{"a program", CL_INVALID_PROGRAM};
  std::string source;
  std::string options;
  std::string log;
  cl_build_status status = CL_BUILD_NONE;
  ModuleId module = 0;
  std::vector<OpenclKernel> kernels;
};

struct Kernel : Object {
  static constexpr ObjectType type{"a kernel", CL_INVALID_KERNEL};
  struct Argument {
    Bytes value;  // Empty until it is set.
    Memory* memory = nullptr;
    bool was_refused = false;
  };

  ModuleId module = 0;
  OpenclKernel declared;
  std::shared_ptr<const KernelInfo> info;
  std::vector<Argument> arguments;
};

// A command that waits for the program to set a user event.
struct HeldCommand {
  std::shared_ptr<Event> event;
  std::vector<std::shared_ptr<Event>> awaited;
  StreamWork work;
  std::string call;
  CallPath path;
};

// The host's memory that a non-blocking copy uses.
struct Loan {
  protocol::Area area;
  bool is_written = false;
  size_t digest = 0;  // Of what was read there.
  bool is_guarded = false;
  StreamId stream = no_stream;
  uint64_t command = 0;
  BufferId buffer = no_buffer;
  CallPath path;
};

struct State {
  const ProgramRequest& request;
  const Sandbox* sandbox;
  const RunControl& control;

  bool is_used = false;
  bool has_failed = false;  // A call has, so a null handle after it is no new mistake.
  Handle last_handle = device_handle;
  std::map<Handle, std::shared_ptr<Object>> objects;
  std::map<StreamId, Clock> clocks;
  Clock host_clock;
  std::deque<HeldCommand> held;
  std::vector<Memory*> freed_while_held;
  std::vector<Loan> loans;
  std::map<std::pair<ModuleId, std::string>, std::vector<std::string>> views;  // Those last declared.
  std::optional<Build> own_build;
  std::vector<LoadModule> as_written;
  int unplaced_programs = 0;
};

std::vector<CallEntry> calls();
// Once the program has ended well.
void check_at_end(Device& device);

}  // namespace stridescope::program::opencl
