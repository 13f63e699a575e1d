// The steps that a run is made of. Scenarios, running programs and captures all come down to these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "gpu/base/source.h"
#include "gpu/model/buffer.h"
#include "gpu/model/finding.h"
#include "gpu/model/host_memory.h"
#include "gpu/model/kernel_description.h"
#include "gpu/model/kernel_heap.h"
#include "gpu/model/kernel_info.h"
#include "gpu/model/launch_shape.h"
#include "gpu/model/texture.h"

namespace stridescope {

// Modules are numbered from 0 in the order they were loaded.
using ModuleId = int32_t;

// Loads PTX and allocates its variables.
struct LoadModule {
  std::vector<std::string> ptx;     // Several units are linked, as with -rdc=true.
  std::vector<SourceFile> sources;  // The user's own files. Lines of any other file count as a library's.
  // Variables that live in an earlier allocation, as __managed__ ones do.
  struct Placement {
    std::string symbol;
    DeviceAddress address = 0;
  };
  std::vector<Placement> placements;
};

struct Allocate {
  std::string name;
  BufferKind kind = BufferKind::plain;
  Layout layout;  // Its slice pitch times its depth is the size.
  ElementType type;
  bool type_known = false;         // If not, the type and the row length are inferred from use.
  uint64_t variable_address = 0;   // Of the host variable that a program has the address written into.
  bool is_guessed = false;         // Its size is our guess, and not the user's word.
  std::optional<Texture> texture;  // What a buffer of that kind describes.
};

inline Allocate texture_allocation(std::string name, Texture texture) {
  return {.name = std::move(name),
          .kind = BufferKind::texture,
          .layout = Layout::flat({0, sizeof(TextureRecord)}),
          .texture = std::move(texture)};
}

// Gives a module's variable a name and a shape.
struct DescribeSymbol {
  DeviceAddress address = 0;
  std::string name;
  Layout layout;
  ElementType type;
};

struct Free {
  DeviceAddress address = 0;
};

// Added to the device address of pinned memory, where a copy takes it for the host's.
inline constexpr uint64_t pinned_mark = uint64_t{1} << 63;

// One side of a copy, as the caller stated it, right or wrong.
struct CopySide {
  uint64_t address = 0;  // A device address, or any other for the host.
  int64_t pitch_bytes = 0;
  int64_t slice_pitch_bytes = 0;
  // Of a host address: the heap block that it points into, measured from the address. Empty if unknown.
  ByteRange host_block;
};

enum class CopyForm : uint8_t { flat, rows, slices };  // cudaMemcpy, cudaMemcpy2D, cudaMemcpy3D

struct Copy {
  CopyForm form = CopyForm::flat;
  CopySide from;
  CopySide to;
  Index3 extent{0, 1, 1};  // Bytes, rows, slices.
  SharedBytes uploaded;    // The host's bytes, packed, where `from` is the host.
};

struct Fill {
  CopyForm form = CopyForm::flat;
  CopySide to;
  Index3 extent{0, 1, 1};  // Bytes, rows, slices.
  uint8_t value = 0;
};

// The host changed managed or mapped memory in place.
struct HostWrite {
  DeviceAddress address = 0;
  SharedBytes bytes;
};

struct Launch {
  ModuleId module = 0;
  std::string kernel;  // As in the PTX.
  LaunchShape shape;
  Bytes arguments;  // Laid out as KernelInfo::parameters says.
  int64_t shared_limit_bytes = device_limits::shared_bytes;
  int64_t heap_limit_bytes = kernel_heap::default_limit_bytes;
  int64_t stack_limit_bytes = 0;     // 0 where no program stands behind the launch, to set one.
  DeviceAddress grid_workspace = 0;  // Of a cooperative launch: where grid.sync() counts the blocks.
  Index3 global_offset;              // What OpenCL adds to each global id.
  int64_t dimensions = 3;            // As get_work_dim() gives them.
};

// Moves the sizes that stand in the kernel's arguments of shared memory into the launch's shape.
void size_shared_arguments(const KernelInfo& kernel, Launch& launch);

// Holds for the kernel's launches from here on.
struct DescribeKernel {
  ModuleId module = 0;
  std::string kernel;  // As in the PTX.
  std::vector<ParameterPart> parts;
  std::vector<ViewDeclaration> views;
};

// What a scenario says a buffer must hold at the end.
struct Verify {
  DeviceAddress address = 0;
  bool is_output = false;
  SharedBytes wanted;      // One byte an element, zero where it need not be written. Null: all of them.
  SharedBytes expected;    // The elements, packed. Null: any value will do.
  double tolerance = 0;    // Relative.
  bool read_flat = false;  // The values are compared as a flat copy would bring them back.
};

// Something that only the driver of the run can know, such as a compile error or a crash of the host code.
struct Report {
  Finding finding;
};

// The same for something that is left unchecked.
struct NoteUnchecked {
  Unchecked part;
  bool changed_run = false;  // A limit of ours made the program go another way, so there is no verdict.
};

// A program's streams are numbered from 1 in the order they were made, and its events from 0.
using StreamId = int32_t;
using EventId = int32_t;
inline constexpr StreamId legacy_stream = 0;
inline constexpr StreamId no_stream = -1;

// Recording, waiting and asking. All are about the step's stream, but for those of the host and an event.
enum class OrderKind : uint8_t {
  open_blocking,  // A new stream, which waits for the legacy stream and is waited for by it.
  open_non_blocking,
  record_event,
  stream_waits,  // For the event.
  host_waits_for_stream,
  host_waits_for_event,
  host_waits_for_all,
  query_stream,
  query_event,
  enter_callback,  // Until it is left, the host's accesses are the stream's.
  leave_callback,
};

struct Order {
  OrderKind kind = OrderKind::host_waits_for_all;
  EventId event = 0;
  std::string name;  // Of the new stream, or of the event.
  // By a call that is there to do something else. Such a new stream is a branch of the graph that `event`
  // starts.
  bool is_implied = false;
};

// The host touches managed or pinned memory that queued work may touch too.
struct HostAccess {
  DeviceAddress address = 0;
  int64_t size_bytes = 1;
  bool writes = false;
};

using Action = std::variant<LoadModule, Allocate, DescribeSymbol, Free, Copy, Fill, HostWrite, Launch, Verify,
                            Report, NoteUnchecked, Order, HostAccess, DescribeKernel>;

struct Step {
  Action action;
  CallPath path;
  StreamId stream = no_stream;     // With none, it is done at once and waits for nothing.
  bool host_waits = false;         // The call returns only once the step is done.
  std::optional<HostMemory> host;  // Of a program's first calls, and of its mistakes.
};

// What the CUDA runtime would make of a step.
enum class StepStatus : uint8_t {
  done,
  invalid_value,
  invalid_pitch,
  invalid_launch,
  out_of_memory,
  illegal_address,  // This and the next three leave a real context unusable.
  misaligned_address,
  assert_failed,
  trapped,
  abandoned,  // Unsupported, timed out or cancelled: the run cannot go on.
  not_ready,  // Of a query.
};

// The bytes of a managed or pinned buffer that the host must leave alone for now, in rising order.
struct BusyBytes {
  BufferId buffer = no_buffer;
  std::vector<ByteRange> read;  // By queued work. The host may still read them.
  std::vector<ByteRange> written;
};

struct StepResult {
  StepStatus status = StepStatus::done;
  ModuleId module = 0;            // Of LoadModule.
  DeviceAddress address = 0;      // Of Allocate.
  Bytes downloaded;               // Of a Copy to the host, packed.
  std::string printed;            // Of Launch.
  std::vector<BufferId> read;     // Of Launch.
  std::vector<BufferId> written;  // The buffers that the step changed.
  std::vector<BusyBytes> busy;    // Of each buffer for which they changed.
};

}  // namespace stridescope
