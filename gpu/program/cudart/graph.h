// A graph is a list of recorded work with edges. It is launched as streams and events, which are checked as
// ever.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/model/step.h"
#include "gpu/runtime/protocol.h"

namespace stridescope::program {

struct Device;
// A stream, an event, a memory pool, a graph or a node. The small numbers are CUDA's default streams.
using Handle = uint64_t;
// It holds all that it needs of the call that made it.
using StreamWork = std::function<void(Device&, StreamId)>;

enum class NodeKind : uint8_t { empty, kernel, copy, fill, host };

struct GraphNode {
  NodeKind kind = NodeKind::empty;
  StreamWork work;
  protocol::HostCall host_call;
  std::set<size_t> after;  // Places in the graph.
  Handle handle = 0;
  CallPath path;
  std::string call;
};

using Graph = std::vector<GraphNode>;

// An instantiated one. Nodes of which one follows another share a branch where they can.
struct ReadyGraph {
  Graph nodes;
  std::vector<size_t> order;
  std::vector<size_t> branch_of;   // By place.
  std::vector<StreamId> branches;  // None where there is only one, which runs in the launch's stream.
  EventId start = 0;               // The end's and then each node's come next.
  std::optional<StreamId> last_stream;
};

// A launch that waits for a host node's function to return.
struct GraphLaunch {
  Handle graph = 0;
  StreamId stream = legacy_stream;
  size_t next = 0;  // In ReadyGraph::order.
  int error = 0;
};

struct Capture {
  StreamId origin = legacy_stream;
  uint32_t thread = 0;
  int mode = 0;
  bool is_spoilt = false;
};

// What a stream's next node follows, or what an event stands for.
struct CapturePoint {
  Handle graph = 0;
  std::set<size_t> tails;
  bool is_blocking = false;
};

struct Graphs {
  std::map<Handle, Graph> built;
  std::map<Handle, ReadyGraph> ready;
  std::map<uint32_t, GraphLaunch> launches;  // By host thread.
  std::map<Handle, Capture> captures;        // By graph.
  std::map<StreamId, CapturePoint> capturing;
  std::map<Handle, CapturePoint> captured_events;
  bool has_lost_one = false;  // To a mistake that was reported, so the calls that lack it are not.
};

// These refuse the call.
Graph& require_graph(Device& device, Handle graph);
size_t place_of_node(Device& device, const Graph& graph, Handle node);

// It gets a handle, and the lines of the call in hand.
GraphNode& add_node(Device& device, Graph& graph, GraphNode node);
GraphNode kernel_node(Device& device, uint64_t parameters);

}  // namespace stridescope::program
