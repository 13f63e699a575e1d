#include "gpu/program/opencl/queues.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/program/opencl/loans.h"

namespace stridescope::program::opencl {
namespace {

using Events = std::vector<std::shared_ptr<Event>>;

constexpr size_t most_lanes = 64;
constexpr cl_uint queue_properties_key = 0x1093;  // CL_QUEUE_PROPERTIES, of OpenCL 2.

void merge(Clock& into, const Clock& other) {
  for (const auto& [stream, count] : other) into[stream] = std::max(into[stream], count);
}

bool is_out_of_order(const Queue& queue) {
  return (queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

Handle create_queue(Device& device, Handle context, Handle on_device,
                    cl_command_queue_properties properties) {
  auto& owner = require<Context>(device, context);
  require_device(device, on_device);
  expect(device, properties <= (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE),
         CL_INVALID_VALUE, fmt::format("is given the unknown properties {:#x}", properties));
  auto& queue = create<Queue>(device, &owner);
  queue.properties = properties;
  return queue.handle;
}

Handle create_queue_from_list(Device& device, Handle context, Handle on_device, HostAddress list) {
  const bool has_any =
      list != 0 && device.context.take<uint64_t>(list, "the properties") == queue_properties_key;
  return create_queue(device, context, on_device,
                      has_any ? device.context.take<uint64_t>(list + sizeof(uint64_t), "the properties") : 0);
}

Info queue_info(Device& device, Handle handle, cl_uint name) {
  const auto& queue = require<Queue>(device, handle);
  switch (name) {
    case CL_QUEUE_CONTEXT: return Info::of(queue.context().handle);
    case CL_QUEUE_DEVICE: return Info::of(device_handle);
    case CL_QUEUE_REFERENCE_COUNT: return Info::of(queue.references);
    case CL_QUEUE_PROPERTIES: return Info::of(queue.properties);
    default: return {};
  }
}

Events events_in(Device& device, cl_uint count, HostAddress list, int error) {
  expect(device, (count == 0) == (list == 0), error,
         fmt::format("is given {} events, and {} list of them", count, list == 0 ? "no" : "a"),
         "give both, or 0 and NULL");
  Events events;
  for (size_t n = 0; n < count; ++n) {
    const auto handle = device.context.take<Handle>(list + n * sizeof(Handle), "the events");
    try {
      events.push_back(
          std::static_pointer_cast<Event>(device.opencl->objects.at(require<Event>(device, handle).handle)));
    } catch (const CallFailed&) {
      throw CallFailed(error);
    }
  }
  return events;
}

// A lane whose last command comes before this one anyway adds no order of its own.
Queue::Lane& lane_for(Device& device, Queue& queue, const Clock& before) {
  const auto is_passed = [&](const Queue::Lane& lane) {
    const auto known = before.find(lane.stream);
    return !is_out_of_order(queue) ||
           (known != before.end() && known->second == device.opencl->clocks[lane.stream][lane.stream]);
  };
  if (const auto lane = std::ranges::find_if(queue.lanes, is_passed); lane != queue.lanes.end()) return *lane;
  if (queue.lanes.size() < most_lanes) {
    const std::string name =
        queue.lanes.empty() ? queue.name : fmt::format("{}#{}", queue.name, queue.lanes.size() + 1);
    return queue.lanes.emplace_back(Queue::Lane{open_stream(device, false, name)});
  }
  device.context.leave_unchecked("the order among some commands of an out-of-order queue",
                                 fmt::format("over {} are under way at once", most_lanes));
  return queue.lanes.front();
}

void run(Device& device, const std::shared_ptr<Event>& event, Events awaited, const StreamWork& work) {
  State& state = *device.opencl;
  Queue& queue = *find_object<Queue>(device, event->queue);
  if (std::ranges::any_of(awaited, [](const auto& each) { return each->status < 0; })) {
    event->status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return;
  }
  const bool is_barrier = event->command == CL_COMMAND_BARRIER;
  const bool follows_all = awaited.empty() && (is_barrier || event->command == CL_COMMAND_MARKER);
  for (const Queue::Lane& lane : queue.lanes) {
    if (follows_all && lane.last) awaited.push_back(lane.last);
  }
  if (queue.barrier) awaited.push_back(queue.barrier);
  Clock before = state.host_clock;
  for (const auto& each : awaited) merge(before, each->clock);
  Queue::Lane& lane = lane_for(device, queue, before);
  for (const auto& each : awaited) {
    if (each->id)
      device.context.apply(Order{OrderKind::stream_waits, *each->id, each->name, each->handle == 0},
                           lane.stream);
  }
  Clock& clock = state.clocks[lane.stream];
  merge(clock, before);
  ++clock[lane.stream];
  event->start_seconds = steady_seconds();
  if (work) work(device, lane.stream);
  event->end_seconds = steady_seconds();
  event->status = CL_COMPLETE;
  event->clock = clock;
  if (event->handle == 0 && !is_out_of_order(queue)) return;
  event->id = device.event_count++;
  device.context.apply(Order{OrderKind::record_event, *event->id, event->name, event->handle == 0},
                       lane.stream);
  if (!is_out_of_order(queue)) return;
  lane.last = event;
  if (is_barrier) queue.barrier = event;
}

[[noreturn]] void give_up_on_waiting(Device& device) {
  device.context.give_up_on("waiting for a user event that is not set yet is not supported",
                            "unless another part of the program sets it meanwhile, this call never returns");
}

void host_reaches(Device& device, const Clock& clock) {
  merge(device.opencl->host_clock, clock);
  end_loans(device);
  device.context.synchronize();
}

void wait_for_stream(Device& device, StreamId stream, bool is_implied) {
  device.context.apply(Order{.kind = OrderKind::host_waits_for_stream, .is_implied = is_implied}, stream);
  host_reaches(device, device.opencl->clocks[stream]);
}

void wait_for(Device& device, const Event& event, bool is_implied) {
  if (!event.is_over()) give_up_on_waiting(device);
  if (event.id)
    device.context.apply(Order{OrderKind::host_waits_for_event, *event.id, event.name, is_implied});
  host_reaches(device, event.clock);
}

bool holds_commands_of(const State& state, Handle queue, size_t before) {
  return std::any_of(state.held.begin(), state.held.begin() + static_cast<ptrdiff_t>(before),
                     [&](const HeldCommand& command) { return command.event->queue == queue; });
}

void finish(Device& device, Handle handle) {
  const auto& queue = require<Queue>(device, handle);
  if (holds_commands_of(*device.opencl, handle, device.opencl->held.size())) give_up_on_waiting(device);
  for (const Queue::Lane& lane : queue.lanes) wait_for_stream(device, lane.stream, false);
  device.context.fail_on_sticky_error();
}

void flush(Device& device, Handle handle) { require<Queue>(device, handle); }

// It is flushed, so what its kernels print comes out.
void release_queue(Device& device, Handle handle) {
  const auto* queue = find_object<Queue>(device, handle);
  if (queue != nullptr && queue->references == 1) device.context.synchronize();
  release<Queue>(device, handle);
}

void wait_for_events(Device& device, cl_uint count, HostAddress list) {
  expect(device, count > 0 && list != 0, CL_INVALID_VALUE, "is given no events");
  const Events events = events_in(device, count, list, CL_INVALID_EVENT);
  for (const auto& event : events) wait_for(device, *event, false);
  device.context.fail_on_sticky_error();
  if (std::ranges::any_of(events, [](const auto& event) { return event->status < 0; }))
    throw CallFailed(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

Info event_info(Device& device, Handle handle, cl_uint name) {
  const auto& event = require<Event>(device, handle);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return Info::of(event.queue);
    case CL_EVENT_CONTEXT: return Info::of(event.context().handle);
    case CL_EVENT_COMMAND_TYPE: return Info::of(event.command);
    case CL_EVENT_REFERENCE_COUNT: return Info::of(event.references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      if (event.is_over()) wait_for(device, event, true);
      return Info::of(event.status);
    default: return {};
  }
}

Info profiling_info(Device& device, Handle handle, cl_uint name) {
  const auto& event = require<Event>(device, handle);
  expect(device, event.is_timed, CL_PROFILING_INFO_NOT_AVAILABLE,
         "is given an event of a queue that keeps no times",
         "create the queue with CL_QUEUE_PROFILING_ENABLE");
  if (event.status != CL_COMPLETE) throw CallFailed(CL_PROFILING_INFO_NOT_AVAILABLE);
  if (name < CL_PROFILING_COMMAND_QUEUED || name > CL_PROFILING_COMMAND_END) return {};
  return Info::of(static_cast<cl_ulong>(
      1e9 * (name == CL_PROFILING_COMMAND_END ? event.end_seconds : event.start_seconds)));
}

void set_callback(Device& device, Handle handle, cl_int /*stage*/, HostAddress function) {
  const auto& event = require<Event>(device, handle);
  expect(device, function != 0, CL_INVALID_VALUE, "is given no function");
  if (!event.is_over()) device.context.give_up_on("a callback that waits for a user event is not supported");
  device.context.leave_unchecked("whether the host waits for the work before this callback",
                                 "the callback may tell it, and is taken to");
  wait_for(device, event, true);
}

Handle create_user_event(Device& device, Handle context) {
  return create<Event>(device, &require<Context>(device, context)).handle;
}

void run_held_commands(Device& device) {
  State& state = *device.opencl;
  for (size_t n = 0; n < state.held.size();) {
    if (holds_commands_of(state, state.held[n].event->queue, n) ||
        !std::ranges::all_of(state.held[n].awaited, &Event::is_over)) {
      ++n;
      continue;
    }
    const HeldCommand command = std::move(state.held[n]);
    state.held.erase(state.held.begin() + static_cast<ptrdiff_t>(n));
    device.context.speak_for(command.call, command.path);
    try {
      run(device, command.event, command.awaited, command.work);
    } catch (const CallFailed&) {
      command.event->status = CL_OUT_OF_RESOURCES;
    }
    device.context.speak_for_itself();
  }
  if (!state.held.empty()) return;
  for (Memory* memory : std::exchange(state.freed_while_held, {})) free_storage(device, *memory);
}

void set_user_event(Device& device, Handle handle, cl_int status) {
  auto& event = require<Event>(device, handle);
  expect(device, event.command == CL_COMMAND_USER, CL_INVALID_EVENT, "is given the event of a command");
  expect(device, status <= CL_COMPLETE, CL_INVALID_VALUE,
         "is given a status that is neither CL_COMPLETE nor an error");
  expect(device, !event.is_over(), CL_INVALID_OPERATION, "is given an event that has been set before");
  event.status = status;
  run_held_commands(device);
}

template <cl_command_type Type>
void enqueue_order(Device& device, Handle queue, cl_uint count, HostAddress list, HostAddress event) {
  enqueue(device, {Type, queue, count, list, event}, {});
}

void enqueue_marker(Device& device, Handle queue, HostAddress event) {
  enqueue_order<CL_COMMAND_MARKER>(device, queue, 0, 0, event);
}

void enqueue_wait(Device& device, Handle queue, cl_uint count, HostAddress list) {
  enqueue_order<CL_COMMAND_BARRIER>(device, queue, count, list, 0);
}

void enqueue_barrier(Device& device, Handle queue) { enqueue_wait(device, queue, 0, 0); }

void migrate(Device& device, Handle queue, cl_uint /*count*/, HostAddress /*objects*/,
             cl_mem_migration_flags /*flags*/, cl_uint count, HostAddress list, HostAddress event) {
  enqueue_order<CL_COMMAND_MIGRATE_MEM_OBJECTS>(device, queue, count, list, event);
}

}  // namespace

void enqueue(Device& device, const Command& command, const StreamWork& work) {
  State& state = *device.opencl;
  CallContext& context = device.context;
  auto& queue = require<Queue>(device, command.queue);
  const Events awaited = events_in(device, command.wait_count, command.wait_list, CL_INVALID_EVENT_WAIT_LIST);
  for (const auto& each : awaited) require_same_context(device, queue, *each);
  context.fail_on_sticky_error();

  const auto event = std::make_shared<Event>();
  event->queue = queue.handle;
  event->command = command.type;
  event->is_timed = (queue.properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  if (command.event_result != 0) {
    enrol(device, event, queue.owner, false);
    event->name = device.receivers.find(context.stack(), command.event_result, "?").name;
  }
  if (holds_commands_of(state, queue.handle, state.held.size()) ||
      !std::ranges::all_of(awaited, &Event::is_over)) {
    if (command.blocks) give_up_on_waiting(device);
    state.held.push_back({event, awaited, work, std::string(context.call_name()), context.path()});
  } else {
    run(device, event, awaited, work);
  }
  if (command.event_result != 0) context.give(command.event_result, event->handle, "the event");
  if (!command.blocks) return;
  if (event->status < 0) throw CallFailed(event->status);
  if (event->id) {
    wait_for(device, *event, true);
  } else {
    wait_for_stream(device, queue.lanes.front().stream, true);
  }
}

std::vector<CallEntry> queue_calls() {
  return {opencl_entry<create_queue>("clCreateCommandQueue"),
          opencl_entry<create_queue_from_list>("clCreateCommandQueueWithProperties"),
          opencl_entry<retain<Queue>>("clRetainCommandQueue"),
          opencl_entry<release_queue>("clReleaseCommandQueue"),
          info_entry<queue_info>("clGetCommandQueueInfo"),
          opencl_entry<flush>("clFlush"),
          opencl_entry<finish>("clFinish"),
          opencl_entry<wait_for_events>("clWaitForEvents"),
          info_entry<event_info>("clGetEventInfo"),
          info_entry<profiling_info>("clGetEventProfilingInfo"),
          opencl_entry<retain<Event>>("clRetainEvent"),
          opencl_entry<release<Event>>("clReleaseEvent"),
          opencl_entry<set_callback>("clSetEventCallback"),
          opencl_entry<create_user_event>("clCreateUserEvent"),
          opencl_entry<set_user_event>("clSetUserEventStatus"),
          opencl_entry<enqueue_marker>("clEnqueueMarker"),
          opencl_entry<enqueue_order<CL_COMMAND_MARKER>>("clEnqueueMarkerWithWaitList"),
          opencl_entry<enqueue_barrier>("clEnqueueBarrier"),
          opencl_entry<enqueue_order<CL_COMMAND_BARRIER>>("clEnqueueBarrierWithWaitList"),
          opencl_entry<enqueue_wait>("clEnqueueWaitForEvents"),
          opencl_entry<migrate>("clEnqueueMigrateMemObjects")};
}

}  // namespace stridescope::program::opencl
