// What the answers to a program's calls share: the call in hand, the way to the engine, the sticky error.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/base/bulk_bytes.h"
#include "gpu/capture/step_sink.h"
#include "gpu/program/host/call_stack.h"
#include "gpu/program/host/host_objects.h"
#include "gpu/program/host/host_process.h"

namespace stridescope::program {

// Ends the call in hand with an error: a cudaError_t, or a library's own.
class CallFailed : public std::runtime_error {
 public:
  explicit CallFailed(int error) : std::runtime_error("a runtime call failed"), error_(error) {}
  [[nodiscard]] int error() const { return error_; }

 private:
  int error_;
};

// The run cannot go on, and a finding says why.
class RunAbandoned : public std::runtime_error {
 public:
  RunAbandoned() : std::runtime_error("the program's run was abandoned") {}
};

class CallContext {
 public:
  CallContext(HostProcess& process, DebugInfo& debug_info, StepSink& sink)
      : process_(process), debug_info_(debug_info), sink_(sink) {}

  [[nodiscard]] HostProcess& process() { return process_; }
  [[nodiscard]] BulkRecycler& recycler() { return recycler_; }
  [[nodiscard]] DebugInfo& debug_info() { return debug_info_; }
  [[nodiscard]] Engine& engine() { return sink_.engine(); }
  [[nodiscard]] const Buffer* buffer_near(uint64_t address) { return engine().memory().near(address); }

  void await_call();
  // Without the suffixes for versions and per-thread streams.
  [[nodiscard]] std::string_view call_name() const { return call_name_; }
  [[nodiscard]] bool has_suffix(std::string_view suffix) const;
  [[nodiscard]] const CallStack& stack();
  // The call's lines, or those of the earlier call that it speaks for.
  [[nodiscard]] CallPath path();
  // While a graph's node runs, steps and findings are put down to the call that added it.
  void speak_for(std::string_view call, CallPath path);
  void speak_for_itself();
  void finish_call(int error);
  [[nodiscard]] double seconds_since_last_call() const { return steady_seconds() - last_call_seconds_; }

  // Throws RunAbandoned where the step ends the run.
  StepResult apply(Action action, StreamId stream = no_stream, bool host_waits = false);
  void leave_unchecked(std::string what, std::string why, bool changed_run = false);
  // Since this was last asked.
  std::vector<BusyBytes> take_busy_bytes() { return std::exchange(busy_, {}); }
  // The pointers that the call in hand was given, for the picture of the host's memory.
  void note_handed(std::vector<uint64_t> pointers) { handed_ = std::move(pointers); }
  // The finding gets the lines of the call in hand.
  void report(Finding finding);
  [[nodiscard]] bool has_reported() const { return has_reported_; }
  [[noreturn]] void refuse(int error, Finding finding);
  // `problem` follows the call's name: "is given a negative size".
  [[noreturn]] void refuse_argument(int error, std::string_view problem, std::string hint = "");
  [[noreturn]] void give_up_on(std::string message, std::string hint = "");
  // Repeats are dropped.
  void remark(std::string sentence);
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }

  // These refuse the call if the pointer is no good. `what` names the value: "the pitch".
  void check_host_pointer(HostAddress address, std::string_view what);
  template <class Value>
  Value take(HostAddress address, std::string_view what) {
    check_host_pointer(address, what);
    const std::optional<Value> value = process_.read_value<Value>(address);
    if (!value) refuse_wild_pointer(address, what);
    return *value;
  }
  template <class Value>
  void give(HostAddress address, const Value& value, std::string_view what) {
    check_host_pointer(address, what);
    if (!process_.write_value(address, value)) refuse_wild_pointer(address, what);
  }
  [[noreturn]] void refuse_wild_pointer(HostAddress address, std::string_view what);

  // Kernels' output reaches stdout only once the program waits for the device.
  void hold_output(std::string_view printed);
  void synchronize();
  [[nodiscard]] bool holds_output() const { return !held_output_.empty(); }

  // A launch's fault shows in the next call that needs the device, and in all calls after that one.
  void set_sticky_error(cudaError_t error) { fault_ = error; }
  [[nodiscard]] bool has_fault() const { return fault_ != cudaSuccess; }
  void fail_on_sticky_error();
  void recover() { fault_ = shown_fault_ = cudaSuccess; }

 private:
  std::optional<HostMemory> host_memory(int& budget);

  HostProcess& process_;
  DebugInfo& debug_info_;
  StepSink& sink_;
  double last_call_seconds_ = steady_seconds();
  std::string_view call_name_;
  CallPath earlier_path_;
  std::optional<CallStack> stack_;
  std::string held_output_;
  std::string due_output_;
  cudaError_t fault_ = cudaSuccess;
  cudaError_t shown_fault_ = cudaSuccess;
  bool has_reported_ = false;
  std::vector<std::string> remarks_;
  std::vector<BusyBytes> busy_;
  std::set<Unchecked> unchecked_;
  std::vector<uint64_t> handed_;
  BulkRecycler recycler_;
  // Looking takes a few exchanges with the program for each variable.
  KnownMembers known_members_;
  int calls_to_look_at_ = 200;
  int mistakes_to_look_at_ = 20;
};

// A finding about a buffer, with the line that allocated it. Null, for the host's memory, adds nothing.
Finding finding_about(const Buffer* buffer, Finding finding);
Finding finding_about(const Buffer& buffer, Code code, std::string message);

}  // namespace stridescope::program
