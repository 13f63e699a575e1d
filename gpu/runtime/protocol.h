// What the stand-in runtime and the debugger say to each other. The program sends a Call, then carries out
// Orders until one finishes the call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace stridescope::protocol {

// Set where the program's descriptor 3 leads to the debugger.
inline constexpr const char* channel_variable = "STRIDESCOPE_CHANNEL";
// The path of NVIDIA's own runtime, which is asked for nothing but the texts of errors.
inline constexpr const char* cudart_variable = "STRIDESCOPE_CUDART";

// A macro, so that a suffix can be joined to it.
#define STRIDESCOPE_CALLBACK_CALL "runCallback"

// As the loader is asked for it, by a program that is linked with it or through LD_PRELOAD.
inline constexpr const char* runtime_file_name = "libstridescope_runtime.so";
// Two of its exports. One takes the name of a library's function, and the other a number that stands for one.
inline constexpr const char* named_call_export = "stridescope_library_call";
inline constexpr const char* numbered_call_export = "stridescope_numbered_call";

// Calls of the stand-in's own making, beside CUDA's.
inline constexpr const char* start_call = "start";       // The stand-in's load bias.
inline constexpr const char* crash_call = "crash";       // Signal, address, is a write, registers, count.
inline constexpr const char* host_free_call = "free";    // A device address that free() was given.
inline constexpr const char* add_code_call = "addCode";  // Module handle, fat binary wrapper.
inline constexpr const char* add_object_call =
    "addObject";  // Path, which is empty for the executable; load bias.
inline constexpr const char* named_call = "namedCall";
inline constexpr const char* numbered_call = "numberedCall";
inline constexpr const char* callback_call = STRIDESCOPE_CALLBACK_CALL;  // Stream, HostCall.
inline constexpr const char* callback_end_call = "endCallback";
inline constexpr const char* resume_graph_call = "resumeGraph";  // HostCall, after one of a host node.
inline constexpr const char* host_access_call = "hostAccess";    // Address, size, is a write.
inline constexpr const char* overrun_call = "hostOverrun";  // Address, is a write, was found only afterwards.
inline constexpr const char* unguarded_call = "unguarded";  // The memory whose guard ran out of steps.

using Arguments = std::array<uint64_t, 8>;
// A library's call has the address of these as its one argument. A floating number comes as a double's bits.
// A result that is no status comes back in the last.
using LibraryArguments = std::array<uint64_t, 23>;

// A host function that is due, unless the debugger clears it: it has then become a graph's node.
struct HostCall {
  uint64_t function = 0;
  uint64_t data = 0;
  uint64_t takes_status = 0;  // It is of cudaStreamAddCallback.
};

struct Frame {
  uint64_t instruction = 0;    // Inside the call, or the instruction that faulted.
  uint64_t stack_pointer = 0;  // There. It is also the canonical frame address of the frame before.
};

struct Call {
  std::array<char, 64> name{};
  Arguments arguments{};
  uint32_t from_forked_process = 0;
  uint32_t thread = 0;
  uint32_t can_guard = 0;
  uint32_t frame_count = 0;
  std::array<Frame, 64> frames{};
  // The used part of the thread's stack. Most arguments point into its top, so that comes along.
  uint64_t stack_start = 0;
  uint64_t stack_end = 0;
  std::array<std::byte, 2048> stack_top{};
};

// Bytes of the program's memory, in rows and slices.
struct Area {
  uint64_t address = 0;
  uint64_t row_bytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
  uint64_t pitch_bytes = 0;
  uint64_t slice_pitch_bytes = 0;

  [[nodiscard]] uint64_t packed_bytes() const { return row_bytes * rows * slices; }
};

struct Span {
  uint64_t address = 0;
  uint64_t size_bytes = 0;
};

// "Takes" is what follows the order, "gives" what the program answers.
enum class Action : uint64_t {
  finish,      // Takes an Outcome and the text that it announces.
  read,        // Gives the area, packed, and a word: whether all of it could be read.
  write,       // Takes the area, packed. Gives a word: whether all of it could be written.
  write_sure,  // The same with no answer.
  write_code,  // As `write`, over instructions.
  heap_block,  // Gives the Span of the heap block around the address; empty if there is none.
  map,         // Makes device addresses usable. Gives a word: whether it could.
  unmap,
  watch,  // From now on, changes in this memory are found by comparing it with a copy, which starts as zeros.
  unwatch,
  changes,    // Gives a Span and its bytes for each changed run in the area, and then an empty Span.
  merge,      // Takes what watched memory holds on the device, and stores the bytes that changed there.
  guard_end,  // From now on, accesses between the memory's end and its page's are reported.
  guard,      // Takes BusyCounts and so many Spans of the memory: the host's accesses to them are reported.
  unguard,
  allocate,  // Gives the address of so many bytes of new pages, or 0.
  release,
};

struct BusyCounts {
  uint64_t read = 0;  // These come first, and may still be read.
  uint64_t written = 0;
};

struct Order {
  Action action = Action::finish;
  Area area;
};

struct Outcome {
  int32_t error = 0;
  int32_t sticky_error = 0;    // What cudaGetLastError gives from now on, whatever else happens.
  uint64_t printed_bytes = 0;  // Of kernels' output, for the program's stdout.
};

}  // namespace stridescope::protocol
