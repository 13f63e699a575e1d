#include "gpu/program/cudart/call_context.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"

namespace stridescope::program {
namespace {

std::string_view without_suffixes(std::string_view name) {
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_v2"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return name;
}

}  // namespace

Finding finding_about(const Buffer* buffer, Finding finding) {
  if (buffer == nullptr) return finding;
  finding.buffer = buffer->name;
  finding.buffer_id = buffer->id;
  finding.allocated_at = innermost(buffer->allocated_at);
  if (!buffer->allocated_at.empty())
    finding.related.push_back({buffer->allocated_at.front(), "allocated here"});
  return finding;
}

Finding finding_about(const Buffer& buffer, Code code, std::string message) {
  return finding_about(&buffer, {.code = code, .message = std::move(message)});
}

void CallContext::await_call() {
  process_.await_call();
  stack_.reset();
  handed_.clear();
  speak_for_itself();
}

CallPath CallContext::path() { return earlier_path_.empty() ? stack().path() : earlier_path_; }

void CallContext::speak_for(std::string_view call, CallPath path) {
  call_name_ = call;
  earlier_path_ = std::move(path);
}

void CallContext::speak_for_itself() { speak_for(without_suffixes(process_.call().name.data()), {}); }

const CallStack& CallContext::stack() {
  if (!stack_) stack_.emplace(debug_info_, process_.call());
  return *stack_;
}

void CallContext::finish_call(int error) {
  process_.finish_call(error, shown_fault_, due_output_);
  due_output_.clear();
  last_call_seconds_ = steady_seconds();
}

bool CallContext::has_suffix(std::string_view suffix) const {
  const std::string_view name = process_.call().name.data();
  return contains(name.substr(without_suffixes(name).size()), suffix);
}

std::optional<HostMemory> CallContext::host_memory(int& budget) {
  if (budget == 0) return std::nullopt;
  --budget;
  return HostMemory{call_name_ == protocol::crash_call ? "" : std::string(call_name_), handed_,
                    find_host_objects(process_, stack(), handed_, known_members_)};
}

StepResult CallContext::apply(Action action, StreamId stream, bool host_waits) {
  const bool is_drawn = std::holds_alternative<Allocate>(action) || std::holds_alternative<Copy>(action) ||
                        std::holds_alternative<Fill>(action) || std::holds_alternative<Launch>(action) ||
                        std::holds_alternative<Free>(action);
  StepResult result = sink_.apply({std::move(action), path(), stream, host_waits,
                                   is_drawn ? host_memory(calls_to_look_at_) : std::nullopt});
  if (result.status == StepStatus::abandoned) throw RunAbandoned();
  for (BusyBytes& bytes : result.busy) {
    std::erase_if(busy_, [&](const BusyBytes& earlier) { return earlier.buffer == bytes.buffer; });
    busy_.push_back(std::move(bytes));
  }
  return result;
}

void CallContext::leave_unchecked(std::string what, std::string why, bool changed_run) {
  Unchecked part{innermost(path()), std::move(what), std::move(why)};
  if (unchecked_.insert(part).second) apply(NoteUnchecked{std::move(part), changed_run});
}

void CallContext::report(Finding finding) {
  has_reported_ = true;
  const CallPath path = this->path();
  if (!path.empty()) finding.where = innermost(path);
  for (size_t n = path.size(); n > 1; --n)
    finding.related.insert(finding.related.begin(), {path[n - 1], "called from here"});
  sink_.apply({.action = Report{std::move(finding)},
               .path = path,
               .host = handed_.empty() ? std::nullopt : host_memory(mistakes_to_look_at_)});
}

void CallContext::refuse(int error, Finding finding) {
  report(std::move(finding));
  throw CallFailed(error);
}

void CallContext::refuse_argument(int error, std::string_view problem, std::string hint) {
  refuse(error, {.code = Code::invalid_argument,
                 .message = fmt::format("{} {}", call_name_, problem),
                 .hint = std::move(hint)});
}

void CallContext::give_up_on(std::string message, std::string hint) {
  report({.code = Code::unsupported, .message = std::move(message), .hint = std::move(hint)});
  throw RunAbandoned();
}

void CallContext::remark(std::string sentence) {
  constexpr size_t most = 20;
  if (remarks_.size() < most && std::ranges::find(remarks_, sentence) == remarks_.end())
    remarks_.push_back(std::move(sentence));
}

void CallContext::check_host_pointer(HostAddress address, std::string_view what) {
  if (address == 0)
    refuse_argument(cudaErrorInvalidValue, fmt::format("is given a null pointer for {}", what));
  const Buffer* buffer = buffer_near(address);
  if (buffer == nullptr || is_shared_with_host(buffer->kind)) return;
  Finding finding = finding_about(*buffer, Code::device_pointer_on_host,
                                  fmt::format("{} is given a pointer into {}, which is device memory, for {}",
                                              call_name_, buffer->name, what));
  finding.explanation = "the call runs on the host, and crashes when it follows a device pointer";
  finding.hint = "use a variable on the host, and move its value with cudaMemcpy";
  refuse(cudaErrorInvalidValue, std::move(finding));
}

void CallContext::refuse_wild_pointer(HostAddress address, std::string_view what) {
  refuse_argument(cudaErrorInvalidValue,
                  fmt::format("is given {:#x} for {}, which is not memory that it can use", address, what),
                  "see that the pointer is set, and that what it points to is still allocated");
}

void CallContext::hold_output(std::string_view printed) {
  // The size of the device's own buffer. Hardware would now lose the oldest text.
  constexpr size_t most_bytes = size_t{1} << 20;
  held_output_ += printed;
  if (held_output_.size() > most_bytes) synchronize();
}

void CallContext::synchronize() {
  due_output_ += held_output_;
  held_output_.clear();
}

void CallContext::fail_on_sticky_error() {
  if (fault_ == cudaSuccess) return;
  shown_fault_ = fault_;
  synchronize();
  throw CallFailed(fault_);
}

}  // namespace stridescope::program
