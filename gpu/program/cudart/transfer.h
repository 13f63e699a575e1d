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

StatedSide side_in_volume(const cudaPitchedPtr& volume, const cudaPos& position, const cudaExtent& extent);

// For a copy or a memset that goes into a stream or a graph.
GraphNode transfer_node(NodeKind kind, std::function<void(Device&)> move_bytes);
GraphNode volume_copy_node(Device& device, HostAddress parameters);

// A call in a stream has its answer without waiting, and the stream as its last argument.
template <auto Answer, size_t StreamIndex>
CallEntry entry_in_stream(std::string_view name) {
  return {name, [](Device& device, const protocol::Arguments& words) {
            const NodeKind kind =
                device.context.call_name().starts_with("cudaMemset") ? NodeKind::fill : NodeKind::copy;
            submit(device, std::get<StreamIndex>(words), transfer_node(kind, [words](Device& running) {
                     call_with_words(Answer, running, words);
                   }));
          }};
}

template <auto Answer>
void answer_in_default_stream(Device& device, const protocol::Arguments& words) {
  device.submission = {require_stream(device, 0), false};
  call_with_words(Answer, device, words);
}

template <auto Answer>
CallEntry entry_that_waits(std::string_view name) {
  return {name, [](Device& device, const protocol::Arguments& words) {
            device.context.synchronize();
            answer_in_default_stream<Answer>(device, words);
          }};
}

}  // namespace stridescope::program
