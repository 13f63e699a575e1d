// One allocation in device memory.
#pragma once

#include <cstdint>
#include <string>

#include "gpu/base/source.h"
#include "gpu/model/element_type.h"
#include "gpu/model/layout.h"

namespace stridescope {

// An address in our own virtual space, the same on both engines and in every run.
using DeviceAddress = uint64_t;

// Allocations are numbered from 0 in the order they were made; a number is never reused.
using BufferId = int32_t;
inline constexpr BufferId no_buffer = -1;

enum class BufferKind : uint8_t {
  plain,            // cudaMalloc, or a scenario's dense buffer.
  pitched,          // Its rows are known for certain, even where they happen to have no padding.
  managed,          // Shared with the host.
  mapped,           // Pinned host memory, which kernels can reach.
  device_symbol,    // A __device__ variable.
  constant_symbol,  // A __constant__ variable.
  internal,         // The compiler's own: string literals, tables of the maths library, vtables.
  heap,             // What malloc and new in a kernel take from.
  texture,          // The descriptor that a texture or surface object points to.
};

// Plain, pitched and heap memory starts unwritten. All memory starts as zeros.
constexpr bool starts_written(BufferKind kind) {
  return kind != BufferKind::plain && kind != BufferKind::pitched && kind != BufferKind::heap;
}

// Memory that the host can follow a pointer into.
constexpr bool is_shared_with_host(BufferKind kind) {
  return kind == BufferKind::managed || kind == BufferKind::mapped;
}

// Whether it makes sense to speak of its elements, and of covering them.
constexpr bool is_one_array(BufferKind kind) {
  return kind != BufferKind::internal && kind != BufferKind::heap && kind != BufferKind::texture;
}

struct Buffer {
  BufferId id = no_buffer;
  std::string name;
  BufferKind kind = BufferKind::plain;
  DeviceAddress address = 0;
  int64_t size_bytes = 0;
  // The engines use only the row bytes and the pitch of a pitched buffer. The rest is a view, free to change.
  Layout layout;
  ElementType type;
  int declared_scalar_bytes = 0;  // Where it was allocated as holding numbers: the size of one.
  CallPath allocated_at;
  bool freed = false;
};

}  // namespace stridescope
