// Vector clocks over a program's streams and its host, by CUDA's rules. Time is the index of a step.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "gpu/model/step.h"

namespace stridescope::analysis {

class StreamClocks {
 public:
  void open(StreamId stream, bool blocking, std::string name);
  void open_branch(StreamId stream, EventId graph, std::string name);
  // A step comes after all that the host knows to be done, and after what the legacy stream's rule adds.
  void submit(StreamId stream, size_t step);
  void record(EventId event, StreamId stream, size_t step);
  // These give the last step that is newly waited for. `waiter` is no_stream for the host.
  std::optional<size_t> wait_for_event(StreamId waiter, EventId event);
  std::optional<size_t> wait_for_stream(StreamId stream);
  std::optional<size_t> wait_for_all();

  // Whether the step is done before the next thing that `viewer`, a stream or the host, does.
  [[nodiscard]] bool is_done(StreamId stream, size_t step, StreamId viewer) const;
  // The first question about unfinished work is answered with no, so that a program has to heed the answer.
  bool answer_for_stream(StreamId stream);
  bool answer_for_event(EventId event);

  [[nodiscard]] bool has_several_streams() const { return !streams_.empty(); }
  [[nodiscard]] bool is_blocking(StreamId stream) const;
  [[nodiscard]] bool are_in_one_graph(StreamId a, StreamId b) const;
  // "the default stream", "stream upload", "branch 2 of plan"
  [[nodiscard]] std::string text_of(StreamId stream) const;
  // As the program names it; empty if that is not known.
  [[nodiscard]] std::string name_of(StreamId stream) const;

 private:
  // For each stream, its last step that is known to be done. What the host knows need not be repeated.
  using Clock = std::map<StreamId, size_t>;
  struct Progress {
    Clock clock;
    bool was_asked = false;
  };
  struct Stream {
    bool blocking = true;
    std::string name;
    std::optional<EventId> graph;
  };

  std::optional<size_t> learn(Clock& clock, const Clock& more) const;
  [[nodiscard]] Clock awaited_by(StreamId stream) const;
  std::optional<size_t> tell_host(const Clock& done);
  [[nodiscard]] std::optional<EventId> graph_of(StreamId stream) const;
  [[nodiscard]] bool host_knows(const Clock& clock) const;

  Clock host_;
  std::map<StreamId, Stream> streams_;
  std::map<StreamId, Progress> busy_;  // Only those with work that the host has not seen end.
  std::map<EventId, Progress> events_;
};

}  // namespace stridescope::analysis
