// Keeps a Debugger on a worker thread, so that a window never waits for it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "gpu/debugger/debugger.h"

namespace stridescope {

// The caller's own number for a sort of request, such as "the hovered element" or "the tile of buffer 2".
using RequestKind = int64_t;
inline constexpr RequestKind run_request = -1;

struct Activity {
  RequestKind kind = run_request;
  double seconds = 0;   // Since the worker began it.
  double progress = 0;  // Of the current launch, from 0 to 1.
};

// Requests are served in order. A request displaces the last one of its kind, whether that is waiting, being
// served or not yet delivered; the callbacks of a displaced or cancelled request are never called. Use it
// from one thread, on which deliver() calls the callbacks.
class BackgroundDebugger {
 public:
  using OnRun = std::function<void(std::shared_ptr<const Run>)>;
  using OnFailure = std::function<void(const UserError&)>;

  // `wake` is called on the worker when there is something to deliver. Throws as Debugger's constructor does.
  BackgroundDebugger(EngineChoice choice, const Limits& limits, std::function<void()> wake);
  // Cancels everything and waits for the worker.
  ~BackgroundDebugger();

  // A request of kind run_request.
  void run(Input input, RunOptions options, OnRun on_run, OnFailure on_failure);

  // Calls work(Debugger&, RunControl&) on the worker with `about` selected, and then on_answer with what it
  // returned. `about` may be null, or any run that this debugger made. `work` must capture by value.
  template <class Work, class OnAnswer>
  void ask(RequestKind kind, std::shared_ptr<const Run> about, Work work, OnAnswer on_answer,
           OnFailure on_failure = {}) {
    submit(
        kind, std::move(about),
        [work = std::move(work), on_answer = std::move(on_answer)](Debugger& debugger, RunControl& control) {
          return Delivery(
              [on_answer, answer = work(debugger, control)]() mutable { on_answer(std::move(answer)); });
        },
        std::move(on_failure));
  }

  void cancel(RequestKind kind);
  void cancel_all();

  // Calls the callbacks of the finished requests, which may make new ones. True if there were any.
  bool deliver();
  // Whether a request of this kind has yet to be delivered.
  [[nodiscard]] bool pending(RequestKind kind) const;
  // What the worker is busy with. Progress does not wake the caller, so keep drawing while there is any.
  [[nodiscard]] std::optional<Activity> activity() const;
  // Waits and delivers until no request is left.
  void drain();

 private:
  using Delivery = std::function<void()>;
  using Job = std::function<Delivery(Debugger&, RunControl&)>;
  void submit(RequestKind kind, std::shared_ptr<const Run> about, Job job, OnFailure on_failure);

  struct Worker;
  std::unique_ptr<Worker> worker_;
};

}  // namespace stridescope
