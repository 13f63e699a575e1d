#include "gpu/analysis/streams/stream_clocks.h"

#include <algorithm>
#include <utility>

namespace stridescope::analysis {
namespace {

bool covers(const std::map<StreamId, size_t>& clock, StreamId stream, size_t step) {
  const auto known = clock.find(stream);
  return known != clock.end() && known->second >= step;
}

}  // namespace

void StreamClocks::open(StreamId stream, bool blocking, std::string name) {
  streams_[stream] = {blocking, std::move(name)};
}

void StreamClocks::open_branch(StreamId stream, EventId graph, std::string name) {
  streams_[stream] = {false, std::move(name), graph};
}

std::optional<size_t> StreamClocks::learn(Clock& clock, const Clock& more) const {
  std::optional<size_t> latest;
  for (const auto& [stream, step] : more) {
    if (covers(host_, stream, step) || covers(clock, stream, step)) continue;
    clock[stream] = step;
    latest = std::max(latest.value_or(0), step);
  }
  return latest;
}

StreamClocks::Clock StreamClocks::awaited_by(StreamId stream) const {
  Clock clock;
  const auto add = [&](StreamId other) {
    if (const auto found = busy_.find(other); found != busy_.end()) learn(clock, found->second.clock);
  };
  add(stream);
  if (stream != legacy_stream) {
    if (is_blocking(stream)) add(legacy_stream);
    return clock;
  }
  for (const auto& [other, progress] : busy_) {
    if (is_blocking(other)) learn(clock, progress.clock);
  }
  return clock;
}

void StreamClocks::submit(StreamId stream, size_t step) {
  Clock clock = awaited_by(stream);
  clock[stream] = step;
  busy_[stream] = {std::move(clock)};
}

void StreamClocks::record(EventId event, StreamId stream, size_t step) {
  submit(stream, step);
  events_[event] = {busy_[stream].clock};
}

std::optional<size_t> StreamClocks::tell_host(const Clock& done) {
  const std::optional<size_t> latest = learn(host_, done);
  const auto is_over = [&](const auto& entry) { return host_knows(entry.second.clock); };
  if (latest) {
    std::erase_if(busy_, is_over);
    std::erase_if(events_, is_over);
  }
  return latest;
}

bool StreamClocks::host_knows(const Clock& clock) const {
  return std::ranges::all_of(clock,
                             [&](const auto& entry) { return covers(host_, entry.first, entry.second); });
}

std::optional<size_t> StreamClocks::wait_for_event(StreamId waiter, EventId event) {
  const auto found = events_.find(event);
  if (found == events_.end()) return std::nullopt;
  const Clock recorded = found->second.clock;
  return waiter == no_stream ? tell_host(recorded) : learn(busy_[waiter].clock, recorded);
}

std::optional<size_t> StreamClocks::wait_for_stream(StreamId stream) { return tell_host(awaited_by(stream)); }

std::optional<size_t> StreamClocks::wait_for_all() {
  Clock all;
  for (const auto& [stream, progress] : busy_) learn(all, progress.clock);
  return tell_host(all);
}

bool StreamClocks::is_done(StreamId stream, size_t step, StreamId viewer) const {
  const auto progress = busy_.find(viewer);
  return covers(host_, stream, step) ||
         (progress != busy_.end() && covers(progress->second.clock, stream, step));
}

bool StreamClocks::answer_for_stream(StreamId stream) {
  const auto found = busy_.find(stream);
  return found == busy_.end() || host_knows(found->second.clock) ||
         std::exchange(found->second.was_asked, true);
}

bool StreamClocks::answer_for_event(EventId event) {
  const auto found = events_.find(event);
  return found == events_.end() || std::exchange(found->second.was_asked, true);
}

bool StreamClocks::is_blocking(StreamId stream) const {
  const auto found = streams_.find(stream);
  return found == streams_.end() || found->second.blocking;
}

std::optional<EventId> StreamClocks::graph_of(StreamId stream) const {
  const auto found = streams_.find(stream);
  return found == streams_.end() ? std::nullopt : found->second.graph;
}

bool StreamClocks::are_in_one_graph(StreamId a, StreamId b) const {
  return graph_of(a) && graph_of(a) == graph_of(b);
}

std::string StreamClocks::name_of(StreamId stream) const {
  const auto found = streams_.find(stream);
  return found == streams_.end() ? "" : found->second.name;
}

std::string StreamClocks::text_of(StreamId stream) const {
  if (stream == legacy_stream) return "the default stream";
  std::string name = name_of(stream);
  if (graph_of(stream)) return name;
  return "stream " + (name.empty() ? std::to_string(stream) : name);
}

}  // namespace stridescope::analysis
