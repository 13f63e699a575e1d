// Carries out a copy or a memset, in whichever form the program asked for it.
#pragma once

#include <cstdint>

#include "gpu/analysis/checks/copy_sizes.h"
#include "gpu/program/cudart/calls.h"

namespace stridescope::program {

// `kind` is a cudaMemcpyKind, or should be.
void transfer(Device& device, const StatedSide& stated_to, const StatedSide& stated_from,
              const StatedExtent& extent, int kind);
void set_bytes(Device& device, const StatedSide& stated_to, const StatedExtent& extent, int value);
void copy_flat(Device& device, uint64_t to, uint64_t from, uint64_t size_bytes, int kind);

// For a copy or a memset that goes into a stream or a graph.
GraphNode transfer_node(NodeKind kind, std::function<void(Device&)> move_bytes);
GraphNode volume_copy_node(Device& device, HostAddress parameters);

}  // namespace stridescope::program
