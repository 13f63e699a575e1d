// Streams, events and callbacks. Work is done by the time its call returns, and what orders it becomes a
// step.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/program/cudart/calls.h"
#include "gpu/program/cudart/capturing.h"
#include "gpu/source/tokens.h"

namespace stridescope::program {
namespace {

constexpr Handle per_thread_stream = 2;  // The last of the default ones.
constexpr int highest_stream_priority = -5;

StreamState stream_state(Device& device, Handle stream) {
  if (stream <= per_thread_stream) return {};
  const auto found = device.streams.find(stream);
  if (found == device.streams.end()) refuse_handle(device, stream, "a stream", "cudaStreamCreate");
  return found->second;
}

EventState& event_state(Device& device, Handle event) {
  const auto found = device.events.find(event);
  if (found == device.events.end()) refuse_handle(device, event, "an event", "cudaEventCreate");
  return found->second;
}

void create_stream_with_priority(Device& device, HostAddress result, unsigned flags, int priority) {
  if (flags > cudaStreamNonBlocking)
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is given the unknown flags {}", flags));
  const Handle handle = new_handle(device, result, "the stream");
  std::string name = device.receivers.find(device.context.stack(), result, "cudaStreamCreate").name;
  device.streams[handle] = {flags, std::clamp(priority, highest_stream_priority, 0),
                            open_stream(device, flags == 0, std::move(name))};
}

void create_stream_with_flags(Device& device, HostAddress result, unsigned flags) {
  create_stream_with_priority(device, result, flags, 0);
}

void create_stream(Device& device, HostAddress result) { create_stream_with_flags(device, result, 0); }

void destroy_stream(Device& device, Handle stream) {
  if (stream <= per_thread_stream)
    device.context.refuse_argument(cudaErrorInvalidResourceHandle, "is given the default stream");
  stream_state(device, stream);
  device.streams.erase(stream);
}

void wait_for_stream(Device& device, Handle stream) {
  device.context.apply(Order{OrderKind::host_waits_for_stream}, require_stream(device, stream));
  device.context.synchronize();
}

void wait_for_device(Device& device) {
  device.context.apply(Order{OrderKind::host_waits_for_all});
  device.context.synchronize();
}

void ask(Device& device, Order question, StreamId stream) {
  if (device.context.apply(std::move(question), stream).status == StepStatus::not_ready)
    throw CallFailed(cudaErrorNotReady);
}

void query_stream(Device& device, Handle stream) {
  ask(device, {OrderKind::query_stream}, require_stream(device, stream));
}

void start_callback(Device& device, Handle stream, HostAddress address) {
  const auto call = device.context.take<protocol::HostCall>(address, "the function");
  if (call.function == 0) device.context.refuse_argument(cudaErrorInvalidValue, "is given no function");
  if (call.takes_status == 0 && capture_node(device, stream, {.kind = NodeKind::host, .host_call = call})) {
    device.context.give(address, protocol::HostCall{}, "the function");
  } else {
    enter_callback(device, require_stream(device, stream));
  }
}

bool has_signals(const SourceFile& source) {
  return std::ranges::any_of(tokenize(source.text), [](const Token& token) {
    const std::string_view name = token.text;
    const bool has_prefix = std::ranges::any_of(
        std::array{"pthread_", "sem_", "atomic_", "__atomic_", "__sync_", "condition_variable"},
        [&](const char* prefix) { return name.starts_with(prefix); });
    return has_prefix || is_one_of(name,
                                   "atomic volatile mutex promise packaged_task latch barrier "
                                   "binary_semaphore counting_semaphore");
  });
}

void stream_flags(Device& device, Handle stream, HostAddress result) {
  device.context.give(result, stream_state(device, stream).flags, "the flags");
}

void stream_priority(Device& device, Handle stream, HostAddress result) {
  device.context.give(result, stream_state(device, stream).priority, "the priority");
}

void stream_id(Device& device, Handle stream, HostAddress result) {
  stream_state(device, stream);
  device.context.give(result, std::max<Handle>(stream, 1), "the id");
}

void stream_device(Device& device, Handle stream, HostAddress result) {
  stream_state(device, stream);
  device.context.give(result, 0, "the device");
}

void priority_range(Device& device, HostAddress least, HostAddress greatest) {
  if (least != 0) device.context.give(least, 0, "the least priority");
  if (greatest != 0) device.context.give(greatest, highest_stream_priority, "the greatest priority");
}

void create_event_with_flags(Device& device, HostAddress result, unsigned flags) {
  if (flags > (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is given the unknown flags {}", flags));
  const Handle handle = new_handle(device, result, "the event");
  std::string name = device.receivers.find(device.context.stack(), result, "cudaEventCreate").name;
  device.events[handle] = {
      .timed = (flags & cudaEventDisableTiming) == 0, .id = device.event_count++, .name = std::move(name)};
}

void create_event(Device& device, HostAddress result) { create_event_with_flags(device, result, 0); }

void destroy_event(Device& device, Handle event) {
  event_state(device, event);
  device.events.erase(event);
}

Order order_about(Device& device, OrderKind kind, Handle event) {
  const EventState& state = event_state(device, event);
  check_event_is_running(device, event);
  return {kind, state.id, state.name};
}

void record_event(Device& device, Handle event, Handle stream) {
  event_state(device, event);
  if (capture_record(device, event, stream)) return;
  const StreamId id = require_stream(device, stream);
  device.context.apply(order_about(device, OrderKind::record_event, event), id);
  event_state(device, event).recorded_seconds = steady_seconds();
}

void check_event_flags(Device& device, Handle stream, unsigned flags) {
  if (flags != 0 && device.graphs.capturing.contains(find_stream(device, stream)))
    device.context.give_up_on("a graph's nodes for external events are not supported");
}

void record_event_with_flags(Device& device, Handle event, Handle stream, unsigned flags) {
  check_event_flags(device, stream, flags);
  record_event(device, event, stream);
}

void query_event(Device& device, Handle event) {
  ask(device, order_about(device, OrderKind::query_event, event), no_stream);
}

void wait_for_event(Device& device, Handle event) {
  device.context.apply(order_about(device, OrderKind::host_waits_for_event, event));
  device.context.synchronize();
}

void order_after_event(Device& device, Handle stream, Handle event, unsigned flags) {
  event_state(device, event);
  check_event_flags(device, stream, flags);
  if (capture_wait(device, stream, event)) return;
  const StreamId id = require_stream(device, stream);
  device.context.apply(order_about(device, OrderKind::stream_waits, event), id);
}

void set_stream_attribute(Device& device, Handle stream) { stream_state(device, stream); }

double recorded_seconds(Device& device, Handle event) {
  const EventState& state = event_state(device, event);
  check_event_is_running(device, event);
  if (!state.timed) {
    device.context.refuse_argument(cudaErrorInvalidResourceHandle,
                                   "is given an event that was created with cudaEventDisableTiming");
  }
  if (!state.recorded_seconds) {
    device.context.refuse_argument(cudaErrorInvalidResourceHandle,
                                   "is given an event that was never recorded",
                                   "call cudaEventRecord for both events first");
  }
  return *state.recorded_seconds;
}

void elapsed_time(Device& device, HostAddress result, Handle start, Handle end) {
  const double start_seconds = recorded_seconds(device, start);
  const double seconds = recorded_seconds(device, end) - start_seconds;
  device.context.give(result, static_cast<float>(seconds * 1000), "the milliseconds");
}

// A wait that the host makes by its own means cannot be seen.
void wait_if_callback_can_signal(Device& device) {
  if (!device.can_signal)
    device.can_signal =
        device.sources.looks_for_more() || std::ranges::any_of(device.sources.all(), has_signals);
  if (!*device.can_signal) return;
  device.context.leave_unchecked(
      "whether the host waits for the work before this callback",
      "the program may have atomics, locks or the like, by which the callback may tell it; it is taken to");
  imply_wait(device, device.callback_stream);
}

}  // namespace

Handle new_handle(Device& device) { return std::exchange(device.next_handle, device.next_handle + 16); }

Handle new_handle(Device& device, HostAddress result, std::string_view what) {
  device.context.give(result, device.next_handle, what);
  return new_handle(device);
}

void refuse_handle(Device& device, Handle handle, std::string_view what, std::string_view creator,
                   cudaError_t error) {
  const bool was_made = handle >= 0x1000 && handle < device.next_handle;
  device.context.refuse_argument(
      error, fmt::format("is given {} that {}", what, was_made ? "has been destroyed" : "was never created"),
      was_made ? "destroy it only after its last use" : fmt::format("call {} first", creator));
}

StreamId open_stream(Device& device, bool blocking, std::string name) {
  device.context.apply(
      Order{blocking ? OrderKind::open_blocking : OrderKind::open_non_blocking, 0, std::move(name)},
      ++device.stream_count);
  return device.stream_count;
}

StreamId find_stream(Device& device, Handle stream) {
  const bool is_per_thread = stream == per_thread_stream || (stream == 0 && device.context.has_suffix("_pt"));
  if (!is_per_thread) return stream_state(device, stream).id;
  const auto [entry, is_new] = device.thread_streams.try_emplace(device.context.process().call().thread);
  if (is_new) entry->second = open_stream(device, true, "cudaStreamPerThread");
  return entry->second;
}

StreamId require_stream(Device& device, Handle stream) {
  const StreamId id = find_stream(device, stream);
  check_stream_is_running(device, id);
  return id;
}

bool is_blocking_stream(Device& device, Handle stream) { return stream_state(device, stream).flags == 0; }

void submit(Device& device, Handle stream, const GraphNode& node) {
  if (!capture_node(device, stream, node)) node.work(device, require_stream(device, stream));
}

void enter_callback(Device& device, StreamId stream) {
  device.callback_stream = stream;
  // A thread that it wakes may run before it has returned.
  wait_if_callback_can_signal(device);
  device.context.apply(Order{OrderKind::enter_callback}, stream);
  device.context.synchronize();
}

void leave_callback(Device& device) {
  device.context.apply(Order{OrderKind::leave_callback}, device.callback_stream);
  wait_if_callback_can_signal(device);
}

void imply_wait(Device& device, StreamId stream) {
  device.context.apply(
      Order{.kind = stream == no_stream ? OrderKind::host_waits_for_all : OrderKind::host_waits_for_stream,
            .is_implied = true},
      stream);
}

std::vector<CallEntry> stream_calls() {
  return {entry<wait_for_device>("cudaDeviceSynchronize"),
          entry<wait_for_device>("cudaThreadSynchronize"),
          entry<create_stream>("cudaStreamCreate"),
          entry<create_stream_with_flags>("cudaStreamCreateWithFlags"),
          entry<create_stream_with_priority>("cudaStreamCreateWithPriority"),
          entry<destroy_stream>("cudaStreamDestroy"),
          entry<wait_for_stream>("cudaStreamSynchronize"),
          entry<start_callback>(protocol::callback_call),
          entry_without_context<leave_callback>(protocol::callback_end_call),
          entry<query_stream>("cudaStreamQuery"),
          entry<set_stream_attribute>("cudaStreamSetAttribute"),
          entry<order_after_event>("cudaStreamWaitEvent"),
          entry<stream_flags>("cudaStreamGetFlags"),
          entry<stream_priority>("cudaStreamGetPriority"),
          entry<stream_id>("cudaStreamGetId"),
          entry<stream_device>("cudaStreamGetDevice"),
          entry<priority_range>("cudaDeviceGetStreamPriorityRange"),
          entry<create_event>("cudaEventCreate"),
          entry<create_event_with_flags>("cudaEventCreateWithFlags"),
          entry<destroy_event>("cudaEventDestroy"),
          entry<record_event>("cudaEventRecord"),
          entry<record_event_with_flags>("cudaEventRecordWithFlags"),
          entry<query_event>("cudaEventQuery"),
          entry<wait_for_event>("cudaEventSynchronize"),
          entry<elapsed_time>("cudaEventElapsedTime")};
}

}  // namespace stridescope::program
