// Graphs that are built by hand.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/cudart/transfer.h"

namespace stridescope::program {
namespace {

size_t place_in_list(Device& device, const Graph& graph, HostAddress list, uint64_t index) {
  return place_of_node(device, graph,
                       device.context.take<Handle>(list + index * sizeof(Handle), "the nodes"));
}

void create_graph(Device& device, HostAddress result) {
  device.graphs.built[new_handle(device, result, "the graph")];
}

void destroy_graph(Device& device, Handle graph) {
  require_graph(device, graph);
  if (device.graphs.captures.contains(graph))
    device.context.refuse_argument(cudaErrorIllegalState, "is given a graph that is still being captured");
  device.graphs.built.erase(graph);
}

void clone_graph(Device& device, HostAddress result, Handle original) {
  Graph clone = require_graph(device, original);
  for (GraphNode& node : clone) node.handle = new_handle(device);
  device.graphs.built[new_handle(device, result, "the graph")] = std::move(clone);
}

void list_nodes(Device& device, Handle handle, HostAddress list, HostAddress count) {
  const Graph& graph = require_graph(device, handle);
  const uint64_t room = list == 0 ? 0 : device.context.take<uint64_t>(count, "the count");
  for (uint64_t n = 0; n < room; ++n)
    device.context.give(list + n * sizeof(Handle), n < graph.size() ? graph[n].handle : 0, "the nodes");
  device.context.give(count, list == 0 ? graph.size() : std::min(room, graph.size()), "the count");
}

// Every call that adds a node starts with its handle, the graph, and the nodes that it follows.
void add_by_hand(Device& device, const protocol::Arguments& words, GraphNode node) {
  Graph& graph = require_graph(device, words[1]);
  for (uint64_t n = 0; n < words[3]; ++n) {
    if (!node.after.insert(place_in_list(device, graph, words[2], n)).second)
      device.context.refuse_argument(cudaErrorInvalidValue, "is given the same dependency twice");
  }
  device.context.check_host_pointer(words[0], "the node");
  device.context.give(words[0], add_node(device, graph, std::move(node)).handle, "the node");
}

template <auto MakeNode>
CallEntry entry_that_adds(std::string_view name) {
  return {name, [](Device& device, const protocol::Arguments& words) {
            add_by_hand(device, words, MakeNode(device, words[4]));
          }};
}

GraphNode empty_node(Device& /*device*/, HostAddress /*unused*/) { return {}; }

GraphNode host_node(Device& device, HostAddress parameters) {
  const auto [function, data] = device.context.take<std::array<uint64_t, 2>>(parameters, "the parameters");
  if (function == 0) device.context.refuse_argument(cudaErrorInvalidValue, "is given no function");
  return {.kind = NodeKind::host, .host_call = {function, data}};
}

GraphNode fill_node(Device& device, HostAddress parameters) {
  const auto fill = device.context.take<cudaMemsetParams>(parameters, "the parameters");
  const uint64_t element_bytes = fill.elementSize;
  if (element_bytes != 1 && element_bytes != 2 && element_bytes != 4)
    device.context.refuse_argument(cudaErrorInvalidValue, "is given an elementSize that is not 1, 2 or 4");
  const auto value = static_cast<uint8_t>(fill.value);
  for (uint64_t n = 1; n < element_bytes; ++n) {
    if (static_cast<uint8_t>(fill.value >> 8 * n) != value)
      device.context.give_up_on("a memset node whose value is not one byte repeated is not supported");
  }
  const StatedExtent extent{fill.height > 1 ? CopyForm::rows : CopyForm::flat, fill.width * element_bytes,
                            fill.height};
  const StatedSide to{reinterpret_cast<uint64_t>(fill.dst), fill.height > 1 ? fill.pitch : extent.row_bytes,
                      fill.height};
  return transfer_node(NodeKind::fill, [=](Device& running) { set_bytes(running, to, extent, value); });
}

void add_flat_copy(Device& device, const protocol::Arguments& words) {
  add_by_hand(device, words, transfer_node(NodeKind::copy, [words](Device& running) {
                copy_flat(running, words[4], words[5], words[6], static_cast<int>(words[7]));
              }));
}

// CUDA 13 gave the name to what was the second version, which also takes data for each edge.
void add_edges(Device& device, Handle handle, HostAddress from, HostAddress to, uint64_t fourth,
               uint64_t fifth) {
  const bool has_data = device.context.has_suffix("_v2") || device.runtime_version >= 13000;
  const uint64_t count = has_data ? fifth : fourth;
  Graph& graph = require_graph(device, handle);
  for (uint64_t n = 0; n < count; ++n) {
    if (has_data && fourth != 0 &&
        device.context.take<uint64_t>(fourth + n * sizeof(uint64_t), "the edges") != 0)
      device.context.give_up_on("edges that let a node start early are not supported");
    const size_t later = place_in_list(device, graph, to, n);
    if (!graph[later].after.insert(place_in_list(device, graph, from, n)).second)
      device.context.refuse_argument(cudaErrorInvalidValue, "is given an edge that the graph already has");
  }
}

void set_kernel_parameters(Device& device, Handle node, HostAddress parameters) {
  for (auto& [handle, graph] : device.graphs.built) {
    const auto found = std::ranges::find(graph, node, &GraphNode::handle);
    if (found == graph.end() || found->kind != NodeKind::kernel) continue;
    found->work = kernel_node(device, parameters).work;
    found->path = device.context.path();
    return;
  }
  refuse_handle(device, node, "a kernel's node", "cudaGraphAddKernelNode", cudaErrorInvalidValue);
}

}  // namespace

Graph& require_graph(Device& device, Handle graph) {
  const auto found = device.graphs.built.find(graph);
  if (found != device.graphs.built.end()) return found->second;
  if (device.graphs.has_lost_one) throw CallFailed(cudaErrorInvalidValue);
  refuse_handle(device, graph, "a graph", "cudaGraphCreate or cudaStreamEndCapture", cudaErrorInvalidValue);
}

size_t place_of_node(Device& device, const Graph& graph, Handle node) {
  // Handles rise.
  const auto found = std::ranges::lower_bound(graph, node, {}, &GraphNode::handle);
  if (found == graph.end() || found->handle != node)
    device.context.refuse_argument(cudaErrorInvalidValue, "is given a node that is not in that graph");
  return static_cast<size_t>(found - graph.begin());
}

GraphNode& add_node(Device& device, Graph& graph, GraphNode node) {
  node.handle = new_handle(device);
  node.path = device.context.path();
  node.call = device.context.call_name();
  return graph.emplace_back(std::move(node));
}

std::vector<CallEntry> graph_building_calls() {
  return {entry<create_graph>("cudaGraphCreate"),
          entry<destroy_graph>("cudaGraphDestroy"),
          entry<clone_graph>("cudaGraphClone"),
          entry<list_nodes>("cudaGraphGetNodes"),
          entry_that_adds<empty_node>("cudaGraphAddEmptyNode"),
          entry_that_adds<kernel_node>("cudaGraphAddKernelNode"),
          entry_that_adds<volume_copy_node>("cudaGraphAddMemcpyNode"),
          {"cudaGraphAddMemcpyNode1D", add_flat_copy},
          entry_that_adds<fill_node>("cudaGraphAddMemsetNode"),
          entry_that_adds<host_node>("cudaGraphAddHostNode"),
          entry<add_edges>("cudaGraphAddDependencies"),
          entry<set_kernel_parameters>("cudaGraphKernelNodeSetParams")};
}

}  // namespace stridescope::program
