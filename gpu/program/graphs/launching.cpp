// Instantiating a graph, which lays it out as branches, and launching it.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/cudart/calls.h"

namespace stridescope::program {
namespace {

ReadyGraph& require_ready(Device& device, Handle graph) {
  const auto found = device.graphs.ready.find(graph);
  if (found != device.graphs.ready.end()) return found->second;
  if (device.graphs.has_lost_one) throw CallFailed(cudaErrorInvalidValue);
  refuse_handle(device, graph, "an instantiated graph", "cudaGraphInstantiate", cudaErrorInvalidValue);
}

// As they were added, where the edges allow it. Those on or after a cycle are left out.
std::vector<size_t> running_order(const Graph& graph) {
  std::vector<std::vector<size_t>> followers(graph.size());
  std::vector<size_t> awaited(graph.size());
  std::set<size_t> due;
  for (size_t place = 0; place < graph.size(); ++place) {
    for (const size_t earlier : graph[place].after) followers[earlier].push_back(place);
    awaited[place] = graph[place].after.size();
    if (awaited[place] == 0) due.insert(place);
  }
  std::vector<size_t> order;
  while (!due.empty()) {
    order.push_back(due.extract(due.begin()).value());
    for (const size_t follower : followers[order.back()]) {
      if (--awaited[follower] == 0) due.insert(follower);
    }
  }
  return order;
}

// Returns how many there are.
size_t lay_out_branches(ReadyGraph& graph) {
  std::vector<size_t> tails;
  graph.branch_of.resize(graph.nodes.size());
  for (const size_t place : graph.order) {
    const std::set<size_t>& after = graph.nodes[place].after;
    const auto tail = std::ranges::find_if(
        after, [&](size_t earlier) { return tails[graph.branch_of[earlier]] == earlier; });
    graph.branch_of[place] = tail != after.end() ? graph.branch_of[*tail] : tails.size();
    if (tail == after.end()) tails.emplace_back();
    tails[graph.branch_of[place]] = place;
  }
  return tails.size();
}

void instantiate(Device& device, HostAddress result, Handle handle) {
  CallContext& context = device.context;
  const Graph& nodes = require_graph(device, handle);
  ReadyGraph graph{.nodes = nodes, .order = running_order(nodes), .start = device.event_count};
  if (graph.order.size() < nodes.size()) {
    device.graphs.has_lost_one = true;
    context.refuse_argument(cudaErrorInvalidValue, "is given a graph whose edges form a cycle");
  }
  const Handle ready = new_handle(device, result, "the instantiated graph");
  device.event_count += static_cast<EventId>(nodes.size()) + 2;
  const std::string name = device.receivers.find(context.stack(), result, "cudaGraphInstantiate").name;
  const size_t branches = lay_out_branches(graph);
  for (size_t n = 1; n <= branches && branches > 1; ++n) {
    graph.branches.push_back(++device.stream_count);
    context.apply(Order{OrderKind::open_non_blocking, graph.start,
                        fmt::format("branch {} of {}", n, name.empty() ? "a graph" : name), true},
                  graph.branches.back());
  }
  device.graphs.ready[ready] = std::move(graph);
}

void destroy_ready(Device& device, Handle graph) {
  require_ready(device, graph);
  device.graphs.ready.erase(graph);
}

void upload(Device& device, Handle graph) { require_ready(device, graph); }

void set_ready_kernel(Device& device, Handle handle, Handle node, HostAddress parameters) {
  Graph& nodes = require_ready(device, handle).nodes;
  GraphNode& kernel = nodes[place_of_node(device, nodes, node)];
  if (kernel.kind != NodeKind::kernel)
    device.context.refuse_argument(cudaErrorInvalidValue, "is given a node that is no kernel's");
  kernel.work = kernel_node(device, parameters).work;
  kernel.path = device.context.path();
}

// A failure is no mistake: programs try this first, and instantiate anew if it fails.
void update(Device& device, Handle handle, Handle newer, HostAddress result) {
  Graph& nodes = require_ready(device, handle).nodes;
  Graph changed = require_graph(device, newer);
  cudaGraphExecUpdateResultInfo outcome{};
  if (!std::ranges::equal(nodes, changed, {}, &GraphNode::after, &GraphNode::after)) {
    outcome.result = cudaGraphExecUpdateErrorTopologyChanged;
  } else if (!std::ranges::equal(nodes, changed, {}, &GraphNode::kind, &GraphNode::kind)) {
    outcome.result = cudaGraphExecUpdateErrorNodeTypeChanged;
  }
  if (result != 0) device.context.give(result, outcome, "the result");
  if (outcome.result != cudaGraphExecUpdateSuccess) throw CallFailed(cudaErrorGraphExecUpdateFailure);
  for (size_t place = 0; place < nodes.size(); ++place) changed[place].handle = nodes[place].handle;
  nodes = std::move(changed);
}

class Launcher {
 public:
  Launcher(Device& device, GraphLaunch launch)
      : device_(device), launch_(launch), graph_(require_ready(device, launch.graph)) {}

  // Each launch of a graph comes after its earlier ones.
  void begin() {
    if (graph_.last_stream.value_or(launch_.stream) != launch_.stream)
      order(OrderKind::stream_waits, end_event(), launch_.stream);
    graph_.last_stream = launch_.stream;
    if (!graph_.branches.empty()) order(OrderKind::record_event, graph_.start, launch_.stream);
  }

  void end_host_node() {
    const size_t place = graph_.order[launch_.next - 1];
    leave_callback(device_);
    end_node(place);
  }

  // Until the end, or until a host node's function is due.
  void go_on(HostAddress host_call) {
    while (launch_.next < graph_.order.size() && !device_.context.has_fault()) {
      const size_t place = graph_.order[launch_.next++];
      const GraphNode& node = graph_.nodes[place];
      begin_node(place);
      if (node.kind == NodeKind::host) {
        enter_callback(device_, stream_of(place));
        device_.context.give(host_call, node.host_call, "the function");
        device_.graphs.launches[device_.context.process().call().thread] = launch_;
        return;
      }
      if (node.work) run(node, stream_of(place));
      end_node(place);
    }
    finish();
  }

 private:
  [[nodiscard]] EventId end_event() const { return graph_.start + 1; }
  [[nodiscard]] EventId event_of(size_t place) const {
    return graph_.start + 2 + static_cast<EventId>(place);
  }
  [[nodiscard]] StreamId stream_of(size_t place) const {
    return graph_.branches.empty() ? launch_.stream : graph_.branches[graph_.branch_of[place]];
  }

  void order(OrderKind kind, EventId event, StreamId stream) {
    device_.context.apply(Order{kind, event, "", true}, stream);
  }

  void begin_node(size_t place) {
    if (graph_.branches.empty()) return;
    const std::set<size_t>& after = graph_.nodes[place].after;
    if (after.empty()) order(OrderKind::stream_waits, graph_.start, stream_of(place));
    for (const size_t earlier : after) {
      if (stream_of(earlier) != stream_of(place))
        order(OrderKind::stream_waits, event_of(earlier), stream_of(place));
    }
  }

  // On hardware the call that adds a faulty node fails, and the other nodes run.
  void run(const GraphNode& node, StreamId stream) {
    device_.context.speak_for(node.call, node.path);
    try {
      node.work(device_, stream);
    } catch (const CallFailed& failure) {
      if (launch_.error == cudaSuccess) launch_.error = failure.error();
    }
    device_.context.speak_for_itself();
  }

  void end_node(size_t place) {
    if (!graph_.branches.empty()) order(OrderKind::record_event, event_of(place), stream_of(place));
  }

  void finish() {
    std::map<StreamId, size_t> tails;
    for (size_t n = 0; n < launch_.next && !graph_.branches.empty(); ++n)
      tails[stream_of(graph_.order[n])] = graph_.order[n];
    for (const auto& [branch, place] : tails) order(OrderKind::stream_waits, event_of(place), launch_.stream);
    order(OrderKind::record_event, end_event(), launch_.stream);
    if (launch_.error != cudaSuccess) throw CallFailed(static_cast<cudaError_t>(launch_.error));
  }

  Device& device_;
  GraphLaunch launch_;
  ReadyGraph& graph_;
};

void launch_graph(Device& device, Handle graph, Handle stream, HostAddress host_call) {
  Launcher launcher(device, {graph, require_stream(device, stream)});
  launcher.begin();
  launcher.go_on(host_call);
}

void resume_graph(Device& device, HostAddress host_call) {
  const auto waiting = device.graphs.launches.extract(device.context.process().call().thread);
  if (waiting.empty()) throw CallFailed(cudaErrorIllegalState);
  Launcher launcher(device, waiting.mapped());
  launcher.end_host_node();
  launcher.go_on(host_call);
}

}  // namespace

std::vector<CallEntry> graph_launch_calls() {
  return {entry<instantiate>("cudaGraphInstantiate"),
          entry<instantiate>("cudaGraphInstantiateWithFlags"),
          entry<destroy_ready>("cudaGraphExecDestroy"),
          entry<upload>("cudaGraphUpload"),
          entry<set_ready_kernel>("cudaGraphExecKernelNodeSetParams"),
          entry<update>("cudaGraphExecUpdate"),
          entry<launch_graph>("cudaGraphLaunch"),
          entry_without_context<resume_graph>(protocol::resume_graph_call)};
}

}  // namespace stridescope::program
