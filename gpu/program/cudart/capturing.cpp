#include "gpu/program/cudart/capturing.h"

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/program/cudart/calls.h"

namespace stridescope::program {
namespace {

constexpr const char* move_out_hint =
    "move this call before cudaStreamBeginCapture or after cudaStreamEndCapture";

[[noreturn]] void spoil(Device& device, Handle graph, cudaError_t error, std::string_view problem,
                        std::string hint) {
  device.graphs.captures.at(graph).is_spoilt = true;
  device.context.refuse_argument(error, problem, std::move(hint));
}

CapturePoint* point_of(Device& device, StreamId stream) {
  const auto found = device.graphs.capturing.find(stream);
  return found == device.graphs.capturing.end() ? nullptr : &found->second;
}

// What spoilt a capture has been reported, so the calls that fail for it are not.
CapturePoint* sound_point_of(Device& device, Handle stream) {
  CapturePoint* point = point_of(device, find_stream(device, stream));
  if (point != nullptr && device.graphs.captures.at(point->graph).is_spoilt)
    throw CallFailed(cudaErrorStreamCaptureInvalidated);
  return point;
}

void begin_capture(Device& device, Handle stream, int mode) {
  const StreamId id = find_stream(device, stream);
  if (id == legacy_stream) {
    device.context.refuse_argument(cudaErrorStreamCaptureUnsupported, "is given the default stream",
                                   "capture a stream from cudaStreamCreate, or cudaStreamPerThread");
  }
  if (point_of(device, id) != nullptr)
    device.context.refuse_argument(cudaErrorIllegalState, "is given a stream that is being captured already");
  const Handle graph = new_handle(device);
  device.graphs.built[graph];
  device.graphs.captures[graph] = {id, device.context.process().call().thread, mode};
  device.graphs.capturing[id] = {graph, {}, is_blocking_stream(device, stream)};
}

// The first node that the end does not come after.
const GraphNode* unjoined_node(const Graph& graph, std::set<size_t> joined) {
  for (size_t place = graph.size(); place-- > 0;) {
    if (!joined.contains(place)) return &graph[place];
    joined.insert(graph[place].after.begin(), graph[place].after.end());
  }
  return nullptr;
}

void end_capture(Device& device, Handle stream, HostAddress result) {
  Graphs& graphs = device.graphs;
  const StreamId id = find_stream(device, stream);
  const CapturePoint* point = point_of(device, id);
  if (point == nullptr)
    device.context.refuse_argument(cudaErrorIllegalState, "is given a stream that is not being captured");
  const CapturePoint end = *point;
  const Capture capture = graphs.captures.at(end.graph);
  if (capture.origin != id) {
    spoil(device, end.graph, cudaErrorStreamCaptureUnmatched,
          "is given another stream than the capture began in",
          "give it the stream of cudaStreamBeginCapture");
  }
  graphs.captures.erase(end.graph);
  std::erase_if(graphs.capturing, [&](const auto& entry) { return entry.second.graph == end.graph; });
  const GraphNode* unjoined = unjoined_node(graphs.built.at(end.graph), end.tails);
  device.context.give(result, capture.is_spoilt || unjoined != nullptr ? 0 : end.graph, "the graph");
  graphs.has_lost_one = graphs.has_lost_one || capture.is_spoilt || unjoined != nullptr;
  if (capture.is_spoilt) throw CallFailed(cudaErrorStreamCaptureInvalidated);
  if (unjoined == nullptr) return;
  Finding finding{
      .code = Code::invalid_argument,
      .message = "cudaStreamEndCapture is called while another stream's work is not joined to this one",
      .explanation = "CUDA refuses the call, so there is no graph",
      .hint =
          "cudaEventRecord in the other stream after its last work, and cudaStreamWaitEvent for it "
          "in this one"};
  if (!unjoined->path.empty()) finding.related.push_back({unjoined->path.front(), "this work is not joined"});
  device.context.refuse(cudaErrorStreamCaptureUnjoined, std::move(finding));
}

void capture_status(Device& device, Handle stream, HostAddress result) {
  const CapturePoint* point = point_of(device, find_stream(device, stream));
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  if (point != nullptr) {
    status = device.graphs.captures.at(point->graph).is_spoilt ? cudaStreamCaptureStatusInvalidated
                                                               : cudaStreamCaptureStatusActive;
  }
  device.context.give(result, status, "the status");
}

void capture_info(Device& device, Handle stream, HostAddress status, HostAddress id, HostAddress graph,
                  HostAddress tails) {
  capture_status(device, stream, status);
  const CapturePoint* point = point_of(device, find_stream(device, stream));
  if (point == nullptr) return;
  if (tails != 0) device.context.give_up_on("asking for a capture's last nodes is not supported");
  if (id != 0) device.context.give(id, point->graph, "the id");
  if (graph != 0) device.context.give(graph, point->graph, "the graph");
}

}  // namespace

bool capture_node(Device& device, Handle stream, const GraphNode& node) {
  CapturePoint* point = sound_point_of(device, stream);
  if (point == nullptr) return false;
  Graph& graph = device.graphs.built.at(point->graph);
  const size_t place = graph.size();
  add_node(device, graph, node).after = std::exchange(point->tails, {place});
  return true;
}

bool capture_record(Device& device, Handle event, Handle stream) {
  const CapturePoint* point = sound_point_of(device, stream);
  device.graphs.captured_events.erase(event);
  if (point != nullptr) device.graphs.captured_events[event] = *point;
  return point != nullptr;
}

bool capture_wait(Device& device, Handle stream, Handle event) {
  Graphs& graphs = device.graphs;
  CapturePoint* point = sound_point_of(device, stream);
  const auto found = graphs.captured_events.find(event);
  if (found == graphs.captured_events.end()) {
    if (point == nullptr || !device.events.at(event).recorded_seconds) return point != nullptr;
    spoil(device, point->graph, cudaErrorStreamCaptureIsolation,
          "makes a capture wait for an event that was recorded outside it", move_out_hint);
  }
  const CapturePoint& awaited = found->second;
  if (!graphs.captures.contains(awaited.graph))
    device.context.refuse_argument(cudaErrorInvalidValue, "is given an event of a capture that has ended");
  const StreamId id = find_stream(device, stream);
  if (id == legacy_stream) {
    spoil(device, awaited.graph, cudaErrorStreamCaptureImplicit,
          "would bring the default stream into a capture", "use a stream from cudaStreamCreate");
  }
  if (point == nullptr)
    point = &(graphs.capturing[id] = {awaited.graph, {}, is_blocking_stream(device, stream)});
  if (point->graph != awaited.graph) {
    graphs.captures.at(awaited.graph).is_spoilt = true;
    spoil(device, point->graph, cudaErrorStreamCaptureMerge, "would merge two captures",
          "end one of them first");
  }
  point->tails.insert(awaited.tails.begin(), awaited.tails.end());
  return true;
}

void check_stream_is_running(Device& device, StreamId stream) {
  const std::string_view call = device.context.call_name();
  if (const CapturePoint* point = point_of(device, stream)) {
    if (!is_one_of(call, "cudaStreamSynchronize cudaStreamQuery"))
      device.context.give_up_on(std::string(call) + " in a stream that is being captured is not supported");
    spoil(device, point->graph, cudaErrorStreamCaptureUnsupported,
          "is given a stream that is being captured, whose work is only recorded", move_out_hint);
  }
  for (const auto& [id, point] : device.graphs.capturing) {
    if (stream != legacy_stream || !point.is_blocking) continue;
    spoil(device, point.graph, cudaErrorStreamCaptureImplicit,
          "uses the default stream, which would wait for a stream that is being captured",
          "if the work belongs in the graph, give it the captured stream, and for a copy or a memset use the "
          "Async call");
  }
}

void check_event_is_running(Device& device, Handle event) {
  const auto found = device.graphs.captured_events.find(event);
  if (found == device.graphs.captured_events.end()) return;
  if (!device.graphs.captures.contains(found->second.graph)) {
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   "is given an event that was last recorded in a capture",
                                   "there it only makes an edge; record another event round cudaGraphLaunch");
  }
  spoil(device, found->second.graph, cudaErrorCapturedEvent,
        "is given an event of a capture that is under way", move_out_hint);
}

void check_call_suits_captures(Device& device) {
  const std::string_view call = device.context.call_name();
  for (const auto& [graph, capture] : device.graphs.captures) {
    const bool is_guarded = capture.mode == cudaStreamCaptureModeGlobal ||
                            (capture.mode == cudaStreamCaptureModeThreadLocal &&
                             capture.thread == device.context.process().call().thread);
    const bool is_unsafe =
        is_one_of(call,
                  "cudaMalloc cudaMallocPitch cudaMalloc3D cudaMallocManaged cudaMallocHost "
                  "cudaHostAlloc cudaFree cudaFreeHost");
    if (call == "cudaDeviceSynchronize" || (is_guarded && is_unsafe))
      spoil(device, graph, cudaErrorStreamCaptureUnsupported, "is called while a stream is being captured",
            move_out_hint);
  }
}

std::vector<CallEntry> graph_capture_calls() {
  return {entry<begin_capture>("cudaStreamBeginCapture"), entry<end_capture>("cudaStreamEndCapture"),
          entry<capture_status>("cudaStreamIsCapturing"), entry<capture_info>("cudaStreamGetCaptureInfo")};
}

}  // namespace stridescope::program
