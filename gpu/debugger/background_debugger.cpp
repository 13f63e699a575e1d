#include "gpu/debugger/background_debugger.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

namespace stridescope {

struct BackgroundDebugger::Worker {
  struct Request {
    RequestKind kind = run_request;
    std::shared_ptr<const Run> about;
    Job job;
    OnFailure on_failure;
  };
  struct Serving {
    RequestKind kind = run_request;
    double start_seconds = 0;
    RunControl* control = nullptr;
  };
  struct Finished {
    RequestKind kind = run_request;
    Delivery delivery;
  };

  Debugger debugger;
  std::function<void()> wake;

  mutable std::mutex mutex;  // Guards all that follows.
  std::condition_variable changed;
  std::deque<Request> waiting;
  std::optional<Serving> serving;
  std::deque<Finished> finished;
  bool closing = false;

  std::thread thread;

  Worker(EngineChoice choice, const Limits& limits, std::function<void()> on_wake)
      : debugger(choice, limits), wake(std::move(on_wake)), thread([this] { serve_all(); }) {}

  // The caller holds the mutex.
  template <class Matches>
  void drop(const Matches& matches) {
    std::erase_if(waiting, [&](const Request& request) { return matches(request.kind); });
    std::erase_if(finished, [&](const Finished& answer) { return matches(answer.kind); });
    if (serving && matches(serving->kind)) serving->control->cancel();
  }

  Delivery serve(const Request& request, RunControl& control) {
    const auto failure = [&](const UserError& error) -> Delivery {
      return [on_failure = request.on_failure, error] {
        if (on_failure) on_failure(error);
      };
    };
    try {
      if (request.about) debugger.select(request.about);
      return request.job(debugger, control);
    } catch (const UserError& error) {
      return failure(error);
    } catch (const std::exception& error) {
      // The user's unsaved text must outlive a fault of ours.
      return failure(UserError(std::string("internal error: ") + error.what()));
    }
  }

  void serve_all() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closing || !waiting.empty(); });
      if (closing) return;
      const Request request = std::move(waiting.front());
      waiting.pop_front();
      RunControl control;
      serving = {request.kind, steady_seconds(), &control};
      lock.unlock();
      Delivery delivery = serve(request, control);
      lock.lock();
      serving.reset();
      if (!control.cancelled()) finished.push_back({request.kind, std::move(delivery)});
      changed.notify_all();
      if (!wake || closing) continue;
      lock.unlock();
      wake();
      lock.lock();
    }
  }
};

BackgroundDebugger::BackgroundDebugger(EngineChoice choice, const Limits& limits, std::function<void()> wake)
    : worker_(std::make_unique<Worker>(choice, limits, std::move(wake))) {}

BackgroundDebugger::~BackgroundDebugger() {
  {
    const std::scoped_lock lock(worker_->mutex);
    worker_->closing = true;
    worker_->drop([](RequestKind /*kind*/) { return true; });
  }
  worker_->changed.notify_all();
  worker_->thread.join();
}

void BackgroundDebugger::run(Input input, RunOptions options, OnRun on_run, OnFailure on_failure) {
  ask(
      run_request, nullptr,
      [input = std::move(input), options = std::move(options)](Debugger& debugger, RunControl& control) {
        return debugger.run(input, options, control);
      },
      std::move(on_run), std::move(on_failure));
}

void BackgroundDebugger::submit(RequestKind kind, std::shared_ptr<const Run> about, Job job,
                                OnFailure on_failure) {
  const std::scoped_lock lock(worker_->mutex);
  worker_->drop([&](RequestKind other) { return other == kind; });
  worker_->waiting.push_back({kind, std::move(about), std::move(job), std::move(on_failure)});
  worker_->changed.notify_all();
}

void BackgroundDebugger::cancel(RequestKind kind) {
  const std::scoped_lock lock(worker_->mutex);
  worker_->drop([&](RequestKind other) { return other == kind; });
}

void BackgroundDebugger::cancel_all() {
  const std::scoped_lock lock(worker_->mutex);
  worker_->drop([](RequestKind /*kind*/) { return true; });
}

bool BackgroundDebugger::deliver() {
  std::unique_lock lock(worker_->mutex);
  const size_t ready = worker_->finished.size();
  // One at a time, since a callback may displace what is behind it.
  for (size_t done = 0; done < ready && !worker_->finished.empty(); ++done) {
    const Delivery delivery = std::move(worker_->finished.front().delivery);
    worker_->finished.pop_front();
    lock.unlock();
    delivery();
    lock.lock();
  }
  return ready > 0;
}

bool BackgroundDebugger::pending(RequestKind kind) const {
  const std::scoped_lock lock(worker_->mutex);
  const auto& serving = worker_->serving;
  return (serving && serving->kind == kind && !serving->control->cancelled()) ||
         std::ranges::count(worker_->waiting, kind, &Worker::Request::kind) > 0 ||
         std::ranges::count(worker_->finished, kind, &Worker::Finished::kind) > 0;
}

std::optional<Activity> BackgroundDebugger::activity() const {
  const std::scoped_lock lock(worker_->mutex);
  const auto& serving = worker_->serving;
  if (!serving) return std::nullopt;
  return Activity{serving->kind, steady_seconds() - serving->start_seconds, serving->control->progress()};
}

void BackgroundDebugger::drain() {
  for (bool delivered = true; delivered; delivered = deliver()) {
    std::unique_lock lock(worker_->mutex);
    worker_->changed.wait(lock, [&] { return worker_->waiting.empty() && !worker_->serving; });
  }
}

}  // namespace stridescope
